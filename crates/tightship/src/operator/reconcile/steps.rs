//! What the passes over every kind of object are made of.

use std::time::Duration;

use serde_json::Value as Json;
use tightship_cloud::Failure;
use tightship_plan::{Goal, Plan};
use tightship_source::{Rule, Severity};
use tokio::time::Instant;

use crate::operator::Context;
use crate::operator::engine::Job;
use crate::operator::events::tell;
use crate::operator::key::{AUTHENTICATIONS, ENDPOINT_SERVICES, INFRASTRUCTURES, Key};
use crate::operator::notice::{Notice, Outcome};
use crate::operator::object::Object;
use crate::operator::queue::Next;

/// How long something that was made is looked for, before it is taken to have been removed by someone else.
const LISTING_LAG: Duration = Duration::from_secs(30);

/// A job about an object of the operator's own cluster, given as `documents`.
pub(super) fn in_own_cluster<'k>(cx: &Context<'_>, key: &'k Key, documents: impl IntoIterator<Item = Json>) -> Job<'k> {
    let cache = cx.cache.borrow();
    let context = cache.all(INFRASTRUCTURES).chain(cache.all(AUTHENTICATIONS)).filter(|(key, _)| key.name == "cluster");
    Job::new(key, documents.into_iter().chain(context.map(|(_, json)| json.clone())).collect())
}

/// Says what is refused and what has drifted, after `notices`, and writes nothing to the cloud.
pub(super) async fn report(
    cx: &Context<'_>,
    object: &Object<'_>,
    job: &Job<'_>,
    would_act: bool,
    notices: Vec<Notice>,
) -> Next {
    let mut outcome = cx.engine.compare(job, would_act).await.unwrap_or_else(Outcome::from);
    if !would_act && object.key.resource != ENDPOINT_SERVICES {
        outcome.notices.extend(cx.engine.foresee(job).await.unwrap_or_else(|stop| Notice::of_all(&stop.0)));
    }
    outcome.notices.extend(notices);
    said(cx, object.key, &object.json, &outcome).await
}

/// Tells a report, and asks for another look soon if the cloud could not be read.
pub(super) async fn said(cx: &Context<'_>, key: &Key, object: &Json, outcome: &Outcome) -> Next {
    tell(cx, key, object, outcome).await;
    if outcome.notices.iter().any(|notice| notice.name == Rule::CallFailed.name()) { Next::Retry } else { Next::Resync }
}

/// Makes what the object asks for. The finalizer goes on before the first write, with the annotations that
/// the plan calls for.
pub(super) async fn apply(
    cx: &Context<'_>,
    object: &mut Object<'_>,
    job: &Job<'_>,
    annotate: impl FnOnce(&Plan) -> (&'static str, String),
) -> Result<Outcome, Failure> {
    let settled = cx.engine.settle(job, Goal::Apply, async |plan| object.guard(true, &[annotate(plan)]).await).await;
    let outcome = settled.unwrap_or_else(|stop| Ok(stop.into()))?;
    unconfirmed(cx, job.key, &outcome);
    Ok(outcome)
}

/// Remembers what a pass has made and removed. Returns something that was lately made, and has not been removed.
fn unconfirmed(cx: &Context<'_>, key: &Key, outcome: &Outcome) -> Option<String> {
    let mut all = cx.made.borrow_mut();
    let made = all.entry(key.clone()).or_default();
    made.retain(|subject, when| when.elapsed() < LISTING_LAG && !outcome.removed.contains(subject));
    made.extend(outcome.made.iter().map(|subject| (subject.clone(), Instant::now())));
    made.keys().next().cloned()
}

/// Removes what was made for the object. The finalizer goes only when a fresh look finds none of it.
pub(super) async fn clean_up(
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
    let mut outcome =
        cx.engine.settle(job, Goal::Destroy, async |_| Ok(())).await.unwrap_or_else(|stop| Ok(stop.into()))?;
    if let Some(subject) = unconfirmed(cx, job.key, &outcome).filter(|_| outcome.is_settled) {
        outcome.notices.push(Notice::new(
            Severity::Note,
            "settling",
            &format!("{subject} was just made, and is not listed yet"),
        ));
        outcome.is_settled = false;
        cx.queue.again(job.key.clone(), Duration::from_secs(2));
    }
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
