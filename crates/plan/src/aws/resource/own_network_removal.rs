//! The removal of a VPC that we made, part by part.

use std::collections::BTreeSet;

use tightship_call::{Reply, Seen, StepId, params};
use tightship_iam::text::ID;

use super::network::interfaces_in;
use super::own_network::{ADDRESS, ENDPOINT, GATEWAY, NAT, OwnNetwork, SUBNET, TABLE, VPC, wait_for_nat};
use super::part::{Kind, Part, is_going};
use crate::Planner;
use crate::creation::state_of;
use crate::owner::Site;

impl OwnNetwork {
    /// Removes those of our parts whose ids are `meant`, `after` all that was in them.
    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, meant: impl Fn(&str) -> bool, after: &[StepId]) {
        let is_meant = |_: &str, id: &str| meant(id);
        let zones = if cx.is_live() { BTreeSet::new() } else { self.zones(cx, site) };
        let each = |stem: &str, is_made: bool| {
            zones.iter().filter(|_| is_made).map(|zone| format!("{stem}-{zone}")).collect::<Vec<_>>()
        };
        let one = |name: &str, is_made: bool| Vec::from_iter(is_made.then(|| name.to_owned()));
        let call = |api, parameter, part: &Part<'_>| {
            site.target.call(api, params! {}.with(parameter, &part.handle.id)).about(&part.handle.fact)
        };
        let (origin, public, mut gone) = (self.origin, self.is_public, after.to_vec());
        let fact = |kind: Kind| site.common_fact(kind.resource_type, &[]);

        gone.extend(ENDPOINT.remove_each(cx, site, (&one("vpce-s3", true), origin), is_meant, |cx, part| {
            let call = site.target.call("ec2:DeleteVpcEndpoints", params! {"VpcEndpointIds": [&part.handle.id]});
            Vec::from_iter((!is_going(part.actual)).then(|| cx.delete(call.about(&part.handle.fact), after)))
        }));
        gone.extend(NAT.remove_each(cx, site, (&each("nat", public), origin), is_meant, |cx, part| {
            let is_over = is_going(part.actual) || state_of(part.actual) == "failed";
            let deleted = Vec::from_iter(
                (!is_over).then(|| cx.delete(call("ec2:DeleteNatGateway", "NatGatewayId", part), after)),
            );
            vec![wait_for_nat(cx, site, &part.handle, &["deleted", "failed", ""], &deleted)]
        }));
        let emptied = gone.clone();
        ADDRESS.remove_each(cx, site, (&each("eip", public), origin), is_meant, |cx, part| {
            vec![cx.delete(call("ec2:ReleaseAddress", "AllocationId", part), &emptied)]
        });
        let tables = [one("rtb-public", public), each("rtb-private", true)].concat();
        gone.extend(TABLE.remove_each(cx, site, (&tables, origin), is_meant, |cx, part| {
            let mut freed = emptied.clone();
            for seen in each_of(cx, part, "Associations") {
                let id = cx.known(seen, "RouteTableAssociationId", "association", format!("rtbassoc-{ID}"));
                let call = site.target.call("ec2:DisassociateRouteTable", params! {"AssociationId": id});
                freed.push(cx.delete(call.about(&part.handle.fact).about(&fact(SUBNET)), &emptied));
            }
            vec![cx.delete(call("ec2:DeleteRouteTable", "RouteTableId", part), &freed)]
        }));
        let (freed, subnets) = (gone.clone(), [each("subnet-public", public), each("subnet-private", true)].concat());
        gone.extend(SUBNET.remove_each(cx, site, (&subnets, origin), is_meant, |cx, part| {
            let step = cx.delete(call("ec2:DeleteSubnet", "SubnetId", part), &freed);
            cx.amend(step, |step| step.holders.push(interfaces_in(site, "subnet-id", &part.handle.id)));
            vec![step]
        }));
        gone.extend(GATEWAY.remove_each(cx, site, (&one("igw", public), origin), is_meant, |cx, part| {
            let mut steps = Vec::new();
            for seen in each_of(cx, part, "Attachments") {
                let detach = call("ec2:DetachInternetGateway", "InternetGatewayId", part).about(&fact(VPC));
                steps
                    .push(cx.delete(detach.with("VpcId", cx.known(seen, "VpcId", "VPC", format!("vpc-{ID}"))), &freed));
            }
            vec![cx.delete(call("ec2:DeleteInternetGateway", "InternetGatewayId", part), &steps)]
        }));
        VPC.remove_each(cx, site, (&one("vpc", true), origin), is_meant, |cx, part| {
            let step = cx.delete(call("ec2:DeleteVpc", "VpcId", part), &gone);
            cx.amend(step, |step| step.holders.push(interfaces_in(site, "vpc-id", &part.handle.id)));
            Vec::new()
        });
    }
}

/// The items of one of a part's lists; offline, one that is unknown.
fn each_of<'a>(cx: &Planner<'_, '_>, part: &Part<'a>, list: &str) -> Vec<Seen<'a>> {
    part.actual.list(list).iter().map(Seen::Found).chain((!cx.is_live()).then_some(Seen::Unknown)).collect()
}
