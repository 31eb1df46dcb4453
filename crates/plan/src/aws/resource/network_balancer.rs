//! A network load balancer, with a listener and a target group for each port.

use serde_json::Value as Json;
use tightship_call::{Fact, Param, Reply, Seen, StepId, Tags, params};
use tightship_iam::text::{ANY, ID};

use super::balancer::{self, Attachments, Balancer, number};
use super::target_group::TargetGroup;
use super::zone::Address;
use super::{Handle, agrees, differences};
use crate::Planner;
use crate::owner::Site;

#[derive(Clone, Debug)]
pub(crate) struct Listener {
    pub port: u16,
    /// Its protocol, and what goes with that.
    pub params: Param,
    pub group: TargetGroup,
}

#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    pub mappings: Param,
    /// Switches are off until they are set.
    pub attributes: Param,
    pub listeners: Vec<Listener>,
    pub after: Vec<StepId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NetworkBalancer<'a>(pub Balancer<'a>);

impl NetworkBalancer<'_> {
    pub(crate) fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        self.0.begin(cx);
        cx.read(site.target.call("elbv2:DescribeLoadBalancers", params! {"Names": [self.0.name]}))
            .pick("LoadBalancers", |_| true)
    }

    fn shape(&self, site: &Site) -> String {
        site.target.arn("elasticloadbalancing", &format!("loadbalancer/net/{}/{ID}", self.0.name))
    }

    /// The load balancer, if it is ours.
    pub(crate) fn owned(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Option<Handle> {
        let seen = self.observe(cx, site);
        cx.may_exist(seen).then_some(())?;
        let id = cx.known(seen, "LoadBalancerArn", "ARN", self.shape(site));
        let tags = balancer::tags(cx, site, "elbv2:DescribeTags", params! {"ResourceArns": [&id]})?;
        let fact = Fact::of("loadbalancer").named(id.text()?).tagged(&tags);
        site.owner.owns(cx, &tags).then(|| Handle { id, fact, ready: Vec::new() })
    }

    /// Returns where it is found, and the steps that free a target group. Nothing if it is someone else's.
    pub(crate) fn ensure(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        wanted: &Wanted,
        to: Attachments<'_>,
    ) -> Option<(Address, Vec<StepId>)> {
        let owned = self.owned(cx, site);
        let seen = self.observe(cx, site);
        let of_it = params! {"LoadBalancerArn": cx.known(seen, "LoadBalancerArn", "ARN", self.shape(site))};
        let attributes = cx.read(site.target.call("elbv2:DescribeLoadBalancerAttributes", of_it.clone()));
        let listeners = cx.read(site.target.call("elbv2:DescribeListeners", of_it));
        let (handle, address) = if let Some(actual) = seen.found() {
            let address = Address::Alias {
                zone: actual.text("CanonicalHostedZoneId").into(),
                name: actual.text("DNSName").into(),
            };
            let Some(handle) = owned else { return (!cx.has_errors()).then_some((address, Vec::new())) };
            cx.publish("hostname", &actual.text("DNSName").into());
            self.mend(cx, site, &handle, actual, to, wanted.mappings.clone());
            (handle, address)
        } else {
            let params = params! {
                "Name": self.0.name,
                "Type": "network",
                "Scheme": self.0.scheme(),
                "SubnetMappings": &wanted.mappings,
                "SecurityGroups": (!to.groups.is_empty()).then(|| Param::list(to.groups)),
                "Tags": &site.tags,
            };
            let first_use = self.0.service_linked_role(cx, site);
            let step = cx.create(site.target.call("elbv2:CreateLoadBalancer", params).about(&first_use), &wanted.after);
            let id = cx.result(step, "LoadBalancers/0/LoadBalancerArn", "ARN", self.shape(site));
            let zone = cx.result(step, "LoadBalancers/0/CanonicalHostedZoneId", "zone", ID);
            let name = cx.result(step, "LoadBalancers/0/DNSName", "DNS name", ANY);
            cx.publish("hostname", &name);
            let address = Address::Alias { zone, name };
            (Handle { id, fact: Fact::of("loadbalancer").tagged(&site.tags), ready: vec![step] }, address)
        };
        let actual = Tags::from_reply(attributes.list("Attributes"));
        let holds = |pair: &Param| {
            pair.at("Key").text().map(|key| actual.get(&key).unwrap_or("false").to_owned()) == pair.at("Value").text()
        };
        if !wanted.attributes.items().iter().all(holds) {
            let params = params! {"LoadBalancerArn": &handle.id, "Attributes": &wanted.attributes};
            cx.update(site.target.call("elbv2:ModifyLoadBalancerAttributes", params).about(&handle.fact), &[]);
        }
        Some((address, self.listeners(cx, site, &handle, (listeners.list("Listeners"), &wanted.listeners), to)))
    }

    fn mend(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        handle: &Handle,
        actual: &Json,
        to: Attachments<'_>,
        mappings: Param,
    ) {
        if actual.text("Scheme") != self.0.scheme() {
            self.0.needs_replacing(cx, &format!("is {}", actual.text("Scheme")));
        }
        site.mend_tags(
            cx,
            handle.fact.clone(),
            &handle.fact.tags,
            "elbv2:AddTags",
            params! {"ResourceArns": [&handle.id]},
        );
        let call = |api, name, value| {
            site.target.call(api, params! {"LoadBalancerArn": &handle.id}.with(name, value)).about(&handle.fact)
        };
        if differences(to.groups, &actual.texts("SecurityGroups", "")) != Default::default() {
            cx.update(call("elbv2:SetSecurityGroups", "SecurityGroups", Param::list(to.groups)), &[]);
        }
        if differences(to.subnets, &actual.texts("AvailabilityZones", "SubnetId")) != Default::default() {
            cx.update(call("elbv2:SetSubnets", "SubnetMappings", mappings), &[]);
        }
    }

    /// Gives each port its listener and target group. Returns the steps that free a target group.
    fn listeners(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        balancer: &Handle,
        (actual, all): (&[Json], &[Listener]),
        to: Attachments<'_>,
    ) -> Vec<StepId> {
        let change = |cx: &mut Planner<'_, '_>, listener: &Json, api, params: Param| {
            let arn = listener.text("ListenerArn");
            let (tags, fact) =
                (balancer::tags(cx, site, "elbv2:DescribeTags", params! {"ResourceArns": [arn]}), Fact::of("listener"));
            site.target.call(api, params.with("ListenerArn", arn)).about(&tags.iter().fold(fact, Fact::tagged))
        };
        let mut freeing = Vec::new();
        for Listener { port, params, group } in all {
            let Some(group) = group.ensure(cx, site, to) else { continue };
            self.0.begin(cx);
            let actions = [params! {"Type": "forward", "TargetGroupArn": &group.id}];
            let wanted = params.clone().with("Port", number(*port)).with("DefaultActions", actions);
            match actual.iter().find(|listener| listener.text("Port") == port.to_string()) {
                Some(listener) if agrees(&wanted, listener) => {}
                Some(listener) => {
                    let call = change(cx, listener, "elbv2:ModifyListener", wanted);
                    freeing.push(cx.update(call, &[]));
                }
                None => {
                    let params = wanted.with("LoadBalancerArn", &balancer.id).with("Tags", &site.tags);
                    cx.create(site.target.call("elbv2:CreateListener", params).about(&balancer.fact), &[]);
                }
            }
        }
        for stale in
            actual.iter().filter(|listener| !all.iter().any(|wanted| listener.text("Port") == wanted.port.to_string()))
        {
            let call = change(cx, stale, "elbv2:DeleteListener", params! {});
            freeing.push(cx.delete(call, &[]));
        }
        freeing
    }

    /// Removes the load balancer, and with it its listeners.
    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, handle: &Handle, after: &[StepId]) -> StepId {
        self.0.begin(cx);
        cx.delete(
            site.target.call("elbv2:DeleteLoadBalancer", params! {"LoadBalancerArn": &handle.id}).about(&handle.fact),
            after,
        )
    }
}
