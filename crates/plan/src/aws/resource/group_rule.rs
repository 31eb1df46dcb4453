//! The ingress rules of a security group, ours or someone else's.

use serde_json::Value as Json;
use tightship_call::{Param, Reply, StepId, params};

use super::Handle;
use crate::owner::Site;
use crate::{Effect, Planner};

/// Inbound rules in one group, unless the account has asked for more.
const USUAL_QUOTA: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Range(Param),
    Group(Param),
    PrefixList(Param),
}

#[derive(Clone, Debug)]
pub(crate) struct GroupRule {
    /// `tcp`, `udp`, `icmp`, another's number, or `-1` for all.
    pub protocol: String,
    /// The first and last port; for ICMP, the type and the code.
    pub ports: Option<(Param, Param)>,
    pub source: Source,
    pub description: Option<String>,
}

/// EC2 takes two rules that differ only in their description for the same.
impl PartialEq for GroupRule {
    fn eq(&self, other: &GroupRule) -> bool {
        (&self.protocol, &self.ports, &self.source) == (&other.protocol, &other.ports, &other.source)
    }
}

impl GroupRule {
    pub(crate) fn port(protocol: &str, port: &Param, range: impl Into<Param>) -> GroupRule {
        let ports = Some((port.clone(), port.clone()));
        GroupRule { protocol: protocol.to_owned(), ports, source: Source::Range(range.into()), description: None }
    }

    /// ICMP "fragmentation needed", without which path MTU discovery stalls connections.
    pub(crate) fn path_mtu(range: &str) -> Option<GroupRule> {
        let rule = GroupRule { ports: Some((3.into(), 4.into())), ..GroupRule::port("icmp", &Param::Null, range) };
        (!range.contains(':')).then_some(rule)
    }

    pub(crate) fn everything_from(group: &Param) -> GroupRule {
        GroupRule { protocol: "-1".into(), ports: None, source: Source::Group(group.clone()), description: None }
    }

    pub(crate) fn described(self, description: String) -> GroupRule {
        GroupRule { description: Some(description), ..self }
    }

    /// The rules in a group's description, one for each source.
    pub(crate) fn of(group: &Json) -> Vec<GroupRule> {
        type Wrap = fn(Param) -> Source;
        const SOURCES: [(&str, &str, Wrap); 4] = [
            ("IpRanges", "CidrIp", Source::Range),
            ("Ipv6Ranges", "CidrIpv6", Source::Range),
            ("Groups", "GroupId", Source::Group),
            ("PrefixListIds", "PrefixListId", Source::PrefixList),
        ];
        let mut rules = Vec::new();
        for permission in group.list("IpPermissions") {
            let protocol = permission.text("IpProtocol");
            let port = |name| {
                permission
                    .text(name)
                    .parse::<i64>()
                    .ok()
                    .filter(|_| ["tcp", "udp", "icmp", "icmpv6"].contains(&protocol))
                    .map(Param::from)
            };
            for (list, name, wrap) in SOURCES {
                rules.extend(permission.list(list).iter().map(|source| GroupRule {
                    protocol: protocol.to_owned(),
                    ports: port("FromPort").zip(port("ToPort")),
                    source: wrap(source.text(name).into()),
                    description: Some(source.text("Description").to_owned()).filter(|text| !text.is_empty()),
                }));
            }
        }
        rules
    }

    fn permission(&self) -> Param {
        let (list, name, value) = match &self.source {
            Source::Range(range) if range.text().is_some_and(|text| text.contains(':')) => {
                ("Ipv6Ranges", "CidrIpv6", range)
            }
            Source::Range(range) => ("IpRanges", "CidrIp", range),
            Source::Group(group) => ("UserIdGroupPairs", "GroupId", group),
            Source::PrefixList(list) => ("PrefixListIds", "PrefixListId", list),
        };
        let source = params! {}.with(name, value).with("Description", self.description.as_ref());
        let every_port = (self.protocol != "-1").then(|| ((-1).into(), (-1).into()));
        let (from, to) = self.ports.clone().or(every_port).unzip();
        params! {"IpProtocol": &self.protocol, "FromPort": from, "ToPort": to}.with(list, [source])
    }
}

/// Makes a group's rules the `wanted` ones, removing only those that `is_ours` accepts. Returns the steps.
pub(crate) fn reconcile(
    cx: &mut Planner<'_, '_>,
    site: &Site,
    group: &Handle,
    (actual, wanted): (&[GroupRule], &[GroupRule]),
    is_ours: impl Fn(&GroupRule) -> bool,
) -> Vec<StepId> {
    let mut missing: Vec<&GroupRule> = Vec::new();
    for rule in wanted {
        if !actual.contains(rule) && !missing.contains(&rule) {
            missing.push(rule);
        }
    }
    let surplus = actual.iter().filter(|rule| is_ours(rule) && !wanted.contains(rule)).collect();
    let is_crowded = actual.len() + missing.len() > USUAL_QUOTA;
    let mut changes = [
        (Effect::Create, "ec2:AuthorizeSecurityGroupIngress", missing),
        (Effect::Delete, "ec2:RevokeSecurityGroupIngress", surplus),
    ];
    // New rules go in before old ones go, so that traffic is not cut in between, unless both would not fit.
    if is_crowded {
        changes.reverse();
    }
    let mut steps = Vec::new();
    for (effect, api, rules) in changes.into_iter().filter(|(.., rules)| !rules.is_empty()) {
        let params =
            params! {"GroupId": &group.id, "IpPermissions": Param::list(rules.into_iter().map(GroupRule::permission))};
        let after = [group.ready.as_slice(), &steps].concat();
        steps.push(cx.step(effect, site.target.call(api, params).about(&group.fact), &after));
    }
    steps
}
