//! What is particular to GCP: service accounts, and a project's policy.

mod account;
mod custom_role;
mod policy;

pub use account::Account;
pub(crate) use account::verify;
pub use custom_role::custom_role;
pub(crate) use policy::{Grant, change_grants};
