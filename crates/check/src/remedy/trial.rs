//! Tries each remedy before it is offered: follows it, and judges the cluster again.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use tightship_call::{Actor, Credentials, Demand, ExpectedCall, Verdict};
use tightship_guardrails::{Refusal, Refusals};
use tightship_inputs::Cluster;
use tightship_source::{Finding, Severity, Span};

use super::choose::candidates;
use super::effect::{Effect, effect};
use super::{standalone, wording};
use crate::{Anonymity, Exception, Judgement, Outcome, Remedy, judge, rules};

/// How many of a statement's values are tried. A list of instance types may have hundreds.
const MOST_CHOICES: usize = 6;
/// How many remedies are tried for one cluster. Each is judged under every policy, so without a limit the time would grow
/// with the square of their number.
const MOST_TRIALS: usize = 128;

/// The calls that are judged for a cluster.
pub(crate) type Calls<'a> = &'a dyn Fn(&Cluster) -> Vec<ExpectedCall>;

/// An actor, the policies and the statement that refuse it, and the action.
type Objection = (String, Vec<String>, Option<usize>, String);

/// What stands in a cluster's way.
#[derive(Debug, Default)]
struct Standing {
    /// With whether each is certain.
    objections: BTreeMap<Objection, bool>,
    /// The messages of the errors that need no policy.
    errors: BTreeSet<String>,
}

fn objection(refusal: &Refusal, action: &str) -> Objection {
    let ground = refusal.policy();
    let statement = ground.and_then(|ground| ground.statement.as_ref()).map(|(index, _)| *index);
    (
        refusal.actor.clone(),
        ground
            .map_or_else(|| Vec::from_iter(refusal.source().map(|(words, _)| words)), |ground| ground.policies.clone()),
        statement,
        action.to_owned(),
    )
}

impl Standing {
    fn of<'r>(cluster: &Cluster, refusals: impl IntoIterator<Item = &'r Refusal>) -> Standing {
        let errors = rules::check(cluster).into_iter().filter(|finding| finding.severity == Severity::Error);
        let mut standing =
            Standing { errors: errors.map(|finding| finding.message.clone()).collect(), ..Standing::default() };
        for refusal in refusals {
            standing.objections.extend(refusal.actions().iter().map(|it| (objection(refusal, it), refusal.is_certain)));
        }
        standing
    }

    fn is_worse_than(&self, before: &Standing) -> bool {
        let is_new =
            |(objection, is_certain): (_, &bool)| *is_certain && before.objections.get(objection) != Some(&true);
        self.objections.iter().any(is_new) || !self.errors.is_subset(&before.errors)
    }

    /// The actions that are refused as surely as `refusal` has them.
    fn leaves(&self, refusal: &Refusal) -> Vec<String> {
        let stays = |action: &&str| {
            self.objections.get(&objection(refusal, action)).is_some_and(|now| *now >= refusal.is_certain)
        };
        refusal.actions().into_iter().filter(stays).map(str::to_owned).collect()
    }
}

struct Baseline {
    standing: Standing,
    /// The calls that passed, by their entries and lines. One that a remedy leaves as it is need not be judged again.
    passed: BTreeMap<(&'static str, Span), Vec<ExpectedCall>>,
}

fn entry(each: &ExpectedCall) -> (&'static str, Span) {
    (each.provenance.map_or("", |provenance| provenance.id), each.origin)
}

impl Baseline {
    fn of(cluster: &Cluster, calls: &[ExpectedCall], judgement: &Judgement) -> Baseline {
        let mut passed = BTreeMap::<_, Vec<_>>::new();
        for (each, outcome) in calls.iter().zip(&judgement.outcomes) {
            if matches!(outcome, Outcome::Judged(Verdict::Allowed) | Outcome::Unneeded) {
                passed.entry(entry(each)).or_default().push(each.clone());
            }
        }
        Baseline { standing: Standing::of(cluster, &judgement.refusals), passed }
    }
}

pub(crate) struct Trials<'a> {
    cluster: &'a Cluster,
    calls: Calls<'a>,
    judged: Option<(&'a [ExpectedCall], &'a Judgement)>,
    baseline: OnceCell<Baseline>,
    tried: RefCell<Vec<(Remedy, Rc<Trial>)>>,
    judged_count: Cell<usize>,
    /// Whether the limit has kept a remedy from being tried, since the last finding.
    has_left_out: Cell<bool>,
}

enum Trial {
    /// It changes nothing that could be judged.
    Advice,
    /// It cannot be followed, or brings a new refusal.
    Failed,
    Passed(Standing),
}

