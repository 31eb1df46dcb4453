//! Takes objects through the commands' own stages, as if they had been given as files.

use std::collections::BTreeSet;
use std::future::pending;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;
use tightship_check::forecast_findings;
use tightship_cloud::{Ending, Failure, Memory, Progress, Replies, Run, State, Traffic, converge};
use tightship_inputs::{Cluster, Inputs, Purpose, Spec};
use tightship_plan::{Effect, Goal, Plan, Step, Work};
use tightship_source::{Document, Finding, Node, Problems, Rule, Severity, Span};
use tokio::sync::OnceCell;

use super::key::{ENDPOINT_SERVICES, HOSTED_CLUSTERS, INFRASTRUCTURES, Key, NODES, SERVICES};
use super::notice::{Notice, Outcome};
use crate::cli::{AwsArgs, Format, OperatorArgs};
use crate::live::Live;
use crate::operator::log::tell_of;
use crate::report::{Report, Stop};
use crate::stages::Stages;

/// One object to act on, and the documents that describe it and its cluster.
pub(super) struct Job<'k> {
    pub(super) key: &'k Key,
    pub(super) documents: Vec<Json>,
    pub(super) nodes: Option<Vec<String>>,
    pub(super) former_tags: Vec<String>,
    /// The machines that the load balancers were last brought to, where that is remembered.
    pub(super) former_nodes: Option<Vec<String>>,
}

impl<'k> Job<'k> {
    pub(super) fn new(key: &'k Key, documents: Vec<Json>) -> Job<'k> {
        Job { key, documents, nodes: None, former_tags: Vec::new(), former_nodes: None }
    }

    fn is_hosted(&self) -> bool {
        [HOSTED_CLUSTERS, ENDPOINT_SERVICES].contains(&self.key.resource)
    }
}

/// A document whose findings can be told from those of the others by `number`.
pub(super) fn numbered(number: usize, json: &Json) -> Document {
    Document::alone(Node::from_json(json, Span::new(Span::NOWHERE.file, number + 1..number + 1)))
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Outcome {
        Outcome::saying(Notice::of_all(&stop.0))
    }
}

impl Progress for Key {
    fn round(&self, _: usize) {}

    fn ended(&self, step: &Step, state: &State) {
        if matches!(state, State::Done) && step.is_write() {
            tell_of(Some(self), Severity::Note, &format!("done: `{}` on {}", step.call.action(), step.subject));
        }
    }
}

pub(super) struct Engine<'a> {
    args: &'a OperatorArgs,
    /// The files, without any objects of their own to act on.
    base: Inputs,
    /// The HostedClusters among the files.
    pub(super) hosted: Vec<Json>,
    pub(super) traffic: Arc<Traffic>,
    /// The account that the operator's own cluster is in, and that of hosted clusters where it is another.
    own: OnceCell<Rc<Live>>,
    guests: OnceCell<Rc<Live>>,
}

