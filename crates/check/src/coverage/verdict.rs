//! The verdict of a whole report.

use std::collections::BTreeSet;

use tightship_call::Verdict;
use tightship_source::{Coverage, Finding, Rule, Severity};

/// The rules whose findings leave a question open.
const OPEN: [Rule; 6] = [
    Rule::CallUnknown,
    Rule::NotJudged,
    Rule::BroughtUnverified,
    Rule::SnapshotIncomplete,
    Rule::TlsUnknown,
    Rule::AnnotationIgnored,
];

/// The `not-judged` warning that a finding of another rule comes to, if it leaves something unjudged.
pub fn restated(finding: &Finding) -> Option<Finding> {
    let unjudged =
        finding.unjudged.clone().filter(|_| finding.rule != Rule::NotJudged && finding.severity != Severity::Error)?;
    let mut warning = Finding::not_judged(unjudged, finding.span);
    warning.is_quoted = finding.is_quoted;
    warning.fields.extend(finding.fields.clone());
    Some(warning)
}

#[derive(Clone, Debug)]
pub struct Conclusion {
    pub verdict: Verdict,
    pub coverage: Vec<Coverage>,
}

impl Conclusion {
    /// What the findings leave unjudged joins the `covered`, so that neither can be without the other. Silencing a
    /// finding keeps it from failing the run, but does not make a call allowed.
    pub fn of<'f>(
        covered: &[Coverage],
        findings: &'f [Finding],
        silenced: impl Iterator<Item = &'f Finding>,
        has_unknown_calls: bool,
    ) -> Conclusion {
        let all: Vec<_> = findings.iter().chain(silenced).collect();
        let is_open =
            |each: &&Finding| each.unjudged.is_some() || each.severity == Severity::Error || OPEN.contains(&each.rule);
        let verdict = match findings.iter().any(|finding| finding.severity == Severity::Error) {
            true => Verdict::Denied,
            false if has_unknown_calls || all.iter().any(is_open) => Verdict::Unknown,
            false => Verdict::Allowed,
        };
        // What the user gave comes first, since a short account of this shows only the first few.
        let (mut seen, given) = (BTreeSet::new(), all.iter().filter_map(|finding| finding.unjudged.as_ref()));
        Conclusion { verdict, coverage: given.chain(covered).filter(|each| seen.insert(*each)).cloned().collect() }
    }
}
