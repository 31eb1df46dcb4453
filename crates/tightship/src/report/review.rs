//! What `check` found.

use std::collections::BTreeSet;

use serde_json::json;
use tightship_check::{Review, Summary};
use tightship_source::count;
use tightship_tls::{Component, Suite};

use crate::Report;
use crate::report::json::extended;

impl Report {
    pub(crate) fn review(&mut self, review: Review) {
        self.components(&review.components);
        self.findings.extend(review.findings);
        self.assumptions.extend(review.assumptions);
        self.cover(review.coverage, review.has_unjudged_calls);
        if review.stops_installer {
            self.say("If no field meets a condition, `tightship apply` may build in the installer's place; see docs/build-the-infrastructure.md.");
        }
        review.summary.into_iter().for_each(|summary| self.summarise(summary));
        self.tail.extend(
            review.objects.map(|judged| format!("Judged the writing of {}.", count(judged, "Kubernetes object"))),
        );
        let silenced =
            review.silenced.iter().map(|(finding, reason)| format!("Silenced `{}`: {reason}", finding.rule.name()));
        self.tail.extend(silenced.collect::<BTreeSet<_>>());
        self.silenced = review.silenced;
    }

    fn summarise(&mut self, summary: Summary) {
        let Summary { actors, calls, with_context, recorded, inferred, denied, unknown, tolerated } = summary;
        let more =
            if inferred > 0 { format!(" Only ROSA's policies suggest the other {inferred}.") } else { String::new() };
        let spared =
            if tolerated == 0 { String::new() } else { format!(", {tolerated} that their programs can do without") };
        self.say(format!(
            "Forecast {} by {}: {denied} refused, {unknown} unknown{spared}.",
            count(calls, "call"),
            count(actors.len(), "program")
        ));
        let read = calls - recorded - inferred;
        let evidence = match recorded {
            0 => format!("{read} were read from the programs' source, and none was recorded.{more}"),
            _ => format!("{recorded} were recorded from the real programs, and {read} read from their source.{more}"),
        };
        self.say(match calls - with_context {
            0 => evidence,
            _ if with_context == 0 => "Of each, only the action is known, as read from its program's source.".into(),
            rest => format!("{evidence} Of {rest}, only the action is known."),
        });
        let summary = json!({
            "calls": calls, "withFullContext": with_context, "recorded": recorded,
            "denied": denied, "unknown": unknown, "tolerated": tolerated, "actors": actors,
        });
        self.fields.insert("summary".into(), summary);
    }

    /// What each component accepts in TLS.
    fn components(&mut self, components: &[(Option<String>, Component)]) {
        if components.is_empty() {
            return;
        }
        let names = |each: &Component| {
            each.suites.as_ref().map(|suites| suites.iter().map(Suite::to_string).collect::<Vec<_>>())
        };
        let mut rows = vec![["Component", "Minimum", "Suites below TLS 1.3"].map(str::to_owned)];
        for (cluster, each) in components {
            let suites = match names(each) {
                None => vec!["unknown".into()],
                Some(names) if names.is_empty() => vec!["none".into()],
                Some(names) if !each.is_set => vec![format!("its {} by default", names.len())],
                Some(names) => names,
            };
            let name = cluster.iter().fold(each.name.clone(), |name, cluster| format!("{cluster}: {name}"));
            let mut head = [name, each.min.map_or("unknown".into(), |min| min.name())];
            rows.extend(suites.into_iter().map(|suite| {
                let [name, min] = std::mem::take(&mut head);
                [name, min, suite]
            }));
        }
        self.table(&rows);
        let entry = |(cluster, each): &(Option<String>, Component)| {
            let entry = json!({"component": each.name, "minVersion": each.min.map(|min| min.name()), "cipherSuites": names(each), "configured": each.is_set});
            extended(entry, &cluster.iter().map(|cluster| ("cluster".to_owned(), json!(cluster))).collect())
        };
        self.fields.insert("tls".into(), components.iter().map(entry).collect());
    }
}
