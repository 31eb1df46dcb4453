//! From the paths on the command line to recognised documents.

use std::path::Path;

use tightship_check::misnamed_silences;
use tightship_inputs::{Inputs, Paths};
use tightship_source::Problems;

use crate::Report;
use crate::cli::InputArgs;
use crate::report::Stop;

/// Reads the inputs. `out` is a folder that the command writes to, and so does not read.
pub(crate) fn load(args: &InputArgs, out: Option<&Path>, report: &mut Report) -> Result<Inputs, Stop> {
    let (aws, problems) = (&args.aws, Problems::default());
    let paths = Paths {
        inputs: &args.paths,
        policies: aws.policy_files(),
        held: &args.kubernetes.held,
        out,
        except: &args.except,
        namespace: &args.kubernetes.namespace,
        takes_bare_policies: args.takes_bare_policies,
        variables: &aws.variables,
        judges_writes: args.is_checked && args.kubernetes.user.is_some(),
    };
    let inputs = tightship_inputs::load(paths, &mut report.sources, &problems);
    problems.extend(misnamed_silences(&inputs));
    report.admit(problems.take())?;
    report.guardrails = inputs.policy_names();
    Ok(inputs)
}
