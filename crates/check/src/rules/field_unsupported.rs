//! A field that the chosen release of the installer does not read.

use tightship_call::Release;
use tightship_inputs::{Cluster, fields_too_new};
use tightship_source::{Change, Finding, Key, Rule, Severity, Span};

/// The reader of HostedClusters gives the same name to a field that it cannot judge.
pub(super) const RULE: Rule = Rule::FieldUnsupported;

/// Whether a field that it does not know stops the installer. The releases between only warn.
pub(crate) fn refuses_unknown_fields(release: Release) -> bool {
    release <= Release::four(10) || release >= Release::four(22)
}

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let Some(config) = cluster.to_install_on_aws() else { return Vec::new() };
    let (chosen, release) = (cluster.chosen_release, cluster.release());
    let too_new = |(name, span, since): (&str, Span, Release)| {
        let does = if refuses_unknown_fields(release) { "refuses" } else { "ignores" };
        let finding = Finding::new(RULE, format!("the {release} installer {does} `{name}`"), span)
            .note("the calls are forecast without it");
        let finding = finding.help(match name {
            "vpc" => format!("it is read from {since} on; list the subnets' ids under `platform.aws.subnets`"),
            _ if chosen.is_none() => format!("it is read from {since} on; `--release` says which release you install"),
            _ => format!("it is read from {since} on"),
        });
        if refuses_unknown_fields(release) { finding.severity(Severity::Error) } else { finding }
    };
    let mut findings: Vec<_> = fields_too_new(&config.document, release).into_iter().map(too_new).collect();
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
