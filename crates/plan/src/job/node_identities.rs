//! An install-config's roles and instance profiles, and the config that makes the installer use them.

use std::collections::BTreeMap;

use tightship_call::{CLUSTER, DOMAIN, Needs, Release, Reply, Seen, Tags, params};
use tightship_inputs::{Given, InstallConfig, Pool, unknown_fields};
use tightship_source::{Change, Edit, Finding, Key, Rule, Span};

use super::install::{Install, sites_in_use};
use super::role_set::RoleSet;
use crate::aws::needs;
use crate::aws::resource::Handle;
use crate::aws::resource::instance_profile::InstanceProfile;
use crate::aws::resource::role::{Role, Trust, check_name};
use crate::owner::{Claim, Site};
use crate::{Goal, Output, Planner};

/// What is planned of the bootstrap machine's identity.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Bootstrap {
    /// The installer or someone else makes the machine, so there is only the profile that Settings ask for.
    Elsewhere,
    /// We make the machine, which has these needs for its config.
    Reading(Needs),
    Gone,
    /// It is removed, and no other identity is.
    Alone,
}

/// What a pool's machines are launched with.
#[derive(Clone, Debug)]
pub(super) struct Profile {
    pub(super) name: String,
    /// It is ready once the profile holds it.
    pub(super) role: Handle,
    pub(super) is_brought: bool,
}

pub(super) type Profiles = BTreeMap<String, Profile>;

/// A profile and the role in it.
struct Identity {
    /// The pools whose machines use it.
    pools: Vec<String>,
    profile: InstanceProfile,
    role: Source,
    needs: Needs,
}

enum Source {
    Made(Box<Role>),
    Brought(Given),
}

impl Identity {
    fn made(&self) -> Option<&Role> {
        match &self.role {
            Source::Made(role) => Some(role),
            Source::Brought(_) => None,
        }
    }

    fn role_name(&self) -> &str {
        match &self.role {
            Source::Made(role) => &role.name,
            Source::Brought(name) => &name.value,
        }
    }
}

fn needs_of(pool: &str) -> Needs {
    needs::of_role(if pool == "edge" { "worker" } else { pool }, &[])
}

fn identities(config: &InstallConfig, roles: &RoleSet<'_>, bootstrap: &Bootstrap) -> Vec<Identity> {
    let (infra, settings) = (&roles.site.owner.cluster, &roles.cluster.settings.roles);
    let identity = |pool: &str, brought: Option<&Given>, span: Span| {
        let needs = match bootstrap {
            Bootstrap::Reading(more) if pool == "bootstrap" => needs_of(pool).and(more),
            _ => needs_of(pool),
        };
        let made = || Role {
            policy_name: format!("{infra}-{pool}-policy"),
            ..roles.describe(pool, format!("{infra}-{pool}-role"), Trust::Ec2, needs, span)
        };
        let origin = brought.map_or(span, |role| role.span);
        Identity {
            pools: vec![pool.to_owned()],
            profile: InstanceProfile {
                name: format!("{infra}-{pool}-profile"),
                path: settings.path().to_owned(),
                origin,
            },
            role: brought.map_or_else(|| Source::Made(Box::new(made())), |role| Source::Brought(role.clone())),
            needs: needs_of(pool),
        }
    };
    let wanting: Vec<&Pool> = config.pools.iter().filter(|pool| pool.profile.is_none()).collect();
    let role_of = |name: &str| {
        wanting.iter().find(|pool| pool.name == name).map(|pool| pool.role.as_ref().map(|role| &role.value))
    };
    // As upstream, the edge pool shares the workers' identity unless it asks for another.
    let shared = role_of("edge").is_some() && role_of("edge") == role_of("worker");
    let mut all = Vec::new();
    for pool in wanting.iter().filter(|pool| !(shared && pool.name == "edge")) {
        let each = all.push_mut(identity(&pool.name, pool.role.as_ref(), pool.span));
        each.pools.extend((shared && pool.name == "worker").then(|| "edge".to_owned()));
    }
    let borrows =
        config.pools.iter().any(|pool| pool.is_control_plane() && (pool.role.is_some() || pool.profile.is_some()));
    if *bootstrap == Bootstrap::Alone {
        all.clear();
    }
    match (&settings.bootstrap, bootstrap) {
        (_, Bootstrap::Gone) | (None, Bootstrap::Elsewhere) => {}
        (Some(role), _) => all.push(identity("bootstrap", Some(role), role.span)),
        (None, _) => all.extend((!borrows).then(|| identity("bootstrap", None, config.name.span))),
    }
    all
}

