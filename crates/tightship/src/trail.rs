//! From the paths and `s3://` prefixes on the command line to a ledger.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish};
use tightship_audit::{Archive, Ledger, Scope, scan};
use tightship_source::load::{files, not_named_as};
use tightship_source::{Finding, Problems, Rule, Span};

use crate::cli::{AuditArgs, AwsArgs};
use crate::report::{Report, Stop};
use crate::runtime::block_on;
use crate::trail_files::{is_digest, is_named_as_trail};

/// Reads every trail at `paths`. What is another kind of input is left in the ledger's `others`.
pub(crate) fn read(paths: &[PathBuf], scope: &Scope, aws: &AwsArgs, report: &mut Report) -> Result<Ledger, Stop> {
    read_into(Ledger::default(), paths, scope, aws, report)
}

/// The same, with what Athena finds if it is asked.
pub(crate) fn of_audit(args: &AuditArgs, report: &mut Report) -> Result<Ledger, Stop> {
    let scope = args.scope();
    #[cfg(feature = "live")]
    let found =
        args.athena.as_ref().map(|table| block_on(crate::athena::read(table, args, &scope, report))).transpose()?;
    #[cfg(not(feature = "live"))]
    let found = args.athena.as_ref().map(|_| crate::runtime::no_network()).transpose()?;
    read_into(found.unwrap_or_default(), &args.paths, &scope, &args.aws, report)
}

fn read_into(
    mut ledger: Ledger,
    paths: &[PathBuf],
    scope: &Scope,
    aws: &AwsArgs,
    report: &mut Report,
) -> Result<Ledger, Stop> {
    let prefix = |path: &Path| path.to_str()?.strip_prefix("s3://").map(str::to_owned);
    let local: Vec<_> = paths.iter().filter(|path| prefix(path).is_none()).cloned().collect();
    let problems = Problems::default();
    for path in local.iter().filter(|path| !path.exists() && path.as_os_str() != "-") {
        problems.push(Finding::input(format!("`{}` does not exist", path.display()), Span::NOWHERE));
    }
    let policies: Vec<_> =
        [&aws.policy, &aws.scp, &aws.rcp].into_iter().flatten().chain(&aws.boundary).map(PathBuf::as_path).collect();
    let (mut archives, mut others, mut passed_over) = (Vec::new(), Vec::new(), Vec::new());
    for file in files(&local, &policies, &problems) {
        let name = file.path.to_string_lossy().to_lowercase();
        if name.ends_with(".yaml") || name.ends_with(".yml") {
            others.push(file.path);
        } else if !file.named && !is_named_as_trail(&name) {
            passed_over.push(file.path);
        } else if !scope.may_be_in(&file.path.to_string_lossy()) {
            ledger.passed_over += 1;
        } else if !is_digest(&file.path.to_string_lossy()) {
            archives.push(Archive::File(file.path));
        }
    }
    report.admit(problems.take())?;
    report.findings.extend(not_named_as("JSON or gzip", &passed_over));
    let bar = ProgressBar::new(archives.len() as u64).with_finish(ProgressFinish::AndClear);
    ledger = ledger.merge(scan(&archives, scope, || bar.inc(1)));
    for prefix in paths.iter().filter_map(|path| prefix(path)) {
        #[cfg(feature = "live")]
        let fetched = block_on(crate::bucket::fetch(&prefix, scope, aws, &bar, report));
        #[cfg(not(feature = "live"))]
        let fetched = crate::runtime::no_network();
        ledger = ledger.merge(fetched?);
    }
    ledger.settle();
    ledger.others.extend(others);
    ledger.others.sort();
    ledger.damaged.sort();
    for (name, reason) in &ledger.damaged {
        let finding =
            Finding::new(Rule::TrailDamaged, format!("`{name}` could not be read whole: {reason}"), Span::NOWHERE);
        report
            .findings
            .push(finding.help("the other files were read, so the result is incomplete").field("file", &**name));
    }
    if ledger.files + ledger.passed_over == 0 && ledger.damaged.is_empty() {
        return Err(Finding::input("there is no CloudTrail record among the inputs", Span::NOWHERE).into());
    }
    Ok(ledger)
}
