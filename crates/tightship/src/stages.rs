//! Bind, observe, plan and prove: the way through that the commands and the operator take.

use std::collections::BTreeSet;
use std::rc::Rc;

use tightship_call::{Cloud, Observed, Reader, Release};
use tightship_check::{Proof, Surveyed, snapshot};
use tightship_cloud::{Failure, azure_subscription, observe};
use tightship_guardrails::Snapshot;
use tightship_guardrails::landing::Place;
use tightship_iam::Arn;
use tightship_inputs::{Inputs, Purpose, Scope, platform};
use tightship_plan::{Goal, Options, Work};
use tightship_source::{Finding, Span};

use crate::Report;
use crate::cli::{InputArgs, PlaceArgs};
#[cfg(feature = "live")]
use crate::live::{Live, SignedIn};
use crate::report::{Destination, Stop};

/// The inputs of a command, with the connection if it uses one.
#[derive(Debug)]
pub(crate) struct Stages<'a> {
    inputs: &'a Inputs,
    #[cfg(feature = "live")]
    pub(crate) live: Option<Rc<Live>>,
    pub(crate) scope: Scope,
    pub(crate) options: Options,
}

/// The subscription that the environment names.
fn subscription() -> Result<Option<String>, Finding> {
    match azure_subscription().map_err(|failure| Finding::input(failure.message, Span::NOWHERE))? {
        Some(id) if !platform::is_guid(&id) => {
            Err(Finding::input(format!("the Azure subscription `{id}` is not a GUID"), Span::NOWHERE))
        }
        id => Ok(id.map(|id| id.to_lowercase())),
    }
}

