//! Checks a batch down a whole chain of operators, and works out the rules that would repair it.
//!
//! A refused grant is repaired on paper, by giving its author what it lacks. That makes the author's own role grant
//! more, which whoever writes that role may lack in turn. So the batch is judged again until nothing new is refused.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use tightship_source::{Change, Edit, Finding, Rule, Severity, Span};

use crate::batch::LONGEST_CHAIN;
use crate::object::GROUP;
use crate::user::Subject;
use crate::{Atom, CREATED_BY, Cluster, Decision, Key, Kind, Object, PolicyRule, User, in_order, lint, refusal};

/// The findings for writing `batch` in `cluster`. `user` writes whatever names no creator; without one, that is not judged.
pub fn check(cluster: &Cluster, batch: &[Arc<Object>], user: Option<&User>) -> Vec<Finding> {
    let mut chain = Chain {
        before: cluster,
        batch: batch.to_vec(),
        user,
        repairs: BTreeMap::new(),
        refusals: Vec::new(),
        reported: HashMap::new(),
    };
    let mut after = chain.pass(false);
    let missing_roles: BTreeSet<_> = chain
        .refusals
        .iter()
        .filter(|(finding, _)| finding.rule == Rule::RbacRoleMissing)
        .map(|(finding, _)| finding.span)
        .collect();
    let mut findings: Vec<_> = batch
        .iter()
        .flat_map(|object| lint(&after.0, object))
        .filter(|finding| !missing_roles.contains(&finding.span))
        .collect();
    findings.extend(misordered(cluster, batch, user));
    for _ in 0..LONGEST_CHAIN {
        if !chain.adopt(after.1) {
            break;
        }
        after = chain.pass(true);
    }
    // The first finding that a repair mends carries its edits, and the others the first two, so that each is fixable.
    let mut offered: HashMap<Key, Vec<Edit>> = HashMap::new();
    let fixed = |(finding, role): (Finding, Option<Key>)| {
        let Some(repair) = role.and_then(|role| chain.repairs.get(&role)) else { return finding };
        let edits = offered.get(&repair.role.key).cloned().unwrap_or_else(|| repair.edits());
        offered.insert(repair.role.key.clone(), edits.iter().take(2).cloned().collect());
        repair.offer(finding).fix(edits)
    };
    chain.refusals.iter().cloned().map(fixed).chain(findings).collect()
}

/// A warning for each binding that is written above its role, where `kubectl apply` would trip over that.
fn misordered(cluster: &Cluster, batch: &[Arc<Object>], user: Option<&User>) -> Vec<Finding> {
    let places: HashMap<_, _> =
        batch.iter().enumerate().map(|(place, object)| (&object.key, (place, object))).collect();
    let check = |(place, binding): (usize, &Arc<Object>)| {
        let (later, role) = places.get(&binding.role.as_ref()?.0)?;
        let user =
            user.filter(|_| *later > place && binding.creator.is_none() && role.span.file == binding.span.file)?;
        (cluster.judge(user, cluster.usual_verb(user, binding), binding) == Decision::MissingRole).then(|| {
            let finding =
                Finding::new(Rule::RbacRoleMissing, format!("{} comes before its role", binding.key), binding.span)
                    .severity(Severity::Warning);
            finding
                .note("`tightship apply` and Helm write the role first; `kubectl apply` does not, and is refused")
                .help("move the role above it")
        })
    };
    batch.iter().enumerate().filter_map(check).collect()
}

/// Permissions to be added to one role.
#[derive(Clone, Debug)]
struct Repair {
    /// The role as it is written.
    role: Arc<Object>,
    /// For a role that is new, its binding.
    binding: Option<Arc<Object>>,
    atoms: BTreeSet<Atom>,
    /// The line that first asked for them.
    cause: Span,
}

impl Repair {
    fn repaired(&self) -> Object {
        let added = PolicyRule::fold(&self.atoms).into_iter().map(|rule| PolicyRule { span: self.cause, ..rule });
        Object { rules: self.role.rules.iter().cloned().chain(added).collect(), ..(*self.role).clone() }
    }

