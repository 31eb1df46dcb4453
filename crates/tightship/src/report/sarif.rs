//! The report as SARIF 2.1.0.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use tightship_iam::text::shown;
use tightship_source::{Finding, Rule, Sources, Span};

use super::Report;
use super::json::extended;

const RULES: &str = include_str!("../../../../docs/reference/rules.md");
const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn document(report: &Report) -> Json {
    let open = report.findings.iter().map(|finding| (finding, None));
    let all: Vec<_> = open.chain(report.silenced.iter().map(|(finding, reason)| (finding, Some(reason)))).collect();
    let rules: Vec<_> = all.iter().map(|(finding, _)| finding.rule).collect::<BTreeSet<_>>().into_iter().collect();
    let mut seen = BTreeMap::<_, usize>::new();
    let results = all.iter().map(|(finding, reason)| {
        let identity = identity(finding, &report.sources);
        let nth = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(1);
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
            "partialFingerprints": {"tightship/v1": format!("{identity}:{nth}")},
            "suppressions": suppressions,
            "properties": finding.fields,
        })
    });
    let descriptors = rules.iter().map(|rule| {
        let help = help(*rule);
        json!({
            "id": rule.name(),
            "shortDescription": {"text": rule.summary()},
            "help": {"text": plain(&help), "markdown": help.replace('{', "{{").replace('}', "}}")},
            "defaultConfiguration": {"level": rule.severity().name()},
        })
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

/// The rule's section of the manual. Its links lead to pages that a viewer does not have, so only their words stay.
fn help(rule: Rule) -> String {
    let after = RULES.split_once(&format!("### `{}`\n", rule.name())).map_or(rule.summary(), |(_, after)| after);
    let mut parts = after.split("\n#").next().unwrap_or(after).trim().split("](");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |mut text, part| {
        text.rfind('[').map(|at| text.remove(at));
        text + part.split_once(')').map_or(part, |(_, rest)| rest)
    })
}

/// What tells a finding from the others in every run. It leaves out lines, and a refusal's actions, which change with the
/// release while the statement and the actor stay.
fn identity(finding: &Finding, sources: &Sources) -> String {
    let field = |name| finding.fields.get(name).filter(|value| !value.is_null());
    let file = sources.place(finding.span).map(|place| place.file.trim_start_matches("./"));
    let what = match field("actor").and(field("sid")) {
        Some(_) => json!(["actor", "account", "layer", "policy", "sid"].map(field)),
        None => json!(finding.message),
    };
    let digest = Sha256::digest(json!([finding.rule.name(), file, field("cluster"), what]).to_string());
    hex::encode(digest.iter().take(16).copied().collect::<Vec<_>>())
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
