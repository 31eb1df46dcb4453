//! Verdicts on calls, and their reasons gathered into findings.

use std::collections::BTreeSet;

use tightship_source::{Finding, Rule, Span, count, listed};

use super::Route;
use crate::{Call, Judge, Verdict};

/// Why a call is not, or may not be, allowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ruling {
    pub(crate) verdict: Verdict,
    pub(crate) why: String,
    /// The deciding role, assignment or constraint.
    pub(crate) policy: Option<String>,
    pub(crate) help: &'static str,
}

impl Ruling {
    pub(crate) fn denied(why: impl Into<String>, policy: Option<&str>, help: &'static str) -> Ruling {
        Ruling { verdict: Verdict::Denied, why: why.into(), policy: policy.map(str::to_owned), help }
    }

    pub(crate) fn unknown(why: impl Into<String>, policy: Option<&str>, help: &'static str) -> Ruling {
        Ruling { verdict: Verdict::Unknown, ..Ruling::denied(why, policy, help) }
    }

    pub(crate) fn unread(why: impl Into<String>) -> Ruling {
        Ruling::unknown(why, None, "run live or give a snapshot, with the rights that `policy --with-proof` prints")
    }

    pub(crate) fn finding(&self, actor: &str, actions: &BTreeSet<String>, origin: Span) -> Finding {
        let what = if actions.len() <= 2 { listed(actions) } else { count(actions.len(), "action") };
        let (rule, message) = match self.verdict {
            Verdict::Denied => (Rule::CallDenied, format!("the {actor} is refused {what}: {}", self.why)),
            _ => (Rule::CallUnknown, format!("{what} by the {actor} cannot be proved: {}", self.why)),
        };
        let mut finding = Finding::new(rule, message, origin).help(self.help).field("actor", actor);
        finding
            .notes
            .extend((actions.len() > 2).then(|| format!("actions: {}", Vec::from_iter(actions.clone()).join(", "))));
        finding.field("actions", Vec::from_iter(actions.clone())).field("policy", self.policy.clone()).field("sid", ())
    }
}

/// What is known of a caller's rights in one cloud.
pub(crate) trait Authority: std::fmt::Debug {
    /// Every objection to a call. With none, it is allowed.
    fn objections(&self, call: &Call) -> Vec<Ruling>;
}

#[derive(Debug)]
pub struct RulingJudge {
    actor: &'static str,
    authority: Box<dyn Authority>,
    objections: Vec<(Ruling, BTreeSet<String>, Span)>,
}

impl RulingJudge {
    pub(crate) fn new(actor: &'static str, authority: impl Authority + 'static) -> RulingJudge {
        RulingJudge { actor, authority: Box::new(authority), objections: Vec::new() }
    }
}

impl Judge for RulingJudge {
    fn judge(&mut self, call: &Call, origin: Span) -> Option<Verdict> {
        // The planner has made its reads already, and has reported any that was refused.
        if Route::of(call)?.is_read() {
            return Some(Verdict::Allowed);
        }
        let rulings = self.authority.objections(call);
        let verdict = rulings.iter().map(|ruling| ruling.verdict).min().unwrap_or(Verdict::Allowed);
        for ruling in rulings.into_iter().filter(|ruling| ruling.verdict == verdict) {
            match self.objections.iter_mut().find(|(other, ..)| *other == ruling) {
                Some((_, actions, _)) => drop(actions.insert(call.action())),
                None => self.objections.push((ruling, [call.action()].into(), origin)),
            }
        }
        Some(verdict)
    }

    fn findings(&mut self) -> Vec<Finding> {
        self.objections
            .drain(..)
            .map(|(ruling, actions, origin)| ruling.finding(self.actor, &actions, origin))
            .collect()
    }
}
