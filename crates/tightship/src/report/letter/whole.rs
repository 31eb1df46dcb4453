//! The letter's parts, in their order.

use std::collections::BTreeSet;

use tightship_check::request::Request;
use tightship_check::{Conclusion, Review};
use tightship_source::{Finding, Rule, Severity, count, listed};

use super::actors::who;
use super::change::{self, obstacle, statement_name, step, term};
use super::waiver;
use crate::amended::Amended;
use crate::report::blocks::{Block, listed_under};
use crate::report::{Report, html, markdown};

/// By this a later run knows a folder for its own.
pub(crate) const MARK: &str = "Written by tightship";

#[derive(Debug)]
pub(crate) struct Letter<'a> {
    pub(crate) request: &'a Request,
    pub(crate) amended: &'a Amended,
    /// What `check` says after the steps and the changes.
    pub(crate) outcome: &'a Review,
}

impl Letter<'_> {
    fn title(&self) -> String {
        let subject = match self.request.outcome.clusters() {
            [only] => format!("the OpenShift cluster `{}`", only.name()),
            all => count(all.len(), "OpenShift cluster"),
        };
        match self.request.changes.len() + self.request.waivers.len() {
            0 => format!("No change to the guardrails is asked for {subject}"),
            changes => format!("Request for {} to the guardrails, for {subject}", count(changes, "change")),
        }
    }

    fn of_severity(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.outcome.findings.iter().filter(move |finding| finding.severity == severity)
    }

    fn summary(&self) -> Vec<Block> {
        let Request { steps, changes, waivers, .. } = self.request;
        let calls = count(self.outcome.summary.as_ref().map_or(0, |summary| summary.calls), "call");
        let after = match (steps.is_empty(), changes.is_empty() && waivers.is_empty()) {
            (true, true) => "As things are",
            (true, false) => "With these changes",
            (false, true) => "With the requester's own steps below",
            (false, false) => "With these changes and the requester's own steps below",
        };
        let result = match self.faults().len() {
            0 => "none that the cluster needs is known to be refused".into(),
            errors => {
                format!("the cluster would still be stopped, by {} that this letter lists", count(errors, "fault"))
            }
        };
        let lead = format!(
            "An OpenShift cluster is installed and kept running by programs that call the cloud's APIs. The {calls} that \
            they are expected to make were evaluated, offline, under the policies in the files that this letter lists. \
            {after}, {result}."
        );
        let rows = changes.iter().zip(1..).flat_map(|(change, number)| {
            change.exemptions.iter().map(move |each| {
                let actions =
                    if each.actions.len() > 6 { count(each.actions.len(), "action") } else { listed(&each.actions) };
                vec![format!("{number}: {}", statement_name(change)), who(&each.holder), actions, term(change, each)]
            })
        });
        let table = (!changes.is_empty())
            .then(|| Block::Table(&["Change", "Who is let through", "For", "Needed"], rows.collect()));
        [Block::Section("In short".into()), Block::Paragraph(lead)].into_iter().chain(table).collect()
    }

    /// What would still stop the cluster. A refusal comes with the reason why nothing is asked for it.
    fn faults(&self) -> Vec<Vec<String>> {
        let told = BTreeSet::from_iter(self.request.unmet.iter().map(|(need, _)| need.refusal.message()));
        let others = self.of_severity(Severity::Error).filter(|finding| !told.contains(&finding.message));
        self.request
            .unmet
            .iter()
            .map(obstacle)
            .chain(others.map(|finding| vec![as_sentence(&finding.message)]))
            .collect()
    }

    fn not_judged(&self) -> Vec<String> {
        let Review { coverage, findings, silenced, assumptions, .. } = self.outcome;
        let coverage = Conclusion::of(coverage, findings, silenced.iter().map(|(finding, _)| finding), false).coverage;
        let left_out = coverage
            .iter()
            .filter_map(|each| Some(format!("Not judged: {} ({}).", each.what, each.omission.as_ref()?.why)));
        let is_of_a_call = |finding: &&Finding| [Rule::CallUnknown, Rule::CallTolerated].contains(&finding.rule);
        let open = findings.iter().filter(is_of_a_call).map(|finding| format!("Not asked for: {}.", finding.message));
        let silenced = silenced
            .iter()
            .map(|(finding, reason)| format!("Set aside by the requester: {} ({reason}).", finding.message));
        let (mut seen, assumed) = (BTreeSet::new(), assumptions.iter().map(|each| format!("Assumed: {each}.")));
        left_out.chain(open).chain(silenced).chain(assumed).filter(|line| seen.insert(line.clone())).collect()
    }

    fn blocks(&self, report: &Report) -> Vec<Block> {
        let (Request { steps, changes, waivers, .. }, mut all) = (self.request, report.head_blocks());
        all.extend(self.summary());
        for ((change, is_placed), number) in changes.iter().zip(&self.amended.is_placed).zip(1..) {
            all.extend(change::blocks(number, change, *is_placed, &report.sources));
        }
        all.extend(waivers.iter().zip(changes.len() + 1..).flat_map(|(each, number)| waiver::blocks(number, each)));
        let steps = steps.iter().map(|way| vec![format!("In `{}`: {}.", way.cluster, step(way))]).collect();
        all.extend(listed_under("What the requester does alone", "These steps need nothing from you.", steps));
        all.extend(listed_under(
            "What is not solved",
            "Nothing is asked for these, and they would still stop the work.",
            self.faults(),
        ));
        let basis = "The calls are a forecast, from recordings of the programs against an emulator and from their source. \
            Nothing was run in your account, so a call that the forecast lacks would need a further request.";
        all.extend([
            Block::Section("What was not judged".into()),
            Block::Paragraph(basis.into()),
            Block::List(self.not_judged()),
        ]);
        let origin = format!(
            "{MARK} {}, a tool that predicts which calls a cloud account will refuse. It read these files.",
            env!("CARGO_PKG_VERSION")
        );
        all.extend(
            [Block::Section("The files that were read".into()), Block::Paragraph(origin)]
                .into_iter()
                .chain(report.digests()),
        );
        if changes.len() + waivers.len() > 0 {
            let each =
                (1..=changes.len() + waivers.len()).map(|number| format!("Change {number}, approved or refused"));
            all.extend([
                Block::Section("Decision".into()),
                Block::Blanks(each.chain(["Name", "Date", "Signature"].map(String::from)).collect()),
            ]);
        }
        all
    }

    pub(crate) fn markdown(&self, report: &Report) -> String {
        markdown::document(&self.title(), &self.blocks(report))
    }

    pub(crate) fn html(&self, report: &Report) -> String {
        html::of_blocks(&self.title(), &self.blocks(report))
    }
}

fn as_sentence(message: &str) -> String {
    let mut rest = message.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).chain(['.']).collect()
}
