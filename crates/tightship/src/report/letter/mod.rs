//! The letter to the guardrails' owners, for a reader who has never heard of tightship.

mod actors;
mod change;
mod risks;
mod whole;

pub(super) use change::{obstacle, statement_name, step};
pub(crate) use whole::{Letter, MARK};
