//! The statements that a KMS key's policy needs for a cluster.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use tightship_call::{Credentials, Demand};
use tightship_iam::text::{ANY, has_holes};
use tightship_iam::{Holder, least};
use tightship_plan::Work;
use tightship_source::{Finding, Span};

use crate::expected;

/// Who uses a key: an account and, where it is known, the one principal in it. And through which service, if any.
type User = (String, Option<String>, Option<String>);

fn statement(((root, principal, service), actions): (User, BTreeSet<String>), number: usize) -> Json {
    let mut condition = serde_json::Map::new();
    condition.extend(principal.map(|arn| ("ArnLike".into(), json!({Holder::ARN: arn}))));
    condition.extend(service.map(|service| ("StringEquals".into(), json!({"kms:ViaService": service}))));
    let mut all = json!({"Sid": format!("AllowCluster{number}"), "Effect": "Allow", "Principal": {"AWS": root}, "Action": actions, "Resource": "*"});
    all.as_object_mut().filter(|_| !condition.is_empty()).map(|all| all.insert("Condition".into(), condition.into()));
    all
}

/// A policy for each key, by the name that the inputs give it, and the actors that could be named only by their account.
pub fn policies(work: &Work) -> Result<(BTreeMap<String, Json>, BTreeSet<String>), Finding> {
    let (mut keys, mut unnamed) = (BTreeMap::<_, BTreeMap<User, BTreeSet<_>>>::new(), BTreeSet::new());
    for cluster in work.clusters().iter().filter(|cluster| !cluster.keys().is_empty()) {
        let (target, partition) = (&cluster.target, cluster.target.partition().name);
        if has_holes(&target.account) {
            return Err(Finding::input("nothing says which account uses the key", Span::NOWHERE)
                .help("give `--caller` or a snapshot"));
        }
        // An instance decrypts under a grant.
        let calls = expected::forecast(cluster)
            .into_iter()
            .filter(|each| each.call.service == "kms" && each.demand == Demand::Call);
        for each in calls.filter(|each| !matches!(each.actor.credentials, Credentials::Builtin(_))) {
            let Some(key) = each.call.params.at("KeyId").text() else { continue };
            let holder =
                Holder::principal(cluster.account().principal(&each.actor, partition, &mut BTreeSet::new()).arn());
            unnamed.extend(holder.is_none().then(|| each.actor.name.clone()));
            for row in each.authorisations() {
                let service = row.context.value("kms:ViaService").filter(|it| !it.contains(ANY)).map(str::to_owned);
                let user = (
                    format!("arn:{partition}:iam::{}:root", target.account),
                    holder.clone().map(|it| it.value),
                    service,
                );
                keys.entry(key.clone()).or_default().entry(user).or_default().insert(row.action);
            }
        }
    }
    let document = |users: BTreeMap<_, _>| {
        least::document(users.into_iter().zip(1..).map(|(user, number)| statement(user, number)).collect())
    };
    Ok((keys.into_iter().map(|(key, users)| (key, document(users))).collect(), unnamed))
}
