//! Azure's guardrails: roles, deny assignments and locks, and Azure Policy.
//!
//! The crate `regorus` evaluates Azure Policy too, but only on a resource that is known whole. A forecast has holes, and
//! needs to be told which of them an answer turns on.

mod access;
mod assigned;
mod built_in;
mod change;
mod comparison;
mod condition;
mod expression;
mod field;
mod functions;
mod known;
mod policy;
mod reach;
mod resource;
mod scope;

pub use access::{Access, role_of};
pub use assigned::Assigned;
pub use field::tag_of;
pub use scope::{group_of, scope_of};

pub(crate) use resource::with_holes;
