//! A plan, written for another team to carry out.
//!
//! The script makes the plan's own calls. Terraform and CloudFormation make theirs, so for them the calls are folded
//! into the resources that they declare, and whatever has no such form is named.

mod cloudformation;
mod common;
mod declare;
mod form;
mod naming;
mod script;
mod terraform;

pub use common::Export;
pub use form::{Form, export};