impl<'a> Trials<'a> {
    pub(crate) fn new(cluster: &'a Cluster, calls: Calls<'a>) -> Trials<'a> {
        let (judged, baseline, tried, judged_count, has_left_out) = Default::default();
        Trials { cluster, calls, judged, baseline, tried, judged_count, has_left_out }
    }

    /// The same, where the cluster as it is has been judged already.
    pub(crate) fn after(self, calls: &'a [ExpectedCall], judgement: &'a Judgement) -> Trials<'a> {
        Trials { judged: Some((calls, judgement)), ..self }
    }

    fn baseline(&self) -> &Baseline {
        self.baseline.get_or_init(|| match self.judged {
            Some((calls, judgement)) => Baseline::of(self.cluster, calls, judgement),
            None => {
                let calls = (self.calls)(self.cluster);
                Baseline::of(self.cluster, &calls, &judge(&calls, &self.cluster.accounts))
            }
        })
    }

    fn judge(&self, Effect { cluster, calls: own, .. }: Effect) -> Trial {
        let (baseline, mut calls) = (self.baseline(), (self.calls)(&cluster));
        calls
            .retain(|each| !baseline.passed.get(&entry(each)).is_some_and(|all| all.iter().any(|it| it.is_like(each))));
        // Someone else may run `apply`, so the caller's own policies are left out of its calls.
        let (caller, partition) = (Actor::new("caller", Credentials::Caller), cluster.target.partition().name);
        let caller = cluster.account().principal(&caller, partition, &mut BTreeSet::new()).presumed_capable();
        let (own, others) = (Refusals::of(&caller, Demand::Call, own), judge(&calls, &cluster.accounts).refusals);
        let standing = Standing::of(&cluster, own.iter().chain(&others));
        if standing.is_worse_than(&baseline.standing) { Trial::Failed } else { Trial::Passed(standing) }
    }

    fn trial(&self, remedy: &Remedy) -> Rc<Trial> {
        if let Some((_, trial)) = self.tried.borrow().iter().find(|(tried, _)| tried == remedy) {
            return Rc::clone(trial);
        }
        let trial = Rc::new(match effect(remedy, self.cluster) {
            None => Trial::Failed,
            Some(effect) if !effect.is_a_change() => Trial::Advice,
            Some(_) if self.judged_count.get() >= MOST_TRIALS => {
                self.has_left_out.set(true);
                return Rc::new(Trial::Failed);
            }
            Some(effect) => {
                self.judged_count.update(|count| count + 1);
                self.judge(effect)
            }
        });
        self.tried.borrow_mut().push((remedy.clone(), Rc::clone(&trial)));
        trial
    }

    /// The actions that the remedy leaves refused. Nothing if it clears none, or brings a new refusal.
    fn leaves(&self, remedy: &Remedy, refusal: &Refusal) -> Option<Vec<String>> {
        match &*self.trial(remedy) {
            Trial::Advice => Some(Vec::new()),
            Trial::Failed => None,
            Trial::Passed(standing) => {
                Some(standing.leaves(refusal)).filter(|left| left.len() < refusal.actions().len())
            }
        }
    }

    /// The remedy as far as it works, with those of its choices that do.
    fn proved(&self, mut remedy: Remedy, refusal: &Refusal) -> Option<Remedy> {
        if let Some(all) = remedy.choices().map(std::mem::take) {
            let outcome = |choice: &String| {
                let mut one = remedy.clone();
                one.choices()?.push(choice.clone());
                Some((self.leaves(&one, refusal)?.len(), choice.clone()))
            };
            let tried: Vec<_> = all.iter().take(MOST_CHOICES).filter_map(outcome).collect();
            let best = tried.iter().map(|(left, _)| *left).min()?;
            remedy.choices()?.extend(tried.into_iter().filter(|(left, _)| *left == best).map(|(_, choice)| choice));
        }
        // One that has a price is not worth telling for the lesser part of a refusal.
        let is_worth_it = |left: &Vec<String>| remedy.costs_nothing() || 2 * left.len() <= refusal.actions().len();
        let left = self.leaves(&remedy, refusal).filter(is_worth_it)?;
        Some(if left.is_empty() { remedy } else { Remedy::Partly(remedy.into(), left) })
    }

    /// The `apply` that gives the nodes roles of known names, with the control plane's, if nothing stands in its way.
    pub(crate) fn naming(&self) -> Option<(Remedy, String)> {
        let remedy = standalone::identities(self.cluster);
        let named = effect(&remedy, self.cluster).filter(|_| matches!(remedy, Remedy::ApplyRoles { .. }))?.cluster;
        let role = |each: &ExpectedCall| match &each.actor.credentials {
            Credentials::Principal(arn) if each.actor.name == "cloud-controller" => Some(arn.to_string()),
            _ => None,
        };
        let role = (self.calls)(&named).iter().find_map(role)?;
        matches!(*self.trial(&remedy), Trial::Passed(_)).then_some((remedy, role))
    }

    /// The ways out that work, the one that needs least from others first.
    pub(crate) fn remedies(&self, refusal: &Refusal) -> Vec<Remedy> {
        let tried = |remedy| match remedy {
            Remedy::Ask(Exception::Unnamed(Anonymity::NodeRole(_))) => {
                Some(Remedy::Ask(Exception::Unnamed(Anonymity::NodeRole(self.naming().map(|(_, role)| role)))))
            }
            Remedy::Ask(_) => Some(remedy),
            _ => self.proved(remedy, refusal),
        };
        let mut all: Vec<_> = candidates(refusal, self.cluster).into_iter().filter_map(tried).collect();
        // Beside one that is whole and costs nothing, the other changes to the cluster would only distract.
        if let Some(best) = all.iter().find(|each| each.costs_nothing() && !matches!(each, Remedy::Partly(..))).cloned()
        {
            all.retain(|each| {
                *each == best || matches!(each, Remedy::Ask(_) | Remedy::Fill(_) | Remedy::StateFacts(_))
            });
        }
        let asked =
            refusal.policy().filter(|_| all.is_empty()).map(|ground| Remedy::Ask(Exception::of(refusal, ground)));
        all.into_iter().chain(asked).collect()
    }

    /// A refusal's finding, with those as its help.
    pub(crate) fn finding(&self, refusal: &Refusal) -> Finding {
        let mut finding = wording::finding(refusal, &self.remedies(refusal));
        let note =
            || format!("{MOST_TRIALS} ways out were tried before this one's; mend other findings, and run again");
        finding.notes.extend(self.has_left_out.take().then(note));
        finding
    }
}
