//! Which ClusterRoles take in the rules of which, kept current as roles are written.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use compact_str::CompactString as Text;

use crate::{Key, Kind, Object};

type Links = HashMap<Key, BTreeSet<Key>>;
/// Roles by the key of a label. Those under none have to be tried with every other.
type ByLabel = HashMap<Option<Text>, HashMap<Key, Arc<Object>>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Aggregation {
    /// The aggregated roles, by a label that each of their selectors demands.
    selecting: ByLabel,
    /// The roles that have something to give, by each of their labels.
    giving: ByLabel,
    selects: Links,
    selected_by: Links,
}

fn labels(role: &Object) -> impl Iterator<Item = Option<Text>> {
    role.labels.keys().cloned().map(Some).chain([None])
}

/// `start`, and all that the links lead to from there.
fn reach<'a>(links: &'a Links, start: &'a Key) -> BTreeSet<&'a Key> {
    let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
    while let Some(key) = pending.pop() {
        pending.extend(links.get(key).into_iter().flatten().filter(|next| seen.insert(next)));
    }
    seen
}

impl Aggregation {
    pub(crate) fn insert(&mut self, role: &Arc<Object>) {
        if role.key.kind != Kind::ClusterRole || (role.rules.is_empty() && role.selectors.is_empty()) {
            return;
        }
        let takers = labels(role).filter_map(|label| self.selecting.get(&label)).flat_map(HashMap::values);
        let givers = role.demanded_labels().filter_map(|label| self.giving.get(&label)).flat_map(HashMap::values);
        let pairs = takers.map(|taker| (taker, role)).chain(givers.map(|giver| (role, giver)));
        for (taker, giver) in pairs.filter(|(taker, giver)| taker.selects(giver)) {
            self.selects.entry(taker.key.clone()).or_default().insert(giver.key.clone());
            self.selected_by.entry(giver.key.clone()).or_default().insert(taker.key.clone());
        }
        let file =
            |index: &mut ByLabel, label| drop(index.entry(label).or_default().insert(role.key.clone(), role.clone()));
        labels(role).for_each(|label| file(&mut self.giving, label));
        role.demanded_labels().for_each(|label| file(&mut self.selecting, label));
    }

    pub(crate) fn remove(&mut self, role: &Object) {
        let key = &role.key;
        let unfile = |index: &mut ByLabel, label| drop(index.get_mut(&label).map(|roles| roles.remove(key)));
        labels(role).for_each(|label| unfile(&mut self.giving, label));
        role.demanded_labels().for_each(|label| unfile(&mut self.selecting, label));
        let unlink = |from: &mut Links, back: &mut Links| {
            for other in from.remove(key).into_iter().flatten() {
                back.entry(other).or_default().remove(key);
            }
        };
        unlink(&mut self.selects, &mut self.selected_by);
        unlink(&mut self.selected_by, &mut self.selects);
    }

    /// `role`, and the roles that have its rules.
    pub(crate) fn takers<'a>(&'a self, role: &'a Key) -> BTreeSet<&'a Key> {
        reach(&self.selected_by, role)
    }

    /// The roles whose rules `role` has. One that selects nothing has none, and keeps the rules that were written in it.
    pub(crate) fn sources<'a>(&'a self, role: &'a Object) -> Vec<&'a Key> {
        let selects = |key: &Key| self.selects.get(key).is_some_and(|givers| !givers.is_empty());
        match !role.selectors.is_empty() && selects(&role.key) {
            true => reach(&self.selects, &role.key).into_iter().filter(|key| !selects(key)).collect(),
            false => Vec::new(),
        }
    }
}
