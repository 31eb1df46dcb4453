//! What the watches have shown, and which objects a change concerns.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_cloud::{Change, FailureKind};
use tightship_inputs::hosted_cluster::control_plane_namespace;
use tightship_plan::kubernetes::Resource;
use tightship_rbac::{CREATED_BY, Kind};

use super::key::{
    AUTHENTICATIONS, ENDPOINT_SERVICES, HOSTED_CLUSTERS, INFRASTRUCTURES, Key, NODE_POOLS, NODES, RBAC, REQUESTS,
    SERVICES, TAGS, annotation, is_deleted, is_guarded,
};

pub(super) fn watched() -> impl Iterator<Item = Resource> {
    let own =
        [SERVICES, NODES, INFRASTRUCTURES, AUTHENTICATIONS, REQUESTS, HOSTED_CLUSTERS, NODE_POOLS, ENDPOINT_SERVICES];
    own.into_iter().chain(Kind::RBAC.map(Resource::from))
}

pub(super) fn is_rbac(resource: Resource) -> bool {
    Kind::RBAC.map(Resource::from).contains(&resource)
}

/// The machine of a Node that load balancers send to. As upstream, readiness is left to their health checks.
fn target(node: &Json) -> Option<&str> {
    let excluded = node.at("metadata/labels").get("node.kubernetes.io/exclude-from-external-load-balancers");
    let is_excluded =
        excluded.is_some_and(|value| !["false", "f", "0"].contains(&value.text("").to_lowercase().as_str()));
    let is_leaving = node.list("spec/taints").iter().any(|taint| taint.text("key") == "ToBeDeletedByClusterAutoscaler");
    let id = node.text("spec/providerID").rsplit('/').next().filter(|id| id.starts_with("i-"));
    id.filter(|_| !is_excluded && !is_leaving && !is_deleted(node))
}

/// The part of an object that matters here, so that other changes wake nothing. Nothing if none of it does.
fn essence(resource: Resource, mut object: Json) -> Option<Json> {
    match resource {
        NODES => return target(&object).map(Json::from),
        SERVICES if object.text("spec/type") != "LoadBalancer" && !is_guarded(&object) => return None,
        _ if is_rbac(resource) && annotation(&object, CREATED_BY).is_none() => return None,
        _ => {}
    }
    let metadata = object.get_mut("metadata")?.as_object_mut()?;
    metadata.retain(|name, _| {
        ["name", "namespace", "uid", "labels", "annotations", "deletionTimestamp", "finalizers"]
            .contains(&name.as_str())
    });
    // The operator's own note of the tags must not wake it.
    let annotations = metadata.entry("annotations").or_insert(json!({}));
    annotations.as_object_mut().map(|all| all.shift_remove(TAGS));
    let whole = object.as_object_mut()?;
    whole.retain(|name, _| name != "status" || [INFRASTRUCTURES, ENDPOINT_SERVICES].contains(&resource));
    whole.extend([("apiVersion".to_owned(), json!(resource.api_version())), ("kind".to_owned(), json!(resource.kind))]);
    Some(object)
}

/// Whether all that has changed is that the operator's own pass has put its finalizer on.
fn is_newly_guarded(old: Option<&Json>, new: Option<&Json>) -> bool {
    let Some((old, new)) = old.zip(new).filter(|(old, new)| !is_guarded(old) && is_guarded(new)) else { return false };
    let parts = ["spec", "metadata/uid", "metadata/labels", "metadata/annotations", "metadata/deletionTimestamp"];
    parts.into_iter().all(|part| old.at(part) == new.at(part))
}

#[derive(Debug, Default)]
pub(super) struct Cache {
    objects: BTreeMap<Key, Json>,
    /// For each listing under way, the objects that it has not repeated yet.
    unconfirmed: BTreeMap<Resource, BTreeSet<Key>>,
    listed: BTreeSet<Resource>,
}

