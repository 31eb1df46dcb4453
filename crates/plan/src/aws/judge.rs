//! Verdicts on AWS calls, and their reasons gathered by deciding statement and actor.

use std::collections::{BTreeMap, BTreeSet};

use tightship_iam::{Truth, Why};
use tightship_source::{Finding, Span};

use crate::aws::objection::{Hit, Objection};
use crate::aws::{Actor, Authorisation, Need, expand};
use crate::{Call, Cloud, Judge, Session, Verdict};

/// Gathers objections over many calls.
#[derive(Debug, Default)]
pub struct Tally {
    objections: Vec<Objection>,
}

/// Why a call is made, for the finding if it is refused.
#[derive(Clone, Debug)]
pub struct Occasion {
    pub origin: Span,
    pub phase: Option<&'static str>,
    /// A case outside of which the call is not made.
    pub only_if: Option<String>,
    /// The caller's own number for the call.
    pub number: usize,
}

impl Occasion {
    pub fn at(origin: Span) -> Occasion {
        Occasion { origin, phase: None, only_if: None, number: 0 }
    }
}

impl Tally {
    pub fn judge(&mut self, actor: &Actor, call: &Call, occasion: &Occasion) -> Verdict {
        let needed = expand(call).into_iter().filter(|authorisation| authorisation.need != Need::Welcome);
        needed.map(|authorisation| self.authorise(actor, &authorisation, occasion)).min().unwrap_or(Verdict::Unknown)
    }

    /// As `judge`, but leaving out the other actions that the call implies.
    pub fn judge_action(&mut self, actor: &Actor, call: &Call, occasion: &Occasion) -> Verdict {
        let action = call.action();
        let own = expand(call).into_iter().filter(|each| each.action == action && each.need != Need::Welcome);
        let judge = |mut authorisation: Authorisation| {
            // AWS's own ROSA policies allow a new rule only by its group's tags, so it may not always be asked about.
            if authorisation.resources.iter().any(|arn| arn.contains(":security-group-rule/")) {
                authorisation.need = Need::Maybe("AWS asks about the new rule too".into());
            }
            self.authorise(actor, &authorisation, occasion)
        };
        own.map(judge).min().unwrap_or(Verdict::Unknown)
    }

    fn authorise(&mut self, actor: &Actor, authorisation: &Authorisation, occasion: &Occasion) -> Verdict {
        let context = actor.context_for(authorisation);
        let resources = authorisation.resources.iter();
        let outcomes: Vec<_> =
            resources.map(|arn| (arn, actor.evaluate(&authorisation.action, arn, &context))).collect();
        let all = |truth| outcomes.iter().all(|(_, outcome)| outcome.decision.truth() == truth);
        if all(Truth::Yes) {
            return Verdict::Allowed;
        }
        let only_if = match &authorisation.need {
            Need::Maybe(case) => Some(case.clone()),
            _ => occasion.only_if.clone(),
        };
        let denied = all(Truth::No) && only_if.is_none();
        for (resource, outcome) in &outcomes {
            for cause in outcome.causes.iter().filter(|cause| cause.why != Why::Allows) {
                let mut hit = Hit::new(authorisation, resource, &context, cause, occasion);
                hit.doubts.extend(only_if.iter().map(|case| format!("it matters only if {case}")));
                if outcome.decision.truth() == Truth::No && !all(Truth::No) {
                    hit.doubts.push("it depends on a path that only the account knows".into());
                }
                let objection = Objection::new(actor, cause, denied);
                match self.objections.iter_mut().find(|other| other.is_same(&objection)) {
                    Some(other) => other.hits.push(hit),
                    None => self.objections.push_mut(objection).hits.push(hit),
                }
            }
        }
        if denied { Verdict::Denied } else { Verdict::Unknown }
    }

    /// The findings, denials first, each with the numbers of the occasions that it is about.
    pub fn numbered_findings(&mut self) -> Vec<(Finding, BTreeSet<usize>)> {
        let numbered = |objection: &Objection| {
            (objection.finding(objection.exception()), objection.hits.iter().map(|hit| hit.occasion.number).collect())
        };
        self.take().iter().map(numbered).collect()
    }

    /// The objections, denials first. A statement that certainly refuses an actor is not also said to maybe do so.
    pub(crate) fn take(&mut self) -> Vec<Objection> {
        let (mut denials, doubts): (Vec<_>, Vec<_>) = self.objections.drain(..).partition(|objection| objection.denied);
        let certain = denials.len();
        for doubt in doubts {
            match denials.iter_mut().take(certain).find(|denial| denial.has_same_source(&doubt)) {
                Some(denial) => denial.perhaps.extend(doubt.hits.into_iter().map(|hit| hit.action)),
                None => denials.push(doubt),
            }
        }
        denials
    }
}

/// Judges a plan's calls as made by the holder of each session's credentials.
#[derive(Debug)]
pub struct AwsJudge<'a> {
    actors: &'a BTreeMap<Session, Actor>,
    tally: Tally,
}

impl<'a> AwsJudge<'a> {
    pub fn new(actors: &'a BTreeMap<Session, Actor>) -> AwsJudge<'a> {
        AwsJudge { actors, tally: Tally::default() }
    }
}

impl Judge for AwsJudge<'_> {
    fn judge(&mut self, call: &Call, origin: Span) -> Option<Verdict> {
        let actor = self.actors.get(&call.target.session).filter(|_| call.target.cloud == Cloud::Aws)?;
        Some(self.tally.judge(actor, call, &Occasion::at(origin)))
    }

    fn findings(&mut self) -> Vec<Finding> {
        self.tally.take().iter().map(|objection| objection.finding(objection.own_way_out())).collect()
    }
}
