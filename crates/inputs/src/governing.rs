//! Which of the given policies of Azure or GCP are a cluster's, and which of them come to nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tightship_call::{Cloud, Release};
use tightship_guardrails::{Governing, Governs, gcp};
use tightship_source::{Finding, Problems, listed};

use crate::{Cluster, Platform};

/// The first release that installs through Cluster API on both clouds, and so the first whose install is forecast.
pub const FIRST_FORECAST: Release = Release::four(17);

/// Those of `all` that are about the cloud, each once.
pub(crate) fn of<'a>(
    cloud: Cloud,
    all: impl Iterator<Item = &'a Arc<Governing>>,
    problems: &Problems,
) -> Vec<Arc<Governing>> {
    let (mut first, mut kept) = (BTreeMap::new(), Vec::new());
    for each in all.filter(|each| each.cloud() == cloud) {
        let earlier: &Arc<Governing> = first.entry((each.kind, &each.id, each.scope())).or_insert(each);
        if Arc::ptr_eq(earlier, each) || each.id.is_empty() {
            kept.push(Arc::clone(each));
        } else if earlier.body != each.body {
            let finding = Finding::input(
                format!("the {} `{}` is given twice, and the two differ", each.noun(), each.title()),
                each.span,
            );
            problems.push(finding.related(earlier.span, "the other is here"));
        }
    }
    kept
}

/// The one subscription that the assignments are in, if they name any.
pub(crate) fn subscription(all: &[Arc<Governing>], problems: &Problems) -> Option<String> {
    let named = BTreeSet::from_iter(all.iter().filter_map(|each| each.subscription()));
    if let Some(each) = all.iter().find(|each| named.len() > 1 && each.subscription().is_some()) {
        let message = format!("the assignments are in {}, and nothing says which is the cluster's", listed(&named));
        problems.push(
            Finding::input(message, each.span).help("give a snapshot, or only the assignments of one subscription"),
        );
    }
    named.into_iter().next()
}

fn is_for_another_project(policy: &Governing, cluster: &Cluster) -> bool {
    let host = cluster.spec.config().and_then(|config| match &config.platform {
        Platform::Gcp { host_project, .. } => host_project.as_ref(),
        _ => None,
    });
    let is_another = |id: &str| id != cluster.target.account && host.is_none_or(|host| host.value != id);
    gcp::project_number(policy).is_none()
        && policy.holder().is_some_and(|holder| holder.strip_prefix("projects/").is_some_and(is_another))
}

/// Why a policy has no part in the cluster's verdict, and what to give, if that is so.
pub(crate) fn idle(each: &Governing, cluster: &Cluster) -> Option<(&'static str, &'static str)> {
    let account = cluster.account();
    let lacks = |kind, name: Option<&str>| {
        let is_it = |other: &Arc<Governing>| other.kind == kind && name.is_none_or(|name| other.short_id() == name);
        account.recording.is_none() && !account.governing.iter().any(is_it)
    };
    let name = each.short_id();
    Some(match each.kind {
        _ if cluster.release() < FIRST_FORECAST => {
            ("on Azure and GCP an install is forecast only from 4.17 on", "give a later `--release`")
        }
        Governs::Definition | Governs::Exemption if lacks(Governs::Assignment, None) => {
            ("no assignment was given", "give what `az policy assignment list` prints, or a snapshot")
        }
        Governs::Assignment if each.subscription().is_some_and(|own| !own.eq_ignore_ascii_case(&account.id)) => {
            ("it is in another subscription than the cluster", "leave it out")
        }
        Governs::OrganisationPolicy | Governs::DenyPolicy if is_for_another_project(each, cluster) => {
            ("it is set on another project than the cluster's", "leave it out")
        }
        Governs::CustomConstraint if lacks(Governs::OrganisationPolicy, Some(name)) => {
            ("no policy that was given enforces it", "give its policy too, or a snapshot")
        }
        Governs::OrganisationPolicy if name.starts_with("custom.") && lacks(Governs::CustomConstraint, Some(name)) => {
            ("its constraint was not given", "give what `gcloud org-policies describe-custom-constraint` prints")
        }
        Governs::OrganisationPolicy if !gcp::is_modelled(name) => (
            "its constraint is not modelled",
            "hold it to the calls that `forecast` lists, and then silence this in Settings",
        ),
        _ => return None,
    })
}
