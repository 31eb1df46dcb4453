//! `tightship audit --against`.

use serde_json::json;
use tightship_call::Cloud;
use tightship_check::against::compare;
use tightship_source::{Coverage, Finding, Rule, Span, count};

use crate::cli::{AuditArgs, InputArgs};
use crate::load::load;
use crate::report::{Report, Stop};
use crate::stages::Stages;
use crate::trail;

pub(super) fn run(args: &AuditArgs, report: &mut Report) -> Result<(), Stop> {
    let infra_id = args.infra_id.clone().or(args.cluster.clone());
    let input = InputArgs { aws: args.aws.clone(), infra_id, ..InputArgs::of(&args.against) };
    let inputs = load(&input, None, report)?;
    let work = Stages::for_check(&input, args.release, &inputs)?.bind()?;
    let cluster = match work.clusters() {
        [only] if only.target.cloud == Cloud::Aws => only,
        _ => return Err(Finding::input("`--against` takes the files of one cluster on AWS", Span::NOWHERE).into()),
    };
    let ledger = trail::of_audit(args, report)?;

    // What reading has to say names files and quotes them, and so is only counted.
    let remarks = report.findings.len().saturating_sub(ledger.damaged.len());
    report.start_again();
    if !ledger.damaged.is_empty() {
        let message = format!("{} could not be read whole", count(ledger.damaged.len(), "file"));
        report.findings.push(
            Finding::new(Rule::TrailDamaged, message, Span::NOWHERE).help("`audit` without `--against` names them"),
        );
    }
    let is_whole = args.principal.is_none() && args.cluster.is_none() && args.region.is_empty();
    let comparison = compare(&ledger, cluster, is_whole);
    report.findings.extend(comparison.findings);
    report.assumptions.extend(comparison.assumptions);
    if remarks > 0 {
        report.say(format!(
            "Left out: {} that would name a file; `check` and `audit` show them.",
            count(remarks, "remark")
        ));
    }

    let (calls, foreseen, release) = (comparison.calls, comparison.foreseen, cluster.release());
    let version = env!("CARGO_PKG_VERSION");
    report.say(format!(
        "{foreseen} of {} are as tightship {version} forecasts them for {release}.",
        count(calls, "distinct call")
    ));
    let summary = json!({"events": ledger.events(), "denied": ledger.denied(), "calls": calls, "foreseen": foreseen, "release": release.to_string()});
    report.fields.insert("summary".into(), summary);
    let of = |what| Coverage::of("the trail", what);
    let made = of("the calls that were made");
    if calls == 0 {
        let why = "no principal of the trail is one of the cluster's programs";
        report.findings.push(Finding::not_judged(
            made.omitted(why, "give `--caller`, and `--infra-id` or `metadata.json`"),
            Span::NOWHERE,
        ));
        report.cover(Vec::new(), true);
    } else {
        let (why, give) =
            ("a filter leaves some of the cluster's records out", "a run without `--principal` and `--cluster`");
        report.cover(vec![made, of("the calls that never came").omitted_unless(is_whole, why, give)], false);
    }
    report.conclude();
    Ok(())
}
