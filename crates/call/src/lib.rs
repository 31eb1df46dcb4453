//! A call to a cloud, and its expansion into authorisations.
//!
//! This crate is internal to tightship and has no stable interface.

#[macro_use]
mod param;

mod action;
mod call;
mod expand;
mod expected;
mod fact;
mod needs;
mod read;
mod release;
mod reply;
mod route;
mod tags;
mod target;
mod verdict;

pub use action::{action, is_read, operation_of, service_of};
pub use call::Call;
pub use expand::{Authorisation, Need, expand, is_referenced};
pub use expected::{
    Actor, Avoidable, Credentials, Demand, Evidence, ExpectedCall, OnlyIf, Phase, Provenance, SentFrom, Vpc,
};
pub use fact::Fact;
pub use needs::{Needs, Statement};
pub use param::{Late, Param, Secret, StepId};
pub use read::{Answer, Observed, Reader, Seen};
pub use release::Release;
pub use reply::Reply;
pub use route::Route;
pub use tags::{CLUSTER, DOMAIN, EXPORTED, Tags};
pub use target::{Cloud, Session, Target};
pub use verdict::Verdict;
