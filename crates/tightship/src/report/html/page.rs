//! The page and its findings.

use maud::{Markup, html};
use tightship_call::Verdict;
use tightship_check::Conclusion;
use tightship_source::{Coverage, Finding, Severity, Sources, Span, count};

use super::blocks::{block, frame};
use super::prose::{list, prose};
use super::{graph, grid};
use crate::Report;
use crate::report::blocks::{Block, listing};
use crate::report::text::inert;

fn section(id: &str, title: &str, body: Markup) -> Markup {
    html! { @if !body.0.is_empty() { section id=(id) { h2 { (title) } (body) } } }
}

fn source_line(span: Span, label: &str, finding: &Finding, sources: &Sources) -> Option<Markup> {
    let place = sources.place(span)?;
    let (start, end) = (place.underline.start, place.underline.end);
    let part = |line: &str, range: std::ops::Range<usize>| {
        line.get(range).map_or(String::new(), |part| inert(&part.replace('\t', " ")))
    };
    Some(html! {
        figure {
            figcaption { (inert(place.file)) ":" (place.line) " " em { (prose(label)) } }
            @if let Some(line) = place.text.as_ref().filter(|_| finding.is_quoted) {
                pre { (part(line, 0..start)) mark { (part(line, start..end)) } (part(line, end..line.len())) }
            }
        }
    })
}

fn article(number: usize, finding: &Finding, sources: &Sources) -> Markup {
    let places = std::iter::once((finding.span, &finding.label))
        .chain(finding.related.iter().map(|(span, label)| (*span, label)));
    let severity = finding.severity.name();
    html! {
        article id={"f" (number)} class=(severity) {
            p.rule { (severity) " · " (finding.rule.name()) }
            h3 { (prose(&finding.message)) }
            @for line in places.filter_map(|(span, label)| source_line(span, label, finding, sources)) { (line) }
            (list(&finding.notes))
            @if let Some(whole) = &finding.statement { (block(&Block::Listings(vec![("The whole statement", listing(whole, sources))]))) }
            @if let Some(help) = &finding.help {
                p.fix { b { "Fix:" } " " @for (number, line) in help.lines().enumerate() { @if number > 0 { br; } (prose(line)) } }
            }
        }
    }
}

/// The page's class and headline. What is unknown is never shown as allowed.
fn verdict(report: &Report) -> (&'static str, String) {
    let of = |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
    match (report.exit_code(), of(Severity::Error), of(Severity::Warning)) {
        (2.., ..) => ("error", "No verdict: the work could not be finished".into()),
        _ if let Some(Conclusion { verdict, .. }) = report.conclusion() => {
            let class = match verdict {
                Verdict::Allowed => "fine",
                Verdict::Unknown => "warning",
                Verdict::Denied => "error",
            };
            (class, report.headline(verdict))
        }
        (_, 0, 0) => ("fine", "Nothing found, on what was assumed".into()),
        (_, 0, warnings) => ("warning", format!("No error, but {} to check", count(warnings, "warning"))),
        (_, errors, warnings) => {
            ("error", format!("Not ready: {}, {}", count(errors, "error"), count(warnings, "warning")))
        }
    }
}

fn coverage(report: &Report) -> Markup {
    let Some(Conclusion { coverage, .. }) = report.conclusion() else { return html! {} };
    let row = |each: &Coverage| {
        let (judged, give) = each
            .omission
            .as_ref()
            .map_or(("Yes".into(), String::new()), |it| (format!("No: {}", it.why), it.give.clone()));
        vec![each.subject.clone(), each.what.clone(), judged, give]
    };
    block(&Block::Table(&["Subject", "What", "Judged", "To have it judged"], coverage.iter().map(row).collect()))
}

pub(in crate::report) fn document(report: &Report) -> String {
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|finding| finding.severity);
    let silenced: Vec<_> =
        report.silenced.iter().map(|(finding, reason)| format!("{} ({reason})", finding.message)).collect();
    let (class, headline) = verdict(report);
    let body = html! {
        header class=(class) { p.rule { "tightship " (env!("CARGO_PKG_VERSION")) } h1 { (prose(&headline)) } (list(&report.tail)) }
        @if let Some(changes) = &report.changes { (section("changes", "Clusters and changes", changes.table())) }
        @for each in report.head_blocks() { (block(&each)) }
        @if report.changes.is_none() {
            (section("coverage", "What was judged", coverage(report)))
            (section("grid", "Actors and guardrails", grid::table(report, &findings)))
        }
        (section("findings", "Findings", html! { @for (number, each) in findings.iter().enumerate() { (article(number, each, &report.sources)) } }))
        @if report.changes.is_some() { (section("coverage", "What was judged", coverage(report))) }
        (section("plan", "Plan", graph::figure(&report.graph)))
        (section("silenced", "Silenced by Settings", list(&silenced)))
        (section("assumed", "What was assumed", list(&report.assumptions)))
        (section("inputs", "The files that were read", html! { @if let Some(table) = report.digests() { (block(&table)) } }))
    };
    frame(&format!("tightship: {headline}"), body)
}
