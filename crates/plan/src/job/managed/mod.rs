//! The node identities of a cluster on Azure or GCP, and the config that makes the installer use them.

mod azure;
mod gcp;

use tightship_source::{Finding, Rule, Span};

use super::cluster::sites_in_use;
use super::{Cluster, Options};
use crate::input::{Given, Inputs, InstallConfig, Platform, Pool};
use crate::owner::{Claim, Site, Tags};
use crate::rest::RulingJudge;
use crate::{Call, Goal, Output, Planner, Reader};

/// A cluster under one infra id.
struct Job<'a> {
    config: &'a InstallConfig,
    inputs: &'a Inputs,
    options: &'a Options,
    site: &'a Site,
}

pub(super) fn plan(cx: &mut Planner<'_, '_>, cluster: &Cluster<'_>, inputs: &Inputs, options: &Options) {
    let (config, roles) = (cluster.config, &inputs.settings.roles);
    if roles.path.is_some() || roles.boundary.is_some() {
        cx.assume("Settings' `path` and `permissionsBoundary` are for AWS, and have no effect here");
    }
    if roles.bootstrap.is_some() {
        cx.assume("`roles.bootstrap` is for a bootstrap machine that you make; the installer's has the control plane's identity");
    }
    if !inputs.services.is_empty() || !inputs.credentials_requests.is_empty() || !inputs.ignitions.is_empty() {
        cx.assume(
            "on Azure and GCP only the node identities are planned, and not Services, CredentialsRequests or machines",
        );
    }
    let (now, earlier) = cluster.sites(cx, &[&inputs.settings.tags, &config.user_tags]);
    let was_begun = |cx: &mut Planner<'_, '_>, site: &Site| {
        let job = Job { config, inputs, options, site };
        let tags = if matches!(config.platform, Platform::Azure { .. }) {
            azure::marks(cx, &job)
        } else {
            gcp::marks(cx, &job)
        };
        tags.iter().any(|tags: &Tags| matches!(site.owner.claim(tags), Claim::Ours | Claim::Exported))
    };
    for site in &sites_in_use(cx, now, earlier, was_begun) {
        let job = Job { config, inputs, options, site };
        let edits = match (&config.platform, cx.goal) {
            (Platform::Azure { .. }, Goal::Apply) => azure::ensure(cx, &job),
            (Platform::Azure { .. }, Goal::Destroy) => azure::remove(cx, &job),
            (_, Goal::Apply) => gcp::ensure(cx, &job),
            (_, Goal::Destroy) => gcp::remove(cx, &job),
        };
        if cx.goal == Goal::Apply {
            cx.output(Output::Amended { name: "install-config.yaml".into(), document: config.document.clone(), edits });
        }
    }
}

/// The calls that the installer would make about identities, for the config as it stands.
pub(super) fn installer_calls(cluster: &Cluster<'_>, inputs: &Inputs, options: &Options) -> Vec<(Call, Span)> {
    let site = Site { target: cluster.target.clone(), owner: cluster.owner.clone(), tags: Tags::default() };
    let job = Job { config: cluster.config, inputs, options, site: &site };
    if matches!(job.config.platform, Platform::Azure { .. }) {
        azure::installer_calls(&job)
    } else {
        gcp::installer_calls(&job)
    }
}

/// Reads what it takes to judge these calls, as made by the holder of the credentials.
pub(super) fn judge<'c>(
    actor: &'static str,
    cluster: &Cluster<'_>,
    options: &Options,
    calls: impl Iterator<Item = &'c Call>,
    reader: &mut Reader<'_>,
) -> RulingJudge {
    let read = &mut |call| reader.read(&call);
    if matches!(cluster.config.platform, Platform::Azure { .. }) {
        let scopes = crate::azure::Access::scopes_of(calls);
        RulingJudge::new(
            actor,
            crate::azure::Access::survey(read, &cluster.target, options.principal.as_deref(), scopes),
        )
    } else {
        RulingJudge::new(actor, crate::gcp::Access::survey(read, calls))
    }
}

impl Job<'_> {
    /// The pools that bring no identity.
    fn wanting(&self) -> impl Iterator<Item = &Pool> {
        self.config.pools.iter().filter(|pool| pool.identities.is_none())
    }

    /// Each identity that is brought, with what it is for.
    fn brought(&self) -> impl Iterator<Item = (&str, &Given)> {
        let of_pools = self
            .config
            .pools
            .iter()
            .flat_map(|pool| pool.identities.iter().flatten().map(|given| (pool.name.as_str(), given)));
        of_pools.chain(self.inputs.settings.roles.bootstrap.iter().map(|given| ("bootstrap", given)))
    }

    /// The name that Settings give a pool's identity, or else upstream's.
    fn name_for(&self, pool: &Pool, upstream: String) -> String {
        self.inputs.settings.roles.name_for(&self.site.owner.cluster, &pool.name).unwrap_or(upstream)
    }

    fn refuse_name(&self, cx: &mut Planner<'_, '_>, message: String, origin: Span) {
        let template = self.inputs.settings.roles.name.as_ref().map_or(origin, |name| name.span);
        cx.report(Finding::new(Rule::NameInvalid, message, template).help("set `roles.name` in Settings to suit"));
    }

    /// A brought identity is held to the Settings' name, as a brought role is.
    fn check_brought_name(&self, cx: &mut Planner<'_, '_>, name: &str, origin: Span) {
        let clusters = [self.site.owner.cluster.clone(), self.config.name.value.clone()];
        if let Some(template) = self.inputs.settings.roles.unmet_by(name, &clusters, str::to_lowercase) {
            let finding = Finding::new(
                Rule::RoleConvention,
                format!("the identity `{name}` is not named like `{}`", template.value),
                origin,
            );
            cx.report(finding.related(template.span, "Settings ask for this"));
        }
    }

    fn warn_if_ours(&self, cx: &mut Planner<'_, '_>, tags: &Tags, name: &str, origin: Span) {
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