impl Cache {
    /// Whether each kind has been listed or found not to exist. Until then, Nodes that are not known would seem gone.
    pub(super) fn is_complete(&self) -> bool {
        watched().all(|resource| self.listed.contains(&resource))
    }

    pub(super) fn all(&self, resource: Resource) -> impl Iterator<Item = (&Key, &Json)> {
        self.objects.range(Key::new(resource, "", "")..).take_while(move |(key, _)| key.resource == resource)
    }

    /// The machines that load balancers send to.
    pub(super) fn nodes(&self) -> Vec<String> {
        self.all(NODES).map(|(_, id)| id.text("").to_owned()).collect()
    }

    pub(super) fn hosted_cluster_in(&self, namespace: &str) -> Option<(&Key, &Json)> {
        self.all(HOSTED_CLUSTERS).find(|(key, _)| control_plane_namespace(&key.namespace, &key.name) == namespace)
    }

    pub(super) fn links_in(&self, namespace: &str) -> impl Iterator<Item = (&Key, &Json)> {
        self.all(ENDPOINT_SERVICES).filter(move |(key, _)| key.namespace == namespace)
    }

    /// Stores or removes an object, and returns those that must be looked at because of it.
    fn put(&mut self, key: Key, new: Option<Json>) -> Vec<Key> {
        self.unconfirmed.get_mut(&key.resource).map(|keys| keys.remove(&key));
        let old = match &new {
            Some(new) => self.objects.insert(key.clone(), new.clone()),
            None => self.objects.remove(&key),
        };
        let keys = |resource| self.all(resource).map(|(key, _)| key.clone());
        let differs = |part| old.as_ref().map(|old| old.at(part)) != new.as_ref().map(|new| new.at(part));
        match key.resource {
            // A role that is not annotated may be what lets another be written.
            resource if is_rbac(resource) => vec![Key::new(RBAC, "", "")],
            _ if old == new => Vec::new(),
            NODES => vec![Key::new(NODES, "", "")],
            SERVICES if is_newly_guarded(old.as_ref(), new.as_ref()) => Vec::new(),
            INFRASTRUCTURES | AUTHENTICATIONS => {
                keys(SERVICES).chain(keys(REQUESTS)).chain([Key::new(INFRASTRUCTURES, "", "cluster")]).collect()
            }
            NODE_POOLS => keys(HOSTED_CLUSTERS).filter(|each| each.namespace == key.namespace).collect(),
            HOSTED_CLUSTERS => {
                let namespace = control_plane_namespace(&key.namespace, &key.name);
                self.links_in(&namespace).map(|(link, _)| link.clone()).chain([key]).collect()
            }
            ENDPOINT_SERVICES => {
                let hosted = self.hosted_cluster_in(&key.namespace).map(|(hosted, _)| hosted.clone());
                hosted.into_iter().chain((differs("spec") || differs("metadata")).then_some(key)).collect()
            }
            _ => vec![key],
        }
    }

    pub(super) fn take(&mut self, resource: Resource, change: Change) -> Vec<Key> {
        match change {
            Change::Put(object) => return self.put(Key::of(resource, &object), essence(resource, object)),
            Change::Gone(object) => return self.put(Key::of(resource, &object), None),
            Change::Listing => {
                drop(self.unconfirmed.insert(resource, self.all(resource).map(|(key, _)| key.clone()).collect()))
            }
            Change::Failed(failure) if failure.kind != FailureKind::Absent => {
                tracing::warn!("cannot watch {}: {failure}", resource.plural);
            }
            Change::Listed | Change::Failed(_) => {
                if self.listed.insert(resource) && matches!(change, Change::Failed(_)) {
                    tracing::info!("the cluster has no {}; they are watched once it does", resource.plural);
                }
                let gone = self.unconfirmed.remove(&resource).unwrap_or_default();
                return gone.into_iter().flat_map(|key| self.put(key, None)).collect();
            }
        }
        Vec::new()
    }
}
