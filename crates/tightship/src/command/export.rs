//! `tightship export`.

use tightship_call::Cloud;
use tightship_plan::export::{Form, export};
use tightship_plan::{Goal, Output};
use tightship_source::{Finding, count};

use crate::cli::{ExportArgs, ExportForm};
use crate::load::load;
use crate::outputs::Files;
use crate::report::{Report, Stop};
use crate::stages::Stages;

pub(crate) fn run(args: &ExportArgs, report: &mut Report) -> Result<(), Stop> {
    let inputs = load(&args.input, Some(&args.out), report)?;
    let mut stages = Stages::offline(&args.input, &inputs)?;
    (stages.options.exporting, stages.scope.release) = (true, args.release);
    let work = stages.work()?;
    if let Some(cluster) =
        work.sole_cloud()?.filter(|each| each.target.cloud != Cloud::Aws && !matches!(args.to, ExportForm::Terraform))
    {
        return Err(
            Finding::input("for Azure and GCP, the only export is `--to terraform`", cluster.spec.name().span).into()
        );
    }
    let mut plan = work.offline(Goal::Apply);
    if !work.objects().is_empty() {
        report
            .assumptions
            .insert("Kubernetes objects are handed over as they are; an export holds only what is in the cloud".into());
    }
    let form = match args.to {
        ExportForm::Terraform => Form::Terraform,
        ExportForm::Cloudformation => Form::CloudFormation,
        ExportForm::Script => Form::Script,
    };
    let exported = export(&plan, form);
    report.findings.append(&mut plan.findings);
    report.findings.extend(exported.findings);
    report.assumptions.append(&mut plan.assumptions);
    if plan.steps.is_empty() {
        report.say("There is nothing to make, so nothing was written.");
    } else if !report.has_failed() {
        let outputs: Vec<_> = exported.files.into_iter().map(|(name, text)| Output::New { name, text }).collect();
        let written = Files::prepare(&outputs, &args.out, &report.sources)?
            .sparing_others(|old, _| old.contains("Written by tightship"))?
            .write_with(if form == Form::Script { 0o755 } else { 0o644 })?;
        report.wrote(written);
        report.say(format!(
            "That is {}. Once they are made, `check --live` verifies them, and `apply` uses them as they are.",
            count(plan.steps.len(), "change")
        ));
    }
    Ok(())
}
