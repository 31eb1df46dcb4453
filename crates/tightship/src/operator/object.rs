//! The operator's writes to an object.

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_cloud::{Failure, FailureKind, Transport};

use super::Context;
use crate::operator::key::{FINALIZER, Key, annotation, is_guarded, now};

/// An object as the server has it now.
pub(super) struct Object<'a> {
    cx: &'a Context<'a>,
    pub(super) key: &'a Key,
    pub(super) json: Json,
}

impl<'a> Object<'a> {
    /// Reads from the server, since acting on a cached object that has just gone would leave an orphan.
    pub(super) async fn get(cx: &'a Context<'a>, key: &'a Key) -> Result<Option<Object<'a>>, Failure> {
        match cx.cluster.read(&key.resource.call_on("get", &key.namespace, &key.name)).await {
            Ok(json) => Ok(Some(Object { cx, key, json })),
            Err(failure) if failure.kind == FailureKind::Absent => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// Fails if the object has changed since it was read.
    async fn patch(&mut self, subresource: Option<&str>, body: &Json) -> Result<(), Failure> {
        let call = self.key.resource.call_on("patch", &self.key.namespace, &self.key.name);
        let call = call.with("subresource", subresource).with("body", body);
        self.json = self.cx.cluster.transport.send(&call).await?;
        Ok(())
    }

    /// Adds or removes the finalizer, and with it sets these annotations.
    pub(super) async fn guard(&mut self, is_wanted: bool, annotations: &[(&str, String)]) -> Result<(), Failure> {
        let changed =
            annotations.iter().filter(|(name, value)| annotation(&self.json, name).unwrap_or_default() != value);
        let annotations: serde_json::Map<_, _> =
            changed.map(|(name, value)| ((*name).to_owned(), json!(value))).collect();
        if is_guarded(&self.json) == is_wanted && annotations.is_empty() {
            return Ok(());
        }
        let mut finalizers = self.json.texts("metadata/finalizers", "");
        finalizers.retain(|name| name != FINALIZER);
        finalizers.extend(is_wanted.then(|| FINALIZER.to_owned()));
        let version = self.json.at("metadata/resourceVersion");
        let metadata = json!({"resourceVersion": version, "finalizers": finalizers, "annotations": annotations});
        self.patch(None, &json!({"metadata": metadata})).await
    }

    /// Sets these fields and conditions, unless they are so already. A condition with no status is removed.
    pub(super) async fn set_status(&mut self, mut fields: Json, conditions: &[Json]) -> Result<(), Failure> {
        let mut all = self.json.list("status/conditions").to_vec();
        for new in conditions {
            let place = all.iter().position(|old| old.at("type") == new.at("type"));
            let old = place.map(|place| all.remove(place)).filter(|old| old.at("status") == new.at("status"));
            let since = old.map_or_else(now, |old| old.text("lastTransitionTime").to_owned());
            if let Some(mut new) = new.as_object().filter(|_| !new.text("status").is_empty()).cloned() {
                new.insert("lastTransitionTime".into(), since.into());
                all.insert(place.unwrap_or(all.len()), new.into());
            }
        }
        let Some(changes) = fields.as_object_mut() else { return Ok(()) };
        changes.retain(|name, value| self.json.at("status").at(name) != value);
        if all != self.json.list("status/conditions") {
            changes.insert("conditions".into(), all.into());
        }
        if changes.is_empty() {
            return Ok(());
        }
        let body = json!({"metadata": {"resourceVersion": self.json.at("metadata/resourceVersion")}, "status": fields});
        self.patch(Some("status"), &body).await
    }
}
