//! Binds the model to an install-config for GCP.

use tightship_call::{Actor, Credentials, params};
use tightship_inputs::{Cluster, CredentialsMode, Given, InstallConfig, Pool};
use tightship_plan::gcp::Account;

use super::Bound;
use crate::bindings::Bindings;
use crate::model::ClusterKind;

/// `host` is the project of a shared VPC, in which the control plane gets roles too.
pub(super) fn bind(cluster: &Cluster, config: &InstallConfig, host: Option<&Given>) -> Bound {
    let brought = |given: &Given| {
        let project = Account { email: given.value.clone(), origin: given.span }.project(&cluster.target);
        Bindings::at(given.span).set("account", params! {"project": project, "account": &given.value})
    };
    let made = |pool: &Pool| {
        Bindings::at(pool.span).set("hostProject", host.filter(|_| pool.name != "worker").map(|host| &host.value))
    };
    let bindings = Bindings::at(config.name.span)
        .set("project", &cluster.target.account)
        .set("mint", config.mode == CredentialsMode::Mint)
        .set("modeUnset", config.mode == CredentialsMode::Unset)
        .place("credentialsMode", config.place("credentialsMode"))
        .list("broughtAccounts", config.pools.iter().flat_map(|pool| pool.identities.iter().flatten()).map(brought))
        .list("madeAccounts", config.pools.iter().filter(|pool| pool.identities.is_none()).map(made));
    let actors = [("installer", Credentials::Caller), ("credentials-operator", Credentials::Unnamed)];
    Bound::new(ClusterKind::Gcp, bindings, actors.map(|(name, credentials)| Actor::new(name, credentials)).to_vec())
}
