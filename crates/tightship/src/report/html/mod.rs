//! The report as one page for a security review. It has no script, and fetches nothing.

mod graph;
mod grid;

use tightship_source::{Finding, Severity, Sources, Span, count};

use super::Report;
use super::text::inert;
pub(super) use graph::Node;

/// Anything that is not our own markup passes through here.
fn escaped(text: &str) -> String {
    inert(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A sentence of ours, in which backticks mark names.
fn prose(text: &str) -> String {
    let parts = text.split('`').zip([false, true].into_iter().cycle());
    parts
        .map(|(part, is_name)| if is_name { format!("<code>{}</code>", escaped(part)) } else { escaped(part) })
        .collect()
}

fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    let items: String = items.into_iter().map(|item| format!("<li>{}</li>", prose(item))).collect();
    if items.is_empty() { items } else { format!("<ul>{items}</ul>") }
}

fn section(id: &str, title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("<section id=\"{id}\"><h2>{title}</h2>\n{body}</section>\n") }
}

fn source_line(span: Span, label: &str, finding: &Finding, sources: &Sources) -> Option<String> {
    let place = sources.place(span)?;
    let quote = |line: String| {
        let part = |range: std::ops::Range<usize>| escaped(&line.get(range).unwrap_or_default().replace('\t', " "));
        let (start, end) = (place.underline.start, place.underline.end);
        format!("<pre>{}<mark>{}</mark>{}</pre>", part(0..start), part(start..end), part(end..line.len()))
    };
    let line = place.text.clone().filter(|_| super::may_quote(finding)).map(quote).unwrap_or_default();
    Some(format!(
        "<figure><figcaption>{}:{} <em>{}</em></figcaption>{line}</figure>",
        escaped(place.file),
        place.line,
        prose(label)
    ))
}

fn article(number: usize, finding: &Finding, sources: &Sources) -> String {
    let places = std::iter::once((finding.span, &finding.label))
        .chain(finding.related.iter().map(|(span, label)| (*span, label)));
    let lines: String = places.filter_map(|(span, label)| source_line(span, label, finding, sources)).collect();
    let fix = finding.help.iter().flat_map(|help| help.lines()).map(prose).collect::<Vec<_>>().join("<br>");
    let fix = if fix.is_empty() { fix } else { format!("<p class=\"fix\"><b>Fix:</b> {fix}</p>") };
    let (severity, rule) = (finding.severity.name(), finding.rule.name());
    format!(
        "<article id=\"f{number}\" class=\"{severity}\"><p class=\"rule\">{severity} · {rule}</p><h3>{}</h3>{lines}{}{fix}</article>\n",
        prose(&finding.message),
        list(&finding.notes)
    )
}

/// The page's class and headline. What is unknown is never shown as allowed.
fn verdict(report: &Report) -> (&'static str, String) {
    let of = |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
    match (report.exit_code(), of(Severity::Error), of(Severity::Warning)) {
        (2.., ..) => ("error", "No verdict: the work could not be finished".into()),
        (_, 0, 0) if !report.silenced.is_empty() => {
            ("warning", format!("Nothing found but {} that Settings silence", count(report.silenced.len(), "finding")))
        }
        (_, 0, 0) if report.is_partial => ("warning", "Nothing found, but not everything could be judged".into()),
        (_, 0, 0) => ("fine", "Nothing found, on what was assumed".into()),
        (_, 0, warnings) => ("warning", format!("No error, but {} to check", count(warnings, "warning"))),
        (_, errors, warnings) => {
            ("error", format!("Not ready: {}, {}", count(errors, "error"), count(warnings, "warning")))
        }
    }
}

pub(super) fn document(report: &Report) -> String {
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|finding| finding.severity);
    let articles: String =
        findings.iter().enumerate().map(|(number, each)| article(number, each, &report.sources)).collect();
    let silenced: Vec<_> =
        report.silenced.iter().map(|(finding, reason)| format!("{} ({reason})", finding.message)).collect();
    let (class, headline) = verdict(report);
    let sections = [
        section("grid", "Actors and guardrails", &grid::table(report, &findings)),
        section("findings", "Findings", &articles),
        section("plan", "Plan", &graph::figure(&report.graph)),
        section("silenced", "Silenced by Settings", &list(&silenced)),
        section("assumed", "What was assumed", &list(&report.assumptions)),
    ];
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width\"><title>tightship: {headline}</title>\n\
         <style>{}</style></head><body>\n\
         <header class=\"{class}\"><p class=\"rule\">tightship {}</p><h1>{headline}</h1>{}</header>\n{}</body></html>\n",
        include_str!("page.css"),
        env!("CARGO_PKG_VERSION"),
        list(&report.tail),
        sections.concat(),
    )
}
