//! One file for each kind of AWS resource: its shape, how it is observed, and the calls that make or remove it.
//!
//! A resource has an `ensure` and a `remove`. Each reads through the planner, compares, and adds the steps
//! that close the gap. What others need of it, such as an id that is still to be chosen, is its return value.

pub(crate) mod balancer;
pub(crate) mod brought_network;
pub(crate) mod brought_role;
pub(crate) mod bucket;
pub(crate) mod classic_balancer;
mod compare;
pub(crate) mod endpoint;
pub(crate) mod endpoint_service;
pub(crate) mod group_rule;
mod handle;
pub(crate) mod ignition_bucket;
pub(crate) mod instance_profile;
pub(crate) mod issuer_bucket;
pub(crate) mod machine;
pub(crate) mod network;
pub(crate) mod network_balancer;
pub(crate) mod node_rule;
pub(crate) mod oidc_provider;
pub(crate) mod own_network;
mod own_network_removal;
pub(crate) mod part;
pub(crate) mod role;
pub(crate) mod security_group;
pub(crate) mod service_balancer;
pub(crate) mod target_group;
pub(crate) mod zone;

pub(crate) use compare::{agrees, differences, filter};
pub(crate) use handle::Handle;
