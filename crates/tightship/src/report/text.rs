//! Findings as text, in the manner of rustc.

use std::collections::BTreeSet;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use tightship_source::{Finding, Severity, Sources, secret, steers};

/// Text from an input or a cloud, less its secrets, and unable to steer a terminal or to pass for a line of ours.
pub(crate) fn inert(text: &str) -> String {
    let text = tightship_iam::text::shown(text);
    secret::blanked(&text)
        .chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Breaks a long line at spaces.
fn wrapped(text: &str, indent: &str) -> String {
    wrapped_to(104, text, indent)
}

pub(super) fn wrapped_to(width: usize, text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in inert(text).split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < width) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join(&format!("\n{indent}"))
}

pub(super) fn finding(finding: &Finding, sources: &Sources) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(inert(&finding.message)).id(finding.rule.name()));
    let mut origins = Vec::new();
    let related = finding.related.iter().map(|(span, label)| (*span, label, AnnotationKind::Context));
    for (span, label, kind) in std::iter::once((finding.span, &finding.label, AnnotationKind::Primary)).chain(related) {
        let Some(place) = sources.place(span) else { continue };
        let column = place.text.as_ref().and_then(|text| Some(text.get(..place.underline.start)?.chars().count() + 1));
        let origin = |column| format!("{}:{}:{column}\n", inert(place.file), place.line);
        origins.extend(column.filter(|column| *column != place.column).map(|cut| (origin(cut), origin(place.column))));
        group = match place.text.filter(|_| finding.is_quoted) {
            Some(text) => {
                let annotation = kind.span(place.underline).label((!label.is_empty()).then(|| inert(label)));
                group.element(
                    Snippet::source(text).path(inert(place.file)).line_start(place.line).annotation(annotation),
                )
            }
            None => group.element(Origin::path(inert(place.file)).line(place.line).char_column(place.column)),
        };
    }
    group = group.elements(finding.notes.iter().map(|note| Level::NOTE.message(wrapped(note, ""))));
    group =
        group.elements(finding.help.iter().map(|help| {
            Level::HELP.message(help.lines().map(|line| wrapped(line, "")).collect::<Vec<_>>().join("\n"))
        }));
    // The renderer counts columns in what is quoted, which may be only a part of the line.
    let rendered = format!("{}\n\n", Renderer::styled().render(&[group]));
    origins.iter().fold(rendered, |text, (cut, real)| text.replacen(cut, real, 1))
}

pub(super) fn closing(assumptions: &BTreeSet<String>, lines: &[String]) -> String {
    let assumed: String = assumptions.iter().map(|sentence| format!("  - {}\n", wrapped(sentence, "    "))).collect();
    let assumed = if assumed.is_empty() { assumed } else { format!("Assumed:\n{assumed}\n") };
    lines.iter().fold(assumed, |text, line| format!("{text}{}\n", wrapped(line, "")))
}
