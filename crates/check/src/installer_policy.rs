//! What the installer's credentials must be granted, scoped by the resources and keys of the forecast.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use tightship_call::{Authorisation, Call, Credentials, Demand, ExpectedCall, expand, is_read};
use tightship_forecast::forecast;
use tightship_iam::least::{Conditions, FOR_ALL_VALUES, Grant};
use tightship_iam::text::{ANY, ID, has_holes};
use tightship_inputs::Cluster;
use tightship_plan::aws::least::SCOPING_KEYS;
use tightship_source::{Finding, Rule};

const RECORD_NAMES: &str = tightship_guardrails::Hit::RECORDS;

/// Resources on which AWS may authorise a call although the request does not name them: the snapshot behind an image,
/// the instance of an interface, and the interface of an instance.
const UNNAMED_RESOURCES: [(&str, &str); 3] = [
    ("ec2:RunInstances", "snapshot"),
    ("ec2:ModifyNetworkInterfaceAttribute", "instance"),
    ("ec2:AssociateAddress", "network-interface"),
];

/// The calls that are made with the installer's credentials, by it or by an operator that is handed them.
fn calls(cluster: &Cluster) -> Vec<ExpectedCall> {
    let mut calls = forecast(cluster, cluster.release()).calls;
    calls.retain(|each| matches!(each.actor.credentials, Credentials::Caller) && each.call.target.role.is_none());
    calls.retain(|each| each.demand != Demand::Granted);
    calls
}

/// Says so if the installer's pre-check leaves no way to scope its policy.
pub(crate) fn unscoped(cluster: &Cluster) -> Option<Finding> {
    let config =
        cluster.spec.config().filter(|_| calls(cluster).iter().any(|each| each.demand == Demand::Simulated))?;
    let message = "the installer first simulates its permissions on `*`, so the policy cannot be scoped";
    let help = "set `credentialsMode` to Manual, Mint or Passthrough, and the installer skips that";
    Some(Finding::new(Rule::PolicyUnscoped, message, config.place("credentialsMode")).help(help))
}

pub(crate) fn grants(cluster: &Cluster) -> Vec<Grant> {
    let (listed, made): (Vec<_>, Vec<_>) = calls(cluster).into_iter().partition(|each| each.demand.is_listed());
    let (mut grants, domain) = (Vec::new(), cluster.spec.domain().to_lowercase());
    let mut written = BTreeMap::<_, BTreeSet<_>>::new();
    for call in made.iter().map(|each| &each.call) {
        for row in expand(call) {
            let conditions = if is_read(&call.operation) { Conditions::new() } else { conditions(&row, &domain) };
            let on_resource = Conditions::from_iter(mark(&row, "aws:ResourceTag/"));
            let places = row.resources.iter().filter(|_| !is_read(&call.operation));
            written.entry(type_of(&row)).or_default().extend(places.map(|arn| (arn.clone(), on_resource.clone())));
            grants.extend(row.resources.iter().map(|arn| grant(&row.action, arn, conditions.clone())));
        }
        grants.extend(on_unnamed_resource(call));
    }
    for expected in &listed {
        for row in expected.authorisations() {
            // No call is known to use it, so it is given on what the known calls write, where that is of its type.
            let exists = !row.kind.is_empty() && !row.resources.iter().any(|arn| arn.ends_with("/*"));
            let known = written.get(&type_of(&row)).filter(|known| exists && !known.is_empty());
            let anywhere = || row.resources.iter().map(|arn| (arn.clone(), Conditions::new())).collect();
            let places: BTreeSet<_> =
                known.filter(|_| !is_read(&expected.call.operation)).cloned().unwrap_or_else(anywhere);
            grants.extend(places.into_iter().map(|(arn, conditions)| grant(&row.action, &arn, conditions)));
        }
    }
    grants
}

fn type_of(row: &Authorisation) -> (Option<String>, String) {
    (row.action.split_once(':').map(|(service, _)| service.to_owned()), row.kind.clone())
}

fn grant(action: &str, resource: &str, conditions: Conditions) -> Grant {
    let resource = if resource.starts_with(ANY) { "*" } else { resource };
    Grant { action: action.to_owned(), resource: resource.to_owned(), conditions }
}

fn on_unnamed_resource(call: &Call) -> Option<Grant> {
    let (action, kind) = UNNAMED_RESOURCES.into_iter().find(|(action, _)| *action == call.action())?;
    let arn = format!("arn:{}:ec2:{}:*:{kind}/*", call.target.partition().name, call.target.region);
    Some(grant(action, &arn, Conditions::new()))
}

/// The tag of a family that marks a thing as the cluster's. A policy cannot match a part of a tag's key, so until the
/// infra id is chosen that is the name, which begins as the infra id does. The other services' ARNs hold that name.
fn mark(row: &Authorisation, family: &str) -> Option<(String, String)> {
    let context = ["ec2:", "elasticloadbalancing:"]
        .iter()
        .any(|service| row.action.starts_with(service))
        .then_some(&row.context)?;
    let tags = || context.present().filter_map(|(key, value)| Some((key.to_owned(), value.as_str()?.to_owned())));
    let is_own = |key: &str| key.strip_prefix(family).is_some_and(|tag| tag.starts_with("kubernetes.io/cluster/"));
    let own = tags().find(|(key, _)| is_own(key) && !has_holes(key));
    own.or_else(|| {
        let (key, name) = tags().find(|(key, _)| key.strip_prefix(family) == Some("Name"))?;
        let start = name.split([ID, ANY]).next().filter(|start| !start.is_empty())?;
        Some((key, if start == name { name.clone() } else { format!("{start}{ANY}") }))
    })
}

fn conditions(row: &Authorisation, domain: &str) -> Conditions {
    let known = |key: &str| {
        // One statement serves the tagging that every create implies.
        let value =
            row.context.value(key).map(|value| if key.ends_with(":CreateAction") { ANY.into() } else { value.into() });
        Some((key.to_owned(), value?))
    };
    let mut conditions: Conditions = SCOPING_KEYS.into_iter().filter_map(known).collect();
    conditions.extend(mark(row, "aws:ResourceTag/").or_else(|| mark(row, "aws:RequestTag/")));
    if let Some((key, names)) = row.context.present().find(|(key, _)| *key == RECORD_NAMES) {
        let names = if names == json!([domain]) { domain.to_owned() } else { format!("{ANY}.{domain}") };
        conditions.insert(format!("{FOR_ALL_VALUES}{key}"), names);
    }
    conditions
}
