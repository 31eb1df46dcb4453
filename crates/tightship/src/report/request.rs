//! What `request` tells the engineer.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value as Json, json};
use tightship_check::request::{Change, Request, Waiver};
use tightship_iam::text::shown;
use tightship_iam::{Exemption, Statement};
use tightship_source::{Severity, count, listed};

use super::Report;
use super::letter::{Letter, obstacle, statement_name, step};
use super::text::wrapped_to;
use crate::cli::Format;

impl Report {
    fn part(&mut self, title: &str, items: impl Iterator<Item = Vec<String>>) {
        let lines =
            |item: Vec<String>| Vec::from_iter(item.iter().map(|line| wrapped_to(100, line, "     "))).join("\n     ");
        let items: String = items.zip(1..).map(|(item, number)| format!("{number:>3}. {}\n", lines(item))).collect();
        self.head.extend((!items.is_empty()).then(|| format!("{title}:\n{items}\n")));
    }

    fn change_json(&self, (change, is_placed): (&Change, &bool)) -> Json {
        let old = change.old();
        let (file, line) = self.sources.line(old.map_or(change.policy.span, |statement| statement.span)).unzip();
        let exemption = |each: &Exemption| {
            json!({
                "key": each.holder.key, "principal": each.holder.value, "actions": each.actions,
                "actors": BTreeSet::from_iter(change.needs_of(each).map(|need| &need.refusal.actor)),
                "phases": Vec::from_iter(change.phases(each, None).into_iter().map(|phase| phase.name())),
            })
        };
        self.sources.blanked(&json!({
            "layer": change.kind.name(), "policy": change.policy.name, "file": file, "line": line, "patched": is_placed,
            "exemptions": Vec::from_iter(change.exemptions.iter().map(exemption)),
            "before": old.map(Statement::to_json),
            "after": Vec::from_iter(change.amendment.statements.iter().map(Statement::to_json)),
        }))
    }

    /// `left` has the messages of what would fail with the files as they were `written`. `stale` files lie among those.
    pub(crate) fn request(
        &mut self,
        letter: &Letter<'_>,
        mut left: Vec<String>,
        written: Vec<String>,
        stale: &[PathBuf],
    ) {
        let (Request { steps, changes, waivers, unmet, .. }, amended) = (letter.request, letter.amended);
        let placed = || changes.iter().zip(&amended.is_placed);
        let is_of_several = self.clusters.len() > 1;
        let own = steps
            .iter()
            .map(|way| if is_of_several { format!("in `{}`, {}", way.cluster, step(way)) } else { step(way) });
        self.part("Do this yourself", own.map(|line| vec![line]));
        let asked = |(change, is_placed): (&Change, &bool)| {
            let needs =
                change.needs.iter().map(|need| format!("the {} for {}", need.refusal.actor, need.refusal.what()));
            let needs = BTreeSet::from_iter(needs);
            let by_hand = (!is_placed)
                .then(|| "The patch lacks this. The letter has its text, and the line where it goes.".into());
            let asked = format!("{}: let through {}", statement_name(change), Vec::from_iter(needs).join(", and "));
            Vec::from_iter([asked].into_iter().chain(by_hand))
        };
        let waived = |waiver: &Waiver| vec![format!("in `{}`, an exemption from {}", waiver.place, waiver.source())];
        self.part("Ask for this", placed().map(asked).chain(waivers.iter().map(waived)));
        let asks_nothing = changes.is_empty() && waivers.is_empty();
        self.part("Nothing can be asked for this", unmet.iter().map(obstacle));

        let remaining: Vec<_> =
            letter.outcome.findings.iter().filter(|finding| self.fails_on(finding)).cloned().collect();
        // An exemption for others can leave `check` in doubt about an actor that has no name, but it is refused as before.
        let told = BTreeSet::from_iter(unmet.iter().map(|(need, _)| need.refusal.message()));
        left.extend(Vec::from_iter(told.iter().filter(|message| !left.contains(message)).cloned()));
        let faults = told.len() + remaining.iter().filter(|finding| !told.contains(&finding.message)).count();
        let steps_json = steps
            .iter()
            .map(|way| json!({"cluster": way.cluster, "actor": way.refusal.actor, "step": shown(&step(way))}));
        let fields = [
            ("clears", left.is_empty().into()),
            ("suffices", (faults == 0).into()),
            ("left", left.iter().map(|message| shown(message)).collect()),
            ("ownSteps", steps_json.collect()),
            ("changes", placed().map(|each| self.change_json(each)).collect()),
            (
                "waivers",
                waivers
                    .iter()
                    .map(|it| json!({"cluster": it.cluster, "place": it.place, "document": it.document}))
                    .collect(),
            ),
            ("unmet", unmet.iter().map(|each| shown(&obstacle(each).join("\n"))).collect()),
        ];
        self.fields.extend(fields.map(|(name, value)| (name.to_owned(), value)));
        self.page = (self.format == Format::Html).then(|| letter.html(self));
        self.assumptions.extend(
            letter.outcome.assumptions.iter().filter(|_| self.format != Format::Text).cloned().collect::<Vec<_>>(),
        );

        let copies = count(amended.copies.len(), "guardrail file");
        written.iter().take(3).for_each(|path| self.say(format!("Wrote {path}")));
        self.tail.extend(
            (!waivers.is_empty())
                .then(|| format!("Wrote {} to `exemptions` beside them.", count(waivers.len(), "file"))),
        );
        self.fields.insert("wrote".into(), written.into());
        self.tail.extend((!amended.copies.is_empty()).then(|| {
            format!("Copied {copies} to the folder `guardrails` beside them, {} changed.", amended.texts.len())
        }));
        self.tail.extend(
            (!amended.patch.is_empty())
                .then(|| format!("To take the patch, run `git apply` in {}", amended.root.display())),
        );
        let notes = [
            (listed(&amended.unpatched), "No patch can reach what is piped or in UTF-16, so only the copy is changed"),
            (listed(&amended.withheld), "What may hold secrets is neither copied nor changed"),
            (listed(stale.iter().map(|path| path.display())), "These are not from this run, and were left alone"),
        ];
        self.tail.extend(
            notes.iter().filter(|(names, _)| !names.is_empty()).map(|(names, note)| format!("{note}: {names}.")),
        );
        let open = letter.outcome.findings.iter().filter(|finding| finding.severity == Severity::Warning).count();
        self.tail.extend((open > 0 && !self.strict).then(|| {
            format!("`check` would still give {}. The letter lists what was not judged.", count(open, "warning"))
        }));
        self.say(match (left.is_empty(), faults == 0) {
            (true, _) if asks_nothing => "Nothing is known to be refused, so there is nothing to ask for.".into(),
            (true, _) => "With the changed guardrails, `check` passes.".into(),
            (false, true) if asks_nothing => {
                "Once you have taken your own steps, `check` passes. There is nothing to ask for.".into()
            }
            (false, true) if steps.is_empty() => {
                "With every change made, `check` passes. The changed files alone are not enough.".into()
            }
            (false, true) => {
                "With your own steps and the changes, `check` passes. The changed files alone are not enough.".into()
            }
            (false, false) => {
                format!("Even with all of this, {} would stop the cluster.", count(faults, "fault"))
            }
        });
        self.findings.extend(
            remaining
                .into_iter()
                .filter(|it| self.format != Format::Text || !told.contains(&it.message))
                .collect::<Vec<_>>(),
        );
        self.falls_short = !left.is_empty();
    }
}
