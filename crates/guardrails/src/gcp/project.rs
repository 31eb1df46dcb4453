//! A project, and where it lies under its folders and its organisation.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value as Json;
use tightship_call::{Reply, Target, params};

use super::Read;
use super::tags::Tags;
use crate::{Governing, Governs};

/// A project, with the documents that are given about it.
#[derive(Clone, Copy, Debug)]
pub struct Project<'p> {
    pub target: &'p Target,
    pub id: &'p str,
    pub given: &'p [Arc<Governing>],
}

/// Where a policy is set, as seen from a project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Level {
    /// How far down the way to the project.
    At(usize),
    Elsewhere,
    /// Somewhere on that way: the first form of a policy does not say where.
    Unplaced,
    /// On a project with this number, which may be any project's.
    Numbered(String),
}

pub(super) const OWN: usize = usize::MAX;

/// The number by which a policy names its project, as gcloud always does.
pub fn project_number(policy: &Governing) -> Option<String> {
    Some(policy.holder()?.strip_prefix("projects/")?.to_owned()).filter(|id| id.parse::<u64>().is_ok())
}

impl<'p> Project<'p> {
    /// The organisation, the folders and the project, in that order, if they were read.
    pub(super) fn ancestry(&self, read: Read<'_, '_>) -> Option<Vec<String>> {
        let seen = read(
            self.target.call("cloudresourcemanager:GetAncestry", params! {"project": self.id, "body": params! {}}),
        );
        let name = |each: &Json| format!("{}s/{}", each.text("resourceId/type"), each.text("resourceId/id"));
        Some(seen.found()?.list("ancestor").iter().rev().map(name).collect())
    }

    /// GCP names the project by its number in any policy that it says is in force.
    fn number(&self, read: Read<'_, '_>, id: &str) -> Option<String> {
        let asked = params! {"project": id, "name": "iam.disableServiceAccountCreation"};
        let name = read(self.target.call("orgpolicy:GetConstraint", asked)).found()?.text("name");
        Some(name.split('/').nth(1)?.to_owned()).filter(|number| number.parse::<u64>().is_ok())
    }

    /// Without a snapshot, the only number that the files have is taken for that of the cluster's own project.
    pub(super) fn level(&self, read: Read<'_, '_>, policy: &Governing) -> Level {
        let Some(holder) = policy.holder() else { return Level::Unplaced };
        let own = |is: bool| if is { Level::At(OWN) } else { Level::Elsewhere };
        if let Some(number) = project_number(policy) {
            let is_the_only = || BTreeSet::from_iter(self.given.iter().filter_map(|it| project_number(it))).len() == 1;
            return match (self.number(read, self.id), self.number(read, &self.target.account)) {
                (Some(known), _) => own(known == number),
                (None, Some(clusters)) if clusters == number => Level::Elsewhere,
                _ if self.id == self.target.account && is_the_only() => Level::At(OWN),
                _ => Level::Numbered(number),
            };
        }
        match holder.split_once('/') {
            Some(("projects", id)) => own(id == self.id),
            Some((kind @ ("organizations" | "folders"), _)) => match self.ancestry(read) {
                Some(all) => all.iter().position(|each| *each == holder).map_or(Level::Elsewhere, Level::At),
                None => Level::At(usize::from(kind == "folders")),
            },
            _ => Level::Unplaced,
        }
    }

    /// The tags of a resource that is made with these of its `own`.
    pub(super) fn tags<'a: 'p>(&self, read: Read<'_, 'a>, own: Vec<String>) -> Tags<'p> {
        let given = Vec::from_iter(self.given.iter().filter(|each| each.kind == Governs::Tag).map(|each| &each.body));
        let listing = self.target.call("cloudresourcemanager:ListTags", params! {"project": self.id});
        let listed = || Some(read(listing).found()?.list("effectiveTags").iter().collect());
        Tags { own, inherited: Some(given).filter(|given| !given.is_empty()).or_else(listed) }
    }
}
