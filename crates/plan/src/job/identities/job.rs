//! What Azure's and GCP's identities share: which pools want one, and the Settings' rules for their names.

use tightship_call::Tags;
use tightship_inputs::{Cluster, Given, InstallConfig, Pool};
use tightship_source::{Finding, Rule, Span};

use crate::Planner;
use crate::owner::Site;

/// A cluster under one infra id.
pub(super) struct Job<'a> {
    pub(super) config: &'a InstallConfig,
    pub(super) cluster: &'a Cluster,
    pub(super) site: &'a Site,
}

impl Job<'_> {
    /// The pools that bring no identity.
    pub(super) fn wanting(&self) -> impl Iterator<Item = &Pool> {
        self.config.pools.iter().filter(|pool| pool.identities.is_none())
    }

    /// Each identity that is brought, with what it is for.
    pub(super) fn brought(&self) -> impl Iterator<Item = (&str, &Given)> {
        let of_pools = self
            .config
            .pools
            .iter()
            .flat_map(|pool| pool.identities.iter().flatten().map(|given| (pool.name.as_str(), given)));
        of_pools.chain(self.cluster.settings.roles.bootstrap.iter().map(|given| ("bootstrap", given)))
    }

    /// The name that Settings give a pool's identity, or else upstream's.
    pub(super) fn name_for(&self, pool: &Pool, upstream: String) -> String {
        self.cluster.settings.roles.name_for(&self.site.owner.cluster, &pool.name).unwrap_or(upstream)
    }

    pub(super) fn refuse_name(&self, cx: &mut Planner<'_, '_>, message: String, origin: Span) {
        let template = self.cluster.settings.roles.name.as_ref().map_or(origin, |name| name.span);
        cx.report(Finding::new(Rule::NameInvalid, message, template).help("set `roles.name` in Settings to suit"));
    }

    /// A brought identity is held to the Settings' name, as a brought role is.
    pub(super) fn check_brought_name(&self, cx: &mut Planner<'_, '_>, name: &str, origin: Span) {
        let clusters = [self.site.owner.cluster.clone(), self.config.name.value.clone()];
        if let Some(template) = self.cluster.settings.roles.unmet_by(name, &clusters, str::to_lowercase) {
            let finding = Finding::new(
                Rule::RoleConvention,
                format!("the identity `{name}` is not named like `{}`", template.value),
                origin,
            );
            cx.report(finding.related(template.span, "Settings ask for this"));
        }
    }

    pub(super) fn warn_if_ours(&self, cx: &mut Planner<'_, '_>, tags: &Tags, name: &str, origin: Span) {
        if self.site.owner.has_made(tags) {
            let finding = Finding::new(
                Rule::LeftBehind,
                format!("`{name}` was made by tightship, but this config brings it, so it stays"),
                origin,
            );
            cx.report(finding.help("to remove it, run `destroy` with the config that `apply` was given"));
        }
    }
}
