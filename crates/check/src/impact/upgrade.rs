//! What an upgrade, or a change of CredentialsRequests, asks of each role that was brought.

use std::collections::{BTreeMap, BTreeSet};

use tightship_call::{Credentials, ExpectedCall};
use tightship_forecast::existing_credentials;
use tightship_guardrails::Refusal;
use tightship_iam::text::has_holes;
use tightship_iam::{Arn, LayerKind};
use tightship_inputs::{Cluster, CredentialsRequest};
use tightship_source::{Coverage, Finding, Rule, listed};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RoleChange {
    pub actor: String,
    /// Nothing, if no input names it.
    pub role: Option<String>,
    pub adds: BTreeSet<String>,
    /// What its CredentialsRequest no longer asks for.
    pub drops: BTreeSet<String>,
    /// Those that it adds and that the role's own policies do not allow. Nothing, if no snapshot has the role.
    pub lacks: Option<BTreeSet<String>>,
}

/// The role and the actions of each actor whose role others have made.
fn needs(calls: &[ExpectedCall]) -> BTreeMap<&str, (&Arn, BTreeSet<String>)> {
    let mut all = BTreeMap::new();
    // A key's own policy may allow its use.
    let is_needed =
        |it: &&ExpectedCall| it.call.target.role.is_none() && it.call.service != "kms" && it.tolerated.is_none();
    for each in calls.iter().filter(is_needed) {
        if let Credentials::Principal(arn) = &each.actor.credentials {
            let (_, actions) = all.entry(each.actor.name.as_str()).or_insert((arn, BTreeSet::new()));
            actions.extend(each.authorisations().into_iter().map(|row| row.action));
        }
    }
    all
}

pub(super) fn roles(
    before: &[ExpectedCall],
    (cluster, after): (&Cluster, &[ExpectedCall]),
    refusals: &[Refusal],
) -> Vec<RoleChange> {
    let old = needs(before);
    let change = |(actor, (arn, actions)): (&str, (&Arn, BTreeSet<String>))| {
        let had = old.get(actor).map(|(_, actions)| actions.clone()).unwrap_or_default();
        let (adds, drops) = (&actions - &had, &had - &actions);
        let is_its_own =
            |it: &&Refusal| it.actor == actor && it.policy().is_some_and(|it| it.kind == LayerKind::Identity);
        let refused = refusals.iter().filter(is_its_own).flat_map(|it| it.hits.iter().chain(&it.lesser));
        let refused = BTreeSet::from_iter(refused.map(|hit| hit.action.clone()));
        let lacks = cluster.snapshot().entity(arn).map(|_| &refused & &adds);
        let role = Some(arn.to_string()).filter(|_| !has_holes(arn.name()));
        (adds != drops).then(|| RoleChange { actor: actor.to_owned(), role, adds, drops, lacks })
    };
    needs(after).into_iter().filter_map(change).collect()
}

/// A warning for each role that is to hold more, and of which nothing shows what it holds.
pub(super) fn unverified(cluster: &Cluster, changes: &[RoleChange]) -> Vec<Finding> {
    let warning = |change: &RoleChange| {
        let what = format!("whether the {}'s role allows {}", change.actor, listed(&change.adds));
        let coverage = Coverage::of(cluster.spec.subject(), what);
        let give = "add them to the role before the upgrade; a snapshot has that checked";
        Finding::not_judged(coverage.omitted("no snapshot has the role", give), cluster.spec.name().span)
    };
    changes.iter().filter(|change| change.lacks.is_none() && !change.adds.is_empty()).map(warning).collect()
}

/// In Manual mode the credentials operator makes nothing, so a new request needs its role and its Secret beforehand.
pub(super) fn unserved(before: &Cluster, after: &Cluster) -> Vec<Finding> {
    let is_manual = after.is_followed && after.manual_config().is_some();
    let is_unserved = |request: &&CredentialsRequest| {
        let is_old = before.credentials_requests.iter().any(|old| old.name.value == request.name.value);
        is_manual && !is_old && existing_credentials(request, after).is_none()
    };
    let finding = |request: &CredentialsRequest| {
        let (name, secret) = (&request.name.value, format!("{}/{}", request.secret_namespace, request.secret_name));
        let help = format!("make its role and the Secret `{secret}` first, and give that Secret with `--with`");
        if after.secrets.is_empty() || before.credentials_requests.is_empty() {
            let coverage =
                Coverage::of(after.spec.subject(), format!("whether CredentialsRequest `{name}` has a role"));
            let give = "give the cluster's CredentialsRequests and its operators' Secrets";
            return Finding::not_judged(coverage.omitted("no Secret was given for it", give), request.name.span);
        }
        let message = format!("CredentialsRequest `{name}` is new, and no role is there for it");
        Finding::new(Rule::BroughtMissing, message, request.name.span).help(help)
    };
    after.credentials_requests.iter().filter(is_unserved).map(finding).collect()
}
