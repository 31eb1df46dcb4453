//! The order in which a batch is applied: grantors before grantees, roles before their bindings, and else as written.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::user::Subject;
use crate::{Key, Object, User};

/// Links in a chain of operators. It also ends a cycle of them.
pub(crate) const LONGEST_CHAIN: usize = 16;

pub fn in_order(objects: &[Arc<Object>]) -> Vec<Arc<Object>> {
    let depths = depths(objects);
    let mut sorted: Vec<_> = objects.iter().collect();
    sorted.sort_by_key(|object| depths.get(&object.creator.as_deref()).copied());
    let mut pending: BTreeSet<&Key> =
        objects.iter().map(|object| &object.key).filter(|key| key.kind.is_role()).collect();
    let mut waiting: HashMap<&Key, Vec<&Arc<Object>>> = HashMap::new();
    let mut ordered = Vec::with_capacity(objects.len());
    for object in sorted {
        match object.role.as_ref().filter(|(role, _)| pending.contains(role)) {
            Some((role, _)) => waiting.entry(role).or_default().push(object),
            None => {
                pending.remove(&object.key);
                ordered.extend(std::iter::once(object).chain(waiting.remove(&object.key).unwrap_or_default()).cloned());
            }
        }
    }
    ordered
}

/// How many links stand between each author and one whom nobody else in the batch grants anything.
fn depths(objects: &[Arc<Object>]) -> HashMap<Option<&str>, usize> {
    let authors_of: HashMap<_, _> = objects.iter().map(|object| (&object.key, object.creator.as_deref())).collect();
    let mut grantors: HashMap<&Subject, BTreeSet<Option<&str>>> = HashMap::new();
    for binding in objects {
        let of_role = binding.role.as_ref().and_then(|(role, _)| authors_of.get(role)).copied();
        binding.subjects.iter().for_each(|subject| {
            grantors.entry(subject).or_default().extend(of_role.into_iter().chain([binding.creator.as_deref()]))
        });
    }
    let mut depths: HashMap<_, usize> = objects.iter().map(|object| (object.creator.as_deref(), 0)).collect();
    // The user whom the run is about starts the chain, even if a grant to all reaches it too.
    let above = |name: &str| -> Vec<_> {
        let subjects: Vec<_> = User::signed_in(name, &[])
            .subjects()
            .filter(|subject| *subject != Subject::Group("system:authenticated".into()))
            .collect();
        subjects
            .iter()
            .filter_map(|subject| grantors.get(subject))
            .flatten()
            .copied()
            .filter(|other| *other != Some(name))
            .chain([None])
            .collect()
    };
    let links: Vec<_> = depths.keys().copied().flatten().map(|name| (name, above(name))).collect();
    for _ in 0..LONGEST_CHAIN {
        let below = |grantors: &[Option<&str>]| {
            grantors.iter().filter_map(|grantor| depths.get(grantor)).max().map_or(0, |depth| depth + 1)
        };
        let next: Vec<_> = links.iter().map(|(name, grantors)| (Some(*name), below(grantors))).collect();
        depths.extend(next);
    }
    depths
}
