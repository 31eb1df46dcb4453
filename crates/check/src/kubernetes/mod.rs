//! Judging writes to Kubernetes.

mod judge;
mod survey;
mod writes;

pub(crate) use judge::RbacJudge;
pub use survey::{Held, survey, survey_all};
pub(crate) use writes::writes;
