//! From what the inputs ask for and what the cloud holds to calls, and from calls to verdicts.
//!
//! Nothing here touches a network. This crate is internal to tightship and has no stable interface.

#[macro_use]
mod param;

pub mod aws;
pub mod azure;
mod call;
pub mod export;
pub mod forecast;
pub mod gcp;
pub mod input;
pub mod job;
pub mod kubernetes;
mod observe;
pub mod owner;
mod plan;
mod planner;
mod proof;
pub mod rest;
mod rules;
pub mod suggest;

use tightship_iam::text::{ID, has_holes};

pub use call::{Call, Cloud, Session, Target};
pub use observe::{Answer, Observed, Reader, Reply, Seen};
pub use param::{Late, Param, Secret};
pub use plan::{Effect, Goal, Holders, Output, Plan, Read, Step, StepId, Until};
pub use planner::Planner;
pub use proof::{Judge, Proof, ProvenPlan, Verdict, prove};

/// The first ten hex digits of a digest of `parts`; a hole if one of them is unknown.
fn short_hash<D: sha2::Digest>(parts: &[&str]) -> String {
    let text = parts.concat();
    if has_holes(&text) { ID.to_string() } else { hex::encode(D::digest(text)).chars().take(10).collect() }
}

/// Parses one of the files in `data/`. Tests read each of them whole, so a fault cannot reach a user.
fn data(name: &str, text: &str) -> serde_json::Value {
    let mut sources = tightship_source::Sources::default();
    let file = sources.add(name, text);
    let documents = tightship_source::parse(&mut sources, file).unwrap_or_default();
    documents.first().map(|document| document.root.to_json()).unwrap_or_default()
}