    fn edits(&self) -> Vec<Edit> {
        let (locator, path) = &self.role.place;
        let rules = [path.as_slice(), &["rules".into()]].concat();
        match &self.binding {
            Some(binding) => [self.repaired().manifest(), binding.manifest()]
                .map(|manifest| locator.edit(&[], Change::AddDocument(manifest)))
                .to_vec(),
            None => PolicyRule::fold(&self.atoms)
                .iter()
                .map(|rule| locator.edit(&rules, Change::Append(rule.to_json())))
                .collect(),
        }
    }

    fn offer(&self, finding: Finding) -> Finding {
        let new = if self.binding.is_some() { "a new " } else { "" };
        finding.note(format!("`--fix` adds them to {new}{}", self.role.key))
    }
}

struct Chain<'a> {
    before: &'a Cluster,
    batch: Vec<Arc<Object>>,
    user: Option<&'a User>,
    repairs: BTreeMap<Key, Repair>,
    /// Each finding, with the role whose repair mends it.
    refusals: Vec<(Finding, Option<Key>)>,
    reported: HashMap<Key, Decision>,
}

impl Chain<'_> {
    /// Judges each write in turn. Returns the cluster afterwards, and the roles whose repairs grew.
    fn pass(&mut self, is_knock_on: bool) -> (Cluster, BTreeSet<Key>) {
        let (mut cluster, mut grown) = (self.before.clone(), BTreeSet::new());
        // A repair of what is held, with nobody named to write it, is simply there.
        let written: BTreeSet<_> = self.batch.iter().map(|object| object.key.clone()).collect();
        for repair in self.repairs.values().filter(|repair| !written.contains(&repair.role.key)) {
            repair.binding.iter().cloned().chain([repair.repaired().into()]).for_each(|object| cluster.insert(object));
        }
        for object in in_order(&self.batch) {
            if let Some(author) = &object.author(self.user) {
                let decision = cluster.judge(author, cluster.usual_verb(author, &object), &object);
                if decision != Decision::Allowed && self.reported.get(&object.key) != Some(&decision) {
                    self.record(&cluster, author, &object, &decision, is_knock_on, &mut grown);
                    self.reported.insert(object.key.clone(), decision);
                }
            }
            // Even a refused object is taken as written, so that one refusal does not hide the next.
            cluster.insert(object);
        }
        (cluster, grown)
    }

    fn record(
        &mut self,
        cluster: &Cluster,
        author: &User,
        object: &Object,
        decision: &Decision,
        is_knock_on: bool,
        grown: &mut BTreeSet<Key>,
    ) {
        let Some(mut finding) = refusal(cluster, author, object, decision) else { return };
        let mut mended_by = None;
        let missing = match decision {
            Decision::Escalation(missing) => Some(cluster.surely_missing(author, &object.key.namespace, missing).0),
            _ => None,
        };
        let missing = missing.filter(|missing| !missing.is_empty());
        if missing.as_ref().is_some_and(|missing| !may_be_given(missing, object)) {
            finding = finding.note("`--fix` does not add these: no Role can hold them, or they lift the check itself");
        } else if let Some(missing) = missing
            && let Some(new) = repair_for(cluster, author, object, finding.span)
        {
            let key = mended_by.insert(new.role.key.clone());
            let repair = self.repairs.entry(key.clone()).or_insert(new);
            if !missing.is_subset(&repair.atoms) {
                repair.atoms.extend(missing.iter().cloned());
                grown.insert(key.clone());
            }
        }
        if is_knock_on {
            let cause = std::mem::replace(&mut finding.span, object.span);
            finding.label = "must grant more, so that the next link can".into();
            finding = finding.related(cause, "the rule that is passed down the chain");
        }
        self.refusals.push((finding, mended_by));
    }

    /// Puts the grown repairs in the batch, where someone is known to write them. Says whether there were any.
    fn adopt(&mut self, grown: BTreeSet<Key>) -> bool {
        let mut places: HashMap<_, _> =
            self.batch.iter().enumerate().map(|(place, object)| (object.key.clone(), place)).collect();
        let in_batch: BTreeSet<_> = self.batch.iter().map(|object| object.place.0.clone()).collect();
        for repair in grown.iter().filter_map(|key| self.repairs.get(key)) {
            let is_written = repair.role.creator.is_some() || in_batch.contains(&repair.role.place.0);
            for object in [Arc::new(repair.repaired())].into_iter().chain(repair.binding.clone()).filter(|_| is_written)
            {
                match places.get(&object.key).and_then(|place| self.batch.get_mut(*place)) {
                    Some(slot) => *slot = object,
                    None => {
                        places.insert(object.key.clone(), self.batch.len());
                        self.batch.push(object);
                    }
                }
            }
        }
        !grown.is_empty()
    }
}

