//! A pool's roles, zones, security groups, image and root volume.

use tightship_call::Release;
use tightship_inputs::{InstallConfig, Pool};
use tightship_source::Finding;

use super::rule::refuses;

/// The regions to which the installer cannot copy an image.
const WITHOUT_IMAGES: [&str; 5] = ["us-iso-east-1", "us-iso-west-1", "us-isob-east-1", "cn-north-1", "cn-northwest-1"];

pub(super) fn check(config: &InstallConfig, pool: &Pool, release: Release) -> Vec<Finding> {
    let (mut findings, machine, region) = (Vec::new(), &pool.machine, &config.region.value);
    let bring_subnets = format!("list the subnets under `{}`", InstallConfig::subnets_field(release));
    // One block that sets both has a rule of its own.
    if let Some((role, profile)) = pool.role.as_ref().zip(pool.profile.as_ref()).filter(|_| !pool.sets_both) {
        let help = "take the one in `defaultMachinePlatform` out, and set it on the other pools";
        let finding =
            refuses("a pool that has both `iamRole` and `iamProfile`, one of them by default", profile.span, help);
        findings.push(finding.related(role.span, "the role is here"));
    }
    for zone in machine.zones.iter().filter(|zone| zone.strip_prefix(region.as_str()).is_none_or(str::is_empty)) {
        let finding = refuses(
            format!("the zone `{zone}` in the region `{region}`"),
            config.place_in(pool, "zones"),
            "name zones of the cluster's region",
        );
        findings.push(finding.related(config.region.span, "the region is here"));
    }
    if pool.name == "edge" && config.subnets.is_empty() && (machine.zones.is_empty() || release < Release::four(14)) {
        let or_zones = if release < Release::four(14) { "" } else { ", or name the pool's `zones`" };
        findings.push(refuses(
            "an edge pool that has no subnets to use or to make",
            pool.span,
            format!("{bring_subnets}{or_zones}"),
        ));
    }
    if let Some(group) = machine.groups.first().filter(|_| config.subnets.is_empty()) {
        findings.push(refuses(
            "additional security groups without subnets",
            group.span,
            format!("{bring_subnets}, in the groups' VPC"),
        ));
    }
    for group in machine.groups.iter().filter(|group| !group.value.starts_with("sg-")) {
        let what = format!("`{}` as a security group", group.value);
        findings.push(refuses(what, group.span, "give its id, which starts with `sg-`"));
    }
    if let Some(replicas) = machine.replicas.filter(|replicas| *replicas < i64::from(pool.is_control_plane())) {
        findings.push(refuses(format!("{replicas} replicas of `{}`", pool.name), pool.span, "ask for at least one"));
    }
    if [machine.disk_size, machine.disk_iops, machine.disk_throughput].into_iter().flatten().any(i64::is_negative) {
        let place = config.place_in(pool, "rootVolume");
        findings.push(refuses("a negative number in `rootVolume`", place, "give a positive one, or take it out"));
    }
    let most = if release < Release::four(16) { 15 } else { 10 };
    if let Some(group) = machine.groups.get(most) {
        findings.push(refuses(
            format!("more than {most} additional security groups"),
            group.span,
            "merge some of them",
        ));
    }
    if machine.image.is_none() && WITHOUT_IMAGES.contains(&region.as_str()) {
        findings.push(refuses(
            format!("a pool without an image in `{region}`"),
            config.region.span,
            "set `platform.aws.amiID`",
        ));
    }
    findings.extend(root_volume(config, pool));
    findings
}

fn root_volume(config: &InstallConfig, pool: &Pool) -> Option<Finding> {
    let (kind, iops) = (pool.machine.disk_type.as_ref()?.to_lowercase(), pool.machine.disk_iops);
    let (what, help) = match (kind.as_str(), iops) {
        ("io1" | "io2", None) => (format!("an `{kind}` root volume without `iops`"), "set `rootVolume.iops`"),
        ("gp2" | "st1" | "sc1" | "standard", Some(_)) => {
            (format!("`iops` on a `{kind}` root volume"), "take it out, or use `gp3`")
        }
        ("io1" | "io2" | "gp2" | "gp3" | "st1" | "sc1" | "standard", _) => return None,
        _ => (format!("the volume type `{kind}`"), "use `gp3`, `gp2`, `io1` or `io2`"),
    };
    Some(refuses(what, config.place_in(pool, "rootVolume"), help))
}
