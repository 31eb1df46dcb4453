//! An interface endpoint to an endpoint service.

use serde_json::Value as Json;
use tightship_call::{Call, Fact, Param, Reply, Seen, StepId, params};
use tightship_iam::text::{ANY, ID};
use tightship_source::{Rule, Span};

use super::endpoint_service::{OBJECT_TAG, is_for};
use super::network::Placement;
use super::own_network::ENDPOINT;
use super::part::creation;
use super::{Handle, differences, filter};
use crate::Planner;
use crate::owner::Site;

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub object: String,
    pub origin: Span,
}

impl Endpoint {
    fn listing(&self, site: &Site) -> Call {
        site.target.call(ENDPOINT.describe, params! {"Filters": [filter(&format!("tag:{OBJECT_TAG}"), [&self.object])]})
    }

    fn all<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("endpoint {}", self.object), self.origin);
        cx.read(self.listing(site))
    }

    /// The endpoint that is kept: one whose DNS name `is_used`, and else the first by id. Its twins are tidied up.
    fn choose<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, is_used: impl Fn(&str) -> bool) -> Seen<'a> {
        let is_used = |endpoint: &Json| is_used(endpoint.text("DnsEntries/0/DnsName"));
        let all = self.all(cx, site).list(ENDPOINT.list).iter();
        let mut own: Vec<_> = all.filter(|endpoint| is_for(site, &self.object, endpoint)).collect();
        own.sort_by_key(|endpoint| (!is_used(endpoint), endpoint.text("VpcEndpointId")));
        for twin in own.iter().skip(1) {
            let message = format!("there is a second {} (`{}`)", cx.subject(), twin.text("VpcEndpointId"));
            let stays = cx.finding(Rule::LeftBehind, message);
            match is_used(twin) {
                true => cx.report(stays.note("a record leads to it, so it stays")),
                false => cx.tidy(stays, |cx| {
                    self.delete(cx, site, Seen::Found(twin), &[]);
                }),
            }
        }
        own.first().copied().map_or(Seen::Unknown, Seen::Found)
    }

    /// Returns the endpoint's DNS name. `is_used` says whether a record leads to a name.
    pub(crate) fn ensure(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        (service, group): (&Handle, &Handle),
        place: &Placement,
        is_used: impl Fn(&str) -> bool,
    ) -> Param {
        let seen = self.choose(cx, site, is_used);
        let Some(endpoint) = seen.found() else {
            let params = params! {
                "VpcEndpointType": "Interface",
                "VpcId": &place.vpc.id,
                "ServiceName": &service.id,
                "SubnetIds": Param::list(&place.subnets),
                "SecurityGroupIds": [&group.id],
                "PrivateDnsEnabled": false,
                "TagSpecifications": site.tags.specification("vpc-endpoint"),
            };
            let call = site.target.call("ec2:CreateVpcEndpoint", params).about(&place.vpc.fact).about(&group.fact);
            let (listed, tags) = (self.all(cx, site), site.owner.tags().with(OBJECT_TAG, &self.object));
            let once = creation(ENDPOINT, (self.listing(site), listed), tags, Some(site.token(cx, &service.id)));
            let step = cx.create_once(call, once, &service.ready);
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
        let all: Vec<_> = found.chain((!cx.is_live()).then_some(Seen::Unknown)).collect();
        all.into_iter().filter_map(|seen| self.delete(cx, site, seen, after)).collect()
    }

    fn delete(&self, cx: &mut Planner<'_, '_>, site: &Site, seen: Seen<'_>, after: &[StepId]) -> Option<StepId> {
        let fact = Fact::of("vpc-endpoint").tagged(&site.tags_of(seen));
        let params = params! {"VpcEndpointIds": [cx.known(seen, "VpcEndpointId", "id", format!("vpce-{ID}"))]};
        let call = site.target.call("ec2:DeleteVpcEndpoints", params).about(&fact);
        site.owner.owns(cx, &fact.tags).then(|| cx.delete(call, after))
    }
}
