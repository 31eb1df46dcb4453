//! Observe, plan and prove: the way through that every planning command takes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use tightship_cloud::{Failure, observe};
use tightship_iam::Arn;
use tightship_plan::aws::survey::Survey;
use tightship_plan::aws::{Actor, AwsJudge, Snapshot};
use tightship_plan::input::Platform;
use tightship_plan::job::{Options, Work};
use tightship_plan::kubernetes::{self, Held, RbacJudge};
use tightship_plan::{Cloud, Goal, Judge, Proof, Reader, Session, Target, prove};
use tightship_source::{Finding, Span};

use crate::cli::InputArgs;
use crate::guardrails::{Guardrails, Who};
use crate::live::{Account, Live};
use crate::load::Loaded;
use crate::report::{Destination, Report, Stop};

pub(super) fn no_subscription() -> Stop {
    let help = "set `AZURE_SUBSCRIPTION_ID`, or have the installer's `~/.azure/osServicePrincipal.json`";
    Finding::input("nothing says which Azure subscription is meant", Span::NOWHERE).help(help).into()
}

/// The inputs of a command, with the account if it uses one.
#[derive(Debug)]
pub(crate) struct Stages<'a> {
    pub(crate) loaded: &'a Loaded,
    pub(crate) live: Option<Rc<Live>>,
    pub(crate) caller: Option<Arn>,
    /// Who acts in the management account.
    manager: Option<Arn>,
    pub(crate) options: Options,
}

impl<'a> Stages<'a> {
    /// For `check`, which works on any folder of the installer's.
    pub(crate) fn checking(args: &InputArgs, loaded: &'a Loaded) -> Stages<'a> {
        let mut stages = Stages::offline(args, loaded);
        stages.options.is_check = true;
        stages
    }

    pub(crate) fn offline(args: &InputArgs, loaded: &'a Loaded) -> Stages<'a> {
        let inputs = &loaded.inputs;
        let caller =
            args.aws.caller.as_ref().or(args.aws.cluster_role.as_ref()).or(inputs.snapshot.caller.as_ref()).cloned();
        let manager = args.aws.management_role.clone();
        let account = caller.as_ref().map(|caller| caller.account().to_owned()).or_else(|| inputs.account());
        let options = Options {
            infra_id: args.infra_id.clone(),
            only: args.only.clone(),
            account,
            region: ["AWS_REGION", "AWS_DEFAULT_REGION"]
                .into_iter()
                .find_map(|name| std::env::var(name).ok())
                .filter(|region| !region.is_empty()),
            management: args.aws.has_two_sides().then(|| manager.as_ref().map(|role| role.account().to_owned())),
            creator: caller.clone(),
            user: args
                .kubernetes
                .user
                .as_ref()
                .map(|name| tightship_rbac::User::signed_in(name, &args.kubernetes.groups)),
            subscription: loaded
                .subscription
                .clone()
                .or(inputs.recording.as_ref().and_then(|stored| stored.account.clone())),
            principal: inputs.recording.as_ref().and_then(|stored| stored.caller.clone()),
            nonce: fastrand::u128(..).to_string(),
            ..Options::default()
        };
        Stages { loaded, live: None, caller, manager, options }
    }

    /// Connects only once the inputs are known to make sense.
    pub(crate) async fn connect(mut self, args: &InputArgs, report: &mut Report) -> Result<Stages<'a>, Stop> {
        let (work, mut live) = (self.work()?, Live::new(&args.aws));
        if let Some(target) = work.target() {
            live.join_aws(&args.aws, Some(&target.region), &mut report.findings).await?;
        }
        if !work.objects.is_empty() {
            live.join_cluster().await?;
        }
        if let Some(cluster) = &work.managed {
            if matches!(cluster.config.platform, Platform::Azure { .. }) && self.loaded.subscription.is_none() {
                return Err(no_subscription());
            }
            self.options.principal = live.join(&cluster.config.platform).await?;
        }
        Ok(self.with(live))
    }

    pub(crate) fn with(mut self, live: impl Into<Rc<Live>>) -> Stages<'a> {
        let live = live.into();
        if let Some(account) = &live.account {
            self.options.account = Some(account.caller.account().to_owned());
            self.options.creator = Some(account.holder.clone());
            self.options.management = account.manager.as_ref().map(|manager| Some(manager.account().to_owned()));
            (self.caller, self.manager) = (Some(account.caller.clone()), account.manager.clone());
        }
        Stages { live: Some(live), ..self }
    }

