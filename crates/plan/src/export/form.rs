//! The forms of export.

use super::common::Export;
use super::{cloudformation, script, terraform};
use crate::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Terraform,
    CloudFormation,
    Script,
}

pub fn export(plan: &Plan, form: Form) -> Export {
    match form {
        Form::Terraform => terraform::export(&plan.steps),
        Form::CloudFormation => cloudformation::export(&plan.steps),
        Form::Script => Export { files: vec![("apply.sh".into(), script::render(&plan.steps))], findings: Vec::new() },
    }
}
