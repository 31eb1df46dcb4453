//! On GCP: a service account for each pool, with the roles that the installer would give its own.

use tightship_call::{DOMAIN, Tags};
use tightship_inputs::platform::is_email;
use tightship_inputs::{Platform, Pool};
use tightship_source::{Edit, Finding};

use super::job::Job;
use crate::Planner;
use crate::gcp::{Account, Grant, change_grants, verify};

const MASTER: &[&str] = &[
    "roles/compute.instanceAdmin",
    "roles/compute.networkAdmin",
    "roles/compute.securityAdmin",
    "roles/storage.admin",
];
const WORKER: &[&str] = &["roles/compute.viewer", "roles/storage.admin", "roles/artifactregistry.reader"];

/// In a shared VPC, the control plane also needs roles in the host project; a brought account can do with less there.
fn grants(job: &Job<'_>, purpose: &str, account: &Account, is_made: bool) -> Vec<Grant> {
    let host = if let Platform::Gcp { host_project, .. } = &job.config.platform { host_project.as_ref() } else { None };
    let on_host: &[&str] = if is_made {
        &["roles/compute.networkAdmin", "roles/compute.securityAdmin"]
    } else {
        &["roles/compute.networkUser"]
    };
    let own = if purpose == "worker" { WORKER } else { MASTER }.iter().map(|role| (&job.site.target.account, *role));
    let shared = host
        .filter(|_| purpose != "worker")
        .into_iter()
        .flat_map(|host| on_host.iter().map(|role| (&host.value, *role)));
    own.chain(shared)
        .map(|(project, role)| Grant { project: project.clone(), role, member: account.member() })
        .collect()
}

/// Upstream's `<infra>-m` and `<infra>-w`, spelt out where that would be too short.
fn account_for(job: &Job<'_>, pool: &Pool) -> Account {
    let cluster = job.site.owner.cluster.replace('.', "-");
    let suffix: String = pool.name.chars().take(if cluster.len() < 4 { usize::MAX } else { 1 }).collect();
    Account::new(&job.name_for(pool, format!("{cluster}-{suffix}")), &job.site.target.account, pool.span)
}

fn is_account_id(id: &str) -> bool {
    let is_spelt = id.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    (6..=30).contains(&id.len()) && is_spelt && id.starts_with(char::is_alphabetic) && !id.ends_with('-')
}

/// Reports the names that GCP would refuse, and says whether all is well.
fn check(cx: &mut Planner<'_, '_>, job: &Job<'_>) -> bool {
    let (mut emails, mut is_well) = (Vec::from_iter(job.brought().map(|(_, given)| given.value.clone())), true);
    for account in job.wanting().map(|pool| account_for(job, pool)) {
        let id = account.id();
        let fault = match () {
            () if !is_account_id(id) => {
                format!("`{id}` is not a service account's id: 6 to 30 small letters, digits and `-`")
            }
            () if emails.contains(&account.email) => format!("two service accounts would be named `{id}`"),
            () => String::new(),
        };
        if !fault.is_empty() {
            job.refuse_name(cx, fault, account.origin);
            is_well = false;
        }
        emails.push(account.email);
    }
    is_well
}

pub(super) fn marks(cx: &mut Planner<'_, '_>, job: &Job<'_>) -> Vec<Tags> {
    job.wanting().map(|pool| account_for(job, pool).tags(cx, &job.site.target)).collect()
}

pub(super) fn ensure(cx: &mut Planner<'_, '_>, job: &Job<'_>) -> Vec<Edit> {
    let (site, config) = (job.site, job.config);
    for (purpose, given) in job.brought() {
        if !is_email(&given.value) {
            cx.report(Finding::input("on GCP, `bootstrap` must be a service account's e-mail address", given.span));
            continue;
        }
        let account = Account { email: given.value.clone(), origin: given.span };
        job.check_brought_name(cx, account.id(), given.span);
        // What tightship made, and `--out` then brings, has the roles of a made account.
        let is_made = account.tags(cx, &site.target).get(DOMAIN) == Some(&site.owner.domain);
        verify(cx, &site.target, &account, &grants(job, purpose, &account, is_made));
    }
    if !check(cx, job) {
        return Vec::new();
    }
    let (mut made, mut wanted, mut edits) = (Vec::new(), Vec::new(), Vec::new());
    for pool in job.wanting() {
        let (account, cluster) = (account_for(job, pool), &site.owner.cluster);
        let (own, title) = (grants(job, &pool.name, &account, true), format!("{cluster}-{}-node", pool.name));
        let words = job
            .cluster
            .settings
            .roles
            .description_for(cluster, &pool.name)
            .unwrap_or(format!("The {} nodes of an OpenShift cluster", pool.name));
        if let Some(steps) = account.ensure(cx, site, (&title, &words), &own) {
            made.extend(steps);
            wanted.extend(own);
        }
        edits.push(job.config.set_on(pool, "serviceAccount", account.email.into()));
    }
    change_grants(cx, &site.target, &wanted, config.name.span, &made);
    edits
}

pub(super) fn remove(cx: &mut Planner<'_, '_>, job: &Job<'_>) -> Vec<Edit> {
    let target = &job.site.target;
    for (_, given) in job.brought().filter(|(_, given)| is_email(&given.value)) {
        let tags = Account { email: given.value.clone(), origin: given.span }.tags(cx, target);
        job.warn_if_ours(cx, &tags, &given.value, given.span);
    }
    let is_brought =
        |account: &Account| job.brought().any(|(_, given)| given.value.eq_ignore_ascii_case(&account.email));
    let accounts = job
        .wanting()
        .map(|pool| (pool, account_for(job, pool)))
        .filter(|(_, account)| is_account_id(account.id()) && !is_brought(account));
    let owned: Vec<_> = accounts
        .filter_map(|(pool, account)| {
            Some((account.owned(cx, job.site)?, grants(job, &pool.name, &account, true), account))
        })
        .collect();
    // Once an account has gone, nothing shows that its bindings were ours.
    let held: Vec<_> = owned.iter().flat_map(|(_, grants, _)| grants.clone()).collect();
    let revoked = change_grants(cx, target, &held, job.config.name.span, &[]);
    owned.into_iter().for_each(|(id, _, account)| account.remove(cx, target, id, &revoked));
    Vec::new()
}
