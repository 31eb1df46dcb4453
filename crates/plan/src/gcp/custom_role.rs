//! The custom role that a plan needs.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tightship_call::Cloud;

use crate::Plan;

/// A custom role for these plans, as `gcloud iam roles create --file` takes it. Nothing if they make no call.
pub fn custom_role(plans: &[Plan], with_proof: bool, name: &str) -> Option<Json> {
    let mut permissions: BTreeSet<_> = plans.iter().flat_map(|plan| plan.routed_actions(Cloud::Gcp)).collect();
    permissions.extend(["orgpolicy.policy.get", "resourcemanager.projects.get"].into_iter().filter(|_| with_proof));
    let title: String = format!("tightship for {name}").chars().take(100).collect();
    (!permissions.is_empty()).then(|| {
        json!({"title": title, "description": "The node identities of an OpenShift cluster", "stage": "GA", "includedPermissions": permissions})
    })
}
