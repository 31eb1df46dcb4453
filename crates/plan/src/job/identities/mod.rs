//! The node identities of a cluster on Azure or GCP.

mod azure;
mod gcp;
mod job;
mod plan;

pub(super) use plan::plan;
