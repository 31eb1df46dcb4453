//! Folds single permissions back into rules.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString as Text;
use tightship_source::Span;

use crate::holding::Holding;
use crate::{Atom, PolicyRule};

impl PolicyRule {
    /// Few rules that stand for exactly these permissions, less any that another of them covers.
    pub fn fold(atoms: &BTreeSet<Atom>) -> Vec<PolicyRule> {
        let rules: Vec<_> = atoms.iter().map(Atom::to_rule).collect();
        let all = Holding::of(rules.clone());
        let is_needed = |(atom, own): &(&Atom, &PolicyRule)| {
            let is_wider =
                |rule: &PolicyRule| rule.names.is_empty() && !rule.atoms().iter().all(|other| own.covers(other));
            !all.covering(atom).any(is_wider)
        };
        let rules: Vec<_> = atoms.iter().zip(&rules).filter(is_needed).map(|(_, rule)| rule.clone()).collect();
        // Which list is joined first decides how few come out, so each likely order is tried.
        let orders = [[4, 2, 1, 3, 0], [2, 1, 3, 4, 0], [1, 3, 2, 0, 4]];
        orders
            .into_iter()
            .map(|order| order.into_iter().fold(rules.clone(), join))
            .min_by_key(Vec::len)
            .unwrap_or_default()
    }
}

/// Joins the rules that differ only in the list at `place`.
fn join(rules: Vec<PolicyRule>, place: usize) -> Vec<PolicyRule> {
    let mut joined: BTreeMap<_, BTreeSet<Text>> = BTreeMap::new();
    for rule in rules {
        let mut lists = [rule.groups, rule.resources, rule.names, rule.urls, rule.verbs];
        let own = lists.get_mut(place).map(std::mem::take).unwrap_or_default();
        // No names means every name, so it joins with no list of them.
        joined.entry((lists, own.is_empty())).or_default().extend(own);
    }
    let rebuild = |((mut lists, _), own): (([Vec<Text>; 5], bool), BTreeSet<Text>)| {
        lists.get_mut(place).into_iter().for_each(|list| list.extend(own.iter().cloned()));
        let [groups, resources, names, urls, verbs] = lists;
        PolicyRule { groups, resources, names, urls, verbs, span: Span::NOWHERE }
    };
    joined.into_iter().map(rebuild).collect()
}
