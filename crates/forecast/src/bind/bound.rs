//! What a cluster gives the model.

use std::sync::Arc;

use tightship_call::{Actor, ExpectedCall};

use crate::bindings::Bindings;
use crate::model::ClusterKind;

#[derive(Debug)]
pub(crate) struct Bound {
    pub(crate) kind: ClusterKind,
    pub(crate) bindings: Bindings,
    pub(crate) actors: Vec<Arc<Actor>>,
    /// Permissions that upstream gives the cluster's roles, beside those that the model lists.
    pub(crate) listed: Vec<ExpectedCall>,
    /// The case in which a listed permission matters, unless a pre-check makes it certain to.
    pub(crate) unused_if: Option<&'static str>,
    pub(crate) assumptions: Vec<String>,
}

impl Bound {
    pub(super) fn new(kind: ClusterKind, bindings: Bindings, actors: Vec<Arc<Actor>>) -> Bound {
        Bound { kind, bindings, actors, listed: Vec::new(), unused_if: None, assumptions: Vec::new() }
    }

    pub(crate) fn actor(&self, name: &str) -> Option<&Arc<Actor>> {
        self.actors.iter().find(|actor| actor.name == name)
    }
}
