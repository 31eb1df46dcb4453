//! A service account. It takes no labels, so ours has its tags in its description.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Seen, StepId, Tags, Target, params};
use tightship_guardrails::gcp::{Policies, permission};
use tightship_source::{Rule, Severity, Span, listed};

use super::policy::Grant;
use crate::Planner;
use crate::owner::{Claim, Site};

#[derive(Clone, Debug)]
pub struct Account {
    pub email: String,
    pub origin: Span,
}

fn tags_of(account: &Json) -> Tags {
    let pairs = account
        .text("description")
        .split(' ')
        .filter(|word| word.starts_with("tightship:"))
        .filter_map(|word| word.split_once('='));
    // The marks come first, and win over the like in the user's own words.
    Tags(pairs.rev().map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}

impl Account {
    /// In a project that is scoped by a domain, `example.com:p`, the address turns the two around.
    pub(crate) fn new(id: &str, project: &str, origin: Span) -> Account {
        let host = project.split_once(':').map_or(project.to_owned(), |(domain, name)| format!("{name}.{domain}"));
        Account { email: format!("{id}@{host}.iam.gserviceaccount.com"), origin }
    }

    pub(crate) fn id(&self) -> &str {
        self.email.split('@').next().unwrap_or_default()
    }

    pub(crate) fn member(&self) -> String {
        format!("serviceAccount:{}", self.email)
    }

    /// The project that the address names; for one of Google's own making, the cluster's.
    pub fn project(&self, target: &Target) -> String {
        let host = self.email.split('@').nth(1).and_then(|host| host.strip_suffix(".iam.gserviceaccount.com"));
        host.map_or(target.account.clone(), |host| {
            host.split_once('.').map_or(host.to_owned(), |(name, domain)| format!("{domain}:{name}"))
        })
    }

    pub(crate) fn call(&self, target: &Target, api: &str) -> Call {
        target.call(api, params! {"project": self.project(target), "account": &self.email})
    }

    /// An account that is new or gone may be refused, and not missing, to one who may read it.
    fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, target: &Target, is_needed: bool) -> Seen<'a> {
        cx.on(format!("service account {}", self.id()), self.origin);
        let get = self.call(target, "iam:GetAccount");
        match cx.try_read(get.clone()) {
            Seen::Refused(reason)
                if reason.starts_with("PERMISSION_DENIED")
                    && permission(&mut |call| cx.peek(&call), target, &self.project(target), None, &get.action())
                        .is_none() =>
            {
                Seen::Missing
            }
            Seen::Refused(_) if is_needed => cx.read(get),
            seen => seen,
        }
    }

    pub(crate) fn tags(&self, cx: &mut Planner<'_, '_>, target: &Target) -> Tags {
        cx.peek(&self.call(target, "iam:GetAccount")).found().map(tags_of).unwrap_or_default()
    }

    /// Returns the steps that make it. Nothing if it is not ours, so that it is given no role.
    pub(crate) fn ensure(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        (title, words): (&str, &str),
        grants: &[Grant],
    ) -> Option<Vec<StepId>> {
        if let Some(actual) = self.observe(cx, &site.target, true).found() {
            if site.owner.claim(&tags_of(actual)) == Claim::Exported {
                verify(cx, &site.target, self, grants);
            } else if actual.at("disabled") == true {
                cx.report(cx.finding(
                    Rule::BroughtUnverified,
                    format!("someone has disabled {}, and it is left so", cx.subject()),
                ));
            }
            return site.owner.owns(cx, &tags_of(actual)).then(Vec::new);
        }
        let marks: Vec<_> = site.owner.tags().0.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let mut description = format!("{} {words}", marks.join(" "));
        description.truncate(description.floor_char_boundary(256));
        if !description.starts_with(&marks.join(" ")) {
            cx.report(
                cx.finding(Rule::NameInvalid, "the cluster's domain is too long for a service account's description"),
            );
        }
        let details = params! {"displayName": title.chars().take(100).collect::<String>(), "description": description};
        let params = params! {"project": &site.target.account, "body": params! {"accountId": self.id(), "serviceAccount": details}};
        Some(vec![cx.create(site.target.call("iam:CreateAccount", params), &[])])
    }

    /// The id by which it is deleted, if it is ours. That cannot hit a later account of the same name.
    pub(crate) fn owned(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Option<Param> {
        let seen = self.observe(cx, &site.target, true);
        let policies = Policies::read(&mut |call| cx.peek(&call), &site.target, &site.target.account);
        let mut members = policies.bindings.iter().flat_map(|binding| binding.texts("members", ""));
        if let Some(member) = members.find(|each| each.starts_with(&format!("deleted:{}?", self.member()))) {
            let finding = cx.finding(Rule::LeftBehind, format!("a deleted {} still has bindings", cx.subject()));
            cx.report(finding.help(format!("nothing shows that they were ours; remove `{member}` from the policy")));
        }
        seen.found()
            .map_or(!cx.is_live() && !seen.is_answered(), |actual| site.owner.owns(cx, &tags_of(actual)))
            .then_some(())?;
        // GCP deletes an account from under its machines.
        let all = cx.read(site.target.call("compute:ListInstances", params! {"project": &site.target.account}));
        let zones = all.found().and_then(|reply| reply.at("items").as_object()).into_iter().flatten();
        let uses_it = |machine: &&Json| machine.texts("serviceAccounts", "email").contains(&self.email);
        let users: Vec<_> = zones
            .flat_map(|(_, zone)| zone.list("instances"))
            .filter(uses_it)
            .map(|machine| machine.text("name"))
            .collect();
        if !users.is_empty() {
            let finding = cx.finding(Rule::InUse, format!("{} is still used by {}", cx.subject(), listed(users)));
            cx.report(finding.help("destroy the cluster first"));
        } else if let Some(zone) = all.list("unreachables").first() {
            cx.report(cx.finding(
                Rule::CallFailed,
                format!("the machines in `{}` could not be listed, and may use {}", zone.text(""), cx.subject()),
            ));
        }
        Some(seen.found().map_or(self.email.as_str(), |actual| actual.text("uniqueId")).into())
    }

    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, target: &Target, id: Param, after: &[StepId]) {
        cx.on(format!("service account {}", self.id()), self.origin);
        cx.delete(self.call(target, "iam:DeleteAccount").with("account", id), after);
    }
}

