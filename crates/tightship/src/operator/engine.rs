//! Takes objects through the commands' own stages, as if they had been given as files.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;
use tightship_cloud::{Ending, Failure, Memory, Progress, State, Traffic, converge};
use tightship_plan::aws::Snapshot;
use tightship_plan::forecast::forecast;
use tightship_plan::input::Inputs;
use tightship_plan::{Effect, Goal, Plan, Step};
use tightship_source::{Document, Finding, Node, Problems, Rule, Severity, Span};
use tokio::sync::OnceCell;

use super::log;
use super::notice::{Notice, Outcome};
use super::object::{ENDPOINT_SERVICES, HOSTED_CLUSTERS, Key};
use crate::cli::{AwsArgs, Format, OperatorArgs};
use crate::command::snapshot;
use crate::command::stages::Stages;
use crate::live::Live;
use crate::load::Loaded;
use crate::report::{Report, Stop};

/// One object to act on, and the documents that describe it and its cluster.
pub(super) struct Job<'k> {
    pub(super) key: &'k Key,
    pub(super) documents: Vec<Json>,
    pub(super) nodes: Option<Vec<String>>,
    pub(super) former_tags: Vec<String>,
    /// Makes the cloud take a create that a second leader repeats for the same one.
    pub(super) nonce: String,
}

impl<'k> Job<'k> {
    pub(super) fn new(key: &'k Key, documents: Vec<Json>) -> Job<'k> {
        Job { key, documents, nodes: None, former_tags: Vec::new(), nonce: String::new() }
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
            log("info", &format!("done: `{}` on {}", step.call.action(), step.subject), Some(self));
        }
    }
}

pub(super) struct Engine<'a> {
    args: &'a OperatorArgs,
    /// The files, without any objects of their own to act on.
    base: Loaded,
    /// The HostedClusters among the files.
    pub(super) hosted: Vec<Json>,
    pub(super) traffic: Arc<Traffic>,
    /// The account that the operator's own cluster is in, and that of hosted clusters where it is another.
    own: OnceCell<Rc<Live>>,
    guests: OnceCell<Rc<Live>>,
}

impl<'a> Engine<'a> {
    pub(super) fn new(args: &'a OperatorArgs, mut base: Loaded) -> Engine<'a> {
        let hosted = base.inputs.hosted_clusters.iter().map(|each| each.document.root.to_json()).collect();
        base.inputs = base.inputs.context_only();
        Engine {
            args,
            base,
            hosted,
            traffic: Traffic::new(args.max_calls),
            own: OnceCell::new(),
            guests: OnceCell::new(),
        }
    }

    fn load(&self, job: &Job<'_>) -> Result<Loaded, Stop> {
        let (mut inputs, problems) = (self.base.inputs.clone(), Problems::default());
        for (number, json) in job.documents.iter().enumerate() {
            inputs.take(&numbered(number, json), &problems);
        }
        inputs.installed = self.base.inputs.installed.clone().or(inputs.installed);
        if problems.has_errors() {
            return Err(Stop(problems.take()));
        }
        if job.is_hosted() {
            inputs.install_configs.clear();
        } else if inputs.install_configs.is_empty() {
            inputs.install_configs.extend(inputs.installed.clone());
        }
        Ok(Loaded { inputs, guardrails: self.base.guardrails.clone(), tls: Default::default(), subscription: None })
    }

    /// Connects at the first need, so that the operator starts, and judges RBAC, without an account.
    async fn live(&self, job: &Job<'_>, region: Option<&str>) -> Result<Rc<Live>, Stop> {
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
            live.client.memory = Some(Memory::new(&["iam", "organizations"], span));
            live.join_aws(&args, region, &mut findings).await?;
            findings.iter().for_each(|finding| log("warning", &finding.message, None));
            Ok(Rc::new(live))
        };
        cell.get_or_try_init(connect).await.cloned()
    }

    fn offline<'l>(&self, job: &Job<'_>, loaded: &'l Loaded) -> Stages<'l> {
        let mut stages = Stages::offline(&self.args.input, loaded);
        let (options, Inputs { installed, metadata, .. }) = (&mut stages.options, &loaded.inputs);
        let of_cluster =
            installed.as_ref().and_then(|config| config.installed_as.clone()).filter(|_| metadata.is_empty());
        options.infra_id = options.infra_id.take().or(of_cluster.map(|id| id.value)).filter(|_| !job.is_hosted());
        options.only = format!("{}/{}", job.key.resource.kind, job.key.name).parse().ok();
        (options.is_operator, options.nodes, options.nonce) = (true, job.nodes.clone(), job.nonce.clone());
        options.former_tags.clone_from(&job.former_tags);
        stages
    }

