//! Filling in a policy's template.

use std::collections::BTreeSet;

use compact_str::CompactString;

use crate::{Policy, Statement, Variables, blank};

impl Policy {
    /// The same policy with the blanks filled for which there are `variables`.
    pub fn filled(&self, variables: &Variables) -> Policy {
        let mut policy = self.clone();
        for statement in policy.statements.iter_mut().filter(|statement| statement.has_blanks) {
            statement.fill(variables);
        }
        policy
    }
}

impl Statement {
    /// The blanks that are left, as they are written, each with its name.
    pub fn blanks(&self) -> BTreeSet<(&str, &str)> {
        let patterns = self.resources.iter().chain([&self.actions]).flat_map(|patterns| &patterns.items);
        let tested = self.conditions.iter().flat_map(|condition| condition.values.iter().chain([&condition.key]));
        let named = self.principals.iter().flat_map(|principals| &principals.names).map(|(_, name)| name);
        let texts = patterns.chain(tested).chain(named).filter(|_| self.has_blanks);
        texts
            .flat_map(|text| blank::find(text).into_iter().filter_map(|(at, name)| Some((text.get(at)?, name))))
            .collect()
    }

    fn fill(&mut self, variables: &Variables) {
        let fill = |text: &str| blank::filled(text, |name| variables.get(name).map(String::as_str));
        // A blank that is a whole item may stand for several, which are given with commas between them.
        let fill_all = |items: &mut Vec<CompactString>| {
            let each = |item: &CompactString| match blank::find(item).as_slice() {
                [(place, _)] if place.len() == item.len() => fill(item).split(',').map(|it| it.trim().into()).collect(),
                _ => vec![fill(item).into()],
            };
            *items = items.iter().flat_map(each).collect();
        };
        self.resources.iter_mut().chain([&mut self.actions]).for_each(|patterns| fill_all(&mut patterns.items));
        for (_, name) in self.principals.iter_mut().flat_map(|principals| &mut principals.names) {
            *name = fill(name).into();
        }
        for condition in &mut self.conditions {
            condition.key = fill(&condition.key).into();
            fill_all(&mut condition.values);
        }
        self.has_blanks = !self.blanks().is_empty();
    }
}
