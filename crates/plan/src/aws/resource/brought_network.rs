//! The subnets that an install-config brings. They are verified, and never changed.

use std::collections::BTreeSet;

use ipnet::IpNet;
use serde_json::Value as Json;
use tightship_call::{Fact, Param, Reply, Seen, params};
use tightship_iam::text::ID;
use tightship_inputs::{InstallConfig, Subnet as Given};
use tightship_source::{Finding, Rule, Severity, listed};

use super::network::{self, Network, Subnet, Vpc};
use super::{Handle, filter};
use crate::Planner;
use crate::owner::Site;

/// The subnets with a role; where the config gives no roles, those on that side of the internet gateway.
fn serving(all: &[(&Given, Subnet)], role: &str, is_public: bool) -> Vec<Subnet> {
    let has_roles = all.iter().any(|(given, _)| !given.roles.is_empty());
    let fits = |(given, subnet): &&(&Given, Subnet)| {
        if has_roles { given.roles.iter().any(|each| each == role) } else { subnet.is_public == is_public }
    };
    all.iter().filter(fits).map(|(_, subnet)| subnet.clone()).collect()
}

fn arrange(vpc: Vpc, all: &[(&Given, Subnet)], config: &InstallConfig) -> Network {
    let is_allowed = |subnet: &Subnet| !(config.internal && subnet.is_public);
    let has_role = |(given, _): &&(&Given, Subnet)| given.roles.iter().any(|role| role == "BootstrapNode");
    Network {
        nodes: serving(all, "ClusterNode", false),
        internal: serving(all, "ControlPlaneInternalLB", false),
        external: if config.internal { Vec::new() } else { serving(all, "ControlPlaneExternalLB", true) },
        bootstrap: all.iter().find(has_role).map(|(_, subnet)| subnet.clone()).filter(is_allowed),
        ..Network::new(vpc)
    }
}

/// Without an account, nothing says which subnet is in which zone or is public. An export takes the config's word.
fn assumed(vpc: Vpc, site: &Site, config: &InstallConfig) -> Network {
    let subnet = |id, is_public| Subnet {
        handle: Handle { id, fact: Fact::of("subnet"), ready: Vec::new() },
        zone: None,
        is_public,
    };
    if site.owner.exporting && (config.internal || config.subnets.iter().any(|given| !given.roles.is_empty())) {
        let all: Vec<_> = config.subnets.iter().map(|given| (given, subnet((&given.id.value).into(), false))).collect();
        return arrange(vpc, &all, config);
    }
    let zones = if config.internal { config.subnets.len() } else { config.subnets.len().div_ceil(2) };
    let side = |name: &str, is_public| -> Vec<_> {
        (1..=zones)
            .map(|number| subnet(Param::unknown(format!("{name} subnet {number}"), format!("subnet-{ID}")), is_public))
            .collect()
    };
    let external = if config.internal { Vec::new() } else { side("public", true) };
    Network { nodes: side("private", false), internal: side("private", false), external, ..Network::new(vpc) }
}

/// Nothing if the subnets cannot be used.
pub(crate) fn verify(cx: &mut Planner<'_, '_>, site: &Site, config: &InstallConfig) -> Option<Network> {
    let ids: Vec<_> = config.subnets.iter().map(|subnet| subnet.id.clone()).collect();
    cx.on("the network", ids.first()?.span);
    let found = network::subnets(cx, site, &ids);
    let vpc = network::vpc_of(cx, site, found.as_deref(), &ids)?;
    let tables = cx.read(site.target.call("ec2:DescribeRouteTables", params! {"Filters": [filter("vpc-id", [&vpc])]}));
    let vpc = Vpc::look_up(cx, site, vpc);
    for attribute in ["Support", "Hostnames"] {
        if vpc.has_dns(cx, site, attribute) == Some(false) {
            let finding = cx.finding(Rule::NetworkUnusable, format!("the VPC has `enableDns{attribute}` off"));
            cx.report(
                finding
                    .severity(Severity::Warning)
                    .help("have it turned on; the machines find `api-int` in a private zone"),
            );
        }
    }
    let Some(found) = found.filter(|_| tables.is_answered()) else {
        cx.assume("the brought subnets exist and suit the cluster; a live run verifies that");
        return Some(assumed(vpc, site, config));
    };
    let mut all = Vec::new();
    for given in config.subnets.iter().filter(|given| !given.roles.iter().any(|role| role == "EdgeNode")) {
        let actual = *found.iter().find(|subnet| network::is_named(subnet, &given.id.value))?;
        let fact = Fact::of("subnet").tagged(&network::tags(actual));
        let handle = Handle { id: actual.text("SubnetId").into(), fact, ready: Vec::new() };
        let subnet = Subnet {
            handle,
            zone: Some(actual.text("AvailabilityZone").to_owned()),
            is_public: network::is_public(actual, tables),
        };
        if !given.roles.is_empty() || !network::is_on_the_edge(site, actual) {
            check(given, actual, &subnet, tables, config).into_iter().for_each(|finding| cx.report(finding));
            all.push((given, subnet));
        }
    }
    all.sort_by(|(_, a), (_, b)| a.zone.cmp(&b.zone));
    say_which_tags(cx, site, &all);
    let network = arrange(vpc, &all, config);
    let faults = faults(&network, config);
    faults.iter().for_each(|fault| cx.report(cx.finding(Rule::NetworkUnusable, fault)));
    faults.is_empty().then_some(network)
}

