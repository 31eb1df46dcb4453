//! `tightship forecast`.

use tightship_forecast::forecast;

use crate::Report;
use crate::cli::ForecastArgs;
use crate::load::load;
use crate::report::Stop;
use crate::stages::Stages;

pub(crate) fn run(args: &ForecastArgs, report: &mut Report) -> Result<(), Stop> {
    let inputs = load(&args.input, None, report)?;
    let stages = Stages::checking(&args.input, args.release, &inputs)?;
    let work = stages.bind()?;
    if work.clusters().is_empty() {
        return Err(stages.nothing_to_do());
    }
    report.forecasts(work.clusters().iter().map(|cluster| (cluster, forecast(cluster, cluster.release()))));
    Ok(())
}
