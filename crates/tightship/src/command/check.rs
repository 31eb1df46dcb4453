//! `tightship check`.

use std::collections::BTreeSet;

use serde_json::json;
use tightship_check::kubernetes::survey_all;
use tightship_check::review;

use super::fix::fix;
use crate::Report;
use crate::cli::CheckArgs;
use crate::load::load;
use crate::report::Stop;
use crate::runtime::block_on;
use crate::stages::Stages;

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
    report.conclude();
    Ok(())
}

fn examine(args: &CheckArgs, report: &mut Report) -> Result<(), Stop> {
    let inputs = load(&args.input, None, report)?;
    let mut stages = Stages::for_account(&args.input, &args.place, &inputs)?;
    let mut work = stages.bind()?;
    let has_tls = work.fleet.manifests.iter().any(|each| !each.tls.is_empty());
    let is_empty = work.is_empty() && work.fleet.manifests.iter().all(|each| each.others.is_empty());
    if is_empty && (!has_tls || args.input.only.is_some()) {
        return Err(stages.nothing_to_do());
    }
    let held = block_on(async {
        if args.live && !is_empty {
            stages = stages.connect(&args.input, report).await?;
            stages.survey().await?;
            work = stages.bind()?;
        }
        Ok(stages.decide(&work, |reader| survey_all(&work.fleet, args.place.release, reader)).await?)
    })?;
    let read = std::mem::take(&mut report.findings);
    report.identify(&work);
    report.review(review(&work, args.place.release, read, &held));
    Ok(())
}
