//! The report as SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};
use tightship_iam::text::shown;
use tightship_source::{Finding, Sources, Span};

use super::Report;
use super::json::extended;

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn document(report: &Report) -> Json {
    let open = report.findings.iter().map(|finding| (finding, None));
    let all: Vec<_> = open.chain(report.silenced.iter().map(|(finding, reason)| (finding, Some(reason)))).collect();
    let rules: Vec<_> = all.iter().map(|(finding, _)| finding.rule).collect::<BTreeSet<_>>().into_iter().collect();
    let results = all.iter().map(|(finding, reason)| {
        let suppressions = Vec::from_iter(reason.map(|reason| json!({"kind": "external", "justification": reason})));
        let related = finding.related.iter().filter_map(|(span, label)| location(*span, label, &report.sources));
        json!({
            "ruleId": finding.rule.name(),
            "ruleIndex": rules.iter().position(|rule| *rule == finding.rule),
            "level": finding.severity.name(),
            "message": {"text": message(finding)},
            "locations": Vec::from_iter(location(finding.span, &finding.message, &report.sources)),
            "relatedLocations": related.fold(Vec::new(), |mut unique, each| {
                unique.extend((!unique.contains(&each)).then_some(each));
                unique
            }),
            "suppressions": suppressions,
            "properties": finding.fields,
        })
    });
    let descriptors = rules.iter().map(|rule| {
        json!({"id": rule.name(), "shortDescription": {"text": rule.summary()}, "defaultConfiguration": {"level": rule.severity().name()}})
    });
    let assumptions: Vec<_> = report.assumptions.iter().map(|sentence| shown(sentence)).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "tightship", "version": env!("CARGO_PKG_VERSION"), "rules": descriptors.collect::<Vec<_>>()}},
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Vec<_>>(),
            "properties": extended(json!({"assumptions": assumptions}), &report.conclusion_fields()),
        }],
    })
}

/// Braces and brackets are placeholders and links to a SARIF viewer, so a user's are escaped.
fn plain(text: &str) -> String {
    shown(text).replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")
}

fn message(finding: &Finding) -> String {
    plain(
        &std::iter::once(&finding.message)
            .chain(&finding.notes)
            .chain(&finding.help)
            .cloned()
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn location(span: Span, label: &str, sources: &Sources) -> Option<Json> {
    let place = sources.place(span)?;
    let path = utf8_percent_encode(place.file.trim_start_matches("./"), NOT_IN_PATH).to_string();
    let uri = if path.starts_with('/') { format!("file://{path}") } else { path };
    let region = json!({"startLine": place.line, "startColumn": place.column});
    Some(
        json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}, "message": {"text": plain(label)}}),
    )
}
