//! What to read from an account so that its clusters can be judged offline.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tightship_call::{Cloud, Fact, Observed, Reader, Reply, Session, Target};
use tightship_forecast::{forecast, operator_role_names};
use tightship_guardrails::Survey;
use tightship_guardrails::survey_resources::ResourceSurvey;
use tightship_iam::Arn;
use tightship_plan::job::Hosted;
use tightship_plan::{Goal, Work, job};
use tightship_source::{Finding, Rule, Span};

use crate::judge::judge_reading;
use crate::proof::calls_for;

/// Reads the caller, the guardrails, the roles in `named`, and whatever of IAM the plan for `work` would look at.
/// The function that this returns does the reading, and can be run once for each round.
pub fn take<'a>(
    work: &'a Work,
    caller: &'a Arn,
    region: &str,
    named: &'a [String],
) -> impl Fn(&mut Reader<'_>) -> Json + use<'a> {
    let plan = work.offline(Goal::Apply);
    let asked = |api: &str, name: &str| -> Vec<String> {
        let reads = plan.reads.iter().filter(|read| read.call.api() == api && read.call.params.is_known());
        reads.filter_map(|read| read.call.params.at(name).text()).collect()
    };
    let (mut roles, mut profiles) =
        (asked("iam:GetRole", "RoleName"), asked("iam:GetInstanceProfile", "InstanceProfileName"));
    // Where only a Service is acted on, the cloud controller's role still decides its forecast.
    for cluster in work.clusters().iter().filter(|cluster| !cluster.is_selected()) {
        let Some(pool) = cluster.spec.config().and_then(|config| config.pools.first()) else { continue };
        let made = || format!("{}-master-role", cluster.id_or_name());
        profiles.extend(pool.profile.iter().map(|profile| profile.value.clone()));
        roles.push(pool.role.as_ref().map_or_else(made, |role| role.value.clone()));
    }
    let sets = work.clusters().iter().flat_map(|cluster| &cluster.machine_sets);
    profiles.extend(sets.filter_map(|set| Some(set.pool.profile.as_ref()?.value.clone())));
    roles.extend(work.clusters().iter().flat_map(operator_role_names));
    let assumed = work.clusters().iter().flat_map(|cluster| cluster.spec.assumed_roles()).map(|role| role.value);
    roles.extend(assumed.filter(|role| role.account() == caller.account()).map(|role| role.name().to_owned()));
    let unnamed = work.clusters().iter().filter(|cluster| cluster.node_pools.iter().any(|pool| pool.profile.is_none()));
    profiles.extend(unnamed.filter_map(|cluster| Some(Hosted::of(cluster, &work.options)?.default_profile())));
    let boundaries: BTreeSet<_> = work
        .fleet
        .manifests
        .iter()
        .filter_map(|each| Some(each.settings.roles.boundary.as_ref()?.value.as_str()))
        .collect();
    let target = Target::aws(Session::Main, caller.account(), region);
    move |reader| {
        let mut read = |call| reader.read(&call);
        let mut survey = Survey::new(&target, &mut read);
        survey.principal(caller);
        let held: Vec<_> = profiles
            .iter()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter_map(|profile| survey.profile(profile))
            .collect();
        let all: BTreeSet<_> =
            named.iter().chain(&roles).chain(&held).map(|name| name.rsplit('/').next().unwrap_or(name)).collect();
        for name in all.into_iter().filter(|name| !(caller.kind().ends_with("role") && *name == caller.name())) {
            survey.role(name, &Fact::of("role"));
        }
        boundaries.iter().for_each(|boundary| survey.policy(boundary));
        survey.organization(&target.account);
        survey.effective_policies(&target.account);
        let mut document = survey.document(Some(caller));
        // The operator's role reads no more than its reports need.
        if !work.options.is_operator {
            add_resources(work, &target, reader, &mut document);
        }
        document
    }
}

/// Adds the clusters' keys and networks, as far as the target's account sees them, and that account's own settings.
fn add_resources(work: &Work, target: &Target, reader: &mut Reader<'_>, document: &mut Json) {
    let mut read = |call| reader.read(&call);
    let (mut survey, mut regions) = (ResourceSurvey::new(&mut read), BTreeSet::new());
    for cluster in work.clusters().iter().filter(|cluster| cluster.target.cloud == Cloud::Aws) {
        let target = Target { region: cluster.target.region.clone(), ..target.clone() };
        for key in cluster.keys() {
            survey.key(&key.name.value, &target);
        }
        survey.network(&cluster.vpc(), &target);
        regions.insert(target);
    }
    regions.iter().chain(regions.is_empty().then_some(target)).for_each(|target| survey.settings(target));
    survey.add_to(document);
}

/// Reads only the SCPs and RCPs over the target's account, as the organisation's team can.
pub fn of_organization(target: &Target, reader: &mut Reader<'_>) -> Json {
    let mut read = |call| reader.read(&call);
    let mut survey = Survey::new(target, &mut read);
    survey.organization(&target.account);
    survey.effective_policies(&target.account);
    survey.document(None)
}

/// For the clusters on Azure and GCP, makes the reads of `check` and of proving each goal, and returns the answers.
pub fn record(work: &Work, proved: &[Goal], reader: &mut Reader<'_>) -> Observed {
    for cluster in work.clusters().iter().filter(|cluster| cluster.account().recording.is_some()) {
        let mut calls = forecast(cluster, cluster.release()).calls;
        job::plan(cluster, &work.options, Goal::Apply, reader);
        for goal in proved.iter().copied() {
            // What exists now needs no write, but a later plan that does must find the caller's rights here.
            let plans = [
                job::plan(cluster, &work.options, goal, reader),
                job::plan(cluster, &work.options, goal, &mut Reader::offline()),
            ];
            calls.extend(plans.iter().flat_map(|plan| calls_for(plan, goal, 0, cluster)));
        }
        judge_reading(&calls, &cluster.accounts, reader);
    }
    reader.observed()
}

/// A warning for each part that could not be read.
pub fn gaps(document: &Json) -> Vec<Finding> {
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
