//! One pass over one object. Each kind decides whether to report, to apply or to clean up; the engine does the rest.

mod hosted_cluster;
mod link;
mod rbac;
mod service;

use serde_json::{Value as Json, json};
use tightship_cloud::{Failure, FailureKind};
use tightship_plan::{Goal, Reply};
use tightship_source::{Rule, Severity};

use super::engine::Job;
use super::events::tell;
use super::notice::{Notice, Outcome};
use super::object::{
    AUTHENTICATIONS, ENDPOINT_SERVICES, HOSTED_CLUSTERS, INFRASTRUCTURES, Key, Object, RBAC, SERVICES,
};
use super::queue::Next;
use super::{Context, log};

pub(super) async fn pass(cx: &Context<'_>, key: &Key) -> Next {
    let next = async {
        if key.resource == RBAC {
            return rbac::reconcile(cx).await;
        }
        let Some(mut object) = Object::get(cx, key).await? else { return Ok(Next::Forget) };
        match key.resource {
            SERVICES => service::reconcile(cx, &mut object).await,
            ENDPOINT_SERVICES => link::reconcile(cx, &mut object).await,
            HOSTED_CLUSTERS => hosted_cluster::reconcile(cx, &mut object).await,
            _ => Ok(credentials_request(cx, &object).await),
        }
    };
    let next = next.await.unwrap_or_else(|failure| {
        let level = if failure.kind == FailureKind::Conflict { "info" } else { "warning" };
        log(level, &format!("will try again: {failure}"), Some(key));
        Next::Retry
    });
    if next == Next::Forget {
        cx.told.borrow_mut().remove(key);
    }
    next
}

/// A job about an object of the operator's own cluster, given as `document`.
fn in_own_cluster<'k>(cx: &Context<'_>, key: &'k Key, document: Json) -> Job<'k> {
    let cache = cx.cache.borrow();
    let context = cache.all(INFRASTRUCTURES).chain(cache.all(AUTHENTICATIONS)).filter(|(key, _)| key.name == "cluster");
    Job::new(key, std::iter::once(document).chain(context.map(|(_, json)| json.clone())).collect())
}

async fn credentials_request(cx: &Context<'_>, object: &Object<'_>) -> Next {
    // Every cluster has the requests of every cloud. Without service accounts, one is for a user and not a role.
    if object.json.text("spec/providerSpec/kind") != "AWSProviderSpec" {
        return Next::Forget;
    }
    let mut document = object.json.clone();
    if let Some(spec) = document.get_mut("spec").and_then(Json::as_object_mut) {
        spec.entry("serviceAccountNames").or_insert(json!(["default"]));
    }
    if let Some(metadata) = document.get_mut("metadata").and_then(Json::as_object_mut) {
        // It is in the cluster, so its feature set is on.
        metadata.remove("annotations");
    }
    report(cx, object, &in_own_cluster(cx, object.key, document), false, Vec::new()).await
}

/// Says what is refused and what has drifted, after `notices`, and writes nothing to the cloud.
async fn report(cx: &Context<'_>, object: &Object<'_>, job: &Job<'_>, would_act: bool, notices: Vec<Notice>) -> Next {
    let mut outcome = cx.engine.compare(job, would_act).await.unwrap_or_else(Outcome::from);
    if !would_act && object.key.resource != ENDPOINT_SERVICES {
        outcome.notices.extend(cx.engine.foresee(job).await.unwrap_or_else(|stop| Notice::of_all(&stop.0)));
    }
    outcome.notices.extend(notices);
    tell(cx, object.key, &object.json, &outcome).await;
    if outcome.notices.iter().any(|notice| notice.name == Rule::CallFailed.name()) { Next::Retry } else { Next::Resync }
}

/// Makes what the object asks for. The finalizer goes on before the first write, with these annotations.
async fn apply(
    cx: &Context<'_>,
    object: &mut Object<'_>,
    job: &Job<'_>,
    annotations: &[(&str, String)],
) -> Result<Outcome, Failure> {
    let settled = cx.engine.settle(job, Goal::Apply, async || object.guard(true, annotations).await).await;
    settled.unwrap_or_else(|stop| Ok(stop.into()))
}

/// Removes what was made for the object. The finalizer goes only when a fresh look finds none of it.
async fn clean_up(
    cx: &Context<'_>,
    object: &mut Object<'_>,
    job: &Job<'_>,
    last_status: (Json, &[Json]),
) -> Result<Next, Failure> {
    if !cx.args.apply {
        let message = "what tightship made for this stays, with the finalizer, until the operator runs with `--apply`";
        tell(
            cx,
            object.key,
            &object.json,
            &Outcome::saying([Notice::new(Severity::Warning, "cleanup-waits", message)]),
        )
        .await;
        return Ok(Next::Resync);
    }
    let outcome = cx.engine.settle(job, Goal::Destroy, async || Ok(())).await.unwrap_or_else(|stop| Ok(stop.into()))?;
    tell(cx, object.key, &object.json, &outcome).await;
    if !outcome.is_settled {
        return Ok(Next::Retry);
    }
    // The object has probably changed during the wait for the cloud.
    let Some(mut object) = Object::get(cx, object.key).await? else { return Ok(Next::Forget) };
    object.set_status(last_status.0, last_status.1).await?;
    object.guard(false, &[]).await?;
    Ok(Next::Resync)
}