impl<'a> Engine<'a> {
    pub(super) fn new(args: &'a OperatorArgs, given: Inputs) -> Engine<'a> {
        let hosted = given.specs().filter_map(Spec::hosted).map(|each| each.document.root.to_json()).collect();
        Engine {
            args,
            base: given.into_context(),
            hosted,
            traffic: Traffic::new(args.max_calls),
            own: OnceCell::new(),
            guests: OnceCell::new(),
        }
    }

    /// The job's documents over the files, with the one cluster that the job is about, and that cluster's infra id.
    fn load(&self, job: &Job<'_>) -> Result<(Inputs, Option<String>), Stop> {
        let (mut inputs, problems) = (self.base.clone(), Problems::default());
        for (number, json) in job.documents.iter().enumerate() {
            inputs.take(&numbered(number, json), &problems);
        }
        if problems.has_errors() {
            return Err(Stop(problems.take()));
        }
        let infra_id = self
            .args
            .input
            .infra_id
            .as_deref()
            .or(inputs.stored_infra_id())
            .filter(|_| !job.is_hosted())
            .map(str::to_owned);
        // The files come first, and an install-config says more than an Infrastructure object.
        let fitting = inputs.specs().filter(|spec| spec.hosted().is_some() == job.is_hosted());
        let chosen = fitting.min_by_key(|spec| spec.is_running()).map(|spec| spec.name().span);
        let is_asked_about = |spec: &Spec| job.key.resource == INFRASTRUCTURES && spec.is_running();
        inputs.retain_specs(|spec| Some(spec.name().span) == chosen || is_asked_about(spec));
        Ok((inputs, infra_id))
    }

    /// Connects at the first need, so that the operator starts, and judges RBAC, without an account.
    async fn live(&self, job: &Job<'_>, work: &Work) -> Result<Rc<Live>, Stop> {
        let given = &self.args.input.aws;
        let (cell, args) = match (given.has_two_sides(), job.is_hosted()) {
            (true, false) => {
                let profile = given.management_profile.clone().or(given.profile.clone());
                (
                    &self.own,
                    AwsArgs {
                        profile,
                        cluster_role: given.management_role.clone(),
                        timeout: given.timeout,
                        ..AwsArgs::default()
                    },
                )
            }
            _ => (&self.guests, given.clone()),
        };
        let connect = async || {
            let (mut live, mut findings) = (Live::new(&args), Vec::new());
            live.client.traffic = Arc::clone(&self.traffic);
            let span = Duration::from_secs(self.args.resync.min(120).into()) / 2;
            live.client.memory = Some(Memory::new(span));
            live.use_endpoints_of(work.clusters())?;
            let region = work.first_on_aws().map(|cluster| cluster.target.region.as_str());
            live.join_aws(&args, region, &mut findings).await?;
            findings.iter().for_each(|finding| tracing::warn!("{}", finding.message));
            Ok(Rc::new(live))
        };
        cell.get_or_try_init(connect).await.cloned()
    }

    async fn connected<'l>(
        &self,
        job: &Job<'_>,
        (inputs, infra_id): &'l (Inputs, Option<String>),
    ) -> Result<Stages<'l>, Stop> {
        let mut stages = Stages::offline(&self.args.input, inputs)?;
        let (scope, options) = (&mut stages.scope, &mut stages.options);
        (scope.purpose, scope.release, scope.infra_id) = (Purpose::Operator, self.args.release, infra_id.clone());
        scope.only =
            format!("{}/{}", job.key.resource.kind, job.key.name).parse().ok().filter(|_| job.key.resource != NODES);
        if job.key.resource == INFRASTRUCTURES {
            (scope.purpose, scope.only, scope.infra_id) = (Purpose::Check, None, None);
        }
        (options.is_operator, options.nodes) = (true, job.nodes.clone());
        options.former_tags.clone_from(&job.former_tags);
        let live = self.live(job, &stages.work()?).await?;
        Ok(stages.with(live))
    }

    /// What `check --live` says that other programs will be refused for the object.
    pub(super) async fn foresee(&self, job: &Job<'_>) -> Result<Vec<Notice>, Stop> {
        let loaded = self.load(job)?;
        let mut stages = self.connected(job, &loaded).await?;
        stages.survey().await?;
        // The operator's own role is not the one that ran the installer.
        stages.scope.account = stages.scope.caller.take().map(|caller| caller.account().to_owned());
        let is_meant = |cluster: &&Cluster| job.key.resource != INFRASTRUCTURES || cluster.is_followed;
        let findings: Vec<_> = stages.work()?.clusters().iter().filter(is_meant).flat_map(forecast_findings).collect();
        Ok(self.heard(findings.iter()))
    }

    /// The findings that Settings do not silence.
    pub(super) fn heard<'f>(&self, findings: impl Iterator<Item = &'f Finding>) -> Vec<Notice> {
        let silences = || self.base.all_settings().flat_map(|settings| &settings.silence);
        Notice::of_all(findings.filter(|finding| !silences().any(|silence| silence.covers(finding))))
    }

    /// What `plan` says of the object. Unless the operator `would_act` on it, the calls are someone else's to make.
    pub(super) async fn compare(&self, job: &Job<'_>, would_act: bool) -> Result<Outcome, Stop> {
        let loaded = self.load(job)?;
        let stages = self.connected(job, &loaded).await?;
        let work = stages.work()?;
        if would_act {
            let proof = stages.prove(&work, Goal::Apply).await?;
            return Ok(drift(proof.plan(), self.heard(proof.plan().findings.iter()), true));
        }
        let plan = stages.decide(&work, |reader| work.plan(Goal::Apply, reader)).await?;
        // What upstream made has the names that tightship would give, and is not held to tightship's plan.
        let is_upstreams = plan.findings.iter().any(|finding| finding.rule == Rule::NotOurs);
        let is_about_ours = |finding: &Finding| {
            [Rule::NotOurs, Rule::AnnotationIgnored, Rule::IssuerUnserved, Rule::NoNodes].contains(&finding.rule)
        };
        let notices = self.heard(plan.findings.iter().filter(|finding| !is_about_ours(finding)));
        Ok(if is_upstreams { Outcome::saying(notices) } else { drift(&plan, notices, false) })
    }

    /// Brings the targets of the job's Services to its nodes, and changes nothing else. Says whether that was done.
    pub(super) async fn follow_nodes(&self, job: &Job<'_>) -> Result<bool, Stop> {
        let loaded = self.load(job)?;
        let mut stages = self.connected(job, &loaded).await?;
        stages.options.targets_only = true;
        let asking = stages.work()?;
        stages.options.former_nodes.clone_from(&job.former_nodes);
        let proof = stages.prove(&stages.work()?, Goal::Apply).await?;
        let Some(live) = &stages.live else { return Ok(false) };
        // Half of the calls in flight are left to the other passes.
        let first = (&proof, usize::from(self.args.max_calls.div_ceil(2)));
        let replan = async || stages.prove(&asking, Goal::Apply).await;
        Ok(matches!(converge(&live.client, first, replan, job.key, pending()).await.ending, Ending::Finished))
    }

    /// What `apply` or `destroy` does. `guard` comes before the first write.
    pub(super) async fn settle(
        &self,
        job: &Job<'_>,
        goal: Goal,
        guard: impl AsyncFnOnce(&Plan) -> Result<(), Failure>,
    ) -> Result<Result<Outcome, Failure>, Stop> {
        let loaded = self.load(job)?;
        let stages = self.connected(job, &loaded).await?;
        let work = stages.work()?;
        let (look, mut outcome) = (async || stages.prove(&work, goal).await, Outcome::default());
        let (mut proof, mut replies, mut is_done) = (look().await?, Replies::default(), false);
        if let (Some(plan), Some(live)) = (proof.proven(), &stages.live) {
            if let Err(failure) = guard(proof.plan()).await {
                return Ok(Err(failure));
            }
            if !plan.steps().is_empty() {
                let run = converge(&live.client, (&proof, usize::MAX), &look, job.key, pending()).await;
                outcome = Outcome::from(&run);
                // Rules on the nodes are shared, so another pass may have taken one away that this one counted on.
                let has_rules =
                    run.attempts.iter().any(|each| each.step.call.operation.contains("SecurityGroupIngress"));
                let needs_a_look = goal == Goal::Destroy || job.key.resource != SERVICES || has_rules;
                match run.ending {
                    Ending::Finished if needs_a_look => proof = look().await?,
                    Ending::Finished => (proof, replies, is_done) = (run.replanned.unwrap_or(proof), run.replies, true),
                    _ => {}
                }
            }
        }
        let plan = proof.plan();
        let (errors, others): (Vec<_>, Vec<_>) =
            plan.findings.iter().partition(|each| each.severity == Severity::Error);
        outcome.notices.extend(Notice::of_all(errors).into_iter().chain(self.heard(others.into_iter())));
        let required = || plan.steps.iter().filter(|step| !is_done && !step.is_optional);
        let filled = plan.values.iter().map(|(name, value)| (*name, replies.fill(value)));
        Ok(Ok(Outcome {
            pending: required().filter(|step| step.is_write()).count(),
            values: filled
                .filter(|(_, value)| value.is_known())
                .filter_map(|(name, value)| Some((name, value.text()?)))
                .collect(),
            is_settled: proof.proven().is_some() && required().next().is_none(),
            was_seen: !plan.findings.iter().any(|finding| finding.rule == Rule::CallFailed),
            ..outcome
        }))
    }
}

