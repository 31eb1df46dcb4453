//! Everything that touches a network: transports, the loop that answers a planner's reads, and the executor.
//!
//! This crate is internal to tightship and has no stable interface. Its transports need the feature `live`.

#![cfg_attr(not(feature = "live"), allow(dead_code))]

mod attempt;
mod client;
mod endpoint;
mod environment;
mod execute;
mod failure;
mod memory;
mod observe;
mod perform;

#[cfg(feature = "live")]
pub mod aws;
#[cfg(feature = "live")]
mod certificate;
#[cfg(feature = "live")]
mod clouds;
#[cfg(feature = "live")]
mod http;
#[cfg(feature = "live")]
mod kubernetes;
#[cfg(feature = "live")]
mod probe;
#[cfg(feature = "live")]
pub mod rest;

pub use attempt::{Attempt, Progress, Replies, State};
pub use client::{Client, Patience, Traffic, Transport};
#[cfg(feature = "live")]
pub use clouds::Clouds;
pub use endpoint::Endpoint;
pub use environment::azure_subscription;
pub use execute::{Ending, Run, converge};
pub use failure::{Failure, FailureKind};
#[cfg(feature = "live")]
pub use kubernetes::{Change, Kubernetes};
pub use memory::Memory;
pub use observe::observe;
#[cfg(feature = "live")]
pub use probe::probe;
