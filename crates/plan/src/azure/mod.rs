//! What is particular to Azure: managed identities, and how Resource Manager authorises calls.

mod access;
mod group;
mod identity;

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::rest::{Route, route};
use crate::{Cloud, Plan};
pub(crate) use access::Access;
pub(crate) use group::Group;
pub(crate) use identity::{Identity, verify};

macro_rules! identity {
    ($rest:literal) => {
        concat!("/subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}", $rest)
    };
}

const GROUP: &str = "/subscriptions/{subscription}/resourceGroups/{group}?api-version=2021-04-01";
const IDENTITY: &str = identity!("?api-version=2024-11-30");
const ASSIGNMENT: &str = "{+scope}/providers/Microsoft.Authorization/roleAssignments/{name}?api-version=2022-04-01";

#[rustfmt::skip]
pub(crate) const ROUTES: &[Route] = &[
    route("arm:GetGroup", "Microsoft.Resources/subscriptions/resourceGroups/read", "GET", GROUP),
    route("arm:PutGroup", "Microsoft.Resources/subscriptions/resourceGroups/write", "PUT", GROUP),
    route("arm:DeleteGroup", "Microsoft.Resources/subscriptions/resourceGroups/delete", "DELETE", GROUP),
    route("arm:ListResources", "Microsoft.Resources/subscriptions/resourceGroups/resources/read", "GET",
        "/subscriptions/{subscription}/resourceGroups/{group}/resources?api-version=2021-04-01"),
    route("arm:GetIdentity", "Microsoft.ManagedIdentity/userAssignedIdentities/read", "GET", IDENTITY),
    route("arm:PutIdentity", "Microsoft.ManagedIdentity/userAssignedIdentities/write", "PUT", IDENTITY),
    route("arm:DeleteIdentity", "Microsoft.ManagedIdentity/userAssignedIdentities/delete", "DELETE", IDENTITY),
    // Only previews have this.
    route("arm:ListUsers", "Microsoft.ManagedIdentity/userAssignedIdentities/listAssociatedResources/action", "POST",
        identity!("/listAssociatedResources?api-version=2022-01-31-preview")),
    // The installer's part in giving a machine an identity. It is forecast, and never sent.
    route("arm:AssignIdentity", "Microsoft.ManagedIdentity/userAssignedIdentities/assign/action", "", IDENTITY),
    route("arm:GetAssignment", "Microsoft.Authorization/roleAssignments/read", "GET", ASSIGNMENT),
    route("arm:PutAssignment", "Microsoft.Authorization/roleAssignments/write", "PUT", ASSIGNMENT),
    route("arm:DeleteAssignment", "Microsoft.Authorization/roleAssignments/delete", "DELETE", ASSIGNMENT),
    route("arm:ListAssignments", "Microsoft.Authorization/roleAssignments/read", "GET",
        "{+scope}/providers/Microsoft.Authorization/roleAssignments?api-version=2022-04-01&$filter=assignedTo('{principal}')"),
    // This version shows the conditions of a role's own permissions.
    route("arm:GetRole", "Microsoft.Authorization/roleDefinitions/read", "GET",
        "{+scope}/providers/Microsoft.Authorization/roleDefinitions/{name}?api-version=2022-05-01-preview"),
    route("arm:ListDenials", "Microsoft.Authorization/denyAssignments/read", "GET",
        "{+scope}/providers/Microsoft.Authorization/denyAssignments?api-version=2022-04-01"),
    route("arm:ListPolicies", "Microsoft.Authorization/policyAssignments/read", "GET",
        "{+scope}/providers/Microsoft.Authorization/policyAssignments?api-version=2023-04-01&$filter=atScope()"),
    route("arm:ListLocks", "Microsoft.Authorization/locks/read", "GET",
        "{+scope}/providers/Microsoft.Authorization/locks?api-version=2020-05-01"),
];

/// A custom role for these plans, as `az role definition create` takes it. Nothing if they make no call.
pub fn custom_role(plans: &[Plan], with_proof: bool, name: &str, subscription: &str) -> Option<Json> {
    let mut actions: BTreeSet<_> = plans.iter().flat_map(|plan| crate::rest::actions(plan, Cloud::Azure)).collect();
    if plans.iter().flat_map(Plan::calls).any(|call| call.operation == "DeleteGroup") {
        actions.insert(group::SEES_ALL);
    }
    // An identity that is made anew needs its old assignment out of the way.
    if actions.contains("Microsoft.Authorization/roleAssignments/write") {
        actions.insert("Microsoft.Authorization/roleAssignments/delete");
    }
    let is_for_proof =
        |route: &&Route| with_proof && route.is_read() && route.action.starts_with("Microsoft.Authorization/");
    actions.extend(ROUTES.iter().filter(is_for_proof).map(|route| route.action));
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
