//! What is particular to GCP: service accounts, a project's policy, and what its caller may do.

mod access;
mod account;
mod policy;

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::rest::{Route, route};
use crate::{Cloud, Plan};
pub(crate) use access::{Access, check_minting};
pub(crate) use account::{Account, verify};
pub(crate) use policy::{Grant, change_grants};

const ACCOUNT: &str = "v1/projects/{project}/serviceAccounts/{account}";

#[rustfmt::skip]
pub(crate) const ROUTES: &[Route] = &[
    route("iam:GetAccount", "iam.serviceAccounts.get", "GET", ACCOUNT),
    route("iam:CreateAccount", "iam.serviceAccounts.create", "POST", "v1/projects/{project}/serviceAccounts"),
    route("iam:DeleteAccount", "iam.serviceAccounts.delete", "DELETE", ACCOUNT),
    // The installer's part in giving a machine an account. It is forecast, and never sent.
    route("iam:ActAs", "iam.serviceAccounts.actAs", "", ACCOUNT),
    route("iam:TestAccount", "", "POST", "v1/projects/{project}/serviceAccounts/{account}:testIamPermissions"),
    route("cloudresourcemanager:TestProject", "", "POST", "v1/projects/{project}:testIamPermissions"),
    route("cloudresourcemanager:GetPolicy", "resourcemanager.projects.getIamPolicy", "POST", "v1/projects/{project}:getIamPolicy"),
    route("cloudresourcemanager:SetPolicy", "resourcemanager.projects.setIamPolicy", "POST", "v1/projects/{project}:setIamPolicy"),
    route("cloudresourcemanager:GetAncestry", "resourcemanager.projects.get", "POST", "v1/projects/{project}:getAncestry"),
    // A role on the project cannot give this.
    route("cloudresourcemanager:GetAncestorPolicy", "", "POST", "v3/{+resource}:getIamPolicy"),
    route("cloudresourcemanager:GetConstraint", "orgpolicy.policy.get", "POST", "v1/projects/{project}:getEffectiveOrgPolicy"),
    route("orgpolicy:GetConstraint", "orgpolicy.policy.get", "GET", "v2/projects/{project}/policies/{name}:getEffectivePolicy"),
    route("compute:ListInstances", "compute.instances.list", "GET", "projects/{project}/aggregated/instances"),
];

/// A custom role for these plans, as `gcloud iam roles create --file` takes it. Nothing if they make no call.
pub fn custom_role(plans: &[Plan], with_proof: bool, name: &str) -> Option<Json> {
    let mut permissions: BTreeSet<_> = plans.iter().flat_map(|plan| crate::rest::actions(plan, Cloud::Gcp)).collect();
    permissions.extend(["orgpolicy.policy.get", "resourcemanager.projects.get"].into_iter().filter(|_| with_proof));
    let title: String = format!("tightship for {name}").chars().take(100).collect();
    (!permissions.is_empty()).then(|| {
        json!({"title": title, "description": "The node identities of an OpenShift cluster", "stage": "GA", "includedPermissions": permissions})
    })
}
