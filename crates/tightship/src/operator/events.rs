//! Raises an Event for each notice that an object did not have at its last pass.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_cloud::{FailureKind, Transport};
use tightship_source::Severity;

use super::Context;
use super::key::{EVENTS, Key, now};
use super::notice::{Notice, Outcome};
use crate::operator::log::tell_of;
use crate::operator::notice::Told;

pub(super) async fn tell(cx: &Context<'_>, key: &Key, object: &Json, outcome: &Outcome) {
    let uid = object.text("metadata/uid").to_owned();
    let before = cx.told.borrow().get(key).filter(|told| told.uid == uid).map(|told| told.notices.clone());
    let mut notices = BTreeSet::new();
    let is_trouble = |notice: &Notice| notice.severity != Severity::Note;
    let is_over = before.iter().flatten().any(is_trouble) && outcome.notices.is_empty();
    let resolved = is_over.then(|| Notice::new(Severity::Note, "resolved", "what was reported before no longer holds"));
    for notice in outcome.notices.iter().chain(&resolved) {
        let is_old = before.as_ref().is_some_and(|before| before.contains(notice));
        // One that could not be raised is tried again at the next pass.
        if is_old || notices.contains(notice) || raise(cx, key, &uid, notice, before.is_some()).await {
            notices.insert(notice.clone());
        }
    }
    cx.told.borrow_mut().insert(key.clone(), Told { uid, notices, pending: outcome.pending });
}

/// An Event's name comes from what it says, so a new leader finds it there and does not say it again. Only what
/// `is_known_to_be_new` is raised a second time.
async fn raise(cx: &Context<'_>, key: &Key, uid: &str, notice: &Notice, is_known_to_be_new: bool) -> bool {
    tell_of(Some(key), notice.severity, &format!("{}: {}", notice.reason(), notice.message));
    let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one((uid, notice));
    let stem: String = key.name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).take(100).collect();
    let now = now();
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
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let call = EVENTS.create_in(if key.namespace.is_empty() { "default" } else { &key.namespace });
        match cx.cluster.transport.send(&call.with("body", &event)).await {
            Err(failure) if failure.kind == FailureKind::Conflict && is_known_to_be_new => {}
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
