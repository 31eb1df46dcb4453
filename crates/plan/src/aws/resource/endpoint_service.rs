//! A VPC endpoint service on a network load balancer, and who may connect to it.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value as Json;
use tightship_call::{Fact, Param, Reply, Seen, StepId, Tags, params};
use tightship_iam::PathlessArn;
use tightship_iam::text::ID;
use tightship_source::{Rule, Span};

use super::part::{Kind, creation};
use super::{Handle, differences, filter};
use crate::owner::{Claim, Site};
use crate::{Effect, Holders, Planner, Until};

/// The tag that names the object that a service or an endpoint was made for.
pub(crate) const OBJECT_TAG: &str = "AWSEndpointService";

const SERVICE: Kind = Kind {
    noun: "endpoint service",
    resource_type: "vpc-endpoint-service",
    id_prefix: "vpce-svc-",
    describe: "ec2:DescribeVpcEndpointServiceConfigurations",
    list: "ServiceConfigurations",
    id: ("ServiceId", "ServiceConfiguration/ServiceId"),
};

/// Someone who may connect. EC2 refuses a path here, so this cannot hold an [`tightship_iam::Arn`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AllowedPrincipal {
    Everyone,
    Named(PathlessArn),
}

impl fmt::Display for AllowedPrincipal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AllowedPrincipal::Everyone => f.write_str("*"),
            AllowedPrincipal::Named(arn) => arn.fmt(f),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct EndpointService {
    pub object: String,
    pub balancer: String,
    pub origin: Span,
}

/// Whether an endpoint or a service is the site's own for `object`, and not on its way out.
pub(super) fn is_for(site: &Site, object: &str, thing: &Json) -> bool {
    let tags = Tags::from_reply(thing.list("Tags"));
    let going = ["State", "ServiceState"].iter().any(|name| thing.text(name).to_lowercase().starts_with("delet"));
    !going && tags.get(OBJECT_TAG) == Some(object) && matches!(site.owner.claim(&tags), Claim::Ours | Claim::Exported)
}

