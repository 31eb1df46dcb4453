//! The rule, and the form of its findings.

use tightship_source::{Description, Finding, Rule, Severity, Span};

pub(in crate::rules) const RULE: Rule = Rule::Own(&Description {
    name: "installer-refuses",
    severity: Severity::Error,
    summary: "The installer will stop before it makes anything.",
});

pub(super) fn refuses(what: impl AsRef<str>, span: Span, help: impl Into<String>) -> Finding {
    Finding::new(RULE, format!("the installer refuses {}", what.as_ref()), span).help(help)
}
