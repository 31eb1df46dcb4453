//! The security groups of the control plane, the workers and the bootstrap machine.

use std::collections::BTreeMap;

use tightship_call::{Fact, Param, Reply, Seen, StepId, Tags};
use tightship_inputs::Pool;
use tightship_source::{Finding, Rule};

use super::shape::{BOOTSTRAP, Stack, pools};
use crate::Planner;
use crate::aws::resource::Handle;
use crate::aws::resource::group_rule::{self, GroupRule, Source};
use crate::aws::resource::network::{self, ForeignGroup, Network};
use crate::aws::resource::security_group::SecurityGroup;
use crate::owner::Site;

/// The first two are the names by which the installer's MachineSets look for their groups.
pub(super) const NAMES: [&str; 3] = [MASTERS, WORKERS, BOOTSTRAP];
const MASTERS: &str = "controlplane";
const WORKERS: &str = "node";
/// Marks our rules. The cloud controller adds others to the same groups.
const MARK: &str = "tightship ";

#[derive(Clone, Copy)]
enum From {
    Network,
    Masters,
    Nodes,
}

type Opening = (&'static [&'static str], From, &'static str, Option<(i64, i64)>, &'static str);

/// As in the templates for user-provisioned infrastructure of 4.22, with all of ICMP and with node ports from the
/// machines' network, as the installer's own groups have them.
const OPENINGS: &[Opening] = &[
    (&[MASTERS, WORKERS], From::Network, "icmp", Some((-1, -1)), "ICMP"),
    (&NAMES, From::Network, "tcp", Some((22, 22)), "SSH"),
    (&[BOOTSTRAP], From::Network, "tcp", Some((19531, 19531)), "journal"),
    (&[MASTERS], From::Network, "tcp", Some((6443, 6443)), "API"),
    (&[MASTERS], From::Network, "tcp", Some((22623, 22623)), "machine config"),
    (&[WORKERS], From::Network, "tcp", Some((30000, 32767)), "node ports"),
    (&[MASTERS], From::Masters, "tcp", Some((2379, 2380)), "etcd"),
    (&[MASTERS], From::Nodes, "tcp", Some((10250, 10259)), "kubelet and controllers"),
    (&[WORKERS], From::Nodes, "tcp", Some((10250, 10250)), "kubelet"),
    (&[MASTERS, WORKERS], From::Nodes, "udp", Some((4789, 4789)), "VXLAN"),
    (&[MASTERS, WORKERS], From::Nodes, "udp", Some((6081, 6081)), "Geneve"),
    (&[MASTERS, WORKERS], From::Nodes, "udp", Some((500, 500)), "IPsec IKE"),
    (&[MASTERS, WORKERS], From::Nodes, "udp", Some((4500, 4500)), "IPsec NAT-T"),
    (&[MASTERS, WORKERS], From::Nodes, "50", None, "IPsec ESP"),
    (&[MASTERS, WORKERS], From::Nodes, "tcp", Some((9000, 9999)), "host services"),
    (&[MASTERS, WORKERS], From::Nodes, "udp", Some((9000, 9999)), "host services"),
    (&[MASTERS, WORKERS], From::Nodes, "tcp", Some((30000, 32767)), "node ports"),
    (&[MASTERS, WORKERS], From::Nodes, "udp", Some((30000, 32767)), "node ports"),
];

/// The groups of each pool's machines, and of the bootstrap machine.
pub(super) type Groups = BTreeMap<String, Vec<Handle>>;