fn check(given: &Given, actual: &Json, subnet: &Subnet, tables: Seen<'_>, config: &InstallConfig) -> Vec<Finding> {
    let say = |what: &str| {
        Finding::new(Rule::NetworkUnusable, format!("the subnet `{}` {what}", given.id.value), given.id.span)
    };
    let mut findings = Vec::new();
    let range = actual.text("CidrBlock");
    if !range
        .parse::<IpNet>()
        .is_ok_and(|range| config.machine_ranges.iter().any(|machines| machines.value.contains(&range)))
    {
        findings.push(
            say(&format!("has the range `{range}`, which is outside `machineNetwork`")).help("add the range there"),
        );
    }
    let is_way_out =
        |route: &Json| route.text("DestinationCidrBlock") == "0.0.0.0/0" && route.text("State") != "blackhole";
    if !network::routes_of(actual, tables).iter().any(is_way_out) {
        let help = "the machines need another way to your registry and to AWS's APIs, such as a proxy or endpoints";
        findings.push(say("has no default route").severity(Severity::Warning).help(help));
    }
    for role in &given.roles {
        match (role.as_str(), subnet.is_public) {
            ("ClusterNode" | "ControlPlaneInternalLB", true) => {
                findings.push(say(&format!("is public, but has the role `{role}`")))
            }
            ("ControlPlaneExternalLB", false) => findings.push(say(&format!("is private, but has the role `{role}`"))),
            _ => {}
        }
    }
    findings
}

fn faults(network: &Network, config: &InstallConfig) -> Vec<String> {
    let zones = |subnets: &[Subnet]| subnets.iter().filter_map(|subnet| subnet.zone.clone()).collect::<BTreeSet<_>>();
    let mut faults = Vec::new();
    let uses = [
        ("the machines", &network.nodes, true),
        ("the internal API", &network.internal, true),
        ("the public API", &network.external, !config.internal),
    ];
    for (what, subnets, _) in uses.into_iter().filter(|(.., is_needed)| *is_needed) {
        let side = if what.contains("public") { "public" } else { "private" };
        if subnets.is_empty() {
            faults.push(format!("there is no {side} subnet for {what}"));
        } else if zones(subnets).len() < subnets.len() && what != "the machines" {
            faults.push(format!("two {side} subnets for {what} are in one zone, and a load balancer takes one"));
        } else {
            // A load balancer sends nothing to a zone that it is not in.
            let needed = config
                .pools
                .iter()
                .filter(|pool| what == "the machines" || pool.is_control_plane())
                .filter(|pool| pool.name != "edge");
            let needed = needed.flat_map(|pool| {
                if pool.machine.zones.is_empty() {
                    zones(&network.nodes)
                } else {
                    pool.machine.zones.iter().cloned().collect()
                }
            });
            let lacking = &needed.collect::<BTreeSet<_>>() - &zones(subnets);
            faults.extend(
                (!lacking.is_empty()).then(|| format!("there is no {side} subnet for {what} in {}", listed(lacking))),
            );
        }
    }
    faults
}

/// The cloud controller passes over a subnet that only another cluster has tagged, and prefers one that this one has.
fn say_which_tags(cx: &mut Planner<'_, '_>, site: &Site, all: &[(&Given, Subnet)]) {
    let key = site.owner.kubernetes_key();
    let untagged = all.iter().filter(|(_, subnet)| subnet.handle.fact.tags.get(&key).is_none());
    let (claimed, bare): (Vec<_>, Vec<_>) = untagged
        .partition(|(_, subnet)| subnet.handle.fact.tags.0.keys().any(|key| key.starts_with("kubernetes.io/cluster/")));
    let cases = [
        (claimed, Severity::Warning, "will pass over", "for they have another cluster's tag"),
        (bare, Severity::Note, "may prefer the VPC's other subnets to", "for they lack the cluster's tag"),
    ];
    for (subnets, severity, does, why) in cases {
        let Some((first, _)) = subnets.first() else { continue };
        let ids = listed(subnets.iter().map(|(given, _)| &given.id.value));
        let finding = Finding::new(
            Rule::SubnetTagNeeded,
            format!("the cluster's load balancers {does} {ids}, {why}"),
            first.id.span,
        );
        cx.report(
            finding
                .severity(severity)
                .help(format!("have their owner tag them `{key}=shared`; tightship leaves them untouched")),
        );
    }
}
