//! The RBAC objects of a cluster, and what a user holds through them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, OnceLock};

use compact_str::CompactString as Text;
use tightship_source::{Document, Problems};

use crate::user::Subject;
use crate::{Access, Key, Kind, Object, PolicyRule, User};

/// The roles and bindings of a new kube-apiserver 1.34.
static DEFAULTS: LazyLock<Cluster> = LazyLock::new(|| {
    let documents = include_str!("../data/defaults.jsonl")
        .lines()
        .filter_map(|line| line.parse().ok())
        .map(|json| Document::from_json(&json));
    let mut cluster = Cluster::default();
    documents
        .filter_map(|each| crate::read(&each, "", &Problems::default()))
        .flatten()
        .for_each(|object| cluster.insert(object.into()));
    cluster
});

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    objects: HashMap<Key, Arc<Object>>,
    /// The bindings of each subject in each namespace, so that a question costs the same in a cluster of any size.
    bindings: HashMap<(Subject, Text), BTreeSet<Key>>,
    /// The bindings of each role.
    uses: HashMap<Key, BTreeSet<Key>>,
    aggregated: BTreeSet<Key>,
    /// For each aggregated role, the roles whose rules it has. It is worked out when first needed.
    sources: OnceLock<BTreeMap<Key, BTreeSet<Key>>>,
}

impl Cluster {
    pub fn with_defaults() -> Cluster {
        DEFAULTS.clone()
    }

    pub fn get(&self, key: &Key) -> Option<&Arc<Object>> {
        self.objects.get(key)
    }

    pub fn insert(&mut self, object: Arc<Object>) {
        self.remove(&object.key);
        for subject in &object.subjects {
            self.bindings
                .entry((subject.clone(), object.key.namespace.clone()))
                .or_default()
                .insert(object.key.clone());
        }
        if let Some((role, _)) = &object.role {
            self.uses.entry(role.clone()).or_default().insert(object.key.clone());
        }
        self.aggregated.extend((!object.selectors.is_empty()).then(|| object.key.clone()));
        self.touch(&object);
        self.objects.insert(object.key.clone(), object);
    }

    pub fn remove(&mut self, key: &Key) {
        let Some(object) = self.objects.remove(key) else { return };
        for subject in &object.subjects {
            self.bindings.entry((subject.clone(), key.namespace.clone())).or_default().remove(key);
        }
        if let Some(uses) = object.role.as_ref().and_then(|(role, _)| self.uses.get_mut(role)) {
            uses.remove(key);
        }
        self.aggregated.remove(key);
        self.touch(&object);
    }

    /// Whether some aggregated role takes in this one's rules.
    pub(crate) fn is_aggregated_from(&self, role: &Object) -> bool {
        role.key.kind == Kind::ClusterRole
            && self.aggregated.iter().filter_map(|key| self.objects.get(key)).any(|other| other.selects(role))
    }

    pub(crate) fn bindings_of(&self, role: &Key) -> impl Iterator<Item = &Arc<Object>> {
        self.uses.get(role).into_iter().flatten().filter_map(|key| self.objects.get(key))
    }

    /// Forgets the aggregation, if `object` takes part in it.
    fn touch(&mut self, object: &Object) {
        if !object.selectors.is_empty() || self.is_aggregated_from(object) {
            self.sources.take();
        }
    }

    fn aggregate(&self) -> BTreeMap<Key, BTreeSet<Key>> {
        let gives = |role: &&Arc<Object>| !role.rules.is_empty() || !role.selectors.is_empty();
        let roles: Vec<_> =
            self.objects.values().filter(|object| object.key.kind == Kind::ClusterRole).filter(gives).collect();
        let selected = |key: &Key| {
            roles
                .iter()
                .filter(|other| self.objects.get(key).is_some_and(|role| role.selects(other)))
                .map(|other| other.key.clone())
                .collect::<Vec<_>>()
        };
        // A role that selects nothing keeps the rules that were written in it.
        let selections: BTreeMap<_, _> = self
            .aggregated
            .iter()
            .map(|key| (key.clone(), selected(key)))
            .filter(|(_, keys)| !keys.is_empty())
            .collect();
        let reach = |start: &Key| {
            let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
            while let Some(key) = pending.pop() {
                pending.extend(selections.get(key).into_iter().flatten().filter(|next| seen.insert(next)));
            }
            seen.into_iter().filter(|key| !selections.contains_key(*key)).cloned().collect::<BTreeSet<_>>()
        };
        selections.keys().map(|key| (key.clone(), reach(key))).filter(|(_, sources)| !sources.is_empty()).collect()
    }

    /// A role's rules, after aggregation.
    pub fn rules_of<'a>(&'a self, role: &'a Object) -> Vec<&'a PolicyRule> {
        let sources = (!role.selectors.is_empty())
            .then(|| self.sources.get_or_init(|| self.aggregate()).get(&role.key))
            .flatten();
        match sources {
            Some(sources) => {
                sources.iter().filter_map(|key| self.objects.get(key)).flat_map(|source| &source.rules).collect()
            }
            None => role.rules.iter().collect(),
        }
    }

    /// The bindings that count for `user` in `namespace`, each with its role. One whose role is missing is skipped.
    pub(crate) fn grants(&self, user: &User, namespace: &str) -> Vec<(&Arc<Object>, &Arc<Object>)> {
        let scopes = || std::iter::once("").chain(Some(namespace).filter(|name| !name.is_empty()));
        let keys = user
            .subjects()
            .flat_map(|subject| scopes().filter_map(move |scope| self.bindings.get(&(subject.clone(), scope.into()))));
        let bindings = keys.flatten().filter_map(|key| self.objects.get(key));
        bindings.filter_map(|binding| Some((binding, self.objects.get(&binding.role.as_ref()?.0)?))).collect()
    }

    pub(crate) fn held(&self, user: &User, namespace: &str) -> Vec<&PolicyRule> {
        self.grants(user, namespace).into_iter().flat_map(|(_, role)| self.rules_of(role)).collect()
    }

    pub fn allows(&self, user: &User, access: Access<'_>) -> bool {
        user.is_master() || self.held(user, access.namespace).iter().any(|rule| rule.allows(access))
    }
}