    /// The accounts that a plan goes to and who acts in each, as far as that is known.
    pub(crate) fn destinations(&self, work: &Work<'_>) -> Vec<Destination> {
        let of = |noun, account: &str, caller: Option<String>| Destination {
            noun,
            account: (!tightship_iam::text::has_holes(account)).then(|| account.to_owned()),
            caller,
        };
        let holder = self.account().map(|account| &account.holder).or(self.caller.as_ref());
        let main = work.target().map(|target| of("AWS account", &target.account, holder.map(Arn::to_string)));
        let management =
            self.manager.iter().map(|arn| of("AWS management account", arn.account(), Some(arn.to_string())));
        let other = work.managed.iter().map(|cluster| {
            let noun = if cluster.target.cloud == Cloud::Azure { "Azure subscription" } else { "GCP project" };
            of(noun, &cluster.target.account, self.options.principal.clone())
        });
        main.into_iter().chain(management).chain(other).collect()
    }

    /// Who acts in AWS, in a live run that uses it.
    pub(crate) fn account(&self) -> Option<&Account> {
        self.live.as_ref()?.account.as_ref()
    }

    /// The RBAC that the work's objects meet; nothing if it has none.
    pub(crate) fn held(&self, work: &Work<'_>, reader: &mut Reader<'_>) -> Option<Held> {
        (!work.objects.is_empty()).then(|| kubernetes::survey(reader, &work.objects, &self.loaded.inputs.held))
    }

    /// Where nothing else gives the account, takes the one that the guardrails name, if they name just one.
    pub(crate) fn guess_account(&mut self, notes: &mut BTreeSet<String>) {
        if let (None, Some(account)) = (&self.options.account, self.loaded.guardrails.named_account()) {
            notes.insert(format!("the account is {account}, the only one that the policies name"));
            self.options.account = Some(account);
        }
    }

    /// Who runs the installer. With no word on its own policies, only the guardrails are checked.
    pub(crate) fn installer(&self, work: &Work<'_>, notes: &mut BTreeSet<String>) -> Option<Actor> {
        let who = Who { arn: self.caller.as_ref(), target: work.target()?, presumed_capable: true };
        if self.caller.is_none() {
            notes.insert("the installer may be anyone in the account; `--caller` says who".into());
        }
        Some(self.loaded.guardrails.caller("installer", who, &self.loaded.inputs.snapshot, notes))
    }

