//! Reads a running cluster's objects from its API server.

use std::collections::BTreeSet;

use futures::future::join_all;
use serde_json::Value as Json;
use tightship_call::{Call, Reply, params};
use tightship_cloud::{Client, Failure, FailureKind, Kubernetes};
use tightship_inputs::{GATHERED, Gathered, redacted};
use tightship_plan::kubernetes::Resource;
use tightship_source::{Finding, Rule, Span};

/// The objects, without their secrets, and a warning for each read that was refused.
#[derive(Debug, Default)]
pub(crate) struct Objects {
    pub(crate) items: Vec<Json>,
    pub(crate) refused: Vec<Finding>,
}

fn resource(of: &Gathered) -> Resource {
    let (group, version) = of.api_version.rsplit_once('/').unwrap_or(("", of.api_version));
    Resource { kind: of.kind, group, version, plural: of.plural }
}

impl Objects {
    async fn read(&mut self, client: &Client<Kubernetes>, calls: Vec<(&Gathered, Call)>) -> Result<(), Failure> {
        let replies = join_all(calls.iter().map(|(_, call)| client.read(call))).await;
        for ((of, call), reply) in calls.iter().zip(replies) {
            let found = match reply {
                Ok(list) if call.operation == "list" => list.list("items").to_vec(),
                Ok(one) => vec![one],
                Err(failure) if failure.kind == FailureKind::Absent => Vec::new(),
                Err(failure) if failure.kind == FailureKind::Denied => {
                    let place =
                        call.params.at("namespace").text().map(|name| format!(" in `{name}`")).unwrap_or_default();
                    let message = format!("the cluster's {}{place} could not be read, so they are left out", of.plural);
                    let help = format!("it takes the right to `{}` `{}`{place}", call.operation, of.plural);
                    self.refused.push(Finding::new(Rule::SnapshotIncomplete, message, Span::NOWHERE).help(help));
                    Vec::new()
                }
                Err(failure) => return Err(failure),
            };
            // The items of a list do not say their kind.
            let whole = |object: Json| {
                let head =
                    [("apiVersion", of.api_version), ("kind", of.kind)].map(|(name, it)| (name.to_owned(), it.into()));
                redacted(Json::Object(head.into_iter().chain(object.as_object()?.clone()).collect()))
            };
            self.items.extend(found.into_iter().filter_map(whole));
        }
        Ok(())
    }

    /// Those of the kinds that are `wanted`. Of the Secrets, only those that a CredentialsRequest names are asked for.
    pub(crate) async fn gather(client: &Client<Kubernetes>, wanted: impl Fn(&str) -> bool) -> Result<Objects, Failure> {
        let (secrets, others): (Vec<_>, Vec<_>) =
            GATHERED.iter().filter(|it| wanted(it.kind)).partition(|it| it.kind == "Secret");
        let call = |of: &Gathered| match of.only {
            Some((namespace, name)) => resource(of).call_on("get", namespace, name),
            None => resource(of).call("list", params! {}),
        };
        let mut objects = Objects::default();
        objects.read(client, others.into_iter().map(|of| (of, call(of))).collect()).await?;
        let requests = objects.items.iter().filter(|each| each.text("kind") == "CredentialsRequest");
        let named = BTreeSet::from_iter(
            requests.map(|each| ["namespace", "name"].map(|key| each.at("spec/secretRef").text(key))),
        );
        let get = |of| named.iter().map(move |[namespace, name]| (of, resource(of).call_on("get", namespace, name)));
        let calls = secrets.into_iter().flat_map(get).collect();
        objects.read(client, calls).await?;
        Ok(objects)
    }
}
