//! The plan for the node identities, and the config that makes the installer use them.

use tightship_call::{Release, Tags};
use tightship_inputs::Platform;
use tightship_source::{Finding, Rule};

use super::job::Job;
use super::{azure, gcp};
use crate::job::install::{Install, sites_in_use};
use crate::owner::{Claim, Site};
use crate::{Goal, Output, Planner};

pub(in crate::job) fn plan(cx: &mut Planner<'_, '_>, install: &Install<'_>, is_check: bool) {
    let Install { cluster, config, .. } = *install;
    let roles = &cluster.settings.roles;
    if roles.path.is_some() || roles.boundary.is_some() {
        cx.assume("Settings' `path` and `permissionsBoundary` are for AWS, and have no effect here");
    }
    if roles.bootstrap.is_some() {
        cx.assume("`roles.bootstrap` is for a bootstrap machine that you make; the installer's has the control plane's identity");
    }
    if !cluster.all_services.is_empty() || !cluster.credentials_requests.is_empty() || !cluster.ignitions.is_empty() {
        cx.assume(
            "on Azure and GCP only the node identities are planned, and not Services, CredentialsRequests or machines",
        );
    }
    let (now, earlier) = install.sites(cx, &[&cluster.settings.tags, &config.user_tags]);
    let was_begun = |cx: &mut Planner<'_, '_>, site: &Site| {
        let job = Job { config, cluster, site };
        let tags = if matches!(config.platform, Platform::Azure { .. }) {
            azure::marks(cx, &job)
        } else {
            gcp::marks(cx, &job)
        };
        tags.iter().any(|tags: &Tags| matches!(site.owner.claim(tags), Claim::Ours | Claim::Exported))
    };
    for site in &sites_in_use(cx, now, earlier, was_begun) {
        let job = Job { config, cluster, site };
        let edits = match (&config.platform, cx.goal) {
            (Platform::Azure { .. }, Goal::Apply) => azure::ensure(cx, &job),
            (Platform::Azure { .. }, Goal::Destroy) => azure::remove(cx, &job),
            (_, Goal::Apply) => gcp::ensure(cx, &job),
            (_, Goal::Destroy) => gcp::remove(cx, &job),
        };
        if cx.goal == Goal::Apply {
            let (field, since) = match config.platform {
                Platform::Azure { .. } => ("identity", Release::four(19)),
                _ => ("serviceAccount", Release::four(17)),
            };
            // Without a name for them, nothing says that the user of `check` wants identities of ours.
            let is_wanted = !is_check || roles.name.is_some();
            if cluster.release() < since && !edits.is_empty() && is_wanted {
                let message = format!("the {} installer does not take `{field}` for every pool", cluster.release());
                cx.report(
                    Finding::new(Rule::FieldUnsupported, message, config.name.span)
                        .help(format!("it does from {since} on")),
                );
            }
            cx.output(Output::Amended { name: "install-config.yaml".into(), document: config.document.clone(), edits });
        }
    }
}
