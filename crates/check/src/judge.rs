//! Verdicts on calls, whoever makes them and whichever cloud they go to.

use std::collections::{BTreeMap, BTreeSet};

use tightship_call::{Actor, Cloud, Credentials, Demand, ExpectedCall, Reader, Route, Session, Verdict};
use tightship_guardrails::{Account, Accounts, Asked, Principal, Refusal, Refusals};
use tightship_iam::Arn;
use tightship_source::Span;

use crate::rulings::{Rulings, is_made};

/// What became of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Judged(Verdict),
    /// The program would not make it here, or only lists a permission that nothing is certain to refuse.
    Unneeded,
    /// It is or may be refused, and its program goes on without it.
    Tolerated,
    /// Nothing is known of the account that it goes to. An assumption says what to give.
    NotJudged,
}

impl Outcome {
    pub fn verdict(self) -> Option<Verdict> {
        if let Outcome::Judged(verdict) = self { Some(verdict) } else { None }
    }
}

#[derive(Debug, Default)]
pub struct Judgement {
    /// INVARIANT: there is one for each call, in their order.
    pub outcomes: Vec<Outcome>,
    pub refusals: Vec<Refusal>,
    pub assumptions: BTreeSet<String>,
    /// Where each policy is that a call was held to.
    pub consulted: BTreeSet<Span>,
}

pub fn judge(calls: &[ExpectedCall], accounts: &Accounts) -> Judgement {
    judge_reading(calls, accounts, &mut accounts.own.reader())
}

/// Azure and GCP are asked about each call, so judging with a live `reader` is how their answers are gathered.
pub(crate) fn judge_reading(calls: &[ExpectedCall], accounts: &Accounts, reader: &mut Reader<'_>) -> Judgement {
    let [judgement] = judge_by(calls, [Judge::new(accounts, reader)]);
    judgement
}

/// The same calls under two sets of guardrails. Each call is expanded once.
pub(crate) fn judge_twice(calls: &[ExpectedCall], [one, other]: [&Accounts; 2]) -> [Judgement; 2] {
    judge_by(calls, [Judge::new(one, &mut one.own.reader()), Judge::new(other, &mut other.own.reader())])
}

fn judge_by<const N: usize>(calls: &[ExpectedCall], mut judges: [Judge<'_, '_>; N]) -> [Judgement; N] {
    // A call that is like one which passed passes too. One that is refused is asked again, to be named with its own object.
    let mut passed = BTreeMap::<_, Vec<(&ExpectedCall, [Outcome; N])>>::new();
    for (number, expected) in calls.iter().enumerate() {
        let alike = passed.entry((&expected.actor.name, &expected.call.operation)).or_default();
        let known = alike.iter().find(|(other, _)| other.is_like(expected)).map(|(_, outcomes)| *outcomes);
        let outcomes = known.unwrap_or_else(|| {
            let asked = Asked::new(expected, number);
            judges.each_mut().map(|judge| judge.outcome(&asked))
        });
        if known.is_none() && alike.len() < REMEMBERED && outcomes == [Outcome::Judged(Verdict::Allowed); N] {
            alike.push((expected, outcomes));
        }
        judges.iter_mut().zip(outcomes).for_each(|(judge, outcome)| judge.outcomes.push(outcome));
    }
    judges.map(Judge::finish)
}

/// Whether the role that makes a call need not hold its permission. One that others made need not have all that upstream
/// lists. ROSA's also lack some for the calls that a program can do without or makes in a rare case, and its clusters work.
fn is_spared_by_its_role(expected: &ExpectedCall, accounts: &Accounts) -> bool {
    let Credentials::Principal(arn) = &expected.actor.credentials else { return false };
    let is_rosas = || accounts.own.snapshot.entity(arn).is_some_and(|role| role.tags.get("red-hat-managed").is_some());
    match expected.demand {
        Demand::Listed => expected.actor.request.is_none(),
        _ => (expected.tolerated.is_some() || expected.only_if.is_some()) && (expected.actor.is_of_rosa || is_rosas()),
    }
}

/// How many calls of one actor and operation are kept to compare later ones with, so that the comparing stays linear.
const REMEMBERED: usize = 16;

struct Judge<'j, 'a> {
    accounts: &'j Accounts,
    reader: &'j mut Reader<'a>,
    principals: BTreeMap<(String, Session, Option<Arn>), Principal>,
    outcomes: Vec<Outcome>,
    rulings: Rulings,
    refusals: Refusals,
    assumptions: BTreeSet<String>,
}

