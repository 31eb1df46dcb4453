//! Which guardrail objects to which actor.

use std::collections::BTreeSet;

use tightship_plan::Reply;
use tightship_source::{Finding, Rule, count};

use super::escaped;
use crate::report::Report;

/// Who is refused, and by which policies; nothing for a finding of another kind.
fn parties<'f>(finding: &'f Finding, given: &BTreeSet<String>) -> Option<(&'f str, Vec<&'f str>)> {
    let field = |names: &[&str]| names.iter().find_map(|name| finding.fields.get(*name)?.as_str());
    if let Some(user) = field(&["user"]) {
        return Some((user, vec!["Kubernetes RBAC"]));
    }
    let is_refusal =
        [Rule::CallDenied, Rule::CallUnknown, Rule::CallWasDenied, Rule::RolePermissions].contains(&finding.rule);
    let names = field(&["policy", "blamed", "layer"]).unwrap_or("its own rights");
    // Where no statement allows a call, the finding lists every policy of the level.
    let guardrails = if given.contains(names) { vec![names] } else { names.split(", ").collect() };
    Some((field(&["actor", "principal"]).filter(|_| is_refusal)?, guardrails))
}

/// `findings` are in the page's order, errors first.
pub(super) fn table(report: &Report, findings: &[&Finding]) -> String {
    let numbered = findings.iter().enumerate().map(|(number, finding)| (Some(number), *finding));
    let all = numbered.chain(report.silenced.iter().map(|(finding, _)| (None, finding)));
    let refusals: Vec<_> =
        all.filter_map(|(number, finding)| Some((number, finding, parties(finding, &report.guardrails)?))).collect();
    let judged = report
        .fields
        .get("summary")
        .map_or(&[][..], |summary| summary.list("actors"))
        .iter()
        .map(|actor| actor.text(""));
    let judged = judged.chain(report.fields.contains_key("steps").then_some("caller"));
    let actors: BTreeSet<_> = judged.chain(refusals.iter().map(|(.., (actor, _))| *actor)).collect();
    let objecting = refusals.iter().flat_map(|(.., (_, guardrails))| guardrails.clone());
    let guardrails: BTreeSet<_> = report.guardrails.iter().map(String::as_str).chain(objecting).collect();
    if report.exit_code() >= 2 {
        return String::new();
    } else if guardrails.is_empty() {
        return "<p>No guardrail was given or read.</p>".into();
    } else if actors.is_empty() {
        return format!("<p>No finding is about these guardrails:</p>{}", super::list(&report.guardrails));
    }
    let cell = |actor: &str, guardrail: &str| {
        let own: Vec<_> = refusals.iter().filter(|(.., (who, by))| *who == actor && by.contains(&guardrail)).collect();
        let Some((Some(number), worst, _)) = own.first() else {
            return if own.is_empty() {
                "<td class=\"none\">no finding</td>"
            } else {
                "<td class=\"warning\">silenced</td>"
            }
            .to_owned();
        };
        let alike = own.iter().filter(|(_, finding, _)| finding.rule == worst.rule);
        let actions: BTreeSet<_> = alike
            .flat_map(|(_, finding, _)| finding.fields.get("actions"))
            .flat_map(|actions| actions.texts("", ""))
            .collect();
        let word = if worst.rule == Rule::CallUnknown { "unknown" } else { "refused" };
        format!(
            "<td class=\"{}\"><a href=\"#f{number}\">{} {word}</a></td>",
            worst.severity.name(),
            if actions.is_empty() { count(own.len(), "call") } else { count(actions.len(), "action") }
        )
    };
    let head: String = actors.iter().map(|actor| format!("<th scope=\"col\">{}</th>", escaped(actor))).collect();
    let row = |guardrail: &&str| {
        let cells: String = actors.iter().map(|actor| cell(actor, guardrail)).collect();
        format!("<tr><th scope=\"row\">{}</th>{cells}</tr>\n", escaped(guardrail))
    };
    format!(
        "<div class=\"wide\"><table><tr><td></td>{head}</tr>\n{}</table></div>",
        guardrails.iter().map(row).collect::<String>()
    )
}
