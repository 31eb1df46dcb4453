//! A landing zone that is all in one document.

use tightship_iam::Variables;
use tightship_source::{Document, Problems, Sources};

use super::{Landing, cloudformation, terraform};

/// A CloudFormation template, or Terraform's plan or state.
pub fn of_document(
    document: &Document,
    variables: &Variables,
    sources: &mut Sources,
    problems: &Problems,
) -> Option<Landing> {
    cloudformation::read(document, variables, sources, problems)
        .or_else(|| terraform::read_plan(document, sources, problems))
}