/// What the installer would refuse about a pool's role or profile.
fn check_fields(config: &InstallConfig, bootstrap: Option<&Given>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut check = |given: &Given, key: &str, kind: &str, limit, pool: Option<&Pool>| {
        let name = given.value.rsplit('/').next().unwrap_or_default();
        if name == given.value {
            return findings.extend(check_name(kind, name, limit, given.span));
        }
        let mut finding =
            Finding::new(Rule::RoleFieldInvalid, format!("`{key}` takes a name, not an ARN or a path"), given.span);
        if let Some(pool) = pool.filter(|_| check_name(kind, name, limit, given.span).is_none()) {
            finding = finding.fix([config.document.edit(&config.path_of(pool, key), Change::Set(name.into()))]);
        }
        findings.push(finding.help(format!("write `{key}: {name}`")));
    };
    for pool in &config.pools {
        pool.role.iter().for_each(|role| check(role, "iamRole", "role", 64, Some(pool)));
        pool.profile.iter().for_each(|profile| check(profile, "iamProfile", "instance profile", 128, Some(pool)));
    }
    bootstrap.iter().for_each(|role| check(role, "bootstrap", "role", 64, None));
    for role in config.pools.iter().filter(|pool| pool.sets_both).filter_map(|pool| pool.role.as_ref()) {
        let finding =
            Finding::new(Rule::RoleFieldInvalid, "`iamRole` and `iamProfile` cannot be given together", role.span);
        findings
            .push(finding.help("keep `iamProfile` if that profile already holds the role, and otherwise `iamRole`"));
    }
    findings
}

pub(super) fn plan(cx: &mut Planner<'_, '_>, install: &Install<'_>, bootstrap: &Bootstrap) -> Profiles {
    let mut profiles = Profiles::new();
    let Install { cluster, config, .. } = *install;
    unknown_fields(&config.document).into_iter().for_each(|finding| cx.report(finding));
    let faults = check_fields(config, cluster.settings.roles.bootstrap.as_ref());
    if !faults.is_empty() {
        faults.into_iter().for_each(|finding| cx.report(finding));
        return profiles;
    }
    let (now, earlier) = install.sites(cx, &[&cluster.settings.tags, &config.user_tags]);
    if cx.goal == Goal::Destroy && !install.has_infra_id() {
        warn_of_other_infra_ids(cx, config, &now);
    }
    for site in &sites_in_use(cx, now, earlier, |cx, site| was_begun(cx, config, &RoleSet { site, cluster })) {
        match cx.goal {
            Goal::Apply => profiles = ensure(cx, config, &RoleSet { site, cluster }, bootstrap),
            Goal::Destroy => remove(cx, config, &RoleSet { site, cluster }, bootstrap),
        }
        name_former_profiles(cx, config, &RoleSet { site, cluster });
    }
    profiles
}

/// Names the profiles that were made for pools which have gone, or now bring another.
fn name_former_profiles(cx: &mut Planner<'_, '_>, config: &InstallConfig, roles: &RoleSet<'_>) {
    let (site, made) = (roles.site, identities(config, roles, &Bootstrap::Gone));
    for name in ["master", "worker", "edge"].map(|pool| format!("{}-{pool}-profile", site.owner.cluster)) {
        let is_brought = config.pools.iter().any(|pool| pool.profile.as_ref().is_some_and(|given| given.value == name));
        if !cx.looks_around || is_brought || made.iter().any(|identity| identity.profile.name == name) {
            continue;
        }
        let profile =
            InstanceProfile { name, path: roles.cluster.settings.roles.path().to_owned(), origin: config.name.span };
        profile.name_if_left(cx, site);
    }
}

