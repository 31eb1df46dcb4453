//! What a pass has to say about an object. Events, conditions and metrics are renderings of it.

use std::collections::BTreeSet;

use tightship_iam::text::shown;
use tightship_plan::Step;
use tightship_source::{Finding, Severity, count};

use super::key::Key;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Notice {
    pub(super) severity: Severity,
    /// A rule's name, or another in the same style.
    pub(super) name: &'static str,
    pub(super) message: String,
}

impl Notice {
    pub(super) fn new(severity: Severity, name: &'static str, message: &str) -> Notice {
        // An Event's message may have 1,024 bytes.
        let mut message = tightship_source::secret::blanked(&shown(message)).into_owned();
        message.truncate(message.floor_char_boundary(1024));
        Notice { severity, name, message }
    }

    pub(super) fn of(finding: &Finding) -> Notice {
        let name = match finding.fields.get("cause").and_then(|cause| cause.as_str()) {
            Some("quota") if finding.notes.concat().contains("RulesPerSecurityGroup") => "rule-quota-reached",
            Some("quota") => "quota-reached",
            Some("held") => "still-held",
            _ => finding.rule.name(),
        };
        let parts = std::iter::once(&finding.message).chain(&finding.notes).chain(&finding.help);
        Notice::new(finding.severity, name, &parts.map(|part| part.replace('\n', ", ")).collect::<Vec<_>>().join("; "))
    }

    /// The findings that are more than notes.
    pub(super) fn of_all<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Notice> {
        findings.into_iter().filter(|finding| finding.severity != Severity::Note).map(Notice::of).collect()
    }

    /// Lists some writes, after `start`. Nothing if there are none.
    pub(super) fn of_steps(severity: Severity, name: &'static str, start: &str, steps: &[&Step]) -> Option<Notice> {
        let each: Vec<_> = steps.iter().map(|step| format!("`{}` on {}", step.call.action(), step.subject)).collect();
        let message = format!("{start} {}: {}", count(steps.len(), "change"), each.join(", "));
        (!steps.is_empty()).then(|| Notice::new(severity, name, &message))
    }

    /// The name as Kubernetes spells a reason: `call-denied` is `CallDenied`.
    pub(super) fn reason(&self) -> String {
        let capitalised = |word: &str| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
        };
        self.name.split('-').map(capitalised).collect()
    }
}

/// What came of a pass through the stages.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub(super) notices: Vec<Notice>,
    /// The writes that are still needed.
    pub(super) pending: usize,
    /// What the plan found of the things that exist.
    pub(super) values: Vec<(&'static str, String)>,
    /// Whether the cloud was seen to be as the object asks.
    pub(super) is_settled: bool,
    /// The things that the pass has made, or may have, and those that it has removed.
    pub(super) made: Vec<String>,
    pub(super) removed: Vec<String>,
    /// Whether every read was answered.
    pub(super) was_seen: bool,
}

impl Outcome {
    pub(super) fn saying(notices: impl IntoIterator<Item = Notice>) -> Outcome {
        Outcome { notices: notices.into_iter().collect(), ..Outcome::default() }
    }

    pub(super) fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.values.iter().filter(move |(key, _)| *key == name).map(|(_, value)| value.as_str())
    }

    /// Why it is not settled.
    pub(super) fn obstacle(&self) -> Notice {
        let first = self.notices.iter().find(|notice| notice.severity == Severity::Error).cloned();
        first.unwrap_or_else(|| Notice::new(Severity::Note, "settling", "the cloud does not show the last changes yet"))
    }
}

/// A notice about one object, at the time when it first held.
#[derive(Debug)]
pub(super) struct Event {
    pub(super) key: Key,
    pub(super) uid: String,
    pub(super) notice: Notice,
    pub(super) time: String,
    /// Whether this leader has seen the object without it.
    pub(super) is_known_to_be_new: bool,
}

/// What was last said of an object.
#[derive(Debug)]
pub(super) struct Told {
    pub(super) uid: String,
    pub(super) notices: BTreeSet<Notice>,
    pub(super) pending: usize,
}