    async fn connected<'l>(&self, job: &Job<'_>, loaded: &'l Loaded) -> Result<Stages<'l>, Stop> {
        let stages = self.offline(job, loaded);
        let region = stages.work()?.target().map(|target| target.region.clone());
        Ok(stages.with(self.live(job, region.as_deref()).await?))
    }

    /// What `check --live` says that other programs will be refused for the object.
    pub(super) async fn foresee(&self, job: &Job<'_>) -> Result<Vec<Notice>, Stop> {
        let mut loaded = self.load(job)?;
        let (taken, account) = {
            let stages = self.connected(job, &loaded).await?;
            (snapshot::take(&stages, &[]).await?, stages.options.account.clone())
        };
        loaded.inputs.learn(Snapshot::from_survey(&taken));
        let mut stages = self.offline(job, &loaded);
        (stages.options.account, stages.caller) = (account, None);
        let work = stages.work()?;
        let programs = stages.installer(&work, &mut BTreeSet::new());
        let findings = programs.map(|programs| forecast(&work, &programs, self.args.release).findings);
        Ok(self.heard(findings.iter().flatten()))
    }

    /// The findings that Settings do not silence.
    pub(super) fn heard<'f>(&self, findings: impl Iterator<Item = &'f Finding>) -> Vec<Notice> {
        let silence = &self.base.inputs.settings.silence;
        Notice::of_all(findings.filter(|finding| !silence.iter().any(|rule| rule.covers(finding))))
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
        let plan = stages.decide(|reader| work.plan(Goal::Apply, reader)).await?;
        // What upstream made has the names that tightship would give, and is not held to tightship's plan.
        let is_upstreams = plan.findings.iter().any(|finding| finding.rule == Rule::NotOurs);
        let is_about_ours = |finding: &Finding| {
            [Rule::NotOurs, Rule::AnnotationIgnored, Rule::IssuerUnserved, Rule::NoNodes].contains(&finding.rule)
        };
        let notices = self.heard(plan.findings.iter().filter(|finding| !is_about_ours(finding)));
        Ok(if is_upstreams { Outcome::saying(notices) } else { drift(&plan, notices, false) })
    }

    /// What `apply` or `destroy` does, and then a second look. `guard` comes before the first write.
    pub(super) async fn settle(
        &self,
        job: &Job<'_>,
        goal: Goal,
        guard: impl AsyncFnOnce() -> Result<(), Failure>,
    ) -> Result<Result<Outcome, Failure>, Stop> {
        let loaded = self.load(job)?;
        let stages = self.connected(job, &loaded).await?;
        let work = stages.work()?;
        let mut proof = stages.prove(&work, goal).await?;
        let mut notices = Vec::new();
        if let (Some(plan), Some(live)) = (proof.proven(), &stages.live) {
            if let Err(failure) = guard().await {
                return Ok(Err(failure));
            }
            if !plan.steps().is_empty() {
                let run = converge(
                    &live.client,
                    &proof,
                    async || stages.prove(&work, goal).await,
                    job.key,
                    std::future::pending(),
                )
                .await;
                let done = run
                    .attempts
                    .iter()
                    .filter(|attempt| matches!(attempt.state, State::Done) && attempt.step.is_write());
                let done: Vec<_> = done.map(|attempt| &attempt.step).collect();
                notices.extend(Notice::of_steps(Severity::Note, "changed", "made", &done));
                let mut report = Report::new(Format::Json, false);
                report.run(&run);
                notices.extend(Notice::of_all(&report.findings));
                if matches!(run.ending, Ending::Finished) {
                    proof = stages.prove(&work, goal).await?;
                }
            }
        }
        let plan = proof.plan();
        notices.extend(Notice::of_all(plan.findings.iter().filter(|finding| finding.severity == Severity::Error)));
        notices.extend(self.heard(plan.findings.iter().filter(|finding| finding.severity != Severity::Error)));
        let is_settled = proof.proven().is_some_and(|plan| plan.steps().is_empty());
        let was_seen = !plan.findings.iter().any(|finding| finding.rule == Rule::CallFailed);
        let pending = plan.steps.iter().filter(|step| step.is_write()).count();
        Ok(Ok(Outcome { notices, pending, values: plan.values.clone(), is_settled, was_seen }))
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
