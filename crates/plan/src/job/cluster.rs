//! An install-config together with its infra id.

use tightship_source::Finding;

use super::Options;
use crate::input::tags::{self, GivenTag};
use crate::input::{Inputs, InstallConfig, Platform};
use crate::owner::Owner;
use crate::owner::Site;
use crate::{Cloud, Goal, Planner, Session, Target};

#[derive(Clone, Debug)]
pub struct Cluster<'a> {
    pub config: &'a InstallConfig,
    pub owner: Owner,
    pub target: Target,
    /// Whether the installer has chosen the infra id yet. Until then, the cluster's name stands in for it.
    pub has_infra_id: bool,
}

impl<'a> Cluster<'a> {
    pub(super) fn new(config: &'a InstallConfig, inputs: &Inputs, options: &Options) -> Result<Cluster<'a>, Finding> {
        let metadata = inputs.metadata.iter().find(|metadata| metadata.cluster_name == config.name.value);
        if let (None, None, Some(other), 1) = (
            &options.infra_id,
            metadata,
            inputs.metadata.first(),
            inputs.install_configs.len() + inputs.managed_configs.len(),
        ) {
            let message = format!(
                "this `metadata.json` is for the cluster `{}`, not `{}`",
                other.cluster_name, config.name.value
            );
            return Err(Finding::input(message, other.infra_id.span).related(config.name.span, "the config's cluster"));
        }
        let given = config.installed_as.as_ref().or(metadata.map(|metadata| &metadata.infra_id));
        let infra_id = options.infra_id.as_ref().or(given.map(|given| &given.value));
        let (cloud, account) = match &config.platform {
            Platform::Aws => (Cloud::Aws, options.account()),
            Platform::Azure { .. } => {
                (Cloud::Azure, options.subscription.clone().unwrap_or(tightship_iam::text::ACCOUNT.to_string()))
            }
            Platform::Gcp { project, .. } => (Cloud::Gcp, project.value.clone()),
        };
        Ok(Cluster {
            config,
            owner: Owner {
                cluster: infra_id.unwrap_or(&config.name.value).clone(),
                domain: config.domain(),
                exporting: options.exporting,
            },
            target: Target { cloud, session: Session::Main, account, region: config.region.value.clone() },
            has_infra_id: infra_id.is_some(),
        })
    }

    /// Whether the install itself is acted on, and not just what runs in the cluster.
    pub fn is_selected(&self, options: &Options) -> bool {
        self.config.installed_as.is_none() && options.selects("InstallConfig", "", &self.config.name.value)
    }

    /// The same cluster as it was known before it had an infra id.
    pub(super) fn before_install(&self) -> Option<Cluster<'a>> {
        let owner = Owner { cluster: self.config.name.value.clone(), ..self.owner.clone() };
        (owner != self.owner).then(|| Cluster { owner, has_infra_id: false, ..self.clone() })
    }

    /// The site as it is now, and as it was before there was an infra id.
    pub(super) fn sites(&self, cx: &mut Planner<'_, '_>, sources: &[&[GivenTag]]) -> (Site, Option<Site>) {
        if !self.has_infra_id {
            cx.assume(format!(
                "no infra id was given, so tightship's own names begin with the cluster's name, `{}`",
                self.config.name.value
            ));
        }
        (self.site(cx, sources), self.before_install().map(|earlier| earlier.site(cx, sources)))
    }

    pub(super) fn site(&self, cx: &mut Planner<'_, '_>, sources: &[&[GivenTag]]) -> Site {
        site(cx, &self.target, &self.owner, sources)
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