impl EndpointService {
    /// Every service in the region. They are filtered here, since no filter finds one by its load balancer.
    fn all<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("endpoint service {}", self.object), self.origin);
        cx.read(site.target.call(SERVICE.describe, params! {}))
    }

    /// The zones that the load balancer, and so the service, is in: by their names, or by the ids that they have in
    /// every account. Nothing if that is not known.
    pub(crate) fn zones(&self, cx: &mut Planner<'_, '_>, site: &Site, by_id: bool) -> Option<Vec<String>> {
        let seen = cx.peek(&site.target.call("elbv2:DescribeLoadBalancers", params! {"Names": [&self.balancer]}));
        let each = |name| seen.found().map(|reply| reply.texts("LoadBalancers/0/AvailabilityZones", name));
        let zones = if by_id {
            let subnets = each("SubnetId")
                .map_or(Param::unknown_items("its subnets", ID), |ids| ids.iter().map(Param::from).collect());
            let call = site.target.call("ec2:DescribeSubnets", params! {"Filters": [filter("subnet-id", subnets)]});
            cx.glance(call).found().map(|reply| reply.texts("Subnets", "AvailabilityZoneId"))
        } else {
            each("ZoneName")
        };
        zones.filter(|zones| !zones.is_empty())
    }

    /// The load balancer's ARN, and the wait for it if it is still being provisioned.
    fn balancer(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Option<(Param, Vec<StepId>)> {
        cx.on(format!("load balancer {}", self.balancer), self.origin);
        let describe = site.target.call("elbv2:DescribeLoadBalancers", params! {"Names": [&self.balancer]});
        let seen = cx.read(describe.clone()).pick("LoadBalancers", |_| true);
        if matches!(seen, Seen::Missing) {
            let finding = cx.finding(
                Rule::BroughtMissing,
                format!("there is no load balancer `{}` in account {}", self.balancer, site.target.account),
            );
            cx.report(
                finding
                    .help("if it is in another account, give that with `--management-profile` or `--management-role`"),
            );
            return None;
        }
        let arn = cx.known(
            seen,
            "LoadBalancerArn",
            "ARN",
            site.target.arn("elasticloadbalancing", &format!("loadbalancer/net/{}/{ID}", self.balancer)),
        );
        let until = Until { path: "LoadBalancers/0/State/Code", values: &["active", "active_impaired"] };
        let provisioning = seen.found().is_some_and(|balancer| balancer.text("State/Code") == "provisioning");
        Some((arn, Vec::from_iter(provisioning.then(|| cx.step(Effect::Wait(until), describe, &[])))))
    }

    /// The handle's id is the service's name. Principals are allowed `after` the steps that make them.
    pub(crate) fn ensure(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        principals: &BTreeSet<AllowedPrincipal>,
        after: &[StepId],
    ) -> Option<Handle> {
        let (balancer, active) = self.balancer(cx, site)?;
        let all = self.all(cx, site);
        let on_balancer =
            |service: &Json| service.list("NetworkLoadBalancerArns").iter().any(|arn| balancer == arn.text("").into());
        let own = all.pick("ServiceConfigurations", |service| is_for(site, &self.object, service));
        let seen = if own.found().is_some() { own } else { all.pick("ServiceConfigurations", on_balancer) };
        let fact = Fact::of("vpc-endpoint-service").tagged(&site.tags_of(seen));
        let (id_shape, name_shape) =
            (format!("vpce-svc-{ID}"), format!("com.amazonaws.vpce.{}.vpce-svc-{ID}", site.target.region));
        let (mut id, mut name) =
            (cx.known(seen, "ServiceId", "id", &id_shape), cx.known(seen, "ServiceName", "name", &name_shape));
        let allowed = cx.read(
            site.target.call("ec2:DescribeVpcEndpointServicePermissions", params! {"ServiceId": &id}).about(&fact),
        );
        match seen.found() {
            Some(_) if !site.owner.owns(cx, &fact.tags) => {
                return own.found().map(|_| Handle { id: name, fact, ready: Vec::new() });
            }
            Some(service) if !on_balancer(service) || own.found().is_none() => {
                let finding = cx.finding(
                    Rule::ReplacementNeeded,
                    format!("{} and load balancer {} are each paired with another", cx.subject(), self.balancer),
                );
                cx.report(
                    finding.help(format!("run `destroy --only AWSEndpointService/{}` and apply again", self.object)),
                );
            }
            Some(_) => {
                drop(site.mend_tags(cx, fact.clone(), &fact.tags, "ec2:CreateTags", params! {"Resources": [&id]}))
            }
            None => {
                let params = params! {
                    "NetworkLoadBalancerArns": [&balancer],
                    "AcceptanceRequired": false,
                    "TagSpecifications": site.tags.specification("vpc-endpoint-service"),
                };
                let (listing, tags) =
                    (site.target.call(SERVICE.describe, params! {}), site.owner.tags().with(OBJECT_TAG, &self.object));
                let mut once = creation(SERVICE, (listing, all), tags, Some(site.token(cx, &balancer)));
                // If that is wrong, EC2 refuses a second service on the load balancer.
                once.listing.probe =
                    Some((site.target.call("ec2:DescribeVpcEndpointServicePermissions", params! {}), "ServiceId"));
                let step = cx.create_once(
                    site.target.call("ec2:CreateVpcEndpointServiceConfiguration", params),
                    once,
                    &active,
                );
                id = cx.result(step, "ServiceConfiguration/ServiceId", "id", id_shape);
                name = cx.result(step, "ServiceConfiguration/ServiceName", "name", name_shape);
            }
        }
        let wanted: Vec<Param> = principals.iter().map(|principal| principal.to_string().into()).collect();
        let (added, removed) = differences(
            &wanted,
            &allowed.found().map(|reply| reply.texts("AllowedPrincipals", "Principal")).unwrap_or_default(),
        );
        let mut ready = Vec::new();
        if !added.is_empty() || !removed.is_empty() {
            let some = |items: Vec<Param>| (!items.is_empty()).then_some(Param::List(items));
            let params = params! {"ServiceId": id, "AddAllowedPrincipals": some(added), "RemoveAllowedPrincipals": some(removed)};
            ready.push(
                cx.update(site.target.call("ec2:ModifyVpcEndpointServicePermissions", params).about(&fact), after),
            );
        }
        Some(Handle { id: name, fact, ready })
    }

    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, after: &[StepId]) {
        let own = self.all(cx, site).list(SERVICE.list).iter().filter(|service| is_for(site, &self.object, service));
        for seen in own.map(Seen::Found).chain((!cx.is_live()).then_some(Seen::Unknown)) {
            let fact = Fact::of("vpc-endpoint-service").tagged(&site.tags_of(seen));
            if !site.owner.owns(cx, &fact.tags) {
                continue;
            }
            let id = cx.known(seen, "ServiceId", "id", format!("vpce-svc-{ID}"));
            let call = site.target.call("ec2:DeleteVpcEndpointServiceConfigurations", params! {"ServiceIds": [&id]});
            let step = cx.delete(call.about(&fact), after);
            let call = site
                .target
                .call("ec2:DescribeVpcEndpointConnections", params! {"Filters": [filter("service-id", [&id])]});
            let (mention, label) =
                (id.text().unwrap_or_default(), &["VpcEndpointId", "VpcEndpointOwner", "VpcEndpointState"]);
            cx.amend(step, |step| {
                step.holders.push(Holders { call, list: "VpcEndpointConnections", mention, noun: "endpoint", label })
            });
        }
    }
}
