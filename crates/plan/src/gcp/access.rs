//! What the caller may do in a project, by GCP's own word, and the organisation's constraints that bite.

use std::collections::BTreeMap;

use tightship_source::Span;

use super::policy::Policies;
use crate::input::install_config::CredentialsMode;
use crate::rest::{Authority, Route, Ruling};
use crate::{Call, Param, Planner, Reply, Seen, Target, Verdict};

const NO_ACCOUNTS: &str = "disableServiceAccountCreation";
const NO_KEYS: &str = "disableServiceAccountKeyCreation";
const MAKE_KEYS: &str = "iam.serviceAccountKeys.create";
const ON_ACCOUNTS: [&str; 3] = ["iam.serviceAccounts.actAs", "iam.serviceAccounts.delete", "iam.serviceAccounts.get"];
const ON_PROJECTS: [&str; 3] = ["iam.serviceAccounts.create", MAKE_KEYS, "resourcemanager.projects.setIamPolicy"];

pub(super) type Read<'r, 'a> = &'r mut dyn FnMut(Call) -> Seen<'a>;

/// The objections to each call, by its key.
#[derive(Debug, Default)]
pub(crate) struct Access(BTreeMap<String, Vec<Ruling>>);

/// Whether the caller holds a permission on the project or, failing that, on one account.
pub(super) fn permission(
    read: Read<'_, '_>,
    target: &Target,
    project: &str,
    account: Option<&str>,
    name: &str,
) -> Option<Ruling> {
    let asking = |names: &[&str]| params! {"project": project, "body": params! {"permissions": Param::list(names.iter().copied())}};
    let holds = |seen: Seen<'_>| seen.list("permissions").iter().any(|held| held == name);
    let seen = read(target.call("cloudresourcemanager:TestProject", asking(&[ON_ACCOUNTS, ON_PROJECTS].concat())));
    if holds(seen) {
        return None;
    }
    let own =
        account.map(|account| read(target.call("iam:TestAccount", asking(&ON_ACCOUNTS).with("account", account))));
    match seen {
        _ if own.is_some_and(holds) => None,
        Seen::Found(_) => Some(Ruling::denied(
            format!("it does not hold that on `{project}`"),
            None,
            "grant it a role that does; `tightship policy` prints one",
        )),
        Seen::Refused(reason) => Some(Ruling::unread(format!("its permissions could not be tested ({reason})"))),
        Seen::Missing | Seen::Unknown => Some(Ruling::unread("its permissions are not known")),
    }
}

/// A constraint has an older and a managed form, and either bites. Only the newer API, which may be off, shows both.
fn constraint(read: Read<'_, '_>, target: &Target, project: &str, stem: &str) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for name in [format!("iam.{stem}"), format!("iam.managed.{stem}")] {
        let mut seen = read(target.call("orgpolicy:GetConstraint", params! {"project": project, "name": &name}));
        if matches!(seen, Seen::Refused(_) | Seen::Missing) && !name.contains("managed") {
            let body = params! {"constraint": format!("constraints/{name}")};
            seen = read(target.call("cloudresourcemanager:GetConstraint", params! {"project": project, "body": body}));
        }
        let is_on = seen.list("spec/rules").iter().any(|rule| rule.at("enforce") == true)
            || seen.found().is_some_and(|reply| reply.at("booleanPolicy/enforced") == true);
        let help = "bring existing service accounts, or ask for an exception";
        rulings.extend(match seen {
            _ if is_on => {
                Some(Ruling::denied(format!("the organisation's constraint `{name}` forbids that"), Some(&name), help))
            }
            Seen::Found(_) => None,
            Seen::Refused(reason) => {
                Some(Ruling::unread(format!("the constraint `{name}` could not be read ({reason})")))
            }
            Seen::Missing | Seen::Unknown => Some(Ruling::unread("the organisation's constraints are not known")),
        });
    }
    rulings
}

impl Access {
    pub(crate) fn survey<'c>(read: Read<'_, '_>, calls: impl Iterator<Item = &'c Call>) -> Access {
        let mut access = Access::default();
        for call in calls.filter(|call| Route::of(call).is_some_and(|route| !route.is_read())) {
            let (target, project) = (&call.target, call.params.at("project").text().unwrap_or_default());
            let mut rulings = Vec::from_iter(permission(
                read,
                target,
                &project,
                call.params.at("account").text().as_deref(),
                &call.action(),
            ));
            if call.operation == "CreateAccount" {
                rulings.extend(constraint(read, target, &project, NO_ACCOUNTS));
            }
            // The test says that such an administrator holds the permission, whichever roles it may grant.
            let policies = if call.operation == "SetPolicy" {
                Policies::read(read, target, &project)
            } else {
                Policies::default()
            };
            if policies.limit_grants() {
                let why = "a binding's condition limits which roles may be granted";
                rulings.push(Ruling::unknown(
                    why,
                    None,
                    "check its `modifiedGrantsByRole` against the roles that `plan --verbose` shows",
                ));
            } else if policies.is_partial && rulings.is_empty() {
                rulings.push(Ruling::unread(
                    "a policy above the project could not be read, and may limit which roles are granted",
                ));
            }
            access.0.insert(call.key(), rulings);
        }
        access
    }
}

impl Authority for Access {
    fn objections(&self, call: &Call) -> Vec<Ruling> {
        self.0.get(&call.key()).cloned().unwrap_or_else(|| vec![Ruling::unread("its permissions are not known")])
    }
}

/// In mint mode the cluster makes an account and a key for each operator. With no mode, it mints if its caller could.
pub(crate) fn check_minting(cx: &mut Planner<'_, '_>, target: &Target, mode: CredentialsMode, origin: Span) {
    let mut read = |call| cx.peek(&call);
    let project = &target.account;
    let doubt = match mode {
        CredentialsMode::Mint => None,
        CredentialsMode::Unset => permission(&mut read, target, project, None, MAKE_KEYS),
        CredentialsMode::Manual | CredentialsMode::Passthrough => return,
    };
    if doubt.as_ref().is_some_and(|ruling| ruling.verdict == Verdict::Denied) {
        return;
    }
    let rulings = [(NO_KEYS, MAKE_KEYS), (NO_ACCOUNTS, "iam.serviceAccounts.create")]
        .map(|(stem, action)| (constraint(&mut read, target, project, stem), action));
    for (ruling, action) in
        rulings.into_iter().flat_map(|(rulings, action)| rulings.into_iter().map(move |ruling| (ruling, action)))
    {
        if ruling.verdict != Verdict::Denied && !cx.is_live() {
            cx.assume(
                "the organisation lets the cluster mint accounts and keys; a snapshot or a live run verifies that",
            );
        } else {
            let verdict = if doubt.is_some() { Verdict::Unknown } else { ruling.verdict };
            let ruling = Ruling { verdict, help: "set `credentialsMode` to Manual or Passthrough", ..ruling };
            cx.report(ruling.finding("credentials-operator", &[action.to_owned()].into(), origin));
        }
    }
}
