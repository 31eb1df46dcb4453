//! `tightship forecast`.

use tightship_check::settled_forecast;

use crate::Report;
use crate::cli::ForecastArgs;
use crate::load::load;
use crate::report::Stop;
use crate::stages::Stages;

pub(crate) fn run(args: &ForecastArgs, report: &mut Report) -> Result<(), Stop> {
    let inputs = load(&args.input, None, report)?;
    let stages = Stages::for_check(&args.input, args.release, &inputs)?;
    let work = stages.bind()?;
    if work.clusters().is_empty() {
        return Err(stages.nothing_to_do());
    }
    let (forecasts, fallbacks): (Vec<_>, Vec<_>) = work.clusters().iter().map(settled_forecast).unzip();
    report.findings.extend(fallbacks.into_iter().flatten());
    report.forecasts(work.clusters().iter().zip(forecasts));
    Ok(())
}
