//! `tightship snapshot`.

use serde_json::Value as Json;
use tightship_plan::aws::Fact;
use tightship_plan::aws::survey::Survey;
use tightship_plan::job::Work;
use tightship_plan::rest::Recording;
use tightship_plan::{Goal, Reader, Reply, Session, Target};
use tightship_source::{Finding, Rule, Span};

use super::stages::Stages;
use crate::cli::SnapshotArgs;
use crate::live::{Live, block_on};
use crate::load::load;
use crate::report::{Report, Stop};

pub(crate) fn run(args: &SnapshotArgs, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    let loaded = load(&args.input, None, report)?;
    let document = block_on(async {
        let mut stages = Stages::offline(&args.input, &loaded);
        if !loaded.inputs.managed_configs.is_empty() && stages.work()?.managed.is_some() {
            return record(&stages.connect(&args.input, report).await?).await;
        }
        let region =
            Work::new(&loaded.inputs, &stages.options).map_err(Stop)?.target().map(|target| target.region.clone());
        let mut live = Live::new(&args.input.aws);
        live.join_aws(&args.input.aws, region.as_deref(), &mut report.findings).await?;
        stages = stages.with(live);
        let other = args.account.as_ref().zip(stages.account()).filter(|(other, own)| *other != own.caller.account());
        let target = other.map(|(other, own)| Target::aws(Session::Main, other, &own.region));
        let Some(target) = target else { return take(&stages, &args.role).await };
        let organization = |reader: &mut Reader<'_>| {
            let mut read = |call| reader.read(&call);
            let mut survey = Survey::new(&target, &mut read);
            survey.organization(&target.account);
            survey.document(None)
        };
        Ok(stages.decide(organization).await?)
    })?;
    report.findings.extend(gaps(&document));
    report.emit(&format!("{document:#}\n"));
    Ok(())
}

/// On Azure or GCP, makes the reads of `apply`, `destroy` and `check`, and keeps their answers.
async fn record(stages: &Stages<'_>) -> Result<Json, Stop> {
    let work = stages.work()?;
    let Some(cluster) = &work.managed else { return Ok(Json::Null) };
    // What exists now needs no write, but a later plan that does must find the caller's rights here.
    let plans = [Goal::Apply, Goal::Destroy].map(|goal| work.offline(goal));
    let read = |reader: &mut Reader<'_>| {
        for plan in [Goal::Apply, Goal::Destroy].map(|goal| work.plan(goal, reader)).iter().chain(&plans) {
            work.managed_judge(plan, reader);
        }
        work.forecast_managed(reader);
        Recording::document(
            cluster.config.platform.name(),
            &cluster.target.account,
            stages.options.principal.as_deref(),
            reader,
        )
    };
    Ok(stages.decide(read).await?)
}

/// Reads the caller, the guardrails, the roles in `named`, and whatever of IAM the inputs' plan would look at.
pub(crate) async fn take(stages: &Stages<'_>, named: &[String]) -> Result<Json, Stop> {
    let inputs = &stages.loaded.inputs;
    let work = Work::new(inputs, &stages.options).map_err(Stop)?;
    let plan = work.offline(Goal::Apply);
    let asked = |api: &str, name: &str| -> Vec<String> {
        let reads = plan.reads.iter().filter(|read| read.call.api() == api && read.call.params.is_known());
        reads.filter_map(|read| read.call.params.at(name).text()).collect()
    };
    let (mut roles, mut profiles) =
        (asked("iam:GetRole", "RoleName"), asked("iam:GetInstanceProfile", "InstanceProfileName"));
    // Where only a Service is acted on, the cloud controller's role still decides its forecast.
    for cluster in work.clusters.iter().filter(|cluster| !cluster.is_selected(work.options)) {
        let Some(pool) = cluster.config.pools.first() else { continue };
        let made = || format!("{}-master-role", cluster.owner.cluster);
        profiles.extend(pool.profile.iter().map(|profile| profile.value.clone()));
        roles.push(pool.role.as_ref().map_or_else(made, |role| role.value.clone()));
    }
    let Some(live) = stages.account() else { return Ok(Json::Null) };
    let target = Target::aws(Session::Main, live.caller.account(), &live.region);
    let survey = |reader: &mut Reader<'_>| {
        let mut read = |call| reader.read(&call);
        let mut survey = Survey::new(&target, &mut read);
        survey.principal(&live.caller);
        let held: Vec<_> = profiles.iter().filter_map(|profile| survey.profile(profile)).collect();
        let all: std::collections::BTreeSet<_> =
            named.iter().chain(&roles).chain(&held).map(|name| name.rsplit('/').next().unwrap_or(name)).collect();
        for name in
            all.into_iter().filter(|name| !(live.caller.kind().ends_with("role") && *name == live.caller.name()))
        {
            survey.role(name, &Fact::of("role"));
        }
        inputs.settings.roles.boundary.iter().for_each(|boundary| survey.policy(boundary.value.as_str()));
        survey.organization(&target.account);
        survey.document(Some(&live.caller))
    };
    Ok(stages.decide(survey).await?)
}

/// A warning for each part that could not be read.
fn gaps(document: &Json) -> Vec<Finding> {
    let warn = |message: String| Finding::new(Rule::SnapshotIncomplete, message, Span::NOWHERE);
    let of_principals =
        document.list("principals").iter().flat_map(|each| [each.text("unread"), each.text("boundary/unread")]);
    let refused = document
        .at("unread")
        .as_object()
        .into_iter()
        .flatten()
        .map(|(what, why)| format!("`{what}` could not be read ({})", why.text("")));
    let mut findings: Vec<_> =
        of_principals.filter(|why| !why.is_empty()).map(str::to_owned).chain(refused).map(warn).collect();
    let reads = document.at("reads").as_object().into_iter().flatten();
    findings.extend(reads.filter_map(|(what, answer)| {
        Some(warn(format!("`{what}` could not be read ({})", answer.get("unread")?.text(""))))
    }));
    if let Some(why) = document.texts("organization/scps", "unread").into_iter().find(|why| !why.is_empty()) {
        let help = format!(
            "have the organisation's team run `tightship snapshot --account {}`, and give both files",
            document.text("account")
        );
        findings.push(warn(why).help(help));
    }
    findings
}