/// Without the infra id, a destroy would find nothing of what was made with it, and call that success.
fn warn_of_other_infra_ids(cx: &mut Planner<'_, '_>, config: &InstallConfig, site: &Site) {
    let start: String = config.name.value.replace('.', "-").chars().take(20).collect();
    let all = cx.peek(&site.target.call("iam:ListInstanceProfiles", params! {}));
    for name in all
        .list("InstanceProfiles")
        .iter()
        .map(|each| each.text("InstanceProfileName"))
        .filter(|name| name.starts_with(&start))
    {
        let tags = Tags::from_reply(
            cx.peek(&site.target.call("iam:GetInstanceProfile", params! {"InstanceProfileName": name}))
                .list("InstanceProfile/Tags"),
        );
        if let Some(id) =
            tags.get(CLUSTER).filter(|id| *id != site.owner.cluster && tags.get(DOMAIN) == Some(&site.owner.domain))
        {
            let finding = Finding::new(
                Rule::LeftBehind,
                format!("what was made for this cluster under the infra id `{id}` stays"),
                config.name.span,
            );
            cx.report(finding.help(format!("to remove it, add `--infra-id {id}`")));
        }
    }
}

/// Whether any of the identities exists and is marked as this site's.
fn was_begun(cx: &mut Planner<'_, '_>, config: &InstallConfig, roles: &RoleSet<'_>) -> bool {
    let Site { target, owner, .. } = roles.site;
    let mut begun = false;
    for identity in identities(config, roles, &Bootstrap::Elsewhere) {
        let profile = target.call("iam:GetInstanceProfile", params! {"InstanceProfileName": &identity.profile.name});
        let role =
            identity.made().map(|role| (target.call("iam:GetRole", params! {"RoleName": &role.name}), "Role/Tags"));
        for (call, path) in role.into_iter().chain([(profile, "InstanceProfile/Tags")]) {
            let seen = cx.peek(&call);
            if matches!(seen, Seen::Refused(_)) {
                cx.assume(format!("no identity was made under the name `{}`, which the caller may not read; `policy --live`, run by one who may, covers those", owner.cluster));
            }
            begun |= matches!(owner.claim(&Tags::from_reply(seen.list(path))), Claim::Ours | Claim::Exported);
        }
    }
    begun
}

fn ensure(cx: &mut Planner<'_, '_>, config: &InstallConfig, roles: &RoleSet<'_>, bootstrap: &Bootstrap) -> Profiles {
    let (identities, mut profiles) = (identities(config, roles, bootstrap), Profiles::new());
    let made: Vec<_> = identities.iter().filter_map(Identity::made).collect();
    let brought: Vec<_> = identities.iter().filter(|each| each.made().is_none()).map(Identity::role_name).collect();
    let long = identities
        .iter()
        .filter_map(|each| check_name("instance profile", &each.profile.name, 128, each.profile.origin));
    long.for_each(|finding| cx.report(finding));
    if !roles.check(cx, &made, &brought) {
        return profiles;
    }
    // An older installer makes the profile itself, under the name that ours would have.
    let names_profiles = *bootstrap != Bootstrap::Elsewhere || roles.cluster.release() >= Release::four(17);
    for identity in &identities {
        let mut role = match &identity.role {
            Source::Made(role) => roles.ensure(cx, role, &[]),
            Source::Brought(name) => {
                roles.verify(cx, roles.brought(&name.value, &Trust::Ec2, &identity.needs, name.span))
            }
        };
        if names_profiles || identity.pools == ["bootstrap"] {
            role.ready.extend(identity.profile.ensure(cx, roles.site, &role));
        }
        let profile = Profile { name: identity.profile.name.clone(), role, is_brought: identity.made().is_none() };
        profiles.extend(identity.pools.iter().map(|pool| (pool.clone(), profile.clone())));
    }
    for pool in &config.pools {
        let Some(given) = &pool.profile else { continue };
        let role = roles.verify_profile(cx, given, &needs_of(&pool.name));
        profiles.insert(pool.name.clone(), Profile { name: given.value.clone(), role, is_brought: true });
    }
    if let (Bootstrap::Reading(needs), Some(master)) = (bootstrap, profiles.get("master").cloned()) {
        let profile = profiles.entry("bootstrap".into()).or_insert(master);
        profile.is_brought.then(|| roles.check_admitted(cx, &profile.role, needs));
    }
    let edits = if roles.cluster.release() >= Release::four(17) {
        amendments(config, &identities)
    } else {
        role_amendments(config, &identities)
    };
    cx.output(Output::Amended { name: "install-config.yaml".into(), document: config.document.clone(), edits });
    profiles
}

