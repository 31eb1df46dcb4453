//! `tightship policy`.

use serde_json::Value as Json;
use tightship_audit::Scope;
use tightship_iam::Partition;
use tightship_plan::aws::survey::Survey;
use tightship_plan::aws::{Needs, least};
use tightship_plan::forecast::installer_calls;
use tightship_plan::input::Platform;
use tightship_plan::job::{Options, Work};
use tightship_plan::{Call, Goal, Seen, Session, azure, gcp};
use tightship_source::{Finding, Rule, Span, count};

use super::stages::{Stages, no_subscription};
use crate::cli::{PolicyArgs, Purpose};
use crate::live::block_on;
use crate::load::{Loaded, load};
use crate::report::{Report, Stop};
use crate::trail;

pub(crate) fn run(args: &PolicyArgs, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    if !args.from_trail.is_empty() {
        return from_trail(args, report);
    }
    let loaded = load(&args.input, None, report)?;
    if args.purposes.iter().any(|purpose| matches!(purpose, Purpose::Operator | Purpose::OperatorReport)) {
        return for_operator(args, &loaded, report);
    }
    block_on(async {
        let mut stages = Stages::offline(&args.input, &loaded);
        if args.live {
            stages = stages.connect(&args.input, report).await?;
        }
        let session = if args.management { Session::Management } else { Session::Main };
        if args.management {
            stages.options.management.get_or_insert_default();
        }
        let work = stages.work()?;
        if work.managed.is_some() {
            return custom_role(args, &stages, &work, report).await;
        }
        let (mut calls, mut of_installer): (Vec<Call>, Vec<Call>) = Default::default();
        for purpose in &args.purposes {
            let goal = match purpose {
                Purpose::Apply => Goal::Apply,
                Purpose::Destroy => Goal::Destroy,
                Purpose::Operator | Purpose::OperatorReport => continue,
                Purpose::Installer => {
                    let installer = stages.installer(&work, &mut Default::default());
                    of_installer
                        .extend(installer.iter().flat_map(|installer| installer_calls(&work, installer, args.release)));
                    continue;
                }
            };
            if goal == Goal::Destroy && work.has_stack() {
                let options = Options { bootstrap_only: true, ..stages.options.clone() };
                calls.extend(
                    least::calls_of(&Work::new(&loaded.inputs, &options).map_err(Stop)?.offline(goal), session)
                        .cloned(),
                );
            }
            let plan = work.offline(goal);
            calls.extend(least::calls_of(&plan, session).cloned());
            let plan = if args.live { stages.decide(|reader| work.plan(goal, reader)).await? } else { plan };
            calls.extend(least::calls_of(&plan, session).cloned());
            // A refused read is the very thing that the policy is to mend.
            report.findings.extend(plan.findings.into_iter().filter(|finding| finding.rule != Rule::CallDenied));
        }
        if let Some(target) = work.target().filter(|_| args.with_proof) {
            let mut note = |call| {
                calls.push(call);
                Seen::Unknown
            };
            Survey::new(target, &mut note).everything_about(stages.caller.as_ref());
        }
        if !report.has_errors() {
            print(&least::policies(&calls, &of_installer), report);
        }
        Ok(())
    })
}

async fn custom_role(args: &PolicyArgs, stages: &Stages<'_>, work: &Work<'_>, report: &mut Report) -> Result<(), Stop> {
    let Some(cluster) = &work.managed else { return Ok(()) };
    let mut plans = Vec::new();
    for purpose in &args.purposes {
        let goal = match purpose {
            Purpose::Apply => Goal::Apply,
            Purpose::Destroy => Goal::Destroy,
            _ => {
                return Err(Finding::input(
                    "on Azure and GCP there is a role only for `apply` and `destroy`",
                    Span::NOWHERE,
                )
                .into());
            }
        };
        plans.push(work.offline(goal));
        if args.live {
            plans.push(stages.decide(|reader| work.plan(goal, reader)).await?);
        }
    }
    report.findings.extend(
        plans.iter().flat_map(|plan| &plan.findings).filter(|finding| finding.rule != Rule::CallDenied).cloned(),
    );
    let role = match cluster.config.platform {
        Platform::Azure { .. } => {
            let subscription = stages.options.subscription.as_ref().ok_or_else(no_subscription)?;
            azure::custom_role(&plans, args.with_proof, &cluster.owner.domain, subscription)
        }
        _ => gcp::custom_role(&plans, args.with_proof, &cluster.owner.domain),
    };
    if !report.has_errors() {
        print(role.as_slice(), report);
    }
    Ok(())
}

fn for_operator(args: &PolicyArgs, loaded: &Loaded, report: &mut Report) -> Result<(), Stop> {
    let [purpose] = args.purposes.as_slice() else {
        return Err(Finding::input("the operator's policy cannot be joined with another", Span::NOWHERE).into());
    };
    let (inputs, options) = (&loaded.inputs, Stages::offline(&args.input, loaded).options);
    let config = inputs.install_configs.first().or(inputs.installed.as_ref());
    let region = config.map(|config| &config.region.value).or(options.region.as_ref());
    let given = inputs
        .metadata
        .first()
        .map(|metadata| &metadata.infra_id)
        .or(inputs.installed.as_ref().and_then(|config| config.installed_as.as_ref()));
    let infra_id = options.infra_id.as_ref().or(given.map(|given| &given.value)).map(String::as_str);
    let (applies, partition) = (*purpose == Purpose::Operator, Partition::of_region(region.map_or("", String::as_str)));
    print(&[Needs::of_operator(applies, partition.name, infra_id).policy()], report);
    if applies && infra_id.is_none() {
        report.say("That may change the rules of any security group. `--infra-id` narrows it to the cluster's.");
    }
    Ok(())
}

fn from_trail(args: &PolicyArgs, report: &mut Report) -> Result<(), Stop> {
    let scope = Scope { caller: args.input.aws.caller.clone(), keeps_calls: true, ..Scope::default() };
    let ledger = trail::read(&args.from_trail, &scope, &args.input.aws, report)?;
    if ledger.calls().next().is_none() {
        return Err(Finding::input("the trail has no call of `--caller` that went through", Span::NOWHERE).into());
    }
    if ledger.denied() > 0 {
        report.say(format!("Left out: {}; `audit` lists them.", count(ledger.denied(), "denied call")));
    }
    if !report.has_errors() {
        print(&least::for_recorded(ledger.calls()), report);
        report.say(
            "Where a record does not name its resource, as for the role of a launch, a wildcard stands. Narrow those.",
        );
    }
    Ok(())
}

fn print(policies: &[Json], report: &mut Report) {
    match policies {
        [] => report.say("No call is made for these inputs, so no policy is needed."),
        [one] => report.emit(&format!("{one:#}\n")),
        several => {
            report.emit(&format!("{:#}\n", Json::from(several)));
            report.say(format!(
                "That is {} policies, since one would be over IAM's size limit. Attach them all.",
                several.len()
            ));
        }
    }
}
