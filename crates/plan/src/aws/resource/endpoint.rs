//! An interface endpoint to an endpoint service.

use tightship_call::{Fact, Param, Reply, Seen, StepId, params};
use tightship_iam::text::{ANY, ID};
use tightship_source::{Rule, Span};

use super::endpoint_service::{OBJECT_TAG, is_for};
use super::network::Placement;
use super::{Handle, differences, filter};
use crate::Planner;
use crate::owner::Site;

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub object: String,
    pub origin: Span,
}

impl Endpoint {
    fn all<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("endpoint {}", self.object), self.origin);
        cx.read(site.target.call(
            "ec2:DescribeVpcEndpoints",
            params! {"Filters": [filter(&format!("tag:{OBJECT_TAG}"), [&self.object])]},
        ))
    }

    /// Returns the endpoint's DNS name.
    pub(crate) fn ensure(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        service: &Handle,
        group: &Handle,
        place: &Placement,
    ) -> Param {
        let seen = self.all(cx, site).pick("VpcEndpoints", |endpoint| is_for(site, &self.object, endpoint));
        let Some(endpoint) = seen.found() else {
            let params = params! {
                "VpcEndpointType": "Interface",
                "VpcId": &place.vpc.id,
                "ServiceName": &service.id,
                "SubnetIds": Param::list(&place.subnets),
                "SecurityGroupIds": [&group.id],
                "PrivateDnsEnabled": false,
                "ClientToken": cx.token(),
                "TagSpecifications": site.tags.specification("vpc-endpoint"),
            };
            let call = site.target.call("ec2:CreateVpcEndpoint", params).about(&place.vpc.fact).about(&group.fact);
            let step = cx.create(call, &service.ready);
            return cx.result(step, "VpcEndpoint/DnsEntries/0/DnsName", "DNS name", ANY);
        };
        let (id, tags) = (endpoint.text("VpcEndpointId"), site.tags_of(seen));
        cx.publish("endpointID", &id.into());
        if site.owner.owns(cx, &tags) {
            let state = endpoint.text("State").to_lowercase();
            let is_dead = ["rejected", "failed", "expired"].contains(&state.as_str());
            if is_dead || service.id != endpoint.text("ServiceName").into() {
                let fault = if is_dead { format!("is {state}") } else { "leads to another endpoint service".into() };
                let finding = cx.finding(Rule::ReplacementNeeded, format!("{} {fault}", cx.subject()));
                cx.report(
                    finding.help(format!("run `destroy --only AWSEndpointService/{}` and apply again", self.object)),
                );
            }
            let fact =
                site.mend_tags(cx, Fact::of("vpc-endpoint"), &tags, "ec2:CreateTags", params! {"Resources": [id]});
            let (joining, leaving) = differences(&place.subnets, &endpoint.texts("SubnetIds", ""));
            let (groups, _) =
                differences(std::slice::from_ref(&group.id), &endpoint.texts("SecurityGroups", "GroupId"));
            let changes = [("AddSubnetIds", joining), ("RemoveSubnetIds", leaving), ("AddSecurityGroupIds", groups)];
            let changes = changes.into_iter().filter(|(_, ids)| !ids.is_empty());
            let params =
                changes.fold(params! {"VpcEndpointId": id}, |params, (name, ids)| params.with(name, Param::List(ids)));
            if params.entries().len() > 1 {
                cx.update(site.target.call("ec2:ModifyVpcEndpoint", params).about(&fact).about(&group.fact), &[]);
            }
        }
        endpoint.text("DnsEntries/0/DnsName").into()
    }

    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, after: &[StepId]) -> Vec<StepId> {
        let all = self.all(cx, site);
        let found =
            all.list("VpcEndpoints").iter().filter(|endpoint| is_for(site, &self.object, endpoint)).map(Seen::Found);
        let mut steps = Vec::new();
        for seen in found.chain((!cx.is_live()).then_some(Seen::Unknown)) {
            let fact = Fact::of("vpc-endpoint").tagged(&site.tags_of(seen));
            if site.owner.owns(cx, &fact.tags) {
                let params = params! {"VpcEndpointIds": [cx.known(seen, "VpcEndpointId", "id", format!("vpce-{ID}"))]};
                steps.push(cx.delete(site.target.call("ec2:DeleteVpcEndpoints", params).about(&fact), after));
            }
        }
        steps
    }
}
