//! `tightship apply` and `tightship destroy`.

use std::io::BufRead;

use futures::FutureExt;
use tightship_check::Proof;
use tightship_cloud::{Ending, converge};
use tightship_inputs::Cluster;
use tightship_plan::{Goal, Work};
use tightship_source::{Finding, Span, count};

use crate::cli::ApplyArgs;
use crate::load::load;
use crate::outputs::{Files, is_of_the_same_object};
use crate::report::{Bar, Destination, Report, Stop};
use crate::runtime::block_on;
use crate::signal::stop_requested;
use crate::stages::Stages;

pub(crate) fn run(goal: Goal, bootstrap_only: bool, args: &ApplyArgs, report: &mut Report) -> Result<(), Stop> {
    let inputs = load(&args.input, args.out.as_deref(), report)?;
    block_on(async {
        let mut stages = Stages::offline(&args.input, &inputs)?.connect(&args.input, report).await?;
        (stages.options.bootstrap_only, stages.scope.release) = (bootstrap_only, args.release);
        let work = stages.work()?;
        let is_installed = |cluster: &Cluster| cluster.to_install_on_aws().is_some();
        if goal == Goal::Apply
            && args.release.is_none()
            && args.out.is_some()
            && work.clusters().iter().any(is_installed)
        {
            report.assumptions.insert(
                "the installer is 4.17 or later, and so reads `iamProfile`; `--release` says which it is".into(),
            );
        }
        let destinations = stages.destinations(&work);
        let Some((proof, files)) = agree(&stages, (&work, goal), &destinations, args, report).await? else {
            return Ok(());
        };
        let Some(live) = &stages.live else { return Ok(()) };
        let (first, bar) = (stop_requested()?.shared(), Bar::new());
        let interruption =
            first.clone().map(|()| bar.say("Waiting for the calls under way. Ctrl-C again ends at once."));
        let again = async {
            first.await;
            stop_requested()?.await;
            Ok::<_, Stop>(())
        };
        let run = tokio::select! {
            run = converge(&live.client, (&proof, usize::MAX), async || stages.prove(&work, goal).await, &bar, interruption) => run,
            Ok(()) = again => return Err(report.abandon()),
        };
        drop(bar);
        report.run(&run);
        if matches!(run.ending, Ending::Finished) {
            report.wrote(files.write()?);
        }
        Ok(())
    })
}

/// The plan that the user has agreed to, with its files. A plan is good only for what was seen, and an answer may take
/// hours, so the account is read again after it. Nothing if the plan is refused.
async fn agree(
    stages: &Stages<'_>,
    (work, goal): (&Work, Goal),
    destinations: &[Destination],
    args: &ApplyArgs,
    report: &mut Report,
) -> Result<Option<(Proof, Files)>, Stop> {
    let (mut proof, of_inputs) = (stages.prove(work, goal).await?, report.findings.len());
    loop {
        report.destinations(destinations);
        report.plan(&proof, args.verbose);
        let Some(plan) = proof.proven().filter(|_| !report.has_failed()) else {
            report.flush();
            report.say("Nothing was changed.");
            return Ok(None);
        };
        let prepare = |folder| {
            Files::prepare(&proof.plan().outputs, folder, &report.sources)?.sparing_others(is_of_the_same_object)
        };
        let files = args.out.as_deref().map_or(Ok(Files::default()), prepare)?;
        report.flush();
        if plan.steps().is_empty() || args.yes {
            return Ok(Some((proof, files)));
        }
        confirm(plan.steps().iter().filter(|step| step.is_write()).count(), destinations)?;
        let now = stages.prove(work, goal).await?;
        if now.proven().is_some() && now.plan().does_the_same_as(proof.plan()) {
            return Ok(Some((now, files)));
        }
        anstream::eprintln!("The account has changed since that plan was made, so here is a new one.");
        report.forget_plan(of_inputs);
        proof = now;
    }
}

/// The question names the accounts itself, since a report in another format than text is printed only afterwards.
fn confirm(writes: usize, destinations: &[Destination]) -> Result<(), Stop> {
    let places: Vec<_> = destinations.iter().map(|each| format!(" in {each}")).collect();
    anstream::eprint!("Make {}{}? [y/N] ", count(writes, "change"), places.join(", and"));
    let Some(Ok(answer)) = std::io::stdin().lock().lines().next() else {
        anstream::eprintln!();
        return Err(Finding::input("nobody answered, so nothing was changed", Span::NOWHERE)
            .help("give `--yes` to go on unasked")
            .into());
    };
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Stop::unfinished("declined, so nothing was changed")),
    }
}
