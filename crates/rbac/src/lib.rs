//! Kubernetes authorisation and the escalation check, as kube-apiserver makes them.
//!
//! This crate is internal to tightship and has no stable interface.

mod aggregation;
mod batch;
mod chain;
mod cluster;
mod doubt;
mod fold;
mod holding;
mod lint;
mod object;
mod openshift;
mod other;
pub mod question;
mod refusal;
mod rule;
mod user;
mod write;

pub use batch::in_order;
pub use chain::check;
pub use cluster::Cluster;
pub use lint::lint;
pub use object::{CREATED_BY, Key, Kind, Object, read};
pub use other::{Other, check_others};
pub use refusal::refusal;
pub use rule::{Access, Atom, PolicyRule};
pub use user::User;
pub use write::{Decision, Verb};