/// The edits that give every pool its role, for an installer that takes no profile.
fn role_amendments(config: &InstallConfig, identities: &[Identity]) -> Vec<Edit> {
    let edit = |pool: &Pool| {
        let role = identities.iter().find(|identity| identity.pools.contains(&pool.name))?.made()?;
        Some(config.set_on(pool, "iamRole", role.name.as_str().into()))
    };
    config.pools.iter().filter_map(edit).collect()
}

/// The edits that give every pool its profile. The installer refuses a role beside a profile, so roles go.
fn amendments(config: &InstallConfig, identities: &[Identity]) -> Vec<Edit> {
    let edit = |path: &[Key], change| config.document.edit(path, change);
    let mut edits = Vec::new();
    for pool in &config.pools {
        let Some(identity) = identities.iter().find(|identity| identity.pools.contains(&pool.name)) else { continue };
        let name = identity.profile.name.as_str();
        let own_role = pool.role.is_some() && config.path_of(pool, "iamRole") == pool.field_path("iamRole");
        if own_role && config.document.root.at(&pool.field_path("iamProfile")).is_none() {
            edits.push(edit(&pool.field_path("iamRole"), Change::Rename("iamProfile".into())));
        }
        edits.push(config.set_on(pool, "iamProfile", name.into()));
        edits.extend(pool.is_written.then(|| edit(&pool.field_path("iamRole"), Change::Remove)));
    }
    edits.push(edit(&InstallConfig::default_path("iamRole"), Change::Remove));
    edits
}

fn remove(cx: &mut Planner<'_, '_>, config: &InstallConfig, roles: &RoleSet<'_>, bootstrap: &Bootstrap) {
    let site = roles.site;
    for identity in identities(config, roles, bootstrap) {
        let freed = identity.profile.remove(cx, site, identity.role_name());
        let profiles = Vec::from_iter(freed.as_ref().map(|_| identity.profile.name.clone()));
        identity.made().iter().for_each(|role| role.remove(cx, site, &profiles, &freed.clone().unwrap_or_default()));
    }
    for profile in
        config.pools.iter().filter_map(|pool| pool.profile.as_ref()).filter(|_| *bootstrap != Bootstrap::Alone)
    {
        let seen =
            cx.peek(&site.target.call("iam:GetInstanceProfile", params! {"InstanceProfileName": &profile.value}));
        let tags = Tags::from_reply(seen.list("InstanceProfile/Tags"));
        if site.owner.has_made(&tags) {
            let message = format!(
                "the profile `{}` was made by tightship, but this config brings it, so it stays",
                profile.value
            );
            cx.report(
                Finding::new(Rule::LeftBehind, message, profile.span)
                    .help("to remove it, run `destroy` with the config that `apply` was given"),
            );
        }
    }
}
