//! A plan's steps, before and after they are run.

use anstyle::{AnsiColor, Style};
use serde_json::{Value as Json, json};
use tightship_call::Verdict;
use tightship_check::Proof;
use tightship_cloud::{Attempt, Ending, FailureKind, Run, State};
use tightship_iam::text::{has_holes, shown};
use tightship_plan::{Effect, Step};
use tightship_source::{Finding, Rule, Span, count};

use super::text::inert;
use super::{Report, Stop};

pub(super) fn describe(step: &Step) -> String {
    let action = if step.is_write() { step.call.action() } else { "wait for".into() };
    inert(&format!("{action} {}", step.subject))
}

fn row(step: &Step, verdict: Verdict, width: usize, verbose: bool) -> String {
    let colour = match verdict {
        Verdict::Allowed => AnsiColor::Green,
        Verdict::Unknown => AnsiColor::Yellow,
        Verdict::Denied => AnsiColor::Red,
    };
    let style = Style::new().fg_color(Some(colour.into())).bold();
    let sign = match step.effect {
        Effect::Create => '+',
        Effect::Update => '~',
        Effect::Delete => '-',
        Effect::Wait(_) => '.',
    };
    let mut row = format!(
        "  {style}{:7}{style:#} {sign} {:width$}  {}\n",
        verdict.name(),
        step.call.action(),
        inert(&step.subject)
    );
    for (name, value) in step.call.params.entries().iter().filter(|_| verbose) {
        row.push_str(&format!("              {name}: {}\n", inert(&value.to_json().to_string())));
    }
    row
}

/// An account that a plan goes to, and who acts in it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Destination {
    noun: &'static str,
    account: Option<String>,
    caller: Option<String>,
}

impl Destination {
    pub(crate) fn new(noun: &'static str, account: &str, caller: Option<String>) -> Destination {
        Destination { noun, account: (!has_holes(account)).then(|| account.to_owned()), caller }
    }
}

impl std::fmt::Display for Destination {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.account {
            Some(account) => write!(f, "{} {}", self.noun, inert(account))?,
            None => write!(f, "any {}", self.noun)?,
        }
        self.caller.iter().try_for_each(|caller| write!(f, ", as {}", inert(caller)))
    }
}

impl Report {
    /// Says where a plan goes, so that nobody agrees to it in the wrong account.
    pub(crate) fn destinations(&mut self, destinations: &[Destination]) {
        destinations.iter().for_each(|each| self.say(format!("In {each}.")));
        let entry = |each: &Destination| json!({"kind": each.noun, "account": each.account, "caller": each.caller});
        self.fields.insert("accounts".into(), destinations.iter().map(entry).collect());
    }

    fn step_json(&self, step: &Step, verdict: Verdict, status: Option<&str>) -> Json {
        let (file, line) = self.sources.line(step.origin).unzip();
        let mut json = json!({
            "action": step.call.action(),
            "params": step.call.params.to_json(),
            "verdict": verdict.name(),
            "subject": shown(&step.subject),
            "region": step.call.target.region,
            "file": file,
            "line": line,
        });
        if let Some((object, status)) = json.as_object_mut().zip(status) {
            object.insert("status".into(), status.into());
        }
        json
    }

