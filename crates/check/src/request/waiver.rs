//! The narrowest exemption from a policy of Azure or GCP: one definition in one resource group, or one constraint in one
//! project.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use tightship_call::ExpectedCall;
use tightship_guardrails::azure::group_of;
use tightship_guardrails::gcp::Project;
use tightship_guardrails::{Governing, Governs, Ground, Refusal, Ruling};
use tightship_iam::text::has_holes;
use tightship_inputs::Cluster;
use tightship_source::Span;

use crate::judge;

#[derive(Clone, Debug)]
pub struct Waiver {
    pub cluster: String,
    /// The resource group or the project.
    pub place: String,
    /// What it lets through.
    pub refusals: Vec<Refusal>,
    /// As the cloud's API takes it.
    pub document: Json,
    governing: Arc<Governing>,
}

impl Waiver {
    /// The policy that it lifts, in words.
    pub fn source(&self) -> String {
        self.refusals.iter().find_map(Refusal::source).map(|(words, _)| words).unwrap_or_default()
    }

    pub fn grant(&self, cluster: &mut Cluster) {
        if cluster.name() == self.cluster {
            let (project, mut reader) = (project(cluster, &self.place), cluster.account().reader());
            let mut is_replaced = |each: &Governing| {
                each.is_same(&self.governing)
                    || project.is_replaced(&mut |call| reader.read(&call), each, self.governing.short_id())
            };
            let kept = project.given.iter().filter(|each| !is_replaced(each));
            let all = kept.chain([&self.governing]).cloned().collect();
            Arc::make_mut(&mut cluster.accounts.own).governing = all;
        }
    }
}

fn project<'c>(cluster: &'c Cluster, id: &'c str) -> Project<'c> {
    Project { target: &cluster.target, id, given: &cluster.account().governing }
}

fn ruling(refusal: &Refusal) -> Option<&Ruling> {
    if let Ground::Ruling(ruling) = &refusal.ground { Some(ruling) } else { None }
}

/// Whether only the cluster's resource group lacking a name keeps an exemption from being written.
pub(super) fn needs_a_named_group(refusal: &Refusal) -> bool {
    let is_unnamed = |scope: &str| scope.split('/').nth(4).is_some_and(has_holes);
    matches!(ruling(refusal), Some(Ruling::AzurePolicy { .. }))
        && refusal.hits.iter().any(|hit| is_unnamed(&hit.resource))
}

/// The documents that may do, the narrowest first.
fn drafts(
    cluster: &Cluster,
    ruling: &Ruling,
    place: &str,
    refusals: &[Refusal],
    number: usize,
) -> Vec<(Governs, Json)> {
    match ruling {
        Ruling::AzurePolicy { policy, .. } if !policy.assignment_id.is_empty() => {
            let name = format!("openshift-{}-{number}", cluster.name());
            let parts = Vec::from_iter(Some(&policy.reference).filter(|it| !it.is_empty()));
            let properties = json!({"policyAssignmentId": policy.assignment_id, "policyDefinitionReferenceIds": parts, "exemptionCategory": "Waiver"});
            let id = format!("{place}/providers/Microsoft.Authorization/policyExemptions/{name}");
            vec![(Governs::Exemption, json!({"id": id, "name": name, "properties": properties}))]
        }
        Ruling::Constraint { name, .. } => {
            let tested =
                refusals.iter().flat_map(|it| &it.hits).flat_map(|hit| &hit.tested).filter(|it| it.field == *name);
            let values = BTreeSet::from_iter(tested.filter_map(|it| it.sent.as_deref()));
            let specs = match values.is_empty() {
                true => vec![json!({"rules": [{"enforce": false}]})],
                false => {
                    let mut reader = cluster.account().reader();
                    project(cluster, place).lifting(&mut |call| reader.read(&call), name, &values)
                }
            };
            let policy = |spec| {
                (
                    Governs::OrganisationPolicy,
                    json!({"name": format!("projects/{place}/policies/{name}"), "spec": spec}),
                )
            };
            specs.into_iter().map(policy).collect()
        }
        _ => Vec::new(),
    }
}

/// The waivers for a cluster's certain refusals, each tried on its `calls`. They are granted to it.
pub(super) fn draft(
    cluster: &mut Cluster,
    calls: &[ExpectedCall],
    is_needed: impl Fn(&Refusal) -> bool,
) -> Vec<Waiver> {
    let is_waivable = |it: &Refusal| {
        matches!(ruling(it), Some(Ruling::AzurePolicy { .. } | Ruling::Constraint { .. })) && is_needed(it)
    };
    let refused = |cluster: &Cluster| judge(calls, &cluster.accounts).refusals;
    let unread = |all: &[Refusal]| all.iter().filter(|it| matches!(ruling(it), Some(Ruling::Unread(_)))).count();
    let (mut waivers, mut tried, all) = (Vec::new(), Vec::new(), refused(cluster));
    let (unread_before, all) = (unread(&all), Vec::from_iter(all.into_iter().filter(is_waivable)));
    for (refusal, hit) in all.iter().flat_map(|refusal| refusal.hits.iter().map(move |hit| (refusal, hit))) {
        let (own, place) = (ruling(refusal), group_of(&hit.resource).to_owned());
        let Some(own) = own.filter(|own| !has_holes(&place) && !tried.contains(&(*own, place.clone()))) else {
            continue;
        };
        tried.push((own, place.clone()));
        let is_there = |it: &Refusal| it.hits.iter().any(|hit| group_of(&hit.resource) == place);
        let refusals = Vec::from_iter(all.iter().filter(|it| ruling(it) == Some(own) && is_there(it)).cloned());
        // A policy for the project moves the place that a constraint's ruling points at.
        let stays = |it: &Refusal| {
            it.source().map(|(words, _)| words) == refusal.source().map(|(words, _)| words) && is_there(it)
        };
        let works = |(kind, document): (Governs, Json)| {
            let governing = Governing::of(kind, &document, Span::NOWHERE).into();
            let waiver = Waiver {
                cluster: cluster.name().to_owned(),
                place: place.clone(),
                refusals: refusals.clone(),
                document,
                governing,
            };
            let mut after = cluster.clone();
            waiver.grant(&mut after);
            let left = refused(&after);
            let is_cleared = !left
                .iter()
                .any(|it| stays(it) && (is_needed(it) || it.hits.iter().all(|hit| hit.expected.only_if.is_none())));
            (is_cleared && unread(&left) <= unread_before).then_some((waiver, after))
        };
        if let Some((waiver, after)) =
            drafts(cluster, own, &place, &refusals, waivers.len() + 1).into_iter().find_map(works)
        {
            *cluster = after;
            waivers.push(waiver);
        }
    }
    waivers
}
