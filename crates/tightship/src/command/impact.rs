//! `tightship impact`.

use tightship_check::impact::impact;

use crate::Report;
use crate::cli::{AwsArgs, ImpactArgs, InputArgs};
use crate::load::load;
use crate::report::Stop;
use crate::stages::Stages;

pub(crate) fn run(args: &ImpactArgs, report: &mut Report) -> Result<(), Stop> {
    let (scp, rcp, variables) = (args.add_scp.clone(), args.add_rcp.clone(), args.input.aws.variables.clone());
    let aws = AwsArgs { scp, rcp, variables, ..AwsArgs::default() };
    let of_change = InputArgs { takes_bare_policies: true, aws, ..InputArgs::of(&args.with) };
    // The change may lie in one of the folders that are given.
    let except = Vec::from_iter(args.with.iter().chain(&args.add_scp).chain(&args.add_rcp).cloned());
    let inputs = load(&InputArgs { except, ..args.input.clone() }, None, report);
    let read = std::mem::take(&mut report.findings);
    let (inputs, change) = match (inputs, load(&of_change, None, report)) {
        (Ok(inputs), Ok(change)) => (inputs, change),
        (one, other) => return Err(Stop(one.err().into_iter().chain(other.err()).flat_map(|stop| stop.0).collect())),
    };
    let (changed, extent) = inputs.changed(&change);
    let work = |inputs| Stages::for_account(&args.input, &args.place, inputs)?.work();
    let (before, after) = rayon::join(|| work(&inputs), || work(&changed));
    let (before, mut after) = (before?, after?);
    if after.clusters().is_empty() {
        return Err(Stages::for_account(&args.input, &args.place, &changed)?.nothing_to_do());
    }
    report.identify(&before);
    report.impact(impact(&before.fleet, &mut after, args.to_release, extent), &read);
    Ok(())
}
