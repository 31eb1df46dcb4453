//! An install-config together with its infra id.

use tightship_call::Target;
use tightship_inputs::tags::{self, GivenTag};
use tightship_inputs::{Cluster, InstallConfig};

use super::Options;
use crate::owner::{Owner, Site};
use crate::{Goal, Planner};

#[derive(Clone, Debug)]
pub(super) struct Install<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) config: &'a InstallConfig,
    pub(super) owner: Owner,
}

impl<'a> Install<'a> {
    /// Nothing, unless the cluster is a standalone one.
    pub(super) fn of(cluster: &'a Cluster, options: &Options) -> Option<Install<'a>> {
        Some(Install { cluster, config: cluster.spec.config()?, owner: options.owner(cluster) })
    }

    /// Whether the installer has chosen the infra id yet. Until then, the cluster's name stands in for it.
    pub(super) fn has_infra_id(&self) -> bool {
        self.cluster.infra_id.is_some()
    }

    /// The same cluster as it was known before it had an infra id.
    pub(super) fn before_install(&self) -> Option<Owner> {
        Some(Owner { cluster: self.config.name.value.clone(), ..self.owner.clone() })
            .filter(|owner| *owner != self.owner)
    }

    /// The site as it is now, and as it was before there was an infra id.
    pub(super) fn sites(&self, cx: &mut Planner<'_, '_>, sources: &[&[GivenTag]]) -> (Site, Option<Site>) {
        if !self.has_infra_id() {
            cx.assume(format!(
                "no infra id was given, so tightship's own names begin with the cluster's name, `{}`",
                self.config.name.value
            ));
        }
        (self.site(cx, sources), self.before_install().map(|earlier| site(cx, &self.cluster.target, &earlier, sources)))
    }

    pub(super) fn site(&self, cx: &mut Planner<'_, '_>, sources: &[&[GivenTag]]) -> Site {
        site(cx, &self.cluster.target, &self.owner, sources)
    }
}

/// The sites to plan. What was begun before the infra id was known stays under the names that it was given then.
pub(super) fn sites_in_use(
    cx: &mut Planner<'_, '_>,
    now: Site,
    earlier: Option<Site>,
    was_begun: impl Fn(&mut Planner<'_, '_>, &Site) -> bool,
) -> Vec<Site> {
    match earlier.filter(|earlier| cx.is_live() && was_begun(cx, earlier)) {
        Some(earlier) if cx.goal == Goal::Destroy => vec![earlier, now],
        Some(earlier) if !was_begun(cx, &now) => vec![earlier],
        _ => vec![now],
    }
}

/// A site whose tags are the owner's over those of `sources`, later ones winning.
pub(super) fn site(cx: &mut Planner<'_, '_>, target: &Target, owner: &Owner, sources: &[&[GivenTag]]) -> Site {
    let (tags, conflicts) = tags::combine(sources);
    let tags = tags.and(&owner.tags());
    if cx.goal == Goal::Apply {
        let last = sources.iter().flat_map(|tags| tags.last()).next_back();
        conflicts
            .into_iter()
            .chain(last.and_then(|tag| tags.check_count(tag.span)))
            .for_each(|finding| cx.report(finding));
    }
    Site { target: target.clone(), owner: owner.clone(), tags }
}
