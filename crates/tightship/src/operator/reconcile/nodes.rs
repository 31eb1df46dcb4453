//! The Nodes: one pass brings the targets of every load balancer to them.

use std::time::Duration;

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_inputs::service::CLASS;
use tightship_source::Severity;

use super::steps::in_own_cluster;
use crate::operator::Context;
use crate::operator::engine::Job;
use crate::operator::key::{Key, SERVICES, annotation, is_deleted, is_guarded};
use crate::operator::queue::Next;

const TYPE: &str = "service.beta.kubernetes.io/aws-load-balancer-type";

/// As much of a Service as finds what was made for it, so that a fault in the rest of it blocks nothing.
pub(super) fn bare(service: &Json) -> Json {
    let (key, kind) = (Key::of(SERVICES, service), annotation(service, TYPE).filter(|kind| *kind == "nlb"));
    let annotations = kind.map_or(json!({}), |kind| json!({TYPE: kind}));
    let metadata = json!({"name": key.name, "namespace": key.namespace, "uid": service.at("metadata/uid"), "annotations": annotations});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"type": "LoadBalancer"}})
}

/// Brings these Services' targets from the `former` nodes, if those are known, to `nodes`. Says whether that was done.
pub(super) async fn follow(
    cx: &Context<'_>,
    key: &Key,
    services: Vec<Json>,
    nodes: Vec<String>,
    former: Option<Vec<String>>,
) -> bool {
    let job = Job { nodes: Some(nodes), former_nodes: former, ..in_own_cluster(cx, key, services) };
    // The Service's own pass says what is wrong.
    cx.engine.follow_nodes(&job).await.unwrap_or(false)
}

pub(super) async fn reconcile(cx: &Context<'_>, key: &Key) -> Next {
    let (nodes, former) = (cx.cache.borrow().nodes(), cx.followed.borrow().clone());
    if former.as_ref() == Some(&nodes) {
        return Next::Forget;
    }
    let (keys, served): (Vec<_>, Vec<_>) = {
        let cache = cx.cache.borrow();
        let ours = || cache.all(SERVICES).filter(|(_, each)| each.text("spec/loadBalancerClass") == CLASS);
        let served = ours().filter(|(_, each)| cx.args.apply && is_guarded(each) && !is_deleted(each));
        (ours().map(|(key, _)| key.clone()).collect(), served.map(|(_, each)| bare(each)).collect())
    };
    let has_only_left = former.as_ref().is_some_and(|former| nodes.iter().all(|node| former.contains(node)));
    let is_done = served.is_empty() || follow(cx, key, served, nodes.clone(), former).await;
    // A new node may have a group that needs rules. A Service that is refused may not be what its annotations say.
    let is_enough = cx.args.apply && is_done && has_only_left && !nodes.is_empty();
    let is_refused = |key: &Key| {
        cx.told
            .borrow()
            .get(key)
            .is_some_and(|told| told.notices.iter().any(|notice| notice.severity == Severity::Error))
    };
    keys.into_iter().filter(|key| !is_enough || is_refused(key)).for_each(|key| cx.queue.again(key, Duration::ZERO));
    cx.followed.replace(is_done.then_some(nodes));
    Next::Forget
}
