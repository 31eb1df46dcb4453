//! ARNs, IAM policies, their three-valued evaluation, and least policies.
//!
//! This crate is internal to tightship and has no stable interface.

mod arn;
mod blank;
mod condition;
mod context;
mod evaluate;
pub mod least;
mod policy;
mod principal;
mod protected;
pub mod question;
mod template;
pub mod text;
mod truth;

pub use arn::{Arn, Partition, PathlessArn};
pub use blank::Variables;
pub use context::Context;
pub use evaluate::{Cause, Decision, Layer, LayerKind, Outcome, Policies, Request, Why};
pub use policy::{Policy, Statement};
pub use principal::Principal;
pub use truth::Truth;
