//! Raises an Event for each notice that an object did not have at its last pass.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::UnboundedReceiver;
use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_cloud::{FailureKind, Transport};
use tightship_source::Severity;
use tokio::time::{Instant, sleep};

use super::Context;
use super::key::{EVENTS, Key, now};
use super::notice::{Event, Notice, Outcome};
use crate::operator::log::tell_of;
use crate::operator::notice::Told;

/// How long the Events of a settled object give way to objects that still wait for their pass.
const LONGEST_DELAY: Duration = Duration::from_secs(10);

pub(super) async fn tell(cx: &Context<'_>, key: &Key, object: &Json, outcome: &Outcome) {
    let uid = object.text("metadata/uid").to_owned();
    let before = cx.told.borrow().get(key).filter(|told| told.uid == uid).map(|told| told.notices.clone());
    let mut notices = BTreeSet::new();
    let is_trouble = |notice: &Notice| notice.severity != Severity::Note;
    let is_over = before.iter().flatten().any(is_trouble) && outcome.notices.is_empty();
    let resolved = is_over.then(|| Notice::new(Severity::Note, "resolved", "what was reported before no longer holds"));
    let may_wait = outcome.is_settled && cx.queue.has_backlog();
    let mut delayed = Vec::new();
    for notice in outcome.notices.iter().chain(&resolved) {
        let is_old = before.as_ref().is_some_and(|before| before.contains(notice));
        if !notices.insert(notice.clone()) || is_old {
            continue;
        }
        tell_of(Some(key), notice.severity, &format!("{}: {}", notice.reason(), notice.message));
        let event = Event {
            key: key.clone(),
            uid: uid.clone(),
            notice: notice.clone(),
            time: now(),
            is_known_to_be_new: before.is_some(),
        };
        if may_wait {
            delayed.push(event);
        } else if !raise(cx, &event).await {
            // It is tried again at the next pass.
            notices.remove(notice);
        }
    }
    cx.told.borrow_mut().insert(key.clone(), Told { uid, notices, pending: outcome.pending });
    for event in delayed {
        // The channel closes only after the last pass.
        let _ = cx.delayed.unbounded_send((Instant::now() + LONGEST_DELAY, event));
    }
}

/// Raises the Events that gave way, until the channel is closed and empty.
pub(super) async fn raise_delayed(cx: &Context<'_>, delayed: UnboundedReceiver<(Instant, Event)>) {
    let raise_in_time = async |(latest, event): (Instant, Event)| {
        while cx.queue.has_backlog() && !cx.delayed.is_closed() && Instant::now() < latest {
            sleep(Duration::from_millis(100)).await;
        }
        if !raise(cx, &event).await {
            cx.told.borrow_mut().get_mut(&event.key).map(|told| told.notices.remove(&event.notice));
        }
    };
    delayed.for_each_concurrent(4, raise_in_time).await;
}

/// An Event's name comes from what it says, so a new leader finds it there and does not say it again. Only what
/// `is_known_to_be_new` is raised a second time.
async fn raise(cx: &Context<'_>, event: &Event) -> bool {
    let Event { key, uid, notice, time, is_known_to_be_new } = event;
    let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one((uid, notice));
    let stem: String = key.name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).take(100).collect();
    for name in [digest, fastrand::u64(..)].map(|number| format!("{stem}{number:016x}")) {
        let event = json!({
            "apiVersion": EVENTS.api_version(),
            "kind": EVENTS.kind,
            "metadata": {"name": name},
            "involvedObject": {
                "apiVersion": key.resource.api_version(),
                "kind": key.resource.kind,
                "namespace": key.namespace,
                "name": key.name,
                "uid": uid,
            },
            "type": if notice.severity == Severity::Note { "Normal" } else { "Warning" },
            "reason": notice.reason(),
            "message": notice.message,
            "source": {"component": "tightship"},
            "reportingComponent": "tightship",
            "reportingInstance": cx.identity,
            "firstTimestamp": time,
            "lastTimestamp": time,
            "count": 1,
        });
        let call = EVENTS.create_in(if key.namespace.is_empty() { "default" } else { &key.namespace });
        match cx.cluster.transport.send(&call.with("body", &event)).await {
            Err(failure) if failure.kind == FailureKind::Conflict && *is_known_to_be_new => {}
            Err(failure) if failure.kind != FailureKind::Conflict => {
                tell_of(Some(key), Severity::Warning, &format!("cannot raise an Event: {failure}"));
                // A namespace that is being deleted takes no Events, and never will.
                return failure.kind == FailureKind::Denied;
            }
            _ => break,
        }
    }
    true
}
