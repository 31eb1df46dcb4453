//! The roles and bindings that name their creator, judged together as `check --live` judges them.

use std::sync::Arc;

use tightship_check::kubernetes::survey;
use tightship_cloud::{Failure, FailureKind, observe};
use tightship_rbac::{Kind, Object};
use tightship_source::Problems;

use crate::operator::Context;
use crate::operator::cache::is_rbac;
use crate::operator::engine::numbered;
use crate::operator::events::tell;
use crate::operator::notice::Outcome;
use crate::operator::queue::Next;

pub(super) async fn reconcile(cx: &Context<'_>) -> Result<Next, Failure> {
    let annotated: Vec<_> = {
        let cache = cx.cache.borrow();
        Kind::RBAC
            .into_iter()
            .flat_map(|kind| cache.all(kind.into()))
            .map(|(key, json)| (key.clone(), json.clone()))
            .collect()
    };
    cx.told.borrow_mut().retain(|key, _| !is_rbac(key.resource) || annotated.iter().any(|(kept, _)| kept == key));
    if annotated.is_empty() {
        return Ok(Next::Forget);
    }
    let documents: Vec<_> = annotated.iter().enumerate().map(|(number, (_, json))| numbered(number, json)).collect();
    let read = |document| tightship_rbac::read(document, "", &Problems::default());
    // The server lets a write through that changes nothing, so each is judged as at its next change.
    let changed = |mut object: Object| {
        object.annotations.insert("tightship/changed".into(), "true".into());
        Arc::new(object)
    };
    let batch: Vec<_> = documents.iter().filter_map(read).flatten().map(changed).collect();
    let held = observe(&cx.cluster, |reader| survey(reader, &batch, &[], None)).await?;
    if let Some(reason) = held.unread {
        return Err(Failure::new(FailureKind::Denied, reason));
    }
    let findings = tightship_rbac::check(&held.cluster, &batch, None);
    for ((key, json), document) in annotated.iter().zip(&documents) {
        let own = findings.iter().filter(|finding| finding.span == document.root.span);
        tell(cx, key, json, &Outcome::saying(cx.engine.heard(own))).await;
    }
    Ok(Next::Resync)
}