    /// The work that the inputs describe, of which there must be some.
    pub(crate) fn work(&self) -> Result<Work<'_>, Stop> {
        let work = Work::new(&self.loaded.inputs, &self.options).map_err(Stop)?;
        let stored = self.loaded.inputs.snapshot.account.as_ref();
        if let Some((stored, account)) =
            stored.zip(self.options.account.as_ref()).filter(|(stored, account)| stored != account)
        {
            return Err(Finding::input(
                format!("the snapshot is of account {stored}, but the caller is in {account}"),
                Span::NOWHERE,
            )
            .into());
        }
        if let Some(cluster) = &work.managed {
            let stored = self.loaded.inputs.recording.as_ref().and_then(|stored| stored.account.as_ref());
            if let Some(stored) = stored.filter(|stored| !stored.eq_ignore_ascii_case(&cluster.target.account)) {
                return Err(Finding::input(
                    format!("the snapshot is of `{stored}`, but the cluster is in `{}`", cluster.target.account),
                    Span::NOWHERE,
                )
                .into());
            }
            if !self.loaded.guardrails.is_empty() {
                let finding =
                    Finding::input("the policies given are AWS's, but the cluster is not", cluster.config.name.span);
                return Err(finding.help("on Azure and GCP, `tightship snapshot` gives what the proof needs").into());
            }
        }
        if !work.is_empty() {
            return Ok(work);
        }
        let finding = match &self.options.only {
            Some(only) => Finding::input(format!("no input is `{only}`"), Span::NOWHERE)
                .help("write `--only` like `Service/router-default`"),
            None => Finding::input("there is nothing to act on among the inputs", Span::NOWHERE)
                .help("`docs/inputs.md` lists the documents that are read"),
        };
        Err(finding.into())
    }

    /// Runs `decide` offline, or over what the account holds.
    pub(crate) async fn decide<T>(&self, decide: impl Fn(&mut Reader<'_>) -> T) -> Result<T, Failure> {
        match &self.live {
            Some(live) => observe(&live.client, decide).await,
            None => Ok(decide(
                &mut self
                    .loaded
                    .inputs
                    .recording
                    .as_ref()
                    .map_or_else(Reader::offline, |stored| Reader::recalling(&stored.answers)),
            )),
        }
    }

    /// What the account says of `caller` and its guardrails; offline, nothing.
    fn survey(&self, target: &Target, caller: Option<&Arn>, reader: &mut Reader<'_>) -> Snapshot {
        if self.live.is_none() {
            return Snapshot::default();
        }
        let mut read = |call| reader.read(&call);
        let mut survey = Survey::new(target, &mut read);
        survey.everything_about(caller);
        survey.snapshot()
    }

    /// Who makes each session's calls. The flags and the snapshot describe the cluster's account alone.
    fn actors(
        &self,
        work: &Work<'_>,
        reader: &mut Reader<'_>,
        notes: &mut BTreeSet<String>,
    ) -> BTreeMap<Session, Actor> {
        let Some(target) = work.target() else { return BTreeMap::new() };
        let mut known = self.survey(target, self.caller.as_ref(), reader);
        known.merge(self.loaded.inputs.snapshot.clone());
        let who = Who { arn: self.caller.as_ref(), target, presumed_capable: false };
        let mut actors = BTreeMap::from([(Session::Main, self.loaded.guardrails.caller("caller", who, &known, notes))]);
        let target = &self.options.management_target(target);
        if target.session == Session::Management && !self.loaded.inputs.endpoints.is_empty() {
            let known = self.survey(target, self.manager.as_ref(), reader);
            let who = Who { arn: self.manager.as_ref(), target, presumed_capable: false };
            actors.insert(
                target.session,
                Guardrails::default().caller("management-caller", who, &known, &mut BTreeSet::new()),
            );
        }
        actors
    }

    /// The plan and the caller's policies are read in the same rounds, so that neither waits for the other.
    pub(crate) async fn prove(&self, work: &Work<'_>, goal: Goal) -> Result<Proof, Failure> {
        let decided = self.decide(|reader| {
            let mut plan = work.plan(goal, reader);
            let actors = self.actors(work, reader, &mut plan.assumptions);
            let managed = work.managed_judge(&plan, reader);
            (plan, actors, self.held(work, reader), managed)
        });
        let (plan, actors, held, managed) = decided.await?;
        let mut judges: Vec<Box<dyn Judge>> = vec![Box::new(AwsJudge::new(&actors))];
        judges.extend(held.map(|held| Box::new(RbacJudge::new(held, &work.objects)) as Box<dyn Judge>));
        judges.extend(managed.map(|judge| Box::new(judge) as Box<dyn Judge>));
        Ok(prove(plan, &mut judges))
    }
}
