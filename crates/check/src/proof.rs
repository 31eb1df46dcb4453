//! From a plan to verdicts. Only a plan that passes here can be executed.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use tightship_call::{Actor, Avoidable, Call, Cloud, Credentials, ExpectedCall, Reader, Session, Target, Verdict};
use tightship_forecast::forecast;
use tightship_guardrails::{Account, Accounts, Recording, Snapshot, Survey};
use tightship_inputs::Cluster;
use tightship_plan::{Goal, Options, Plan, Step, Work};
use tightship_source::{Coverage, Finding, Severity};

use crate::judge::{judge, judge_reading};
use crate::kubernetes::{self, Held, RbacJudge};
use crate::remedy::Trials;
use crate::{Judgement, coverage, expected, replay};

/// A plan, and what was read to judge it by.
#[derive(Debug)]
pub struct Surveyed {
    plan: Plan,
    /// The same without its optional steps, if it has any.
    sparing: Option<Plan>,
    goal: Goal,
    /// Those of each cluster.
    accounts: Vec<Accounts>,
    held: Option<Held>,
}

/// A plan, whose findings now include the proof's, with a verdict for each step.
#[derive(Debug)]
pub struct Proof {
    plan: Plan,
    verdicts: Vec<Verdict>,
    coverage: Vec<Coverage>,
}

/// A live plan with no error and no denied call.
#[derive(Clone, Copy, Debug)]
pub struct ProvenPlan<'a>(&'a [Step]);

impl<'a> ProvenPlan<'a> {
    pub fn steps(self) -> &'a [Step] {
        self.0
    }
}

fn sender(call: &Call) -> Arc<Actor> {
    static SENDERS: LazyLock<[Arc<Actor>; 2]> =
        LazyLock::new(|| ["caller", "management-caller"].map(|name| Actor::new(name, Credentials::Holder)));
    let [caller, manager] = &*SENDERS;
    Arc::clone(if call.target.session == Session::Main { caller } else { manager })
}

/// The calls that a plan makes for a cluster, steps first, and those of the cluster's own that would undo the work.
pub(crate) fn calls_for(plan: &Plan, goal: Goal, number: usize, cluster: &Cluster) -> Vec<ExpectedCall> {
    let steps = plan.steps.iter().map(|step| (step.cluster, &step.call, step.origin));
    let own = steps
        .chain(plan.reads.iter().map(|read| (read.cluster, &read.call, read.origin)))
        .filter(|(owner, ..)| *owner == Some(number));
    let expected = |(_, call, origin): (_, &Call, _)| ExpectedCall::certain(&sender(call), call.clone(), origin);
    // On AWS `apply` makes roles in place of what the cluster would mint. Elsewhere it cannot, so the minting must pass.
    let forecasts =
        (goal == Goal::Apply && cluster.target.cloud != Cloud::Aws).then(|| forecast(cluster, cluster.release()));
    let minting = forecasts
        .into_iter()
        .flat_map(|forecast| forecast.calls)
        .filter(|each| each.avoidable == Some(Avoidable::Minting));
    let mut all: Vec<_> = own.map(expected).chain(minting).collect();
    let roles = BTreeMap::from_iter(
        all.iter().filter_map(|each| Some((each.call.target.role.clone()?, (each.call.signing_in()?, each.origin)))),
    );
    all.extend(roles.into_values().map(|(call, origin)| ExpectedCall::certain(&sender(&call), call, origin)));
    all
}

/// Notes on the reads that a plan can do without, and is refused. Beside an error they would only distract.
fn refused_glances(plan: &Plan, number: usize, accounts: &Accounts) -> Vec<Finding> {
    let is_said = !plan.has_errors();
    let own = plan.glances().filter(|(_, owner, _)| *owner == Some(number) && is_said);
    let calls: Vec<_> =
        own.map(|(call, _, origin)| ExpectedCall::certain(&sender(call), call.clone(), origin)).collect();
    let note = |refusal| {
        let finding = replay::finding(refusal).severity(Severity::Note);
        finding.note("the work goes on without it, but what is left behind or in the way may go unnamed")
    };
    judge(&calls, accounts).refusals.iter().filter(|refusal| refusal.is_certain).map(note).collect()
}

/// The account with what it says of its caller and guardrails. Clusters in one account share what is `known`.
fn surveyed(
    account: &Account,
    target: &Target,
    known: &mut BTreeMap<Session, Snapshot>,
    reader: &mut Reader<'_>,
) -> Arc<Account> {
    let fresh = known.entry(target.session).or_insert_with(|| {
        let mut read = |call| reader.read(&call);
        let mut survey = Survey::new(target, &mut read);
        survey.everything_about(account.caller.as_ref());
        survey.snapshot()
    });
    account.surveyed(fresh.clone()).into()
}