impl From<&Run> for Outcome {
    fn from(run: &Run) -> Outcome {
        let steps = |is_meant: fn(&State) -> bool| {
            run.attempts.iter().filter(move |each| is_meant(&each.state)).map(|each| &each.step)
        };
        let done: Vec<_> = steps(|state| matches!(state, State::Done)).filter(|step| step.is_write()).collect();
        let mut report = Report::new(Format::Json, false);
        report.run(run);
        let sent = steps(|state| matches!(state, State::Done | State::Unsure(_)));
        let made = sent.filter(|step| step.effect == Effect::Create && step.call.is_born_tagged());
        let removed =
            done.iter().filter(|step| step.effect == Effect::Delete && step.call.operation.starts_with("Delete"));
        Outcome {
            made: made.map(|step| step.subject.clone()).collect(),
            removed: removed.map(|step| step.subject.clone()).collect(),
            ..Outcome::saying(
                Notice::of_steps(Severity::Note, "changed", "made", &done)
                    .into_iter()
                    .chain(Notice::of_all(&report.findings)),
            )
        }
    }
}

/// A plan's writes as notices: drift in what exists and, if it `is_expected` to exist, what is still to be made.
fn drift(plan: &Plan, mut notices: Vec<Notice>, is_expected: bool) -> Outcome {
    let mut new = BTreeSet::new();
    let (mut absent, mut drifted) = (Vec::new(), Vec::new());
    for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| step.is_write()) {
        let is_birth = step.effect == Effect::Create && step.call.is_born_tagged();
        let is_new = is_birth || step.after.iter().any(|earlier| new.contains(&earlier.0));
        new.extend(is_new.then_some(index));
        if is_new { &mut absent } else { &mut drifted }.push(step);
    }
    absent.retain(|_| is_expected);
    notices.extend(Notice::of_steps(Severity::Warning, "drift", "what tightship made needs", &drifted));
    notices.extend(Notice::of_steps(Severity::Warning, "pending", "with `--apply`, tightship would make", &absent));
    Outcome { notices, pending: absent.len() + drifted.len(), ..Outcome::default() }
}
