//! A target group that sends one port's traffic to the nodes.

use serde_json::Value as Json;
use tightship_call::{Fact, Param, Reply, Seen, StepId, params};
use tightship_iam::text::ID;
use tightship_source::Span;

use super::balancer::{self, Attachments};
use super::{Handle, agrees, differences};
use crate::owner::Site;
use crate::{Holders, Planner};

#[derive(Clone, Debug)]
pub(crate) struct TargetGroup {
    pub name: String,
    pub protocol: &'static str,
    pub port: Param,
    /// `instance` or `ip`.
    pub target_type: &'static str,
    /// Targets that stay although they are not wanted.
    pub spared: Vec<String>,
    /// The `HealthCheck…` and `…ThresholdCount` parameters.
    pub health: Param,
    pub attributes: Vec<(String, String)>,
    pub origin: Span,
}

/// Every target group in the region. The API has no filter but exact names.
pub(crate) fn all<'a>(cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
    cx.read(site.target.call("elbv2:DescribeTargetGroups", params! {}))
}

pub(crate) fn key_values<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Param {
    Param::list(pairs.into_iter().map(|(key, value)| params! {"Key": key, "Value": value}))
}

pub(crate) fn registered(health: Seen<'_>) -> Vec<String> {
    let staying = health
        .list("TargetHealthDescriptions")
        .iter()
        .filter(|each| !each.text("TargetHealth/State").ends_with("draining"));
    staying.map(|each| each.text("Target/Id").to_owned()).collect()
}

impl TargetGroup {
    pub(crate) fn shape(site: &Site, name: &str) -> String {
        site.target.arn("elasticloadbalancing", &format!("targetgroup/{name}/{ID}"))
    }

    fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("target group {}", self.name), self.origin);
        all(cx, site).pick("TargetGroups", |group| group.text("TargetGroupName") == self.name)
    }

    fn targets(&self, ids: Vec<Param>) -> Param {
        Param::list(ids.into_iter().map(|id| params! {"Id": id, "Port": &self.port}))
    }

    /// The group, if it is ours.
    pub(crate) fn owned(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Option<Handle> {
        let seen = self.observe(cx, site);
        cx.may_exist(seen).then_some(())?;
        let id = cx.known(seen, "TargetGroupArn", "ARN", TargetGroup::shape(site, &self.name));
        let tags = balancer::tags(cx, site, "elbv2:DescribeTags", params! {"ResourceArns": [&id]})?;
        site.owner.owns(cx, &tags).then(|| Handle {
            id,
            fact: Fact::of("targetgroup").tagged(&tags),
            ready: Vec::new(),
        })
    }

    /// Takes out those of `ids` that are in it.
    pub(crate) fn deregister(&self, cx: &mut Planner<'_, '_>, site: &Site, ids: &[Param]) -> Option<StepId> {
        let group = self.owned(cx, site)?;
        let of_it = params! {"TargetGroupArn": &group.id};
        let present = registered(cx.read(site.target.call("elbv2:DescribeTargetHealth", of_it.clone())));
        let leaving: Vec<_> =
            ids.iter().filter(|id| !id.is_known() || present.iter().any(|each| **id == each.into())).cloned().collect();
        let call = site.target.call("elbv2:DeregisterTargets", of_it).about(&group.fact);
        (!leaving.is_empty()).then(|| cx.delete(call.with("Targets", self.targets(leaving)), &[]))
    }

    /// Nothing if a group of this name is not ours.
    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, to: Attachments<'_>) -> Option<Handle> {
        let seen = self.observe(cx, site);
        let shape = TargetGroup::shape(site, &self.name);
        let arn = cx.known(seen, "TargetGroupArn", "ARN", &shape);
        let of_it = params! {"TargetGroupArn": &arn};
        let targets = cx.read(site.target.call("elbv2:DescribeTargetHealth", of_it.clone()));
        let get_attributes = site.target.call("elbv2:DescribeTargetGroupAttributes", of_it.clone());
        let attributes = if self.attributes.is_empty() { Seen::Unknown } else { cx.read(get_attributes) };
        let tags = balancer::tags(cx, site, "elbv2:DescribeTags", params! {"ResourceArns": [&arn]});
        let with_health = |params: Param| Param::Map([params.entries(), self.health.entries()].concat());

        let handle = if let Some(group) = seen.found() {
            let tags = tags.filter(|tags| site.owner.owns(cx, tags))?;
            let fact =
                site.mend_tags(cx, Fact::of("targetgroup"), &tags, "elbv2:AddTags", params! {"ResourceArns": [&arn]});
            if !agrees(&self.health, group) {
                cx.update(site.target.call("elbv2:ModifyTargetGroup", with_health(of_it)).about(&fact), &[]);
            }
            Handle { id: arn, fact, ready: Vec::new() }
        } else {
            let params = params! {"Name": &self.name, "Protocol": self.protocol, "Port": &self.port, "VpcId": to.vpc, "TargetType": self.target_type};
            let step = cx
                .create(site.target.call("elbv2:CreateTargetGroup", with_health(params).with("Tags", &site.tags)), &[]);
            let id = cx.result(step, "TargetGroups/0/TargetGroupArn", "ARN", shape);
            Handle { id, fact: Fact::of("targetgroup").tagged(&site.tags), ready: vec![step] }
        };

        let call = |api, name, value: Param| {
            site.target.call(api, params! {"TargetGroupArn": &handle.id}.with(name, value)).about(&handle.fact)
        };
        let wanted = key_values(self.attributes.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        if !agrees(&wanted, attributes.at("Attributes").found().unwrap_or(&Json::Null)) {
            cx.update(call("elbv2:ModifyTargetGroupAttributes", "Attributes", wanted), &[]);
        }

        let (joining, mut leaving) = differences(to.nodes, &registered(targets));
        leaving.retain(|id| !self.spared.iter().any(|spared| *id == spared.into()));

        // Old targets go first, to make room under the quota. Larger batches are refused now and then.
        let deregister =
            |some: &[Param]| cx.delete(call("elbv2:DeregisterTargets", "Targets", self.targets(some.to_vec())), &[]);
        let freed: Vec<_> = leaving.chunks(100).map(deregister).collect();
        for some in joining.chunks(100) {
            cx.update(call("elbv2:RegisterTargets", "Targets", self.targets(some.to_vec())), &freed);
        }
        Some(handle)
    }

    pub(crate) fn remove(cx: &mut Planner<'_, '_>, site: &Site, group: &Handle, after: &[StepId]) {
        let call = site.target.call("elbv2:DeleteTargetGroup", params! {"TargetGroupArn": &group.id});
        let step = cx.delete(call.about(&group.fact), after);
        let (call, mention) =
            (site.target.call("elbv2:DescribeTargetGroups", params! {}), group.id.text().unwrap_or_default());
        cx.amend(step, |step| {
            step.holders.push(Holders {
                call,
                list: "TargetGroups",
                mention,
                noun: "load balancer",
                label: &["LoadBalancerArns/0"],
            })
        });
    }
}