impl Surveyed {
    /// The plan and the caller's policies are read in the same rounds, so that neither waits for the other.
    pub fn new(work: &Work, goal: Goal, reader: &mut Reader<'_>) -> Surveyed {
        let (plan, mut known) = (work.plan(goal, reader), BTreeMap::new());
        let survey = |(number, cluster): (usize, &Cluster)| {
            let mut accounts = cluster.accounts.clone();
            match cluster.account().recording.as_ref() {
                _ if !reader.is_live() => {}
                Some(recording) => {
                    judge_reading(&calls_for(&plan, goal, number, cluster), &accounts, reader);
                    let recording = Some(Recording { answers: reader.observed(), ..recording.clone() });
                    accounts.own = Account { recording, ..cluster.account().clone() }.into();
                }
                None => {
                    accounts.own = surveyed(cluster.account(), &cluster.target, &mut known, reader);
                    if let Some(management) = accounts.management.as_mut().filter(|_| !cluster.endpoints.is_empty()) {
                        *management = surveyed(management, &cluster.management_target(), &mut known, reader);
                    }
                }
            }
            accounts
        };
        let accounts = work.clusters().iter().enumerate().map(survey).collect();
        let held = (!work.objects().is_empty()).then(|| {
            kubernetes::survey(
                reader,
                work.objects(),
                &work.fleet.held,
                work.clusters().first().map(|cluster| cluster.release()),
            )
        });
        let sparing = plan.steps.iter().any(|step| step.is_optional).then(|| {
            let options = Options { leaves_surplus: true, ..work.options.clone() };
            Work { options, fleet: work.fleet.clone() }.plan(goal, reader)
        });
        Surveyed { plan, sparing, goal, accounts, held }
    }

    /// Judges every read and every step. A refusal to tidy up must not stop the work, so the plan then does without.
    pub fn prove(mut self, work: &Work) -> Proof {
        let (plan, sparing) = (std::mem::take(&mut self.plan), self.sparing.take());
        let proof = self.judge(plan, work);
        let is_refused = proof.steps().any(|(step, verdict)| step.is_optional && verdict == Verdict::Denied);
        sparing.filter(|_| is_refused).map_or(proof, |plan| self.judge(plan, work))
    }

    /// A step that nothing could judge is unknown.
    fn judge(&self, mut plan: Plan, work: &Work) -> Proof {
        let (goal, accounts, held) = (self.goal, &self.accounts, self.held.clone());
        let mut verdicts = vec![Verdict::Unknown; plan.steps.len()];
        let (mut coverage, mut consulted) = (Vec::new(), BTreeSet::new());
        for (number, (cluster, accounts)) in work.clusters().iter().zip(accounts).enumerate() {
            let Judgement { outcomes, refusals, assumptions, consulted: met } =
                judge(&calls_for(&plan, goal, number, cluster), accounts);
            let own = verdicts.iter_mut().zip(&plan.steps).filter(|(_, step)| step.cluster == Some(number));
            own.zip(outcomes)
                .for_each(|((verdict, _), outcome)| *verdict = outcome.verdict().unwrap_or(Verdict::Unknown));
            let surveyed = LazyCell::new(|| {
                let mut surveyed = cluster.clone();
                surveyed.accounts = accounts.clone();
                surveyed
            });
            let planned = |cluster: &Cluster| expected::planned(cluster, &work.options);
            let trials = LazyCell::new(|| Trials::new(&surveyed, &planned));
            let findings = refusals.iter().map(|refusal| trials.finding(refusal));
            plan.findings.extend(findings.map(|finding| finding.of_cluster(cluster.name(), work.clusters().len() > 1)));
            plan.assumptions.extend(assumptions);
            let unsaid = refused_glances(&plan, number, accounts);
            plan.findings.extend(unsaid);
            consulted.extend(met);
            let of = |what| Coverage::of(cluster.spec.subject(), what);
            coverage.extend([
                of("tightship's own calls"),
                of("other programs' calls").omitted("a plan has only its own", "`tightship check`"),
            ]);
            coverage.extend(coverage::guardrails(cluster, &accounts.own, Some("caller")));
            coverage.extend(coverage::assumed_roles(cluster).into_iter().filter(|_| !cluster.endpoints.is_empty()));
        }
        if let Some(held) = held {
            let mut judge = RbacJudge::new(held, work.objects());
            for (verdict, step) in verdicts.iter_mut().zip(&plan.steps) {
                *verdict = judge.judge(&step.call).unwrap_or(*verdict);
            }
            plan.findings.extend(judge.findings);
            coverage.push(Coverage::of("Kubernetes objects", "the writing of Kubernetes objects"));
        }
        // Where there is nothing to do, no policy can stand in the way.
        if !plan.steps.is_empty() {
            plan.findings.extend(coverage::policies(&work.fleet, &consulted));
        }
        Proof { plan, verdicts, coverage }
    }
}

impl Proof {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn coverage(&self) -> &[Coverage] {
        &self.coverage
    }

    pub fn steps(&self) -> impl Iterator<Item = (&Step, Verdict)> {
        self.plan.steps.iter().zip(self.verdicts.iter().copied())
    }

    /// The plan, ready to be executed, unless something forbids that.
    pub fn proven(&self) -> Option<ProvenPlan<'_>> {
        (self.plan.live && !self.plan.has_errors() && !self.verdicts.contains(&Verdict::Denied))
            .then_some(ProvenPlan(&self.plan.steps))
    }
}
