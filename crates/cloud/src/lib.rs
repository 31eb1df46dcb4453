//! Everything that touches a network: transports, the loop that answers a planner's reads, and the executor.
//!
//! This crate is internal to tightship and has no stable interface.

mod attempt;
pub mod aws;
mod certificate;
mod client;
mod clouds;
mod execute;
mod failure;
mod http;
mod kubernetes;
mod memory;
mod observe;
mod perform;
mod probe;
pub mod rest;

pub use attempt::{Attempt, Progress, Replies, State};
pub use client::{Client, Patience, Traffic, Transport};
pub use clouds::Clouds;
pub use execute::{Ending, Run, converge};
pub use failure::{Failure, FailureKind};
pub use kubernetes::{Change, Kubernetes};
pub use memory::Memory;
pub use observe::observe;
pub use probe::{Endpoint, probe};
