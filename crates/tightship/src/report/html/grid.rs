//! Which guardrail objects to which actor.

use std::collections::BTreeSet;

use maud::{Markup, html};
use tightship_call::Reply;
use tightship_source::{Finding, Rule, count};

use super::prose::list;
use crate::report::Report;
use crate::report::text::inert;

/// Who is refused, and by which policies; nothing for a finding of another kind.
fn parties(finding: &Finding) -> Option<(&str, Vec<&str>)> {
    let field = |names: &[&str]| names.iter().find_map(|name| finding.fields.get(*name)?.as_str());
    if let Some(user) = field(&["user"]) {
        return Some((user, vec!["Kubernetes RBAC"]));
    }
    let is_refusal =
        [Rule::CallDenied, Rule::CallUnknown, Rule::CallWasDenied, Rule::RolePermissions].contains(&finding.rule);
    let named = finding.fields.get("policies").map_or(&[][..], |names| names.list("")).iter().map(|name| name.text(""));
    let guardrails = Some(Vec::from_iter(named)).filter(|names| !names.is_empty());
    let guardrails =
        guardrails.unwrap_or_else(|| vec![field(&["policy", "blamed", "layer"]).unwrap_or("its own rights")]);
    Some((field(&["actor", "principal"]).filter(|_| is_refusal)?, guardrails))
}

/// `findings` are in the page's order, errors first.
pub(super) fn table(report: &Report, findings: &[&Finding]) -> Markup {
    let numbered = findings.iter().enumerate().map(|(number, finding)| (Some(number), *finding));
    let all = numbered.chain(report.silenced.iter().map(|(finding, _)| (None, finding)));
    let refusals: Vec<_> = all.filter_map(|(number, finding)| Some((number, finding, parties(finding)?))).collect();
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
        return html! {};
    } else if guardrails.is_empty() {
        return html! { p { "No guardrail was given or read." } };
    } else if actors.is_empty() {
        return html! { p { "No finding is about these guardrails:" } (list(&report.guardrails)) };
    }
    let cell = |actor: &str, guardrail: &str| {
        let own: Vec<_> = refusals.iter().filter(|(.., (who, by))| *who == actor && by.contains(&guardrail)).collect();
        let Some((Some(number), worst, _)) = own.first() else {
            return html! { @if own.is_empty() { td.none { "no finding" } } @else { td.warning { "silenced" } } };
        };
        let alike = own.iter().filter(|(_, finding, _)| finding.rule == worst.rule);
        let actions: BTreeSet<_> = alike
            .flat_map(|(_, finding, _)| finding.fields.get("actions"))
            .flat_map(|actions| actions.texts("", ""))
            .collect();
        let word = if worst.rule == Rule::CallUnknown { "unknown" } else { "refused" };
        let what = if actions.is_empty() { count(own.len(), "call") } else { count(actions.len(), "action") };
        html! { td class=(worst.severity.name()) { a href={"#f" (number)} { (what) " " (word) } } }
    };
    html! {
        div.wide { table {
            tr { td {} @for actor in &actors { th scope="col" { (inert(actor)) } } }
            @for guardrail in &guardrails {
                tr { th scope="row" { (inert(guardrail)) } @for actor in &actors { (cell(actor, guardrail)) } }
            }
        } }
    }
}
