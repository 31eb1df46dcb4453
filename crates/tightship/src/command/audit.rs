//! `tightship audit` and `tightship explain`.

use std::collections::BTreeSet;

use serde_json::json;
use tightship_audit::{Scope, Standards, explain, findings, replay};
use tightship_iam::Arn;
use tightship_plan::Target;
use tightship_plan::aws::Actor;
use tightship_source::{Finding, Problems, Rule, Severity, Span, count};

use crate::cli::{AuditArgs, ExplainArgs, Format, InputArgs};
use crate::guardrails::Who;
use crate::load::{self, Loaded, load};
use crate::report::{Report, Stop};
use crate::trail;

fn actor(loaded: &Loaded, arn: &Arn, target: &Target) -> Actor {
    let who = Who { arn: Some(arn), target, presumed_capable: true };
    let name = format!("{} `{}`", if arn.is("user") { "user" } else { "role" }, arn.name());
    loaded.guardrails.caller(&name, who, &loaded.inputs.snapshot, &mut BTreeSet::new())
}

pub(crate) fn run(args: &AuditArgs, format: Format, report: &mut Report) -> Result<(), Stop> {
    let scope = Scope {
        since: args.since,
        until: args.until,
        principal: args.principal.clone(),
        caller: args.aws.caller.clone(),
        cluster: args.cluster.clone(),
        keeps_calls: args.replay || args.aws.has_policies(),
    };
    let ledger = trail::read(&args.paths, &scope, &args.aws, report)?;
    let loaded = load(&InputArgs { aws: args.aws.clone(), ..InputArgs::of(&ledger.others) }, None, report)?;
    let standards =
        Standards { settings: &loaded.inputs.settings, window: args.window, grouped: format == Format::Text };
    report.findings.extend(findings(&ledger, standards));
    if scope.keeps_calls {
        report
            .assumptions
            .insert("a principal's own policies allow what it did, unless `--policy` or a snapshot gives them".into());
        report.findings.extend(replay(&ledger, |arn, target| actor(&loaded, arn, target), &mut report.assumptions));
    }
    report.assumptions.insert(format!("a tagging belongs to a create if it follows within {} seconds", args.window));
    if ledger.events == 0 {
        let finding =
            Finding::new(Rule::InputSkipped, "no record was audited", Span::NOWHERE).severity(Severity::Warning);
        report.findings.push(finding.help("if there are filters, check their spelling and their times"));
    }
    let (events, denied) = (ledger.events, ledger.denied());
    report.say(format!(
        "Audited {} in {}: {denied} denied.",
        count(events as usize, "event"),
        count(ledger.files, "file")
    ));
    report.fields.insert("summary".into(), json!({"events": events, "denied": denied}));
    Ok(())
}

pub(crate) fn run_explain(args: &ExplainArgs, report: &mut Report) -> Result<(), Stop> {
    let loaded = load(&InputArgs { aws: args.aws.clone(), ..InputArgs::of(&args.snapshot) }, None, report)?;
    let problems = Problems::default();
    let found = load::files(&args.paths, &[], &problems);
    let files: Vec<_> = found
        .iter()
        .filter_map(|file| load::read(file, &["log", "txt", "json", "jsonl"], &mut report.sources, &problems))
        .collect();
    report.admit(problems.take())?;
    let logs: Vec<_> = files.iter().map(|file| (report.sources.name(*file), report.sources.text(*file))).collect();
    let actor_for: &dyn Fn(&Arn, &Target) -> Actor = &|arn, target| actor(&loaded, arn, target);
    let refusals = explain(&logs, (args.aws.has_policies() || !args.snapshot.is_empty()).then_some(actor_for));
    report.say(format!("Recognised {} in {}.", count(refusals.len(), "refusal"), count(files.len(), "file")));
    report.findings.extend(refusals);
    Ok(())
}
