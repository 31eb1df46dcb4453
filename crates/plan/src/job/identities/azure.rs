//! On Azure: identities in a group of their own, since the installer wants the cluster's group empty.

use serde_json::json;
use tightship_call::Tags;
use tightship_inputs::platform::{is_group_name, is_identity_name};
use tightship_inputs::{Given, Platform, Pool};
use tightship_source::{Change, Edit, Finding, Key, Rule, Span};

use super::job::Job;
use crate::Planner;
use crate::azure::{Group, Identity, verify};

/// The group that the user names, or else ours; and whether it was named.
fn group(job: &Job<'_>, given: Option<&Given>, suffix: &str) -> (Group, bool) {
    let own = || Group { name: format!("{}-{suffix}", job.site.owner.cluster), origin: job.config.name.span };
    (given.map_or_else(own, |given| Group { name: given.value.clone(), origin: given.span }), given.is_some())
}

fn cluster_group(job: &Job<'_>) -> (Group, bool) {
    let given = if let Platform::Azure { group, .. } = &job.config.platform { group.as_ref() } else { None };
    group(job, given, "rg")
}

fn home(job: &Job<'_>) -> (Group, bool) {
    group(job, job.cluster.settings.azure.identity_group.as_ref(), "identities-rg")
}

fn in_home(job: &Job<'_>, name: String, origin: Span) -> Identity {
    Identity { subscription: job.site.target.account.clone(), group: home(job).0.name, name, origin }
}

fn identity_for(job: &Job<'_>, pool: &Pool) -> Identity {
    in_home(job, job.name_for(pool, format!("{}-identity", job.site.owner.cluster.replace('.', "-"))), pool.span)
}

/// As upstream, pools share one identity, unless the Settings' name tells them apart.
fn made(job: &Job<'_>) -> Vec<Identity> {
    let mut all: Vec<_> = job.wanting().map(|pool| identity_for(job, pool)).collect();
    all.dedup_by(|a, b| a.name == b.name);
    all
}

/// `roles.bootstrap` is a resource id, or a name in the identities' group.
fn brought(job: &Job<'_>) -> Vec<Identity> {
    job.brought()
        .map(|(_, given)| {
            Identity::parse(&given.value, given.span).unwrap_or_else(|| in_home(job, given.value.clone(), given.span))
        })
        .collect()
}

pub(super) fn marks(cx: &mut Planner<'_, '_>, job: &Job<'_>) -> Vec<Tags> {
    let mut all: Vec<_> = made(job).iter().map(|identity| identity.tags(cx, job.site)).collect();
    all.extend([home(job).0, cluster_group(job).0].map(|group| group.tags(cx, job.site)));
    all
}

fn check(cx: &mut Planner<'_, '_>, job: &Job<'_>, made: &[Identity]) {
    for identity in made.iter().filter(|identity| !is_identity_name(&identity.name)) {
        job.refuse_name(
            cx,
            format!("`{}` is not an identity's name: 3 to 128 letters, digits, `-` and `_`", identity.name),
            identity.origin,
        );
    }
    let (home, cluster) = (home(job).0, cluster_group(job).0);
    for group in [&home, &cluster].into_iter().filter(|group| !is_group_name(&group.name)) {
        cx.report(Finding::new(
            Rule::NameInvalid,
            format!("`{}` cannot be a resource group's name", group.name),
            group.origin,
        ));
    }
    if home.name.eq_ignore_ascii_case(&cluster.name) {
        let finding = Finding::new(
            Rule::NameInvalid,
            "the identities cannot be in the cluster's own resource group",
            home.origin,
        );
        cx.report(finding.help("the installer wants that one empty, and deletes it with the cluster"));
    }
    for tag in job.cluster.settings.tags.iter().chain(&job.config.user_tags) {
        if tag.key.contains(['<', '>', '%', '&', '\\', '?', '/'])
            || tag.key.to_lowercase().starts_with("tightship:")
            || tag.key.to_lowercase().starts_with("kubernetes.io")
        {
            cx.report(Finding::new(
                Rule::TagInvalid,
                format!("the tag `{}` has a reserved prefix, or one of `<>%&\\?/`", tag.key),
                tag.span,
            ));
        }
    }
}

pub(super) fn ensure(cx: &mut Planner<'_, '_>, job: &Job<'_>) -> Vec<Edit> {
    let (site, made, (cluster, is_named)) = (job.site, made(job), cluster_group(job));
    // Left to itself, the installer makes a group with a random name.
    let scope = if is_named || !made.is_empty() {
        cluster.scope(site)
    } else {
        format!("/subscriptions/{}", site.target.account)
    };
    for identity in brought(job) {
        job.check_brought_name(cx, &identity.name, identity.origin);
        verify(cx, site, &identity, &scope);
    }
    if is_named {
        cluster.check_for_installer(cx, site, &job.config.name.value, !made.is_empty());
    }
    if made.is_empty() {
        return Vec::new();
    }
    check(cx, job, &made);
    let (home, is_home_named) = home(job);
    let (housed, scoped) = (home.ensure(cx, site, is_home_named), cluster.ensure(cx, site, is_named));
    made.iter().for_each(|identity| identity.ensure(cx, site, &cluster, (&housed, &scoped)));
    let amend = |pool| {
        let Identity { subscription, group, name, .. } = identity_for(job, pool);
        let listed = json!([{"name": name, "resourceGroup": group, "subscription": subscription}]);
        job.config.set_on(pool, "identity", json!({"type": "UserAssigned", "userAssignedIdentities": listed}))
    };
    let named = job
        .config
        .document
        .edit(&["platform", "azure", "resourceGroupName"].map(Key::from), Change::Set(cluster.name.into()));
    job.wanting().map(amend).chain((!is_named).then_some(named)).collect()
}

pub(super) fn remove(cx: &mut Planner<'_, '_>, job: &Job<'_>) -> Vec<Edit> {
    let (site, mut made, cluster) = (job.site, made(job), cluster_group(job).0);
    for identity in brought(job) {
        made.retain(|own| !own.id().eq_ignore_ascii_case(&identity.id()));
        let tags = identity.tags(cx, site);
        job.warn_if_ours(cx, &tags, &identity.name, identity.origin);
    }
    let (mut gone, mut leaving) = (Vec::new(), Vec::new());
    for identity in &made {
        let (steps, goes) = identity.remove(cx, site, &cluster);
        gone.extend(steps);
        leaving.extend(goes.then(|| identity.id()));
    }
    for group in [home(job).0, cluster].iter().filter(|_| !made.is_empty()) {
        group.remove(
            cx,
            site,
            job.cluster.account().recording.as_ref().and_then(|each| each.caller.as_deref()),
            &leaving,
            &gone,
        );
    }
    Vec::new()
}
