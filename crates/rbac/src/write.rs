//! Whether a user may write an object, judged in kube-apiserver's order.

use std::collections::BTreeSet;

use crate::object::GROUP;
use crate::{Access, Atom, Cluster, Key, Object, PolicyRule, User};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Create,
    Update,
    /// Server-side apply.
    Apply,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Allowed,
    /// The user lacks this verb.
    Forbidden(&'static str),
    /// The object grants these permissions, which the user does not hold.
    Escalation(BTreeSet<Atom>),
    /// An aggregated role could gather anything, so writing one takes every permission.
    NeedsEverything,
    MissingRole,
}

impl Cluster {
    fn may(&self, user: &User, verb: &str, key: &Key, name: &str) -> bool {
        self.allows(
            user,
            Access {
                verb,
                group: key.kind.group(),
                resource: key.kind.resource(),
                name,
                namespace: &key.namespace,
                ..Access::default()
            },
        )
    }

    /// The verb with which `user` would write `object`: a create, or whichever way of changing it the user has.
    pub(crate) fn usual_verb(&self, user: &User, object: &Object) -> Verb {
        let may = |verb| self.may(user, verb, &object.key, &object.key.name);
        match self.get(&object.key) {
            None => Verb::Create,
            Some(_) if !may("update") && may("patch") => Verb::Apply,
            Some(_) => Verb::Update,
        }
    }

    pub fn judge(&self, user: &User, verb: Verb, object: &Object) -> Decision {
        let (key, stored) = (&object.key, self.get(&object.key));
        // A POST's path has no name, so no rule with resource names can match it.
        let (asked, name) = match verb {
            Verb::Create => ("create", ""),
            Verb::Update => ("update", key.name.as_str()),
            Verb::Apply => ("patch", key.name.as_str()),
            Verb::Delete => ("delete", key.name.as_str()),
        };
        if !self.may(user, asked, key, name) {
            return Decision::Forbidden(asked);
        }
        let changes_nothing = stored.is_some_and(|stored| match verb {
            Verb::Update => stored.manifest() == object.manifest() && self.has_same_rules(stored, object),
            Verb::Apply => object.is_met_by(stored),
            Verb::Create | Verb::Delete => false,
        });
        let decision = if user.is_master() || changes_nothing || verb == Verb::Delete {
            Decision::Allowed
        } else {
            self.escalation(user, object, name)
        };
        let creates = stored.is_none() && matches!(verb, Verb::Update | Verb::Apply);
        if decision == Decision::Allowed && creates && !self.may(user, "create", key, name) {
            Decision::Forbidden("create")
        } else {
            decision
        }
    }

    /// A PUT replaces an aggregated role's gathered rules too, which is a change unless it repeats them.
    fn has_same_rules(&self, stored: &Object, object: &Object) -> bool {
        self.rules_of(stored).into_iter().map(PolicyRule::to_json).eq(object.rules.iter().map(PolicyRule::to_json))
    }

    fn escalation(&self, user: &User, object: &Object, name: &str) -> Decision {
        let key = &object.key;
        let missing = match &object.role {
            Some((role, _)) => {
                let bind = Access {
                    verb: "bind",
                    group: GROUP,
                    resource: role.kind.resource(),
                    name: &role.name,
                    namespace: &key.namespace,
                    ..Access::default()
                };
                match self.get(role) {
                    _ if self.allows(user, bind) => return Decision::Allowed,
                    Some(role) => self.lacking_of(user, &key.namespace, role),
                    None => return Decision::MissingRole,
                }
            }
            None if !key.kind.is_role() || self.may(user, "escalate", key, name) => return Decision::Allowed,
            None => self.lacking(user, &key.namespace, object.rules.iter().flat_map(PolicyRule::atoms)),
        };
        let aggregates = !object.selectors.is_empty()
            || (!name.is_empty() && self.get(key).is_some_and(|stored| !stored.selectors.is_empty()));
        let everything = || {
            [
                Atom::Resource { group: "*".into(), resource: "*".into(), name: None, verb: "*".into() },
                Atom::Url { url: "*".into(), verb: "*".into() },
            ]
        };
        match missing.is_empty() {
            false => Decision::Escalation(missing),
            true if aggregates && !self.lacking(user, &key.namespace, everything()).is_empty() => {
                Decision::NeedsEverything
            }
            true => Decision::Allowed,
        }
    }
}
