//! Whether a principal may act at a scope: its roles, and the deny assignments and locks over it.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Seen, Target, params};
use tightship_iam::Truth;
use tightship_iam::text::like;

use super::scope::{cut, is_within, scope_of};
use crate::Ruling;

const EVERYONE: &str = "00000000-0000-0000-0000-000000000000";

/// A list, or why it is not known.
type Listed = Result<Vec<Json>, String>;

/// What bears on one resource group, or on a subscription.
#[derive(Debug)]
struct Place {
    assignments: Listed,
    denials: Listed,
    locks: Listed,
}

#[derive(Debug, Default)]
pub struct Access {
    principal: Option<String>,
    places: BTreeMap<String, Place>,
    /// Each role's definition, by its GUID.
    roles: BTreeMap<String, Json>,
}

pub fn role_of(assignment: &Json) -> String {
    assignment.text("properties/roleDefinitionId").rsplit('/').next().unwrap_or_default().to_lowercase()
}

fn unless_conditional(holder: &Json) -> Truth {
    if holder.text("condition").is_empty() { Truth::Yes } else { Truth::Unknown }
}

/// Whether some block lists the action and does not take it back in its own `notActions`.
fn covers(permissions: &[Json], action: &str) -> Truth {
    let lists = |block: &Json, name| {
        Truth::any(block.texts(name, "").iter().map(|pattern| like(&pattern.to_lowercase(), &action.to_lowercase())))
    };
    Truth::any(
        permissions
            .iter()
            .map(|block| Truth::all([lists(block, "actions"), !lists(block, "notActions"), unless_conditional(block)])),
    )
}

/// What a listing has for the resource group of `scope`.
pub(super) fn listed<'a>(
    read: &mut dyn FnMut(Call) -> Seen<'a>,
    target: &Target,
    api: &str,
    params: &Param,
    scope: &str,
) -> Listed {
    let [own, above] = [4, 2].map(|names| read(target.call(api, params.clone().with("scope", cut(scope, names)))));
    // A group that does not exist yet has just what its subscription has.
    match if own.found().is_some() || matches!(own, Seen::Refused(_)) { own } else { above } {
        Seen::Found(reply) => Ok(reply.list("value").to_vec()),
        Seen::Refused(reason) => Err(format!("could not be read ({reason})")),
        Seen::Missing | Seen::Unknown => Err("are not known".to_owned()),
    }
}

