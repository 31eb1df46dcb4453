//! Binds the model to an install-config for Azure.

use tightship_call::{Actor, Credentials, params};
use tightship_iam::text::ID;
use tightship_inputs::{Cluster, Given, InstallConfig};
use tightship_plan::azure::Identity;

use super::Bound;
use crate::bindings::Bindings;
use crate::model::ClusterKind;

/// `group` is the cluster's resource group, if the config names one.
pub(super) fn bind(cluster: &Cluster, config: &InstallConfig, group: Option<&Given>) -> Bound {
    let identity = |identity: Identity| {
        let Identity { subscription, group, name, origin } = identity;
        Bindings::at(origin).set("identity", params! {"subscription": subscription, "group": group, "name": name})
    };
    let brought = config.pools.iter().flat_map(|pool| pool.identities.iter().flatten());
    let (subscription, group) =
        (&cluster.target.account, group.map_or(format!("{ID}-rg"), |given| given.value.clone()));
    // The pools share the one identity that the installer makes.
    let made = config.pools.iter().find(|pool| pool.identities.is_none()).map(|pool| Identity {
        subscription: subscription.clone(),
        group: group.clone(),
        name: format!("{ID}-identity"),
        origin: pool.span,
    });
    let bindings = Bindings::at(config.name.span)
        .set("id", ID.to_string())
        .set("group", format!("/subscriptions/{subscription}/resourceGroups/{group}"))
        .list("broughtIdentities", brought.filter_map(|given| Identity::parse(&given.value, given.span)).map(identity))
        .list("madeIdentities", made.map(identity));
    Bound::new(ClusterKind::Azure, bindings, vec![Actor::new("installer", Credentials::Caller)])
}
