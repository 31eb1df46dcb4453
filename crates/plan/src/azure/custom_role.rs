//! The custom role that a plan needs.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tightship_call::{Cloud, Route};

use super::group::SEES_ALL;
use crate::Plan;

/// A custom role for these plans, as `az role definition create` takes it. Nothing if they make no call.
pub fn custom_role(plans: &[Plan], with_proof: bool, name: &str, subscription: &str) -> Option<Json> {
    let mut actions: BTreeSet<_> = plans.iter().flat_map(|plan| plan.routed_actions(Cloud::Azure)).collect();
    if plans.iter().flat_map(Plan::calls).any(|call| call.operation == "DeleteGroup") {
        actions.insert(SEES_ALL);
    }
    // An identity that is made anew needs its old assignment out of the way.
    if actions.contains("Microsoft.Authorization/roleAssignments/write") {
        actions.insert("Microsoft.Authorization/roleAssignments/delete");
    }
    let is_for_proof =
        |route: &&Route| with_proof && route.is_read() && route.action.starts_with("Microsoft.Authorization/");
    actions.extend(Route::all(Cloud::Azure).iter().filter(is_for_proof).map(|route| route.action));
    (!actions.is_empty()).then(|| {
        json!({
            "Name": format!("tightship for {name}"),
            "IsCustom": true,
            "Description": format!("The node identities of OpenShift cluster {name}"),
            "Actions": actions,
            "NotActions": [],
            "AssignableScopes": [format!("/subscriptions/{subscription}")],
        })
    })
}