    /// Adds a plan to the page's drawing.
    pub(super) fn draw<'s>(&mut self, steps: impl Iterator<Item = (&'s Step, Option<Verdict>)>) {
        if self.format == crate::cli::Format::Html {
            let first = self.graph.len();
            self.graph.extend(steps.map(|(step, verdict)| super::html::Node::of(step, verdict, first)));
        }
    }

    /// Reports a plan with its verdicts and findings.
    pub(crate) fn plan(&mut self, proof: &Proof, verbose: bool) {
        let writes = || proof.steps().filter(|(step, _)| step.is_write());
        let steps: Vec<_> = writes().map(|(step, verdict)| self.step_json(step, verdict, None)).collect();
        self.draw(proof.steps().map(|(step, verdict)| (step, Some(verdict))));
        let total = steps.len();
        self.fields.insert("steps".into(), steps.into());
        let width = proof.steps().map(|(step, _)| step.call.action().len()).max().unwrap_or(0);
        self.head.extend(proof.steps().map(|(step, verdict)| row(step, verdict, width, verbose)));
        self.head.push_str(if total == 0 { "" } else { "\n" });
        self.findings.extend(proof.plan().findings.iter().cloned());
        self.assumptions.extend(proof.plan().assumptions.iter().cloned());
        self.cover(proof.coverage().to_vec(), writes().any(|(_, verdict)| verdict == Verdict::Unknown));
        let tally = [Verdict::Allowed, Verdict::Unknown, Verdict::Denied]
            .map(|verdict| format!("{} {}", writes().filter(|(_, each)| *each == verdict).count(), verdict.name()));
        match total {
            0 if self.has_errors() => {}
            0 => self.say("Nothing to do."),
            _ => self.say(format!("Plan: {} ({}).", count(total, "change"), tally.join(", "))),
        }
        self.conclude();
    }

    /// Drops a plan that no longer holds, with all findings but the first `kept`.
    pub(crate) fn forget_plan(&mut self, kept: usize) {
        self.findings.truncate(kept);
        self.shown = self.shown.min(kept);
        (self.head, self.tail, self.closing, self.graph) = Default::default();
    }

    /// Ends a run whose calls under way were not waited for.
    pub(crate) fn abandon(&mut self) -> Stop {
        self.was_interrupted = true;
        self.fields.remove("steps");
        Stop::unfinished("interrupted twice; calls that were under way may have taken effect")
    }

    /// Reports what was done and what remains.
    pub(crate) fn run(&mut self, run: &Run) {
        let status = |attempt: &Attempt| match attempt.state {
            State::Done => "done",
            State::Failed(_) | State::Unsure(_) => "failed",
            State::NotRun => "not run",
        };
        let writes: Vec<_> = run.attempts.iter().filter(|attempt| attempt.step.is_write()).collect();
        let steps: Vec<_> = writes
            .iter()
            .map(|attempt| self.step_json(&attempt.step, attempt.verdict, Some(status(attempt))))
            .collect();
        self.fields.insert("steps".into(), steps.into());
        let (done, remaining): (Vec<&Attempt>, Vec<_>) =
            writes.iter().partition(|attempt| matches!(attempt.state, State::Done));
        for finding in run.replanned.iter().flat_map(|proof| &proof.plan().findings) {
            if finding.rule != Rule::CallUnknown && self.findings.iter().all(|old| old.message != finding.message) {
                self.findings.push(finding.clone());
            }
        }
        for Attempt { step, state, .. } in remaining.iter().filter(|attempt| attempt.step.is_optional) {
            if let State::Failed(failure) = state {
                let finding =
                    Finding::new(Rule::LeftBehind, format!("{} could not be tidied up", step.subject), step.origin);
                self.findings.push(finding.note(&failure.message).help("nothing needs it; remove it by hand"));
            }
        }
        let stopped = |message: &str| Finding::new(Rule::CallFailed, message, Span::NOWHERE);
        match &run.ending {
            Ending::Finished if done.is_empty() => return,
            Ending::Finished => return self.say(format!("Done: {}.", count(done.len(), "change"))),
            Ending::Stopped => {}
            Ending::Interrupted => {
                self.was_interrupted = true;
                self.findings.push(stopped("interrupted, once the calls under way had ended"));
            }
            Ending::Blind(failure) => {
                self.findings.push(stopped("the account could not be read again").note(&failure.message))
            }
            Ending::Refused(proof) => {
                let errors = proof
                    .plan()
                    .findings
                    .iter()
                    .filter(|finding| finding.severity == tightship_source::Severity::Error);
                self.findings
                    .extend(errors.cloned().chain([stopped("the account changed, and the new plan is refused")]));
            }
        }
        for Attempt { step, state, .. } in run.attempts.iter().filter(|attempt| !attempt.step.is_optional) {
            if let State::Failed(failure) | State::Unsure(failure) = state {
                let finding = Finding::new(
                    Rule::CallFailed,
                    format!("`{}` failed on {}", step.call.action(), step.subject),
                    step.origin,
                );
                let finding = finding.note(&failure.message);
                self.findings.push(match failure.kind {
                    FailureKind::Full => finding.field("cause", "quota").help("ask for a higher quota, or for less"),
                    FailureKind::Busy if step.is_write() => finding.field("cause", "held"),
                    _ => finding,
                });
            }
        }
        for (title, attempts) in [("Done", done), ("Remaining", remaining)] {
            self.say(format!("{title}: {}", count(attempts.len(), "change")));
            attempts.iter().for_each(|attempt| self.say(format!("  {}", describe(&attempt.step))));
        }
        self.say(if self.was_interrupted {
            "Run the same command again; it goes on from here."
        } else {
            "Once the cause is mended, run the same command again; it goes on from here."
        });
    }
}
