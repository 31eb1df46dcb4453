//! GCP's guardrails: the caller's permissions, IAM deny policies, and organisation policies.

mod access;
mod constraints;
mod custom;
mod deny;
mod lift;
mod locations;
mod policy;
mod project;
mod tags;

pub use access::{MAKE_KEYS, Policies, Read, get_policy, permission, project_of, rulings};
pub use constraints::{custom_objections, is_modelled, objections};
pub use deny::denials;
pub use project::{Project, project_number};
