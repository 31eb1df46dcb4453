//! A field that the chosen release of the installer does not read.

use tightship_source::{Change, Finding, Key, Rule, Severity};

use crate::forecast::Release;
use crate::input::InstallConfig;

pub(super) fn check(config: &InstallConfig, chosen: Option<Release>) -> Vec<Finding> {
    let release = chosen.unwrap_or(Release::DEFAULT);
    let of_pools = config.pools.iter().flat_map(|pool| {
        [("iamProfile", 17, pool.profile.as_ref()), ("metadataService", 11, pool.machine.tokens.as_ref())]
            .map(|(name, since, given)| (name, since, given.map(|given| given.span)))
    });
    let flag = ("propagateUserTags", 12, config.propagate.then(|| config.place("propagateUserTags")));
    let mut findings = Vec::new();
    for (name, since, span) in of_pools.chain([flag]) {
        if let Some(span) = span.filter(|_| release < Release::four(since)) {
            let message = format!("the {release} installer ignores `{name}`");
            findings.push(
                Finding::new(Rule::FieldUnsupported, message, span).help(format!("it is read from 4.{since} on")),
            );
        }
    }
    if let Some(span) = config.propagate_legacy.filter(|_| release >= Release::four(20) && !config.propagate) {
        let path = ["platform", "aws", "experimentalPropagateUserTags"].map(Key::from);
        let rename = (!config.has("propagateUserTags"))
            .then(|| config.document.edit(&path, Change::Rename("propagateUserTags".into())));
        let finding = Finding::new(
            Rule::FieldUnsupported,
            "the newest installers no longer read `experimentalPropagateUserTags`",
            span,
        )
        .note("the forecast takes it as read; the release that dropped it is probably 4.20")
        .help("rename it to `propagateUserTags`, which is read from 4.12 on");
        findings.push(finding.severity(if chosen.is_some() { Severity::Warning } else { Severity::Note }).fix(rename));
    }
    findings
}
