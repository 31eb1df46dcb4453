//! `tightship check`.

use std::collections::BTreeSet;

use serde_json::json;
use tightship_plan::aws::Snapshot;
use tightship_plan::forecast::{Forecast, forecast};
use tightship_plan::job::Work;
use tightship_plan::kubernetes::Held;
use tightship_plan::{Goal, Reply, Verdict};
use tightship_source::{Finding, Rule, Severity, count};

use super::fix::fix;
use super::stages::Stages;
use crate::cli::CheckArgs;
use crate::live::block_on;
use crate::load::load;
use crate::report::{Report, Stop};

/// One fix can uncover another, as when a misspelt field turns out to hold an ARN.
const MOST_FIX_PASSES: usize = 4;

pub(crate) fn run(args: &CheckArgs, report: &mut Report) -> Result<(), Stop> {
    let mut fixed = BTreeSet::new();
    examine(args, report)?;
    for _ in (0..MOST_FIX_PASSES).take_while(|_| args.fix) {
        let written = fix(args, report)?;
        if written.is_empty() {
            break;
        }
        fixed.extend(written);
        report.start_again();
        examine(args, report)?;
    }
    fixed.iter().for_each(|path| report.say(format!("Fixed {path}")));
    report.fields.insert("fixed".into(), json!(fixed));
    conclude(report);
    Ok(())
}

fn examine(args: &CheckArgs, report: &mut Report) -> Result<(), Stop> {
    let mut loaded = load(&args.input, None, report)?;
    super::tls::check(&loaded, args.release, report);
    let options = Stages::checking(&args.input, &loaded).options;
    if !loaded.tls.is_empty()
        && args.input.only.is_none()
        && Work::new(&loaded.inputs, &options).map_err(Stop)?.is_empty()
    {
        report.silence(&loaded.inputs.settings.silence);
        return Ok(());
    }
    let (snapshot, caller, held) = block_on(async {
        let mut stages = Stages::checking(&args.input, &loaded);
        if args.live {
            stages = stages.connect(&args.input, report).await?;
        }
        let snapshot = if stages.account().is_some() { Some(super::snapshot::take(&stages, &[]).await?) } else { None };
        let work = stages.work()?;
        if work.managed.is_some() {
            check_managed(&stages, &work, report).await?;
        }
        Ok((snapshot, stages.caller.clone(), stages.decide(|reader| stages.held(&work, reader)).await?))
    })?;
    snapshot.iter().for_each(|taken| loaded.inputs.learn(Snapshot::from_survey(taken)));
    let mut stages = Stages::checking(&args.input, &loaded);
    stages.caller = caller;
    stages.guess_account(&mut report.assumptions);
    let work = stages.work()?;
    if let Some(installer) = stages.installer(&work, &mut report.assumptions) {
        // What is wrong with the inputs themselves, and with what they bring, shows in planning them.
        let plan = work.offline(Goal::Apply);
        report.draw(plan.steps.iter().map(|step| (step, None)));
        report.findings.extend(plan.findings);
        let forecast = forecast(&work, &installer, args.release);
        let stops_the_installer = |finding: &Finding| {
            finding.rule == Rule::CallDenied && finding.fields.get("actor").is_some_and(|actor| actor == "installer")
        };
        if forecast.findings.iter().any(stops_the_installer) {
            report.say("`tightship apply` can build the infrastructure in the installer's place; see docs/stack.md.");
        }
        summarise(forecast, report);
    }
    if let Some(held) = held {
        check_rbac(&work, held, args, report)?;
    }
    report.silence(&loaded.inputs.settings.silence);
    Ok(())
}