/// Whether `missing` may be added unasked. `escalate`, `bind` and `impersonate` never are, nor a wildcard over them.
fn may_be_given(missing: &BTreeSet<Atom>, object: &Object) -> bool {
    let is_unsafe = |rule: &PolicyRule| {
        let over_roles = rule.groups.iter().any(|group| matches!(group.as_str(), "*" | GROUP))
            && rule.resources.iter().any(|resource| matches!(resource.as_str(), "*" | "roles" | "clusterroles"));
        let over_users = rule.groups.iter().any(|group| matches!(group.as_str(), "*" | ""))
            && rule.resources.iter().any(|resource| matches!(resource.as_str(), "*" | "users" | "groups"));
        let lifts = |verb: &str| {
            matches!(verb, "escalate" | "bind")
                || verb.starts_with("impersonate")
                || (verb == "*" && (over_roles || over_users))
        };
        rule.verbs.iter().any(|verb| lifts(verb)) || (!rule.urls.is_empty() && !object.key.namespace.is_empty())
    };
    !PolicyRule::fold(missing).iter().any(is_unsafe)
}

/// Where to give `author` what it lacks for `object`: in a role of exactly that scope which only it holds, or else in
/// a new one beside its binding. Nothing if none of what it holds is in a file.
fn repair_for(cluster: &Cluster, author: &User, object: &Object, cause: Span) -> Option<Repair> {
    let (namespace, itself) = (&object.key.namespace, Subject::User(author.name.as_str().into()));
    // Nobody can give itself what it lacks.
    let is_others = |each: &Object| {
        each.span != Span::NOWHERE && each.key != object.key && each.creator.as_deref() != Some(&author.name)
    };
    let grants: Vec<_> =
        cluster.grants(author, namespace).into_iter().filter(|(binding, _)| is_others(binding)).collect();
    let is_narrow = |(binding, role): &&(&Arc<Object>, &Arc<Object>)| {
        let alone = || {
            cluster.bindings_of(&role.key).all(|other| {
                other.key.namespace == *namespace && other.subjects.iter().all(|subject| *subject == itself)
            })
        };
        is_others(role)
            && role.selectors.is_empty()
            && binding.key.namespace == *namespace
            && !cluster.is_aggregated_from(role)
            && alone()
    };
    if let Some((_, role)) = grants.iter().find(is_narrow) {
        return Some(Repair { role: Arc::clone(role), binding: None, atoms: BTreeSet::new(), cause });
    }
    let (beside, _) = grants.iter().find(|(binding, _)| !binding.is_derived)?;
    let kind = if namespace.is_empty() { Kind::ClusterRole } else { Kind::Role };
    let stem: String = author
        .name
        .trim_start_matches("system:serviceaccount:")
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .collect();
    let names = (1..)
        .map(|number: usize| if number == 1 { format!("{stem}-grantor") } else { format!("{stem}-grantor-{number}") });
    let is_free = |key: &Key| Kind::RBAC.into_iter().all(|kind| cluster.get(&Key { kind, ..key.clone() }).is_none());
    let key =
        names.take(1000).map(|name| Key { kind, namespace: namespace.clone(), name: name.into() }).find(is_free)?;
    let mut role = Object::new(key, beside.span, beside.place.0.clone());
    role.creator.clone_from(&beside.creator);
    role.annotations.extend(beside.creator.clone().map(|creator| (CREATED_BY.into(), creator)));
    Some(Repair {
        binding: Some(Object::binding_of(&role, &author.name).into()),
        role: role.into(),
        atoms: BTreeSet::new(),
        cause,
    })
}
