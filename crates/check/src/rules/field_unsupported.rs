//! A field that the chosen release of the installer does not read.

use tightship_call::Release;
use tightship_inputs::Cluster;
use tightship_source::{Change, Finding, Key, Rule, Severity};

/// The reader of HostedClusters gives the same name to a field that it cannot judge.
pub(super) const RULE: Rule = Rule::FieldUnsupported;

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let Some(config) = cluster.to_install_on_aws() else { return Vec::new() };
    let (chosen, release) = (cluster.chosen_release, cluster.release());
    let of_pools = config.pools.iter().flat_map(|pool| {
        [("iamProfile", 17, pool.profile.as_ref()), ("metadataService", 11, pool.machine.tokens.as_ref())]
            .map(|(name, since, given)| (name, since, given.map(|given| given.span)))
    });
    let flag = ("propagateUserTags", 12, config.propagate.then(|| config.place("propagateUserTags")));
    let mut findings = Vec::new();
    for (name, since, span) in of_pools.chain([flag]) {
        if let Some(span) = span.filter(|_| release < Release::four(since)) {
            let message = format!("the {release} installer ignores `{name}`");
            findings.push(Finding::new(RULE, message, span).help(format!("it is read from 4.{since} on")));
        }
    }
    if let Some(span) = config.propagate_legacy.filter(|_| release >= Release::four(20) && !config.propagate) {
        let path = ["platform", "aws", "experimentalPropagateUserTags"].map(Key::from);
        let rename = (!config.has("propagateUserTags"))
            .then(|| config.document.edit(&path, Change::Rename("propagateUserTags".into())));
        let finding = Finding::new(RULE, "the newest installers no longer read `experimentalPropagateUserTags`", span)
            .note("the forecast takes it as read; the release that dropped it is probably 4.20")
            .help("rename it to `propagateUserTags`, which is read from 4.12 on");
        findings.push(finding.severity(if chosen.is_some() { Severity::Warning } else { Severity::Note }).fix(rename));
    }
    findings
}
