//! Binds the model to each kind of cluster: the values of its names, and who makes each program's calls.

mod azure;
mod bound;
mod choose;
mod common;
mod gcp;
mod hosted;
mod roles;
mod standalone;

pub(crate) use bound::Bound;
pub(crate) use choose::cluster;
pub(crate) use roles::requests;
