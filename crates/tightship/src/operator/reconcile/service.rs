//! A Service: a load balancer if it has tightship's class, and otherwise a report.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;
use tightship_call::Reply;
use tightship_cloud::Failure;
use tightship_inputs::service::CLASS;
use tightship_plan::Plan;
use tightship_source::{Rule, Severity};

use super::nodes::{bare, follow};
use super::steps::{apply, clean_up, in_own_cluster, report};
use crate::operator::Context;
use crate::operator::events::tell;
use crate::operator::key::{TAGS, annotation, condition, is_deleted, is_guarded};
use crate::operator::notice::Notice;
use crate::operator::object::Object;
use crate::operator::queue::Next;

const READY: &str = "LoadBalancerReady";

pub(super) async fn reconcile(cx: &Context<'_>, object: &mut Object<'_>) -> Result<Next, Failure> {
    let (key, service) = (object.key, &object.json);
    let is_wanted = service.text("spec/type") == "LoadBalancer" && !is_deleted(service);
    let class = service.text("spec/loadBalancerClass");
    if is_guarded(service) && !(is_wanted && class == CLASS) {
        let job = in_own_cluster(cx, key, [bare(service)]);
        return clean_up(cx, object, &job, (json!({}), &[condition(READY, "", "", "")])).await;
    }
    if !is_wanted || ![CLASS, ""].contains(&class) {
        return Ok(Next::Forget);
    }
    let mut job = in_own_cluster(cx, key, [service.clone()]);
    if class != CLASS {
        return Ok(report(cx, object, &job, false, Vec::new()).await);
    }
    let (nodes, was_served) = (cx.cache.borrow().nodes(), is_guarded(service));
    job.nodes = Some(nodes.clone());
    if !cx.args.apply {
        return Ok(report(cx, object, &job, true, Vec::new()).await);
    }
    job.former_tags =
        annotation(&object.json, TAGS).into_iter().flat_map(|keys| keys.split(',')).map(str::to_owned).collect();
    // A tag is noted before it is put on and until it is off, so a pass that is cut short loses track of none.
    let note_tags = |plan: &Plan| {
        let planned = plan.values.iter().filter(|(name, _)| *name == "tags").filter_map(|(_, key)| key.text());
        let keys: BTreeSet<_> = planned.chain(job.former_tags.clone()).filter(|key| !key.is_empty()).collect();
        (TAGS, Vec::from_iter(keys).join(","))
    };
    let mut outcome = apply(cx, object, &job, note_tags).await?;
    if outcome.is_settled {
        object.guard(true, &[(TAGS, Vec::from_iter(outcome.values("tags")).join(","))]).await?;
    } else if was_served {
        // The load balancer that is there keeps working, whatever is refused.
        follow(cx, key, vec![bare(&object.json)], nodes.clone(), None).await;
    }
    // The pass over the Nodes may have come too early for what this one has made.
    if nodes != cx.cache.borrow().nodes() {
        cx.queue.again(key.clone(), Duration::ZERO);
    }
    let hostname = outcome.values("hostname").next().filter(|_| outcome.is_settled).map(str::to_owned);
    let (fields, notice) = match &hostname {
        Some(name) => {
            let ready = Notice::new(Severity::Note, "ready", &format!("the load balancer is {name}"));
            outcome.notices.push(ready.clone());
            (json!({"loadBalancer": {"ingress": [{"hostname": name}]}}), ready)
        }
        None => (json!({}), outcome.obstacle()),
    };
    tell(cx, key, &object.json, &outcome).await;
    // A read that failed says nothing of a load balancer that was working.
    if notice.name == Rule::CallFailed.name()
        && !outcome.was_seen
        && !object.json.list("status/loadBalancer/ingress").is_empty()
    {
        return Ok(Next::Retry);
    }
    let status = if hostname.is_some() { "True" } else { "False" };
    object.set_status(fields, &[condition(READY, status, &notice.reason(), &notice.message)]).await?;
    Ok(if hostname.is_some() { Next::Resync } else { Next::Retry })
}
