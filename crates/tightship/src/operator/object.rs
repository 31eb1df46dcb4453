//! The kinds of object that the operator knows, and its writes to them.

use serde_json::{Value as Json, json};
use tightship_cloud::{Failure, FailureKind, Transport};
use tightship_plan::Reply;
use tightship_plan::kubernetes::Resource;

use super::Context;

const fn hypershift(kind: &'static str, plural: &'static str) -> Resource {
    Resource { kind, group: "hypershift.openshift.io", version: "v1beta1", plural }
}

pub(super) const SERVICES: Resource = Resource::v1("", "Service", "services");
pub(super) const NODES: Resource = Resource::v1("", "Node", "nodes");
pub(super) const EVENTS: Resource = Resource::v1("", "Event", "events");
pub(super) const LEASES: Resource = Resource::v1("coordination.k8s.io", "Lease", "leases");
pub(super) const DEPLOYMENTS: Resource = Resource::v1("apps", "Deployment", "deployments");
pub(super) const INFRASTRUCTURES: Resource = Resource::v1("config.openshift.io", "Infrastructure", "infrastructures");
pub(super) const AUTHENTICATIONS: Resource = Resource::v1("config.openshift.io", "Authentication", "authentications");
pub(super) const REQUESTS: Resource =
    Resource::v1("cloudcredential.openshift.io", "CredentialsRequest", "credentialsrequests");
pub(super) const HOSTED_CLUSTERS: Resource = hypershift("HostedCluster", "hostedclusters");
pub(super) const CONTROL_PLANES: Resource = hypershift("HostedControlPlane", "hostedcontrolplanes");
pub(super) const NODE_POOLS: Resource = hypershift("NodePool", "nodepools");
pub(super) const ENDPOINT_SERVICES: Resource = hypershift("AWSEndpointService", "awsendpointservices");
/// Stands for all annotated roles and bindings, which are judged together.
pub(super) const RBAC: Resource = Resource::v1("", "RBAC", "");

/// Holds the keys of the tags that a Service's load balancer was given, so that one can be taken off again.
pub(super) const TAGS: &str = "tightship/tags";
const FINALIZER: &str = "tightship/cleanup";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) resource: Resource,
    pub(super) namespace: String,
    pub(super) name: String,
}

impl Key {
    pub(super) fn new(resource: Resource, namespace: &str, name: &str) -> Key {
        Key { resource, namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub(super) fn of(resource: Resource, object: &Json) -> Key {
        Key::new(resource, object.text("metadata/namespace"), object.text("metadata/name"))
    }

    pub(super) fn labels(&self) -> [(&'static str, &str); 3] {
        [("kind", self.resource.kind), ("namespace", &self.namespace), ("name", &self.name)]
    }
}

pub(super) fn annotation<'a>(object: &'a Json, name: &str) -> Option<&'a str> {
    object.at("metadata/annotations").get(name)?.as_str()
}

pub(super) fn is_deleted(object: &Json) -> bool {
    !object.at("metadata/deletionTimestamp").is_null()
}

pub(super) fn is_guarded(object: &Json) -> bool {
    object.list("metadata/finalizers").iter().any(|name| name == FINALIZER)
}

pub(super) fn is_managed(object: &Json) -> bool {
    annotation(object, "tightship/managed") == Some("true")
}

/// The time as Kubernetes writes it, in whole seconds.
pub(super) fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

pub(super) fn condition(kind: &str, status: &str, reason: &str, message: &str) -> Json {
    json!({"type": kind, "status": status, "reason": reason, "message": message})
}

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
