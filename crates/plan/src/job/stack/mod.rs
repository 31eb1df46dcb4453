//! A cluster's whole infrastructure, in the installer's place: network, groups, API, DNS and machines.

mod api;
mod blockers;
mod faults;
mod groups;
mod machines;
mod plan;
mod shape;
mod twins;

pub(super) use plan::{is_wanted, plan};
