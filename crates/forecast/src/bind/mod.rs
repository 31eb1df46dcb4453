//! Binds the model to each kind of cluster: the values of its names, and who makes each program's calls.

mod azure;
mod bound;
mod choose;
mod common;
mod gcp;
mod hosted;
mod operators;
mod roles;
mod standalone;

pub(crate) use bound::Bound;
pub(crate) use choose::cluster;
pub(crate) use operators::OPERATORS;
pub use operators::{existing_credentials, operator_role_names};
pub(crate) use roles::requests;
