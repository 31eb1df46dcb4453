//! Which rules on the nodes' groups are a load balancer's to remove.
//!
//! A rule carries the name of the load balancer that added it. EC2 keeps one rule where several ask for the same, so a
//! health rule and a path MTU rule may serve others too. Such a rule goes with its last user.

use serde_json::Value as Json;
use tightship_call::{Reply, params};

use super::group_rule::GroupRule;
use super::network::ForeignGroup;
use crate::Planner;
use crate::owner::Site;

/// A rule's purpose, and the name of its load balancer.
fn mark(rule: &GroupRule) -> Option<(&str, &str)> {
    rule.description.as_deref()?.strip_prefix("kubernetes.io/rule/")?.split_once('=')
}

fn leaving(balancer: &str) -> String {
    format!("the rules of {balancer} go")
}

pub(crate) struct NodeRules<'a> {
    pub site: &'a Site,
    pub balancer: &'a str,
    /// How the names of its target groups begin.
    pub prefix: String,
}

impl NodeRules<'_> {
    pub(crate) fn description(&self, purpose: &str) -> String {
        format!("kubernetes.io/rule/{purpose}={}", self.balancer)
    }

    /// Says that the plan removes the load balancer, so that it keeps no rule from going.
    pub(crate) fn leave(&self, cx: &mut Planner<'_, '_>) {
        cx.share(&leaving(self.balancer), &[]);
    }

    /// The ports that target groups check, each with whether the group is this load balancer's.
    fn checked_ports(&self, cx: &mut Planner<'_, '_>) -> Option<Vec<(String, bool)>> {
        let all =
            cx.peek(&self.site.target.call("elbv2:DescribeTargetGroups", params! {})).found()?.list("TargetGroups");
        let checked = |group: &Json| {
            let is_own = group.text("TargetGroupName").starts_with(&self.prefix)
                && group.texts("LoadBalancerArns", "").iter().all(|arn| arn.rsplit('/').nth(1) == Some(self.balancer));
            let port = Some(group.text("HealthCheckPort")).filter(|port| !["traffic-port", ""].contains(port));
            (port.unwrap_or(group.text("Port")).to_owned(), is_own)
        };
        Some(all.iter().filter(|group| !cx.deletes(group.text("TargetGroupArn"))).map(checked).collect())
    }

    /// The rules of `group` that go, unless the load balancer wants them.
    pub(crate) fn removable(&self, cx: &mut Planner<'_, '_>, group: &ForeignGroup) -> Vec<GroupRule> {
        let marked: Vec<_> = group.rules.iter().filter_map(|rule| Some((rule, mark(rule)?))).collect();
        let is_near = group.handle.fact.tags.get(&self.site.owner.kubernetes_key()).is_some()
            || marked.iter().any(|(_, (_, name))| *name == self.balancer);
        if !is_near {
            return Vec::new();
        }
        let has_health_rule = marked.iter().any(|(_, (purpose, _))| *purpose == "nlb/health");
        let checked = has_health_rule.then(|| self.checked_ports(cx)).flatten();
        let stays = |name: &str| name != self.balancer && cx.shared(&leaving(name)).is_none();
        let clients: Vec<_> =
            marked.iter().filter(|(_, (purpose, name))| *purpose == "nlb/client" && stays(name)).collect();
        let goes = |(rule, (purpose, name)): &&(&GroupRule, (&str, &str))| match *purpose {
            "nlb/mtu" => clients.iter().all(|(client, _)| client.source != rule.source),
            "nlb/health" => checked.as_ref().is_some_and(|checked| {
                let port = rule.ports.as_ref().and_then(|(first, _)| first.text());
                let users: Vec<_> = checked.iter().filter(|(each, _)| Some(each) == port.as_ref()).collect();
                // A load balancer that is being made has its rules before it has target groups.
                let is_claimed = users.is_empty() && clients.iter().any(|(_, (_, other))| other == name);
                users.iter().all(|(_, is_own)| *is_own) && !is_claimed
            }),
            _ => *name == self.balancer,
        };
        marked.iter().filter(goes).map(|(rule, _)| (*rule).clone()).collect()
    }
}
