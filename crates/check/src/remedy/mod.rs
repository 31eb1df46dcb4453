//! The ways out of a refusal: a change to the user's files, a `tightship apply`, or an exception to ask for.

mod choose;
mod hosted;
mod kinds;
mod own;
mod standalone;
mod wording;

pub use choose::remedies;
pub use kinds::{Exception, Remedy};
pub(crate) use wording::finding;
