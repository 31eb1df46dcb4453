//! The forms of export.

use super::common::Export;
use super::naming::with_distinct_variables;
use super::{cloudformation, script, terraform};
use crate::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Terraform,
    CloudFormation,
    Script,
}

pub fn export(plan: &Plan, form: Form) -> Export {
    let steps = with_distinct_variables(&plan.steps);
    match form {
        Form::Terraform => terraform::export(&steps),
        Form::CloudFormation => cloudformation::export(&steps),
        Form::Script => Export { files: vec![("apply.sh".into(), script::render(&steps))], findings: Vec::new() },
    }
}
