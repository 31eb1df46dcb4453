//! A HostedCluster: a report on its roles and, if it opts in, the conditions that sum up its private links.

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_cloud::Failure;
use tightship_inputs::hosted_cluster::control_plane_namespace;

use super::link::CONDITIONS;
use super::steps::report;
use crate::operator::engine::Job;
use crate::operator::key::{NODE_POOLS, condition, is_deleted, is_managed};
use crate::operator::object::Object;
use crate::operator::queue::Next;
use crate::operator::{Context, upstream};

/// One condition over all of the links, in upstream's words.
fn summary(kind: &str, links: &[Json]) -> Json {
    let all: Vec<_> =
        links.iter().flat_map(|link| link.list("status/conditions")).filter(|each| each.text("type") == kind).collect();
    let faults: Vec<_> =
        all.iter().filter(|each| each.text("status") != "True").map(|each| each.text("message")).collect();
    match (all.is_empty(), faults.is_empty()) {
        (true, _) => condition(kind, "Unknown", "StatusUnknown", "AWSEndpointService conditions not found"),
        (_, true) => condition(kind, "True", "AWSSuccess", "All is well"),
        (_, false) => condition(kind, "False", "AWSError", &faults.join("; ")),
    }
}

pub(super) async fn reconcile(cx: &Context<'_>, object: &mut Object<'_>) -> Result<Next, Failure> {
    let key = object.key;
    if object.json.at("spec/platform/aws").is_null() || is_deleted(&object.json) {
        return Ok(Next::Forget);
    }
    let (links, pools): (Vec<_>, Vec<_>) = {
        let (cache, namespace) = (cx.cache.borrow(), control_plane_namespace(&key.namespace, &key.name));
        let pools = cache
            .all(NODE_POOLS)
            .filter(|(pool, json)| pool.namespace == key.namespace && json.text("spec/clusterName") == key.name);
        (
            cache.links_in(&namespace).map(|(_, link)| link.clone()).collect(),
            pools.map(|(_, pool)| pool.clone()).collect(),
        )
    };
    let is_ours = cx.args.apply && (is_managed(&object.json) || links.iter().any(is_managed));
    if is_ours && !upstream::keeps_conditions(cx).await? {
        object.set_status(json!({}), &CONDITIONS.map(|kind| summary(kind, &links))).await?;
    }
    let job = Job::new(key, [vec![object.json.clone()], pools].concat());
    Ok(report(cx, object, &job, false, Vec::new()).await)
}