impl Access {
    /// Reads what bears on `principal` at each of the scopes.
    pub fn survey<'a>(
        read: &mut dyn FnMut(Call) -> Seen<'a>,
        target: &Target,
        principal: Option<&str>,
        scopes: impl IntoIterator<Item = String>,
    ) -> Access {
        let mut access = Access { principal: principal.map(str::to_lowercase), ..Access::default() };
        let Some(principal) = principal else { return access };
        for scope in scopes {
            let (place, subscription) = (cut(&scope, 4), cut(&scope, 2));
            if access.places.contains_key(&place) {
                continue;
            }
            let assignments = listed(read, target, "arm:ListAssignments", &params! {"principal": principal}, &scope);
            let [denials, locks] =
                ["arm:ListDenials", "arm:ListLocks"].map(|api| listed(read, target, api, &params! {}, &scope));
            for role in assignments.iter().flatten().map(role_of) {
                let seen = [&subscription, &place]
                    .map(|scope| read(target.call("arm:GetRole", params! {"scope": scope, "name": &role})));
                access
                    .roles
                    .extend(seen.into_iter().find_map(Seen::found).map(|reply| (role, reply.at("properties").clone())));
            }
            access.places.insert(place, Place { assignments, denials, locks });
        }
        access
    }

    /// What roles and deny assignments have against an action.
    pub fn rule(&self, action: &str, scope: &str) -> Vec<Ruling> {
        let Some(place) = self.places.get(&cut(scope, 4)) else {
            return vec![Ruling::unread("its roles are not known")];
        };
        let denials = each(&place.denials, "deny assignments", |denial| {
            self.denial(place, denial.at("properties"), action, scope)
        });
        self.grant(place, action, scope).into_iter().chain(denials).collect()
    }

    fn grant(&self, place: &Place, action: &str, scope: &str) -> Option<Ruling> {
        let assignments = match &place.assignments {
            Ok(all) => all.iter().filter(|each| is_within(scope, each.text("properties/scope"))),
            Err(why) => return Some(Ruling::unread(format!("its role assignments {why}"))),
        };
        let mut doubt = None;
        for assignment in assignments {
            let Some(role) = self.roles.get(&role_of(assignment)) else {
                doubt = Some(Ruling::unread(format!("its role `{}` could not be read", role_of(assignment))));
                continue;
            };
            let name = role.text("roleName");
            match Truth::all([
                covers(role.list("permissions"), action),
                unless_conditional(assignment.at("properties")),
            ]) {
                Truth::Yes => return None,
                Truth::Unknown => doubt = Some(Ruling::ConditionalRole(name.to_owned())),
                Truth::No => {}
            }
        }
        doubt.or_else(|| Some(Ruling::NoRole { scope: cut(scope, 4) }))
    }

    /// Whether the principal is among these. Resource Manager shows a group's members only through their assignments.
    fn is_among(&self, place: &Place, principals: &[Json]) -> Truth {
        let is = |each: &Json| {
            let id = each.text("id").to_lowercase();
            let is_own_group = place
                .assignments
                .iter()
                .flatten()
                .any(|held| held.text("properties/principalId").eq_ignore_ascii_case(&id));
            match id == EVERYONE || Some(&id) == self.principal.as_ref() || is_own_group {
                false if !["User", "ServicePrincipal"].contains(&each.text("type")) => Truth::Unknown,
                is => is.into(),
            }
        };
        Truth::any(principals.iter().map(is))
    }

    fn denial(&self, place: &Place, denial: &Json, action: &str, scope: &str) -> Option<Ruling> {
        let at = denial.text("scope");
        let reaches = if denial.at("doNotApplyToChildScopes") == true {
            scope.eq_ignore_ascii_case(at)
        } else {
            is_within(scope, at)
        };
        let names = Truth::all([
            self.is_among(place, denial.list("principals")),
            !self.is_among(place, denial.list("excludePrincipals")),
        ]);
        let name = denial.text("denyAssignmentName");
        match Truth::all([
            reaches.into(),
            names,
            covers(denial.list("permissions"), action),
            unless_conditional(denial),
        ]) {
            Truth::No => None,
            truth => Some(Ruling::DenyAssignment { name: name.to_owned(), is_certain: truth == Truth::Yes }),
        }
    }
}

fn each(listed: &Listed, what: &str, rule: impl Fn(&Json) -> Option<Ruling>) -> Vec<Ruling> {
    match listed {
        Ok(all) => all.iter().filter_map(rule).collect(),
        Err(why) => vec![Ruling::unread(format!("the {what} {why}"))],
    }
}

impl Access {
    /// Everything that stands against a call. Roles count only if it `is_the_principals`.
    pub fn rulings(&self, call: &Call, is_the_principals: bool) -> Vec<Ruling> {
        let Some(scope) = scope_of(call) else { return vec![Ruling::unread("its scope is not known")] };
        let action = call.action();
        let mut rulings = if is_the_principals { self.rule(&action, &scope) } else { Vec::new() };
        let is_sent = ["/write", "/delete", "/listKeys/action"].iter().any(|end| action.ends_with(end));
        let Some(place) = self.places.get(&cut(&scope, 4)).filter(|_| is_sent) else { return rulings };
        rulings.extend(each(&place.locks, "locks", |lock| {
            let id = lock.text("id").to_lowercase();
            let (at, name) = (id.split("/providers/microsoft.authorization/locks/").next()?, lock.text("name"));
            let is_inside = action.ends_with("/resourceGroups/delete") && is_within(at, &scope);
            let bites = (is_within(&scope, at) || is_inside)
                && (action.ends_with("/delete") || lock.text("properties/level") == "ReadOnly");
            bites.then(|| Ruling::Lock(name.to_owned()))
        }));
        rulings
    }
}