impl Stack<'_> {
    /// The cloud controller wants exactly one group with the cluster's tag on a machine, so the bootstrap one has none.
    fn group(&self, name: &str) -> (SecurityGroup, Site) {
        let full = self.name(name);
        let site =
            if name == BOOTSTRAP { &self.site } else { &self.shared }.with_tags(&Tags::default().with("Name", &full));
        let description = format!("The {name} machines of {}", site.owner.domain);
        (SecurityGroup { name: full, description, rules: Vec::new(), origin: self.config.name.span }, site)
    }

    fn rules(&self, name: &str, masters: &Param, workers: &Param) -> Vec<GroupRule> {
        let ranges = self.config.machine_ranges.iter().filter(|range| range.value.addr().is_ipv4());
        let mut rules = Vec::new();
        for (_, from, protocol, ports, what) in OPENINGS.iter().filter(|(to, ..)| to.contains(&name)) {
            let sources = match from {
                From::Network => ranges.clone().map(|range| Source::Range(range.value.to_string().into())).collect(),
                From::Masters => vec![Source::Group(masters.clone())],
                From::Nodes => vec![Source::Group(masters.clone()), Source::Group(workers.clone())],
            };
            let (ports, description) =
                (ports.map(|(first, last)| (first.into(), last.into())), Some(format!("{MARK}{what}")));
            let rule = |source| GroupRule {
                protocol: (*protocol).to_owned(),
                ports: ports.clone(),
                source,
                description: description.clone(),
            };
            rules.extend(sources.into_iter().map(rule));
        }
        rules
    }

    /// A pool's `additionalSecurityGroupIDs`.
    fn additional(&self, cx: &mut Planner<'_, '_>, pool: &Pool, network: &Network) -> Vec<Handle> {
        let (all, key) = (network::groups(cx, &self.site, &network.vpc.id), self.site.owner.kubernetes_key());
        let mut handles = Vec::new();
        for given in &pool.machine.groups {
            let say = |rule, what: &str| {
                Finding::new(rule, format!("the security group `{}` {what}", given.value), given.span)
            };
            let seen = all.pick("SecurityGroups", |group| group.text("GroupId") == given.value);
            let unseen = || Handle { id: (&given.value).into(), fact: Fact::of("security-group"), ready: Vec::new() };
            let handle = handles
                .push_mut(seen.found().map_or_else(unseen, |group| ForeignGroup::seen(&self.site, group).handle));
            if matches!(seen, Seen::Missing) || !network.vpc.id.sources().is_empty() {
                cx.report(say(Rule::BroughtMissing, "is not in the cluster's VPC"));
            } else if handle.fact.tags.get(&key).is_some() {
                let finding = say(Rule::NetworkUnusable, &format!("has the tag `{key}`"));
                cx.report(finding.help("have it taken off; the cloud controller refuses a node with two such groups"));
            }
        }
        handles
    }

    pub(super) fn ensure_groups(
        &self,
        cx: &mut Planner<'_, '_>,
        network: &Network,
        has_bootstrap: bool,
    ) -> Option<Groups> {
        let mut made = BTreeMap::new();
        for name in NAMES.into_iter().filter(|name| has_bootstrap || *name != BOOTSTRAP) {
            let (group, site) = self.group(name);
            made.insert(name, group.make(cx, &site, &network.vpc)?);
        }
        let (masters, workers) = (made.get(MASTERS)?.0.id.clone(), made.get(WORKERS)?.0.id.clone());
        let is_ours = |rule: &GroupRule| rule.description.as_ref().is_some_and(|text| text.starts_with(MARK));
        for (name, (handle, actual)) in &mut made {
            let Some(actual) = actual else { continue };
            cx.on(format!("security group {}", self.name(name)), self.config.name.span);
            let opened =
                group_rule::reconcile(cx, &self.site, handle, (actual, &self.rules(name, &masters, &workers)), is_ours);
            handle.ready.extend(opened);
        }
        let own = |name| made.get(name).map(|(handle, _)| handle.clone());
        let mut groups = Groups::new();
        for pool in pools(self.config) {
            let first = own(if pool.is_control_plane() { MASTERS } else { WORKERS });
            groups.insert(pool.name.clone(), first.into_iter().chain(self.additional(cx, pool, network)).collect());
        }
        let of_bootstrap =
            own(BOOTSTRAP).zip(groups.get("master")).map(|(own, masters)| [masters.as_slice(), &[own]].concat());
        groups.extend(of_bootstrap.map(|handles| (BOOTSTRAP.to_owned(), handles)));
        Some(groups)
    }

    pub(super) fn remove_groups(
        &self,
        cx: &mut Planner<'_, '_>,
        names: &[&str],
        in_vpc: impl Fn(&str) -> bool,
    ) -> Vec<StepId> {
        let (mut found, mut freed) = (Vec::new(), cx.deletions());
        for name in names {
            let (group, site) = self.group(name);
            for (handle, actual) in group.find_with_rules(cx, &site, &in_vpc) {
                // EC2 will not delete a group while another's rule names it, and these name each other.
                let actual = actual.unwrap_or_else(|| self.rules(name, &handle.id, &handle.id));
                freed.extend(group_rule::reconcile(cx, &site, &handle, (&actual, &[]), |rule| {
                    matches!(rule.source, Source::Group(_))
                }));
                found.push((group.clone(), handle));
            }
        }
        found.iter().map(|(group, handle)| group.remove(cx, &self.site, handle, &freed)).collect()
    }
}
