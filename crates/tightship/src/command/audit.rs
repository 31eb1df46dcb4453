//! `tightship audit` and `tightship explain`.

use serde_json::json;
use tightship_audit::{Standards, explain, findings, query};
use tightship_call::Call;
use tightship_check::{replay, suspects};
use tightship_iam::Arn;
use tightship_source::load::{files, not_named_as};
use tightship_source::{Coverage, Finding, Found, Problems, Rule, Severity, Span, count, read_log};

use crate::cli::{AuditArgs, ExplainArgs, Format, InputArgs};
use crate::load::load;
use crate::report::{Report, Stop};
use crate::trail;

pub(crate) fn run(args: &AuditArgs, format: Format, report: &mut Report) -> Result<(), Stop> {
    if let Some(table) = &args.print_sql {
        report.keep_stdout_clear();
        let (partitions, scope) = (args.named_partitions(), args.scope());
        let sql = query(table, &partitions, &scope);
        for each in &partitions {
            let others = Vec::from_iter(partitions.iter().filter(|other| other.name != each.name).cloned());
            if query(table, &others, &scope) == sql {
                report.say(format!("No filter of this query leaves out partitions by `{}`.", each.name));
            }
        }
        report.emit(&(sql + "\n"));
        return Ok(());
    }
    if !args.against.is_empty() {
        return super::against::run(args, report);
    }
    let (scope, ledger) = (args.scope(), trail::of_audit(args, report)?);
    let inputs = load(&InputArgs { aws: args.aws.clone(), ..InputArgs::of(&ledger.others) }, None, report)?;
    let (manifests, accounts) = (inputs.manifests().map_err(Stop)?, inputs.accounts().map_err(Stop)?);
    let standards = Standards {
        settings: &manifests.settings,
        window: args.window,
        grouped: matches!(format, Format::Text | Format::Html),
    };
    report.findings.extend(findings(&ledger, standards));
    if scope.keeps_calls {
        report
            .assumptions
            .insert("a principal's own policies allow what it did, unless `--policy` or a snapshot gives them".into());
        report.assumptions.insert("calls that were denied at the time are not replayed".into());
        report.findings.extend(replay(&ledger, &accounts, &mut report.assumptions));
    }
    report.assumptions.insert(format!("a tagging belongs to a create if it follows within {} seconds", args.window));
    if ledger.events() == 0 {
        let finding =
            Finding::new(Rule::InputSkipped, "no record was audited", Span::NOWHERE).severity(Severity::Warning);
        report.findings.push(finding.help("if there are filters, check their spelling and their times"));
    }
    let (events, denied) = (ledger.events(), ledger.denied());
    let place = args.athena.as_ref().map_or(count(ledger.files, "file"), |table| format!("`{table}`"));
    report.say(format!("Audited {} in {place}: {denied} denied.", count(events as usize, "event")));
    if ledger.passed_over > 0 {
        report.say(format!("By its path, each of {} is outside the filters.", count(ledger.passed_over, "other file")));
    }
    report.fields.insert("summary".into(), json!({"events": events, "denied": denied}));
    let of = |what| Coverage::of("the trail", what);
    let (why, give) = ("no guardrail was given to replay them under", "`--scp`, or `--replay` with a snapshot");
    let covered = vec![
        of("the recorded refusals and tags").omitted_unless(
            events > 0,
            "no record was audited",
            "a trail with records",
        ),
        of("the calls under other guardrails").omitted_unless(scope.keeps_calls, why, give),
    ];
    report.cover(covered, events == 0);
    report.conclude();
    Ok(())
}

fn is_log(file: &Found) -> bool {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    // A rotated log has a number or a date after its extension.
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    file.named || [".log", ".txt", ".json", ".jsonl"].iter().any(|end| name.ends_with(end))
}

pub(crate) fn run_explain(args: &ExplainArgs, report: &mut Report) -> Result<(), Stop> {
    let accounts = load(&InputArgs { aws: args.aws.clone(), ..InputArgs::of(&args.snapshot) }, None, report)?
        .accounts()
        .map_err(Stop)?;
    let problems = Problems::default();
    // A folder's hidden files are passed over, but the installer hides its log.
    let hidden = args.paths.iter().map(|path| path.join(".openshift_install.log")).filter(|path| path.is_file());
    let paths: Vec<_> = hidden.chain(args.paths.iter().cloned()).collect();
    let (found, others): (Vec<_>, Vec<_>) = files(&paths, &[], &problems).into_iter().partition(is_log);
    let read = |file: &Found| read_log(&file.path).map_err(|error| problems.push(error)).ok();
    let texts: Vec<_> = found.iter().filter_map(read).collect();
    report.findings.extend(not_named_as("a log", &Vec::from_iter(others.into_iter().map(|file| file.path))));
    if found.is_empty() {
        problems.push(Finding::input("there is no log among the inputs", Span::NOWHERE));
    }
    report.admit(problems.take())?;
    let logs: Vec<_> = texts.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let blame: &dyn Fn(Finding, &Arn, Call) -> Finding = &|finding, arn, call| suspects(finding, arn, call, &accounts);
    let refusals = explain(&logs, (args.aws.has_policies() || !args.snapshot.is_empty()).then_some(blame));
    let understood = refusals.iter().filter(|finding| finding.rule != Rule::RefusalNotUnderstood).count();
    report.say(format!("Recognised {} in {}.", count(understood, "refusal"), count(texts.len(), "file")));
    report.findings.extend(refusals);
    Ok(())
}
