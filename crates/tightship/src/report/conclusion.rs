//! The end of a report: what was judged, what was not, and the verdict.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tightship_call::Verdict;
use tightship_check::{Conclusion, restated};
use tightship_iam::text::shown;
use tightship_source::{Coverage, Severity, count};

use super::Report;

/// The room for a list, in characters. Three lines of what was left out and one verdict are among a report's last five.
const ROOM: usize = 270;

/// The items, or as many as there is `room` for.
fn abridged(items: Vec<String>, separator: &str, room: usize, more: &str) -> String {
    let mut seen = BTreeSet::new();
    let (items, mut length): (Vec<_>, _) = (items.into_iter().filter(|item| seen.insert(item.clone())).collect(), 0);
    let fits = |item: &&String| {
        length += item.len() + 2;
        length < room - 20
    };
    let shown: Vec<_> = items.iter().take_while(fits).cloned().collect();
    match items.len() - shown.len() {
        0 => shown.join(separator),
        rest => [shown, vec![format!("{rest} {more}")]].concat().join(separator),
    }
}

impl Report {
    /// Makes this a report with a verdict, on the findings so far and on what is `covered`.
    pub(crate) fn cover(&mut self, covered: Vec<Coverage>, has_unknown_calls: bool) {
        for finding in &mut self.findings {
            if let Some(warning) = restated(finding) {
                self.restated.push(std::mem::replace(finding, warning));
            }
        }
        (self.covered, self.has_unknown_calls) = (Some(covered), has_unknown_calls);
    }

    pub(super) fn conclusion(&self) -> Option<Conclusion> {
        let silenced = self.silenced.iter().map(|(finding, _)| finding);
        Some(Conclusion::of(self.covered.as_ref()?, &self.findings, silenced, self.has_unknown_calls))
    }

    /// `verdict` and `coverage`, for JSON and SARIF.
    pub(super) fn conclusion_fields(&self) -> serde_json::Map<String, Json> {
        let entry = |each: &Coverage| match &each.omission {
            None => json!({"subject": shown(&each.subject), "what": shown(&each.what), "judged": true}),
            Some(omission) => {
                json!({"subject": shown(&each.subject), "what": shown(&each.what), "judged": false, "why": shown(&omission.why), "give": omission.give})
            }
        };
        let fields = |Conclusion { verdict, coverage }| {
            [
                ("verdict".to_owned(), verdict.name().into()),
                ("coverage".to_owned(), coverage.iter().map(entry).collect()),
            ]
        };
        self.conclusion().into_iter().flat_map(fields).collect()
    }

    /// The verdict with its reason, in one sentence.
    pub(super) fn headline(&self, verdict: Verdict) -> String {
        let of = |severity: Severity| self.findings.iter().filter(move |finding| finding.severity == severity);
        let counts = [Severity::Error, Severity::Warning].map(|each| count(of(each).count(), each.name())).join(", ");
        let silenced =
            if self.silenced.is_empty() { String::new() } else { format!(", {} silenced", self.silenced.len()) };
        let refused: BTreeSet<_> =
            of(Severity::Error).filter_map(|finding| finding.fields.get("cluster")?.as_str()).collect();
        let is_of_some =
            self.clusters.len() > 1 && of(Severity::Error).all(|finding| finding.fields.contains_key("cluster"));
        let meaning = match verdict {
            Verdict::Denied if is_of_some => {
                format!(
                    "Do not go ahead with {}",
                    abridged(refused.into_iter().map(|name| format!("`{name}`")).collect(), ", ", 60, "more")
                )
            }
            Verdict::Denied => "Do not go ahead".into(),
            Verdict::Unknown if self.silenced.iter().any(|(finding, _)| finding.severity == Severity::Error) => {
                "Settings silence what would be an error".into()
            }
            Verdict::Unknown => "Nothing is known to be refused, but questions are open".into(),
            Verdict::Allowed if of(Severity::Warning).next().is_some() => {
                "Nothing that was judged stops the work, but read the warnings".into()
            }
            Verdict::Allowed => "Nothing that was judged stands in the way".into(),
        };
        format!("Verdict: {}. {meaning}: {counts}{silenced}.", verdict.name())
    }

    /// Ends the text with what was judged, what was not, and the verdict.
    pub(crate) fn conclude(&mut self) {
        let Some(Conclusion { verdict, coverage }) = self.conclusion() else { return };
        let (judged, left_out): (Vec<_>, Vec<_>) = coverage.iter().partition(|each| each.omission.is_none());
        // In a fleet, what was left out for any cluster is not said to have been judged.
        let is_whole = |each: &&&Coverage| left_out.iter().all(|other| other.what != each.what);
        let judged: Vec<_> = judged.iter().filter(is_whole).map(|each| each.what.clone()).collect();
        let with_flag = |each: &&Coverage| {
            let give = each.omission.as_ref().and_then(|omission| omission.give.split(',').next());
            give.filter(|give| give.starts_with("`") && give.ends_with('`'))
                .iter()
                .fold(each.what.clone(), |what, flag| format!("{what} ({flag})"))
        };
        for (title, items) in [("Judged", judged), ("Not judged", left_out.iter().map(with_flag).collect())] {
            if !items.is_empty() {
                self.closing
                    .push(format!("{title}: {}.", abridged(items, "; ", ROOM, "more, which `--format json` lists")));
            }
        }
        let fixable = self.findings.iter().filter(|finding| !finding.fix.is_empty()).count();
        let fixable = Some(fixable).filter(|fixable| *fixable > 0 && self.fields.contains_key("fixed"));
        let headline = fixable
            .iter()
            .fold(self.headline(verdict), |line, each| format!("{line} `--fix` mends {}.", count(*each, "finding")));
        self.closing.push(headline);
    }
}
