//! The Infrastructure object: a report on what the cluster as a whole will be refused.

use tightship_cloud::Failure;

use super::steps::{in_own_cluster, said};
use crate::gather::Objects;
use crate::operator::Context;
use crate::operator::key::Key;
use crate::operator::notice::{Notice, Outcome};
use crate::operator::queue::Next;

/// These seldom change, so they are listed at each resync and not watched. Services and requests have reports of their own.
const LISTED: [&str; 7] = [
    "ClusterVersion",
    "CloudCredential",
    "MachineSet",
    "ControlPlaneMachineSet",
    "StorageClass",
    "IngressController",
    "Config",
];

pub(super) async fn reconcile(cx: &Context<'_>, key: &Key) -> Result<Next, Failure> {
    let own = cx.cache.borrow().all(key.resource).find(|(own, _)| *own == key).map(|(_, json)| json.clone());
    let is_on_aws = |own: &serde_json::Value| own.pointer("/status/platformStatus/aws/region").is_some();
    let Some(own) = own.filter(|own| key.name == "cluster" && is_on_aws(own)) else { return Ok(Next::Forget) };
    let Objects { items, refused } = Objects::gather(&cx.cluster, |kind| LISTED.contains(&kind)).await?;
    let foreseen =
        cx.engine.foresee(&in_own_cluster(cx, key, items)).await.unwrap_or_else(|stop| Notice::of_all(&stop.0));
    Ok(said(cx, key, &own, &Outcome::saying(foreseen.into_iter().chain(cx.engine.heard(refused.iter())))).await)
}
