//! The least policy for a set of calls.

use serde_json::Value as Json;
use tightship_call::{Authorisation, CLUSTER, Call, Cloud, Need, Session, expand, is_read};
use tightship_iam::least::{self, Conditions, Grant};
use tightship_iam::text::ANY;

use crate::Plan;

/// The keys that scope a grant wherever a request is sure to carry them.
pub const SCOPING_KEYS: [&str; 5] = [
    "ec2:CreateAction",
    "elasticloadbalancing:CreateAction",
    "iam:AWSServiceName",
    "iam:PassedToService",
    "kms:ViaService",
];

/// The calls that `session` makes in AWS for a plan, reads included. For one that is made as a role, it assumes that.
pub fn calls_of(plan: &Plan, session: Session) -> impl Iterator<Item = Call> {
    let own = plan.calls().filter(move |call| call.target.cloud == Cloud::Aws && call.target.session == session);
    own.map(|call| call.signing_in().unwrap_or_else(|| call.clone()))
}

/// Managed policies that allow `ours` and as little else as can be said, and make `more` grants. Usually there is one.
pub fn policies(ours: &[Call], more: Vec<Grant>) -> Vec<Json> {
    let scoped = ours.iter().flat_map(|call| expand(call).into_iter().flat_map(|each| grants(call, each)));
    least::policies(scoped.chain(more), least::MANAGED_POLICY_LIMIT)
}

/// Managed policies that allow these calls to be made again, on resources of the same kinds. The ids of what a cluster
/// makes differ from run to run, so those are not kept.
pub fn for_recorded<'a>(calls: impl Iterator<Item = &'a Call>) -> Vec<Json> {
    let widened = |mut grant: Grant| {
        let is_fleeting =
            matches!(grant.resource.split(':').nth(2), Some("ec2" | "elasticloadbalancing" | "route53" | "s3"));
        if let Some((kind, _)) = grant.resource.split_once('/').filter(|_| is_fleeting) {
            grant.resource = format!("{kind}/*");
        }
        grant
    };
    // A record that has no parameters does not show that tags were sent, or that a linked role was made.
    let made = |call: &'a Call| {
        expand(call).into_iter().filter(|each| each.need == Need::Always).flat_map(move |each| grants(call, each))
    };
    least::policies(calls.flat_map(made).map(widened), least::MANAGED_POLICY_LIMIT)
}

fn grants(call: &Call, authorisation: Authorisation) -> Vec<Grant> {
    let Authorisation { action, resources, context, .. } = authorisation;
    let mut conditions = Conditions::new();
    let mut scope = |key: String| context.value(&key).map(|value| conditions.insert(key, value.to_owned())).is_some();
    // A read must also work on what is missing or someone else's, to find that out.
    if !is_read(&call.operation) {
        for key in SCOPING_KEYS {
            scope(key.to_owned());
        }
        if call.params.at("PermissionsBoundary").text().is_some() {
            scope("iam:PermissionsBoundary".to_owned());
        }
        let request = scope(format!("aws:RequestTag/{CLUSTER}"));
        let resource = scope(format!("aws:ResourceTag/{CLUSTER}"));
        // What is not ours, such as the nodes' group, is at least the cluster's.
        if !request && !resource {
            let keys = call.facts.iter().flat_map(|fact| fact.tags.0.keys());
            let marks =
                keys.filter(|key| key.starts_with("kubernetes.io/cluster/") && !tightship_iam::text::has_holes(key));
            for key in marks {
                scope(format!("aws:ResourceTag/{key}"));
            }
        }
    }
    let grant = |resource: String| {
        let resource = if resource == ANY.to_string() { "*".into() } else { resource };
        Grant { action: action.clone(), resource, conditions: conditions.clone() }
    };
    resources.into_iter().map(grant).collect()
}
