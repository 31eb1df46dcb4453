//! Who makes which program's calls.

use std::collections::BTreeMap;

use tightship_iam::Arn;

use super::presuming_enough;
use crate::Target;
use crate::aws::{Actor, Snapshot};

#[derive(Debug, Default)]
pub(super) struct Cast {
    actors: BTreeMap<String, Actor>,
    borrowing: Vec<&'static str>,
}

impl Cast {
    /// Casts a program that runs with the caller's own credentials.
    pub(super) fn as_caller(&mut self, name: &'static str, caller: &Actor) {
        self.actors.insert(name.to_owned(), caller.renamed(name));
        self.borrowing.push(name);
    }

    /// Casts a program that runs as `arn`, under the caller's guardrails. Its policies are those that the snapshot
    /// has for it, and otherwise taken to be what upstream asks for.
    pub(super) fn as_principal(&mut self, name: &str, arn: &Arn, caller: &Actor, known: &Snapshot) -> &mut Actor {
        let actor = caller.colleague(name, arn);
        let actor = match known.entity(arn) {
            Some(entity) => actor.being(entity),
            None => presuming_enough(actor),
        };
        self.actors.entry(name.to_owned()).insert_entry(actor).into_mut()
    }

    /// Casts the pods that exchange their tokens for a role's credentials.
    pub(super) fn add_token_exchange(&mut self, caller: &Actor, target: &Target) {
        let provider = target.iam_arn("oidc-provider", "/", &tightship_iam::text::ANY.to_string());
        self.actors.insert("token-exchange".into(), caller.web_identity("token-exchange", &provider));
    }

    pub(super) fn actor(&self, name: &str) -> Option<&Actor> {
        self.actors.get(name)
    }

    pub(super) fn uses_callers_credentials(&self, name: &str) -> bool {
        self.borrowing.contains(&name)
    }
}
