//! `tightship policy`.

use serde_json::Value as Json;
use tightship_audit::Scope;
use tightship_call::Session;
use tightship_check::key_policy;
use tightship_check::least::{Caller, Wanted, policies};
use tightship_iam::Partition;
use tightship_inputs::Inputs;
use tightship_plan::aws::{least, needs};
use tightship_plan::{Goal, Work};
use tightship_source::{Finding, Span, count, listed};

use crate::cli::{PolicyArgs, Purpose};
use crate::load::load;
use crate::report::{Report, Stop};
use crate::runtime::block_on;
use crate::stages::Stages;
use crate::trail;

pub(crate) fn run(args: &PolicyArgs, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    if !args.from_trail.is_empty() {
        return from_trail(args, report);
    }
    let inputs = load(&args.input, None, report)?;
    let mut stages = Stages::offline(&args.input, &inputs)?;
    let caller = |purpose: &Purpose| match purpose {
        Purpose::Apply => Some(Caller::Tightship(Goal::Apply)),
        Purpose::Destroy => Some(Caller::Tightship(Goal::Destroy)),
        Purpose::Installer => Some(Caller::Installer),
        Purpose::Operator | Purpose::OperatorReport | Purpose::Key => None,
    };
    if args.purposes == [Purpose::Key] {
        return for_keys(&Stages::for_check(&args.input, args.release, &inputs)?.work()?, report);
    }
    let Some(callers) = args.purposes.iter().map(caller).collect::<Option<Vec<_>>>() else {
        return for_operator(args, &inputs, stages.scope.region.as_deref(), report);
    };
    let session = if args.management { Session::Management } else { Session::Main };
    let wanted = Wanted { callers: &callers, session, with_proof: args.with_proof };
    let (policies, findings) = block_on(async {
        if args.live {
            stages = stages.connect(&args.input, report).await?;
        }
        stages.scope.release = args.release;
        if args.management {
            stages.scope.management.get_or_insert_default();
        }
        let work = stages.work()?;
        Ok(stages.decide(&work, |reader| policies(&work, wanted, reader)).await??)
    })?;
    report.findings.extend(findings);
    if !report.has_errors() {
        print(&policies, report);
    }
    Ok(())
}

fn for_operator(args: &PolicyArgs, inputs: &Inputs, region: Option<&str>, report: &mut Report) -> Result<(), Stop> {
    let [purpose] = args.purposes.as_slice() else {
        return Err(
            Finding::input("the operator's policy, or a key's, cannot be joined with another", Span::NOWHERE).into()
        );
    };
    let region = inputs.specs().find_map(|spec| Some(spec.config()?.region.value.as_str())).or(region);
    let infra_id = args.input.infra_id.as_deref().or(inputs.stored_infra_id());
    let (applies, partition) = (*purpose == Purpose::Operator, Partition::of_region(region.unwrap_or("us-east-1")));
    print(&[needs::of_operator(applies, partition.name, infra_id).policy()], report);
    if applies && infra_id.is_none() {
        report.say("That may change the rules of any security group. `--infra-id` narrows it to the cluster's.");
    }
    Ok(())
}

fn for_keys(work: &Work, report: &mut Report) -> Result<(), Stop> {
    let (policies, unnamed) = key_policy::policies(work)?;
    match Vec::from_iter(&policies).as_slice() {
        [] => report.say("The inputs name no KMS key of your own, so no statement is needed."),
        [(key, one)] => {
            report.emit(&format!("{one:#}\n"));
            report.say(format!("Add these statements to the policy of `{key}`."));
        }
        _ => {
            report.emit(&format!("{:#}\n", Json::from_iter(policies.clone())));
            report.say("Add each key's statements to its policy.");
        }
    }
    if !unnamed.is_empty() {
        report.say(format!(
            "Nothing names the role of {}, so one statement holds for the whole account.",
            listed(unnamed)
        ));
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
