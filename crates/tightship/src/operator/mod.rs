//! `tightship operator`: watches a cluster, and takes each object through the stages that the commands use.

mod cache;
mod context;
mod engine;
mod events;
mod key;
mod lease;
mod log;
mod metrics;
mod notice;
mod object;
mod queue;
mod reconcile;
mod run;
mod server;
mod upstream;

use context::Context;
pub(crate) use run::run;