/// Whether a binding of `held` gives all that `needed` does.
fn includes(held: &str, needed: &str) -> bool {
    let wider: &[&str] = match needed {
        "roles/compute.instanceAdmin" => &["roles/compute.instanceAdmin.v1"],
        "roles/artifactregistry.reader" => &["roles/artifactregistry.writer", "roles/artifactregistry.admin"],
        _ => &[],
    };
    held == needed || wider.contains(&held) || (needed.starts_with("roles/compute.") && held == "roles/compute.admin")
}

/// A brought account must exist, be enabled, and have these roles.
pub(crate) fn verify(cx: &mut Planner<'_, '_>, target: &Target, account: &Account, grants: &[Grant]) {
    let (seen, subject) = (account.observe(cx, target, false), format!("the service account `{}`", account.email));
    match seen {
        Seen::Unknown => {
            cx.assume("brought service accounts exist and suit their use; a snapshot or a live run verifies that")
        }
        Seen::Missing => {
            let finding = cx.finding(Rule::BroughtMissing, format!("{subject} does not exist"));
            return cx.report(finding.help("have it made, or remove this line and tightship makes one"));
        }
        Seen::Refused(reason) => {
            cx.report(cx.finding(Rule::BroughtUnverified, format!("{subject} could not be read")).note(reason))
        }
        Seen::Found(actual) if actual.at("disabled") == true => {
            cx.report(cx.finding(Rule::BroughtMissing, format!("{subject} is disabled")))
        }
        Seen::Found(_) => {}
    }
    let mut read = BTreeMap::new();
    for Grant { project, role, member } in grants {
        let policies =
            read.entry(project).or_insert_with(|| Policies::read(&mut |call| cx.try_read(call), target, project));
        let has =
            |binding: &Json, fits: &dyn Fn(&str) -> bool| binding.texts("members", "").iter().any(|each| fits(each));
        let is_own = |binding: &Json| has(binding, &|each| each.eq_ignore_ascii_case(member));
        let gives = |binding: &Json| includes(binding.text("role"), role);
        if matches!(seen, Seen::Unknown)
            || policies.bindings.iter().any(|each| is_own(each) && gives(each) && each.at("condition").is_null())
        {
            continue;
        }
        // A condition, a group, or a custom or basic role may give it the same.
        let is_broad = |binding: &Json| {
            ["roles/owner", "roles/editor"].contains(&binding.text("role"))
                || !binding.text("role").starts_with("roles/")
        };
        let is_for_many = |binding: &Json| {
            has(binding, &|each| ["group:", "domain:", "principalSet:"].iter().any(|kind| each.starts_with(kind)))
        };
        let may = policies.is_partial
            || policies
                .bindings
                .iter()
                .any(|each| (is_own(each) && (gives(each) || is_broad(each))) || (gives(each) && is_for_many(each)));
        let (rule, lacks) = if may { (Rule::BroughtUnverified, "may lack") } else { (Rule::RolePermissions, "lacks") };
        let finding = cx
            .finding(rule, format!("{subject} {lacks} `{role}` on `{project}`"))
            .help("grant it that role; the installer gives a brought account none");
        // Only a cluster that pulls from Artifact Registry needs this one.
        cx.report(if role.contains("artifactregistry") { finding.severity(Severity::Warning) } else { finding });
    }
}