impl<'a> Stages<'a> {
    /// For a forecast, which works on any folder of the installer's.
    pub(crate) fn for_check(
        args: &InputArgs,
        release: Option<Release>,
        inputs: &'a Inputs,
    ) -> Result<Stages<'a>, Stop> {
        let mut stages = Stages::offline(args, inputs)?;
        (stages.scope.purpose, stages.scope.release, stages.options.is_check) = (Purpose::Check, release, true);
        Ok(stages)
    }

    /// The same, in the account and the release that the flags choose.
    pub(crate) fn for_account(args: &InputArgs, place: &PlaceArgs, inputs: &'a Inputs) -> Result<Stages<'a>, Stop> {
        let mut stages = Stages::for_check(args, place.release, inputs)?;
        let is_an_id = |account: &String| account.len() == 12 && account.bytes().all(|byte| byte.is_ascii_digit());
        let scope = &mut stages.scope;
        scope.account = place.account.clone().filter(is_an_id);
        if inputs.specs().any(|spec| spec.cloud() == Cloud::Azure) {
            scope.subscription = place
                .account
                .as_deref()
                .filter(|id| platform::is_guid(id))
                .map(str::to_lowercase)
                .or(scope.subscription.take());
        }
        scope.place = Place { account: place.account.clone(), units: place.units.clone() };
        match scope.account.as_ref().zip(scope.caller.as_ref().map(Arn::account)) {
            Some((given, own)) if given != own => {
                Err(Finding::input(format!("`--account` is {given}, but the caller is in {own}"), Span::NOWHERE).into())
            }
            _ => Ok(stages),
        }
    }

    pub(crate) fn offline(args: &InputArgs, inputs: &'a Inputs) -> Result<Stages<'a>, Stop> {
        let region = ["AWS_REGION", "AWS_DEFAULT_REGION"].into_iter().find_map(|name| std::env::var(name).ok());
        let scope = Scope {
            infra_id: args.infra_id.clone(),
            only: args.only.clone(),
            caller: args.aws.caller.clone().or(args.aws.cluster_role.clone()),
            management: args.aws.has_two_sides().then(|| args.aws.management_role.clone()),
            region: region.filter(|region| !region.is_empty()),
            subscription: if inputs.specs().any(|spec| spec.cloud() == Cloud::Azure) { subscription()? } else { None },
            ..Scope::default()
        };
        let user =
            args.kubernetes.user.as_ref().map(|name| tightship_rbac::User::signed_in(name, &args.kubernetes.groups));
        let options = Options { user, ..Options::default() };
        Ok(Stages {
            inputs,
            #[cfg(feature = "live")]
            live: None,
            scope,
            options,
        })
    }

    /// The work that the inputs describe, which may be none.
    pub(crate) fn bind(&self) -> Result<Work, Stop> {
        Ok(Work { fleet: self.inputs.bind(&self.scope).map_err(Stop)?, options: self.options.clone() })
    }

    /// The same, where there must be some.
    pub(crate) fn work(&self) -> Result<Work, Stop> {
        let work = self.bind()?;
        if work.is_empty() { Err(self.nothing_to_do()) } else { Ok(work) }
    }

    pub(crate) fn nothing_to_do(&self) -> Stop {
        let (message, help) = match &self.scope.only {
            Some(only) => (format!("no input is `{only}`"), "write `--only` like `Service/router-default`"),
            None => (
                "there is nothing to act on among the inputs".into(),
                "`docs/reference/inputs.md` lists the documents that are read",
            ),
        };
        Finding::input(message, Span::NOWHERE).help(help).into()
    }

    #[cfg(not(feature = "live"))]
    pub(crate) async fn connect(self, _: &InputArgs, _: &mut Report) -> Result<Stages<'a>, Stop> {
        crate::runtime::no_network()
    }

    /// Connects only once the inputs are known to make sense.
    #[cfg(feature = "live")]
    pub(crate) async fn connect(mut self, args: &InputArgs, report: &mut Report) -> Result<Stages<'a>, Stop> {
        let (work, mut live) = (self.bind()?, Live::new(&args.aws));
        let has_others = work.fleet.manifests.iter().any(|each| !each.others.is_empty());
        if work.is_empty() && !has_others {
            return Err(self.nothing_to_do());
        }
        work.refuse_several_api_servers()?;
        if let Some(cluster) = work.first_on_aws() {
            live.use_endpoints_of(work.clusters())?;
            live.join_aws(&args.aws, Some(&cluster.target.region), &mut report.findings).await?;
        }
        if !work.objects().is_empty() || has_others {
            live.join_cluster().await?;
        }
        self.scope.principal = live.join_others(work.clusters()).await?;
        Ok(self.with(live))
    }

    #[cfg(feature = "live")]
    pub(crate) fn with(mut self, live: impl Into<Rc<Live>>) -> Stages<'a> {
        let live = live.into();
        if let Some(aws) = &live.aws {
            (self.scope.caller, self.scope.management) = (Some(aws.caller.clone()), aws.manager.clone().map(Some));
            self.options.creator = Some(aws.holder.clone());
        }
        self.scope.observed = Some(Observed::default());
        Stages { live: Some(live), ..self }
    }

    /// Who acts in AWS, in a live run that uses it.
    #[cfg(feature = "live")]
    pub(crate) fn aws(&self) -> Option<&SignedIn> {
        self.live.as_ref()?.aws.as_ref()
    }

    /// Reads from each cloud all that a forecast turns on, so that the clusters are bound with it from here on.
    pub(crate) async fn survey(&mut self) -> Result<(), Stop> {
        let work = self.bind()?;
        #[cfg(feature = "live")]
        if let Some(aws) = self.aws() {
            let taken = self.decide(&work, snapshot::take(&work, &aws.caller, &aws.region, &[])).await?;
            self.scope.surveyed = Some(Snapshot::from_survey(&taken));
        }
        self.scope.observed = Some(self.decide(&work, |reader| snapshot::record(&work, &[], reader)).await?);
        Ok(())
    }

    /// The accounts that a plan goes to and who acts in each, as far as that is known.
    pub(crate) fn destinations(&self, work: &Work) -> Vec<Destination> {
        let own = work.clusters().iter().map(|cluster| {
            let account = cluster.account();
            let caller = match &account.recording {
                Some(recording) => recording.caller.clone(),
                None => self.options.creator.as_ref().or(account.caller.as_ref()).map(Arn::to_string),
            };
            Destination::new(cluster.target.cloud.account_noun(), &account.id, caller)
        });
        let manager = self.scope.management.iter().flatten();
        let management =
            manager.map(|arn| Destination::new("AWS management account", arn.account(), Some(arn.to_string())));
        Vec::from_iter(own.chain(management).collect::<BTreeSet<_>>())
    }

    /// Runs `decide` over what the cloud holds or, offline, over what the snapshots recall.
    pub(crate) async fn decide<T>(&self, work: &Work, decide: impl Fn(&mut Reader<'_>) -> T) -> Result<T, Failure> {
        #[cfg(feature = "live")]
        if let Some(live) = &self.live {
            return observe(&live.client, decide).await;
        }
        Ok(decide(&mut Reader::recalling(&work.fleet.recalled())))
    }

    pub(crate) async fn prove(&self, work: &Work, goal: Goal) -> Result<Proof, Failure> {
        Ok(self.decide(work, |reader| Surveyed::new(work, goal, reader)).await?.prove(work))
    }
}
