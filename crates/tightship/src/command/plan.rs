//! `tightship plan`.

use tightship_plan::Goal;

use crate::cli::PlanArgs;
use crate::load::load;
use crate::report::{Report, Stop};
use crate::runtime::block_on;
use crate::stages::Stages;

pub(crate) fn run(args: &PlanArgs, report: &mut Report) -> Result<(), Stop> {
    let inputs = load(&args.input, None, report)?;
    block_on(async {
        let mut stages = Stages::offline(&args.input, &inputs)?;
        (stages.options.bootstrap_only, stages.scope.release) = (args.bootstrap, args.release);
        if args.offline {
            let all = if args.destroy {
                "everything that the inputs describe exists"
            } else {
                "nothing of tightship's exists yet"
            };
            report.assumptions.insert(format!("offline, {all}"));
        } else {
            stages = stages.connect(&args.input, report).await?;
        }
        let work = stages.work()?;
        work.refuse_several_api_servers()?;
        report.destinations(&stages.destinations(&work));
        let proof = stages.prove(&work, if args.destroy { Goal::Destroy } else { Goal::Apply }).await?;
        report.plan(&proof, args.verbose);
        Ok(())
    })
}
