//! What is particular to Kubernetes: applying objects.

mod objects;
mod resource;

pub use objects::APPLIED;
pub(crate) use objects::plan;
pub use resource::{Resource, stored};
