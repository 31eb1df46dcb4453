//! The JSON report, version 1.

use serde_json::{Value as Json, json};
use tightship_iam::text::shown;
use tightship_source::{Finding, Sources, secret};

use super::Report;

pub(super) fn document(report: &Report) -> Json {
    let findings: Vec<_> =
        report.findings.iter().chain(&report.restated).map(|each| finding(each, &report.sources)).collect();
    let silenced = report
        .silenced
        .iter()
        .map(|(each, reason)| json!({"finding": finding(each, &report.sources), "reason": reason}));
    let assumptions: Vec<_> = report.assumptions.iter().map(|sentence| shown(sentence)).collect();
    let rest = [("findings", findings.into()), ("silenced", silenced.collect()), ("assumptions", json!(assumptions))];
    let mut document = extended(json!({"version": 1}), &report.conclusion_fields());
    document = extended(document, &rest.into_iter().map(|(name, value)| (name.to_owned(), value)).collect());
    extended(document, &report.fields)
}

/// A report as text, with nothing in it that has a secret's form.
pub(super) fn written(mut document: Json) -> String {
    blank(&mut document);
    format!("{document:#}\n")
}

fn blank(value: &mut Json) {
    match value {
        Json::String(text) => *text = secret::blanked(text).into_owned(),
        Json::Array(items) => items.iter_mut().for_each(blank),
        Json::Object(map) => map.values_mut().for_each(blank),
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
    }
}

pub(super) fn extended(mut object: Json, fields: &serde_json::Map<String, Json>) -> Json {
    if let Some(object) = object.as_object_mut() {
        object.extend(fields.clone());
    }
    object
}

pub(super) fn finding(finding: &Finding, sources: &Sources) -> Json {
    let (file, line) = sources.line(finding.span).unzip();
    let related = finding.related.iter().filter_map(|(span, label)| {
        sources.line(*span).map(|(file, line)| json!({"file": file, "line": line, "message": shown(label)}))
    });
    let common = json!({
        "rule": finding.rule.name(),
        "severity": finding.severity.name(),
        "message": shown(&finding.message),
        "file": file,
        "line": line,
        "help": finding.help.as_deref().map(shown),
        "notes": finding.notes.iter().map(|note| shown(note)).collect::<Vec<_>>(),
        "related": related.collect::<Vec<_>>(),
        "fixable": !finding.fix.is_empty(),
    });
    extended(common, &finding.fields)
}