/// On Azure and GCP: the brought identities, and the installer's own calls about identities.
async fn check_managed(stages: &Stages<'_>, work: &Work<'_>, report: &mut Report) -> Result<(), Stop> {
    let (plan, (findings, mut verdicts)) =
        stages.decide(|reader| (work.plan(Goal::Apply, reader), work.forecast_managed(reader))).await?;
    report.draw(plan.steps.iter().map(|step| (step, None)));
    // The installer makes none of tightship's reads, and is not stopped by a name that tightship would use.
    let is_tightships = |finding: &Finding| {
        finding.rule == Rule::NotOurs || finding.fields.get("actor").is_some_and(|actor| actor == "caller")
    };
    // Planning also finds what the cluster's own programs will be refused, one call to a finding.
    let (of_programs, rest): (Vec<_>, Vec<_>) = plan
        .findings
        .into_iter()
        .filter(|finding| !is_tightships(finding))
        .partition(|finding| [Rule::CallDenied, Rule::CallUnknown].contains(&finding.rule));
    let mut actors = BTreeSet::from(["installer".to_owned()]);
    for finding in &of_programs {
        actors.extend(finding.fields.get("actor").map(|actor| actor.text("").to_owned()));
        verdicts.push(if finding.rule == Rule::CallDenied { Verdict::Denied } else { Verdict::Unknown });
    }
    report.findings.extend(rest.into_iter().chain(of_programs));
    report.assumptions.extend(plan.assumptions);
    report.assumptions.insert("on Azure and GCP, only the installer's calls about identities are forecast".into());
    if stages.live.is_none() && work.inputs.recording.is_none() {
        report.is_partial = true;
        report
            .assumptions
            .insert("the installer's own rights were not checked; give a snapshot, or use `--live`".into());
        return Ok(());
    }
    let [denied, unknown] =
        [Verdict::Denied, Verdict::Unknown].map(|verdict| verdicts.iter().filter(|each| **each == verdict).count());
    let calls = verdicts.len();
    let help =
        "`tightship apply --out DIR`, run by someone who may, makes the identities and a config that needs none made";
    let advised = |finding: Finding| {
        // The right to give a machine its identity is needed whoever makes that identity.
        let is_use = |action: &String| action.ends_with("/assign/action") || action.ends_with(".actAs");
        let actions = finding.fields.get("actions").map(|actions| actions.texts("", "")).unwrap_or_default();
        if finding.rule == Rule::CallDenied && !actions.iter().any(is_use) { finding.help(help) } else { finding }
    };
    summarise(
        Forecast {
            findings: findings.into_iter().map(advised).collect(),
            calls,
            with_context: calls,
            denied,
            unknown,
            actors,
            ..Forecast::default()
        },
        report,
    );
    Ok(())
}

fn check_rbac(work: &Work<'_>, held: Held, args: &CheckArgs, report: &mut Report) -> Result<(), Stop> {
    if let Some(reason) = held.unread {
        return Err(Stop::unfinished(format!("cannot read what is held in the cluster: {reason}")));
    }
    let user = work.options.user.as_ref().or(held.holder.as_ref());
    let judged = work.objects.iter().filter(|object| user.is_some() || object.creator.is_some()).count();
    if judged < work.objects.len() {
        report.is_partial = true;
        report.assumptions.insert(format!(
            "{} can be written; `--as` says by whom, and has that checked",
            count(work.objects.len() - judged, "object")
        ));
    }
    if !args.live && args.input.kubernetes.held.is_empty() {
        report
            .assumptions
            .insert("only Kubernetes' default roles exist; give the rest with `--held` or `--live`".into());
    }
    let mut findings = tightship_rbac::check(&held.cluster, &work.objects, user);
    if let Some(ahead) = &held.ahead {
        // A fix edits files, so it is worked out against them and not against what is deployed.
        let remaining = tightship_rbac::check(ahead, &work.objects, user);
        for finding in findings.iter_mut().filter(|finding| finding.rule == Rule::RbacEscalation) {
            match remaining.iter().find(|other| (other.rule, other.span) == (finding.rule, finding.span)) {
                Some(other) => (finding.fix, finding.notes) = (other.fix.clone(), other.notes.clone()),
                None => {
                    finding.fix.clear();
                    finding.notes = vec!["the `--held` files grant this, but are not deployed yet".into()];
                }
            }
        }
    }
    report.findings.extend(findings);
    report.say(format!("Judged the writing of {}.", count(judged, "Kubernetes object")));
    Ok(())
}

fn summarise(forecast: Forecast, report: &mut Report) {
    let Forecast { findings, assumptions, actors, calls, with_context, denied, unknown } = forecast;

    report.findings.extend(findings);
    report.assumptions.extend(assumptions);
    report.say(format!(
        "Forecast {} by {}: {denied} refused, {unknown} unknown.",
        count(calls, "call"),
        count(actors.len(), "program")
    ));
    report.say(match calls - with_context {
        0 => "All had their full context.".into(),
        rest => format!("{with_context} had their full context; for the other {rest} only the action is known."),
    });
    let summary = json!({"calls": calls, "withFullContext": with_context, "denied": denied, "unknown": unknown, "actors": actors});
    report.fields.insert("summary".into(), summary);
}

fn conclude(report: &mut Report) {
    let of = |severity: Severity| {
        count(report.findings.iter().filter(|finding| finding.severity == severity).count(), severity.name())
    };
    let fixable = report.findings.iter().filter(|finding| !finding.fix.is_empty()).count();
    let fixable = if fixable == 0 { String::new() } else { format!(" `--fix` mends {}.", count(fixable, "finding")) };
    report.say(format!("{}, {}.{fixable}", of(Severity::Error), of(Severity::Warning)));
}
