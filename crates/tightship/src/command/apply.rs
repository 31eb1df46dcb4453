//! `tightship apply` and `tightship destroy`.

use std::io::BufRead;

use tightship_cloud::{Ending, converge};
use tightship_plan::Goal;
use tightship_source::{Finding, Span, count};

use crate::cli::ApplyArgs;
use crate::live::block_on;
use crate::load::load;
use crate::outputs::Files;
use crate::report::{Bar, Destination, Report, Stop};
use crate::stages::Stages;

pub(crate) fn run(goal: Goal, bootstrap_only: bool, args: &ApplyArgs, report: &mut Report) -> Result<(), Stop> {
    let inputs = load(&args.input, args.out.as_deref(), report)?;
    block_on(async {
        let mut stages = Stages::offline(&args.input, &inputs)?.connect(&args.input, report).await?;
        stages.options.bootstrap_only = bootstrap_only;
        let work = stages.work()?;
        let destinations = stages.destinations(&work);
        report.destinations(&destinations);
        let proof = stages.prove(&work, goal).await?;
        report.plan(&proof, args.verbose);
        let (Some(live), Some(plan), false) = (&stages.live, proof.proven(), report.has_failed()) else {
            report.flush();
            report.say("Nothing was changed.");
            return Ok(());
        };
        let files = args
            .out
            .as_ref()
            .map(|folder| Files::prepare(&proof.plan().outputs, folder, &report.sources))
            .transpose()?;
        report.flush();
        if !plan.steps().is_empty() && !args.yes {
            confirm(plan.steps().iter().filter(|step| step.is_write()).count(), &destinations)?;
        }
        let run = converge(
            &live.client,
            &proof,
            async || stages.prove(&work, goal).await,
            &Bar::new(),
            crate::signal::stop_requested()?,
        )
        .await;
        report.run(&run);
        if matches!(run.ending, Ending::Finished) {
            report.wrote(files.unwrap_or_default().write()?);
        }
        Ok(())
    })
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