impl<'j, 'a> Judge<'j, 'a> {
    fn new(accounts: &'j Accounts, reader: &'j mut Reader<'a>) -> Self {
        let (principals, outcomes, rulings, refusals, assumptions) = Default::default();
        Judge { accounts, reader, principals, outcomes, rulings, refusals, assumptions }
    }

    fn outcome(&mut self, asked: &Asked<'_>) -> Outcome {
        match asked.expected.call.target.cloud {
            Cloud::Aws => self.on_aws(asked),
            Cloud::Azure | Cloud::Gcp => self.by_rulings(asked.expected, asked.number),
            // Those are judged by the objects behind them.
            Cloud::Kubernetes => Outcome::NotJudged,
        }
    }

    fn finish(mut self) -> Judgement {
        let consulted = self.principals.values().flat_map(|it| it.policies.all()).map(|policy| policy.span);
        let consulted = consulted.chain(std::mem::take(&mut self.refusals.consulted)).collect();
        Judgement {
            outcomes: self.outcomes,
            refusals: self.refusals.finish(),
            assumptions: self.assumptions,
            consulted,
        }
    }

    fn on_aws(&mut self, asked: &Asked<'_>) -> Outcome {
        let expected = asked.expected;
        let (actor, target) = (&expected.actor, &expected.call.target);
        let principal =
            self.principals.entry((actor.name.clone(), target.session, target.role.clone())).or_insert_with(|| {
                // Flags and snapshots describe the cluster's own account, so the advice to give them is about that alone.
                let is_own = target.session == Session::Main && target.role.is_none();
                let notes = if is_own { &mut self.assumptions } else { &mut BTreeSet::new() };
                let assumed = target.role.clone().map(|role| Actor::new(&actor.name, Credentials::Principal(role)));
                self.accounts.sending(target).principal(
                    assumed.as_ref().unwrap_or(actor),
                    target.partition().name,
                    notes,
                )
            });
        let capable = is_spared_by_its_role(expected, self.accounts).then(|| principal.allowed_all());
        let principal = capable.as_ref().unwrap_or(principal);
        // What is listed but never called cannot depend on a request's details, so only a flat refusal counts.
        if expected.demand == Demand::Listed {
            let flat = ExpectedCall { only_if: None, ..expected.clone() };
            if Refusals::default().ask(principal, &asked.as_if(&flat), Some(self.accounts)) != Verdict::Denied {
                return Outcome::Unneeded;
            }
        }
        let verdict = match expected.demand {
            Demand::Simulated => self.refusals.ask(&principal.simulated(), asked, None),
            Demand::Granted => self.refusals.ask(&principal.granted(), asked, None),
            _ => self.refusals.ask(principal, asked, Some(self.accounts)),
        };
        match verdict {
            Verdict::Allowed if expected.demand == Demand::Simulated => Outcome::Unneeded,
            Verdict::Denied | Verdict::Unknown if expected.tolerated.is_some() => Outcome::Tolerated,
            _ => Outcome::Judged(verdict),
        }
    }

    fn by_rulings(&mut self, expected: &ExpectedCall, number: usize) -> Outcome {
        let (call, account): (_, &Account) = (&expected.call, &self.accounts.own);
        // The planner has made its reads already, and has reported any that was refused.
        if call.route().is_some_and(Route::is_read) {
            return Outcome::Judged(Verdict::Allowed);
        }
        if account.recording.is_none() && !matches!(expected.actor.credentials, Credentials::Holder) {
            self.assumptions
                .insert("the installer's own rights were not checked; give a snapshot, or use `--live`".into());
            if account.governing.is_empty() {
                return Outcome::NotJudged;
            }
            self.assumptions.extend(self.rulings.assumption(account));
        }
        let is_made = is_made(expected, self.reader);
        if is_made == Verdict::Denied {
            return Outcome::Unneeded;
        }
        let objections = self.rulings.against(expected, account, self.reader);
        match self.refusals.rule(objections, expected, number, is_made == Verdict::Allowed) {
            Verdict::Denied | Verdict::Unknown if expected.tolerated.is_some() => Outcome::Tolerated,
            verdict => Outcome::Judged(verdict),
        }
    }
}
