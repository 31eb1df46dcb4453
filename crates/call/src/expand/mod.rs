//! A call's authorisations: each an action on one resource, with that resource's own condition keys.
//!
//! The proof, the forecast and the least policy all use this one expansion.

mod ec2;
mod ec2_keys;
mod elb;
mod iam;
mod other;
mod reference;
mod rows;
mod tagging;

use reference::Action;
pub use rows::{Authorisation, Need};

use crate::Call;
use crate::expand::rows::Rows;

/// Whether an action's resource types and keys are known.
pub fn is_referenced(action: &str) -> bool {
    Action::find(action).is_some()
}

/// Everything that must be allowed for `call` to succeed.
pub fn expand(call: &Call) -> Vec<Authorisation> {
    let mut rows = Rows { call, action: call.action(), rows: Vec::new(), id: None };
    match call.service.as_str() {
        "ec2" => ec2::expand(&mut rows),
        "elb" | "elbv2" | "elasticloadbalancing" => elb::expand(&mut rows),
        "iam" => iam::expand(&mut rows),
        _ => other::expand(&mut rows),
    }
    tagging::add_implied(&mut rows);
    rows.rows
}
