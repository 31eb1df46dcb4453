//! `tightship request`.

use std::collections::BTreeSet;
use std::path::Path;

use tightship_call::Reader;
use tightship_check::kubernetes::survey_all;
use tightship_check::request::{Request, Waiver};
use tightship_check::{Review, review};
use tightship_plan::Work;
use tightship_source::{FileId, Finding, Problems, load::files};

use crate::amended::Amended;
use crate::cli::RequestArgs;
use crate::load::load;
use crate::outputs::Files;
use crate::report::letter::{Letter, MARK, file_name};
use crate::report::{Report, Stop};
use crate::stages::Stages;

fn read(args: &RequestArgs, report: &mut Report) -> Result<(Work, Vec<FileId>), Stop> {
    let inputs = load(&args.input, Some(&args.out), report)?;
    let stages = Stages::for_account(&args.input, &args.place, &inputs)?;
    let work = stages.work()?;
    Ok((work, inputs.guardrail_files.clone()))
}

fn judged(args: &RequestArgs, work: &Work, read: Vec<Finding>) -> Review {
    let held = survey_all(&work.fleet, args.place.release, &mut Reader::recalling(&work.fleet.recalled()));
    review(work, args.place.release, read, &held)
}

/// What `check` would fail on if the files were saved as they are amended. They are read anew, so that this holds of
/// their very text.
fn left_by(
    args: &RequestArgs,
    (amended, waivers): (&Amended, &[Waiver]),
    report: &Report,
) -> Result<Vec<String>, Stop> {
    let mut again = report.anew();
    again.sources = report.sources.as_saved_with(&amended.texts);
    let unread = |stop: Stop| {
        let why = stop.0.first().map_or("", |finding| &finding.message);
        Stop::unfinished(format!("the changed guardrails cannot be read again, so nothing was written: {why}"))
    };
    let (mut work, _) = read(args, &mut again).map_err(unread)?;
    work.fleet.clusters.iter_mut().for_each(|cluster| waivers.iter().for_each(|waiver| waiver.grant(cluster)));
    let findings = judged(args, &work, again.findings).findings;
    Ok(findings.iter().filter(|finding| report.fails_on(finding)).map(|finding| finding.message.clone()).collect())
}

fn write(out: &Path, letter: &Letter<'_>, report: &Report) -> Result<Vec<String>, Stop> {
    let (mut all, amended) = (Files::in_folder(out)?, letter.amended);
    all.add(out.join("request.md"), letter.markdown(report).into())?;
    all.add(out.join("request.html"), letter.html(report).into())?;
    all.add(out.join("guardrails.patch"), amended.patch.clone().into())?;
    for (name, bytes) in &amended.copies {
        all.add(out.join("guardrails").join(name), bytes.clone())?;
    }
    for (waiver, number) in letter.request.waivers.iter().zip(letter.request.changes.len() + 1..) {
        all.add(
            out.join("exemptions").join(file_name(number)),
            tightship_source::emit::escaped(&format!("{:#}\n", waiver.document)).into(),
        )?;
    }
    let is_ours = std::fs::read_to_string(out.join("request.md")).is_ok_and(|old| old.contains(MARK));
    all.sparing_inputs(&report.sources)?.sparing_others(|_, _| is_ours)?.write_with(0o644)
}

pub(crate) fn run(args: &RequestArgs, report: &mut Report) -> Result<(), Stop> {
    let (work, guardrail_files) = read(args, report)?;
    let (request, aws) = (Request::draft(&work, report.is_strict()), &args.input.aws);
    let given = args.input.paths.iter().chain(aws.policy_files().all());
    let amended = Amended::of(&work, &request.changes, &guardrail_files, &Vec::from_iter(given), &report.sources);
    let left = left_by(args, (&amended, &request.waivers), report)?;
    let outcome = judged(args, &request.outcome, std::mem::take(&mut report.findings));
    report.identify(&request.outcome);
    let letter = Letter { request: &request, amended: &amended, outcome: &outcome };
    let written = write(&args.out, &letter, report)?;
    let (own, folder) = (BTreeSet::from_iter(written.iter().map(Path::new)), args.out.join("guardrails"));
    let there = files(std::slice::from_ref(&folder), &[], &Problems::default()).into_iter().map(|found| found.path);
    let stale: Vec<_> = there.filter(|path| *path != folder && !own.contains(&**path)).collect();
    report.request(&letter, left, written, &stale);
    Ok(())
}
