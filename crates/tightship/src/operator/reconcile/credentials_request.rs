//! A CredentialsRequest: a report on the role that it asks for.

use serde_json::{Value as Json, json};
use tightship_call::Reply;

use super::steps::{in_own_cluster, report};
use crate::operator::Context;
use crate::operator::object::Object;
use crate::operator::queue::Next;

pub(super) async fn reconcile(cx: &Context<'_>, object: &Object<'_>) -> Next {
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
    report(cx, object, &in_own_cluster(cx, object.key, [document]), false, Vec::new()).await
}
