//! The RBAC objects of a cluster, and what a user holds through them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use compact_str::CompactString as Text;
use tightship_source::{Document, Problems};

use crate::aggregation::Aggregation;
use crate::holding::Holding;
use crate::user::Subject;
use crate::{Access, Atom, Key, Kind, Object, PolicyRule, User};

/// The roles and bindings of a new kube-apiserver 1.34.
static DEFAULTS: LazyLock<Cluster> = LazyLock::new(|| {
    let mut cluster = Cluster { is_assumed: true, ..Cluster::default() };
    cluster.add_built_in(include_str!("../data/defaults.jsonl").lines().filter_map(|line| line.parse().ok()));
    cluster
});

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    objects: HashMap<Key, Arc<Object>>,
    /// The bindings of each subject in each namespace, so that a question costs the same in a cluster of any size.
    bindings: HashMap<(Subject, Text), BTreeSet<Key>>,
    /// The bindings of each role.
    uses: HashMap<Key, BTreeSet<Key>>,
    aggregation: Aggregation,
    memory: Memory,
    /// Whether it is built on default roles, and was not read from a cluster.
    pub(crate) is_assumed: bool,
    pub(crate) is_openshift: bool,
}

/// Answers that hold until a role that they rest on is written. A copy of the cluster starts without them.
#[derive(Debug, Default)]
struct Memory(Mutex<Answers>);

#[derive(Debug, Default)]
struct Answers {
    holdings: HashMap<Key, Arc<Holding>>,
    /// What a role grants beyond what some ClusterRoles do.
    surpluses: HashMap<(Key, Vec<Key>), Arc<BTreeSet<Atom>>>,
    /// The roles that the surpluses rest on.
    compared: HashSet<Key>,
}

impl Clone for Memory {
    fn clone(&self) -> Memory {
        Memory::default()
    }
}

impl Memory {
    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cluster {
    pub fn with_defaults() -> Cluster {
        DEFAULTS.clone()
    }

    /// The defaults of OpenShift 4 at this `minor` release.
    pub fn of_openshift(minor: u16) -> Cluster {
        let mut cluster = Cluster { is_openshift: true, ..Cluster::with_defaults() };
        cluster.add_built_in(crate::openshift::manifests(minor));
        cluster
    }

    fn add_built_in(&mut self, manifests: impl IntoIterator<Item = serde_json::Value>) {
        let read = |json| crate::read(&Document::from_json(&json), "", &Problems::default());
        manifests.into_iter().filter_map(read).flatten().for_each(|object| self.insert(object.into()));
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
        self.aggregation.insert(&object);
        self.forget(&object.key);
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
        self.forget(key);
        self.aggregation.remove(&object);
    }

    /// Whether some aggregated role takes in this one's rules.
    pub(crate) fn is_aggregated_from(&self, role: &Object) -> bool {
        self.aggregation.takers(&role.key).len() > 1
    }

    pub(crate) fn bindings_of(&self, role: &Key) -> impl Iterator<Item = &Arc<Object>> {
        self.uses.get(role).into_iter().flatten().filter_map(|key| self.objects.get(key))
    }

    /// Forgets the answers that rest on `role`.
    fn forget(&self, role: &Key) {
        let mut answers = self.memory.answers();
        for key in self.aggregation.takers(role) {
            answers.holdings.remove(key);
            if answers.compared.contains(key) {
                (answers.surpluses, answers.compared) = Default::default();
            }
        }
    }

    /// A role's rules, after aggregation.
    pub fn rules_of<'a>(&'a self, role: &'a Object) -> Vec<&'a PolicyRule> {
        match self.aggregation.sources(role).as_slice() {
            [] => role.rules.iter().collect(),
            sources => {
                sources.iter().filter_map(|key| self.objects.get(*key)).flat_map(|source| &source.rules).collect()
            }
        }
    }

    fn holding(&self, role: &Object) -> Arc<Holding> {
        let make = || Arc::new(Holding::of(self.rules_of(role).into_iter().cloned()));
        Arc::clone(self.memory.answers().holdings.entry(role.key.clone()).or_insert_with(make))
    }

    /// Those of `atoms` that none of `roles` covers.
    fn uncovered(&self, atoms: impl IntoIterator<Item = Atom>, roles: &[&Arc<Object>]) -> BTreeSet<Atom> {
        let holdings: Vec<_> = roles.iter().map(|role| self.holding(role)).collect();
        atoms.into_iter().filter(|atom| !holdings.iter().any(|holding| holding.covers(atom))).collect()
    }

    /// Those of `atoms` that `user` does not hold in `namespace`.
    pub(crate) fn lacking(
        &self,
        user: &User,
        namespace: &str,
        atoms: impl IntoIterator<Item = Atom>,
    ) -> BTreeSet<Atom> {
        self.uncovered(atoms, &self.roles_held(user, namespace))
    }

    /// What a stored `role` grants and `user` does not hold in `namespace`. One role is bound in many namespaces, so
    /// it is compared with the same ClusterRoles only once.
    pub(crate) fn lacking_of(&self, user: &User, namespace: &str, role: &Object) -> BTreeSet<Atom> {
        let (wide, local): (Vec<_>, Vec<_>) =
            self.roles_held(user, namespace).into_iter().partition(|held| held.key.kind == Kind::ClusterRole);
        let question = (role.key.clone(), wide.iter().map(|held| held.key.clone()).collect::<Vec<_>>());
        let known = self.memory.answers().surpluses.get(&question).cloned();
        let surplus = known.unwrap_or_else(|| {
            let surplus = Arc::new(self.uncovered(self.rules_of(role).into_iter().flat_map(PolicyRule::atoms), &wide));
            let mut answers = self.memory.answers();
            answers.compared.extend(question.1.iter().chain([&question.0]).cloned());
            answers.surpluses.insert(question, Arc::clone(&surplus));
            surplus
        });
        self.uncovered(surplus.iter().cloned(), &local)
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

    pub(crate) fn roles_held(&self, user: &User, namespace: &str) -> Vec<&Arc<Object>> {
        let roles: BTreeMap<_, _> =
            self.grants(user, namespace).into_iter().map(|(_, role)| (&role.key, role)).collect();
        roles.into_values().collect()
    }

    pub fn allows(&self, user: &User, access: Access<'_>) -> bool {
        let Access { verb, group, resource, subresource, name, url, .. } = access;
        let allows = |role: &Arc<Object>| match (url, subresource) {
            (None, "") if !resource.contains('/') => {
                let [verb, group, resource, name] = [verb, group, resource, name].map(Text::from);
                self.holding(role).covers(&Atom::Resource { group, resource, name: Some(name), verb })
            }
            _ => self.rules_of(role).iter().any(|rule| rule.allows(access)),
        };
        user.is_master() || self.grants(user, access.namespace).into_iter().any(|(_, role)| allows(role))
    }
}
