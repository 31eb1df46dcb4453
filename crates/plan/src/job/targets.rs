//! The targets of the Services' load balancers, and nothing else about them.
//!
//! All of the load balancers share their reads, and nothing that is wrong with a Service keeps its targets from following
//! the nodes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use tightship_call::{Fact, Param, Reply, Tags, params};
use tightship_inputs::Cluster;
use tightship_source::Span;

use super::Options;
use crate::aws::resource::part::items;
use crate::aws::resource::{filter, target_group};
use crate::owner::{Claim, Site};
use crate::{Effect, Planner};

/// The most that one call takes: of things whose tags are read, of a filter's values, and of targets.
const TAGGED: usize = 20;
const FILTERED: usize = 200;
const TARGETS: usize = 100;

/// A classic load balancer or a target group, with the machines that are to join it and to leave it.
struct Change<'a> {
    thing: &'a Json,
    joining: Vec<String>,
    leaving: Vec<String>,
    origin: Span,
}

/// How one of the two is named, read and changed.
struct Kind {
    noun: &'static str,
    resource_type: &'static str,
    id: &'static str,
    /// The read of tags, its list, and the id in its reply.
    tags: [&'static str; 3],
    /// The calls that register and deregister, their list, and the id in that.
    calls: [&'static str; 4],
}

const CLASSIC: Kind = Kind {
    noun: "load balancer",
    resource_type: "loadbalancer",
    id: "LoadBalancerName",
    tags: ["elb:DescribeTags", "LoadBalancerNames", "LoadBalancerName"],
    calls: [
        "elb:RegisterInstancesWithLoadBalancer",
        "elb:DeregisterInstancesFromLoadBalancer",
        "Instances",
        "InstanceId",
    ],
};

const GROUP: Kind = Kind {
    noun: "target group",
    resource_type: "targetgroup",
    id: "TargetGroupArn",
    tags: ["elbv2:DescribeTags", "ResourceArns", "ResourceArn"],
    calls: ["elbv2:RegisterTargets", "elbv2:DeregisterTargets", "Targets", "Id"],
};

/// The VPC of each of these machines that is running. Nothing until all is known.
fn running(cx: &mut Planner<'_, '_>, site: &Site, ids: &[String]) -> Option<BTreeMap<String, String>> {
    let read = |some: &[String]| {
        let filters = [filter("instance-id", some), filter("instance-state-name", ["running"])];
        cx.read(site.target.call("ec2:DescribeInstances", params! {"Filters": filters}))
    };
    let replies: Vec<_> = ids.chunks(FILTERED).map(read).collect();
    let machines = replies.iter().flat_map(|seen| items(*seen, "Reservations"));
    let placed = machines.map(|each| (each.text("InstanceId").to_owned(), each.text("VpcId").to_owned())).collect();
    replies.iter().all(|seen| seen.is_answered()).then_some(placed)
}

pub(super) fn plan(cx: &mut Planner<'_, '_>, cluster: &Cluster, options: &Options) {
    let (Some(nodes), Some(config)) = (&options.nodes, cluster.spec.config()) else { return };
    let site = &Site { target: cluster.target.clone(), owner: options.owner(cluster), tags: Tags::default() };
    let services = cluster.services();
    let origins: BTreeMap<_, _> = services.iter().map(|service| (service.balancer_name(), service.span)).collect();
    cx.on("the nodes", config.name.span);
    // Where nodes have only left, what each target group holds is known without asking.
    let former = options.former_nodes.as_ref().filter(|former| nodes.iter().all(|node| former.contains(node)));
    let Some(placed) = running(cx, site, if former.is_some() { &[] } else { nodes }) else { return };
    let nodes: BTreeSet<_> = nodes.iter().collect();
    let change = |thing, vpc: &str, held: Vec<String>, origin| {
        let joining =
            placed.iter().filter(|(id, own)| *own == vpc && !held.contains(id)).map(|(id, _)| id.clone()).collect();
        let leaving = held.into_iter().filter(|id| !nodes.contains(id)).collect();
        Change { thing, joining, leaving, origin }
    };
    let may_have = |nlb| former.is_none() || services.iter().any(|service| service.nlb.unwrap_or(config.nlb) == nlb);
    if may_have(false) {
        let all = cx.read(site.target.call("elb:DescribeLoadBalancers", params! {})).list("LoadBalancerDescriptions");
        let own = all.iter().filter_map(|each| Some((each, *origins.get(each.text(CLASSIC.id))?)));
        let changes =
            own.map(|(each, origin)| change(each, each.text("VPCId"), each.texts("Instances", "InstanceId"), origin));
        CLASSIC.carry_out(cx, site, changes.collect());
    }
    if may_have(true) {
        let mut changes = Vec::new();
        for group in target_group::all(cx, site).list("TargetGroups") {
            let Some(origin) = group.text("LoadBalancerArns/0").rsplit('/').nth(1).and_then(|name| origins.get(name))
            else {
                continue;
            };
            let health =
                site.target.call("elbv2:DescribeTargetHealth", params! {"TargetGroupArn": group.text(GROUP.id)});
            let held = former.cloned().unwrap_or_else(|| target_group::registered(cx.read(health)));
            changes.push(change(group, group.text("VpcId"), held, *origin));
        }
        GROUP.carry_out(cx, site, changes);
    }
}

impl Kind {
    /// Makes the changes to those things that are ours.
    fn carry_out(&self, cx: &mut Planner<'_, '_>, site: &Site, mut changes: Vec<Change<'_>>) {
        let ([describe, named, tagged], [register, deregister, list, target]) = (self.tags, self.calls);
        changes.retain(|change| !change.joining.is_empty() || !change.leaving.is_empty());
        for some in changes.chunks(TAGGED) {
            let ids = Param::list(some.iter().map(|change| change.thing.text(self.id)));
            let described = cx.read(site.target.call(describe, params! {}.with(named, ids)));
            for Change { thing, joining, leaving, origin } in some {
                let id = thing.text(self.id);
                let tags =
                    Tags::from_reply(described.pick("TagDescriptions", |each| each.text(tagged) == id).list("Tags"));
                if site.owner.claim(&tags) != Claim::Ours {
                    continue;
                }
                cx.on(format!("{} {}", self.noun, id.split('/').nth(1).unwrap_or(id)), *origin);
                let (fact, port) = (Fact::of(self.resource_type).tagged(&tags), thing.text("Port").parse::<i64>().ok());
                let mut after = Vec::new();
                for (effect, api, ids) in [(Effect::Delete, deregister, leaving), (Effect::Update, register, joining)] {
                    for some in ids.chunks(TARGETS) {
                        let targets = Param::list(some.iter().map(|id| params! {"Port": port}.with(target, id)));
                        let call = site.target.call(api, params! {}.with(self.id, id).with(list, targets));
                        after = vec![cx.step(effect.clone(), call.about(&fact), &after)];
                    }
                }
            }
        }
    }
}
