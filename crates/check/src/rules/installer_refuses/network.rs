//! Subnets, the hosted zone, publishing and endpoints.

use std::collections::BTreeSet;

use ipnet::IpNet;
use tightship_call::Release;
use tightship_inputs::{Given, InstallConfig, Subnet};
use tightship_source::{Finding, Node, listed, nearest};

use super::rule::refuses;

const EXTERNAL: &str = "ControlPlaneExternalLB";
const INTERNAL: &str = "ControlPlaneInternalLB";
const INGRESS: &str = "IngressControllerLB";
const EDGE: &str = "EdgeNode";
const ROLES: [&str; 6] = ["ClusterNode", "BootstrapNode", INGRESS, INTERNAL, EXTERNAL, EDGE];

pub(super) fn check(config: &InstallConfig, release: Release) -> Vec<Finding> {
    let (mut findings, place) = (Vec::new(), |key| config.place(key));
    if config.has("hostedZone") && config.subnets.is_empty() {
        let help = format!("list the subnets of the zone's VPC under `{}`", InstallConfig::subnets_field(release));
        findings.push(refuses("`hostedZone` without subnets", place("hostedZone"), help));
    }
    if config.document.root.text_at("publish") == Some("Mixed") {
        findings.push(refuses("`publish: Mixed` on AWS", place("publish"), "use External or Internal"));
    }
    if config.has("publicIpv4Pool") && config.internal {
        findings.push(refuses(
            "`publicIpv4Pool` with `publish: Internal`",
            place("publicIpv4Pool"),
            "take one of the two out",
        ));
    }
    if config.is_dual_stack() && config.aws_text("lbType") == Some("Classic") {
        findings.push(refuses("`lbType: Classic` in a dual-stack cluster", place("lbType"), "use NLB"));
    }
    let mut seen = BTreeSet::new();
    for Subnet { id, .. } in
        config.subnets.iter().filter(|each| release >= Release::four(19) && !seen.insert(&each.id.value))
    {
        findings.push(refuses(
            format!("the subnet `{}` given twice", id.value),
            id.span,
            "give it once, with all of its roles",
        ));
    }
    if config.subnets.iter().any(|subnet| !subnet.roles.is_empty()) {
        findings
            .extend(config.subnets.iter().filter_map(|subnet| roles_of(subnet, config)).chain(roles_in_all(config)));
    }
    for Subnet { id, .. } in config.subnets.iter().filter(|each| !each.id.value.starts_with("subnet-")) {
        findings.push(refuses(
            format!("`{}` as a subnet", id.value),
            id.span,
            "give its id, which starts with `subnet-`",
        ));
    }
    findings.extend(overlaps(config).into_iter().chain(endpoints(config).into_iter().map(Finding::unquoted)));
    findings
}

fn overlaps(config: &InstallConfig) -> Vec<Finding> {
    let mut earlier: Vec<_> = config.machine_ranges.iter().map(|range| ("machineNetwork", range)).collect();
    let mut findings = Vec::new();
    for (name, range) in &config.inner_ranges {
        let meets = |other: &Given<IpNet>| range.value.contains(&other.value) || other.value.contains(&range.value);
        if let Some((other_name, other)) = earlier.iter().find(|(_, other)| meets(other)) {
            let what = format!("a `{name}` of `{}`, which overlaps the `{other_name}` `{}`", range.value, other.value);
            findings.push(refuses(what, range.span, format!("set `networking.{name}` to a range of its own")));
        }
        earlier.push((name, range));
    }
    findings
}

fn roles_of(subnet: &Subnet, config: &InstallConfig) -> Option<Finding> {
    let (roles, has) = (&subnet.roles, |role: &str| subnet.roles.iter().any(|own| own == role));
    let (what, help) = match roles.iter().find(|role| !ROLES.contains(&role.as_str())) {
        Some(role) => {
            let help = nearest(role, ROLES)
                .map_or(format!("the roles are {}", listed(ROLES)), |right| format!("did you mean `{right}`?"));
            (format!("the subnet role `{role}`"), help)
        }
        None if roles.is_empty() => {
            ("a subnet without roles beside one that has some".into(), "give roles to all, or to none".into())
        }
        None if BTreeSet::from_iter(roles).len() < roles.len() => {
            ("a subnet with one role twice".into(), "give it once".into())
        }
        None if has(EXTERNAL) && has(INTERNAL) => (
            format!("a subnet with both `{EXTERNAL}` and `{INTERNAL}`"),
            "give the first to a public subnet, and the second to a private one".into(),
        ),
        None if has(EXTERNAL) && config.internal => {
            (format!("`{EXTERNAL}` with `publish: Internal`"), "take the role out".into())
        }
        None if has(EDGE) && roles.len() > 1 => (
            format!("`{EDGE}` beside another role"),
            "give the other roles to subnets in the region's own zones".into(),
        ),
        None => return None,
    };
    Some(refuses(what, subnet.id.span, help))
}

fn roles_in_all(config: &InstallConfig) -> Option<Finding> {
    let having = |role: &str| config.subnets.iter().filter(|subnet| subnet.roles.iter().any(|own| own == role)).count();
    let is_needed = |role: &&str| *role != EDGE && !(*role == EXTERNAL && config.internal);
    let missing: Vec<_> = ROLES.into_iter().filter(is_needed).filter(|role| having(role) == 0).collect();
    let place = config.subnets.first()?.id.span;
    if !missing.is_empty() {
        return Some(refuses(
            format!("subnet roles without {}", listed(missing)),
            place,
            "give each role to a subnet, or give no roles at all",
        ));
    }
    (having(INGRESS) > 10)
        .then(|| refuses(format!("more than 10 subnets with `{INGRESS}`"), place, "give it to one subnet in each zone"))
}

fn endpoints(config: &InstallConfig) -> Vec<Finding> {
    let list = config.document.root.at(&["platform", "aws", "serviceEndpoints"].map(Into::into));
    let mut seen = BTreeSet::new();
    let fault = |each: &Node| {
        let url = each.text_at("url")?;
        let (scheme, rest) = url.split_once("://").unwrap_or(("https", url));
        let is_plain = scheme == "https" && !rest.is_empty() && !rest.trim_end_matches('/').contains(['/', '?']);
        if !seen.insert(each.text_at("name").map(str::to_owned)) {
            return Some(refuses("two endpoints for one service", each.span, "keep one"));
        }
        (!is_plain).then(|| refuses("this endpoint's `url`", each.span, "write it as `https://HOST`, with no path"))
    };
    list.map_or(&[][..], Node::items).iter().filter_map(fault).collect()
}
