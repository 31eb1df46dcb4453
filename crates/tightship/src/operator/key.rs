//! The kinds of object that the operator knows, and what it reads from each.

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_plan::kubernetes::Resource;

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
pub(super) const FINALIZER: &str = "tightship/cleanup";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
