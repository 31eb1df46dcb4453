//! IAM deny policies that are given in files. Those in force already show in the test of the caller's permissions.

use serde_json::Value as Json;
use tightship_call::Reply;
use tightship_iam::Truth;
use tightship_iam::text::like_action;

use super::project::Level;
use super::{Project, Read};
use crate::governing::{list, texts};
use crate::{Governs, Ruling};

const EVERYONE: &str = "principalSet://goog/public:all";

/// Whether a rule's list has a permission, which a deny policy writes as `SERVICE.googleapis.com/RESOURCE.VERB`.
fn lists(rule: &Json, key: &str, permission: &str) -> bool {
    let (service, rest) = permission.split_once('.').unwrap_or_default();
    let whole = format!(
        "{}.googleapis.com/{rest}",
        if service == "resourcemanager" { "cloudresourcemanager" } else { service }
    );
    texts(rule, key).iter().any(|pattern| like_action(pattern, &whole))
}

/// Nothing that is read names the principal, so only a rule for everyone is known to be about it.
fn names(rule: &Json, key: &str) -> Truth {
    let living = texts(rule, key).into_iter().filter(|principal| !principal.starts_with("deleted:"));
    Truth::any(living.map(|principal| if principal == EVERYONE { Truth::Yes } else { Truth::Unknown }))
}

pub fn denials<'p, 'a: 'p>(read: Read<'_, 'a>, project: Project<'p>, permission: &str) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for policy in project.given.iter().filter(|each| each.kind == Governs::DenyPolicy) {
        let rules = list(&policy.body, "rules").iter().map(|rule| rule.at("denyRule"));
        let rules = rules.filter(|rule| {
            lists(rule, "deniedPermissions", permission) && !lists(rule, "exceptionPermissions", permission)
        });
        for rule in rules {
            let applies = project.tags(read, Vec::new()).meet(rule.at("denialCondition"));
            let is_named = names(rule, "deniedPrincipals").and(!names(rule, "exceptionPrincipals"));
            let is_over_it = match project.level(read, policy) {
                Level::At(_) | Level::Unplaced => Truth::Yes,
                Level::Numbered(_) => Truth::Unknown,
                Level::Elsewhere => Truth::No,
            };
            let doubt = match Truth::all([is_over_it, applies, is_named]) {
                Truth::No => continue,
                Truth::Yes => None,
                Truth::Unknown if is_over_it == Truth::Unknown => {
                    Some("which project its number names, as a snapshot tells")
                }
                Truth::Unknown if is_named == Truth::Yes => Some("the project's tags"),
                Truth::Unknown => Some("whether it names the caller; if it is in force, give a snapshot in its place"),
            };
            let name = policy.title().rsplit('/').next().unwrap_or_default().to_owned();
            rulings.push(Ruling::DenyPolicy { name, span: policy.span, doubt: doubt.map(str::to_owned) });
        }
    }
    rulings
}
