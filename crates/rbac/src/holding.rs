//! Rules, kept so that asking whether they cover a permission costs the same however many they are.

use std::collections::HashMap;

use compact_str::CompactString as Text;

use crate::{Atom, PolicyRule};

#[derive(Debug, Default)]
pub(crate) struct Holding {
    rules: Vec<PolicyRule>,
    /// The places of the rules that list each group, resource and name. A rule that has no names is under none.
    by_group: Places,
    by_resource: Places,
    by_name: Places,
    unnamed: Vec<usize>,
    with_urls: Vec<usize>,
}

type Places = HashMap<Text, Vec<usize>>;

/// Items in one list of a rule. A longer one is split, so that looking through a rule is quick.
const WIDEST: usize = 64;

impl Holding {
    pub(crate) fn of(rules: impl IntoIterator<Item = PolicyRule>) -> Holding {
        let mut holding = Holding::default();
        rules.into_iter().for_each(|rule| holding.add(rule));
        holding
    }

    fn add(&mut self, mut rule: PolicyRule) {
        let lists: [fn(&mut PolicyRule) -> &mut Vec<Text>; 3] =
            [|it| &mut it.resources, |it| &mut it.names, |it| &mut it.groups];
        if let Some(list) = lists.into_iter().find(|list| list(&mut rule).len() > WIDEST) {
            for part in std::mem::take(list(&mut rule)).chunks(WIDEST) {
                *list(&mut rule) = part.to_vec();
                self.add(rule.clone());
            }
            return;
        }
        let place = self.rules.len();
        let indexes = [&mut self.by_group, &mut self.by_resource, &mut self.by_name];
        for (index, list) in indexes.into_iter().zip([&rule.groups, &rule.resources, &rule.names]) {
            list.iter().for_each(|item| index.entry(item.clone()).or_default().push(place));
        }
        self.unnamed.extend(rule.names.is_empty().then_some(place));
        self.with_urls.extend((!rule.urls.is_empty()).then_some(place));
        self.rules.push(rule);
    }

    /// The rules that cover `atom`, looked for in whichever index leaves the fewest to try.
    pub(crate) fn covering<'a>(&'a self, atom: &'a Atom) -> impl Iterator<Item = &'a PolicyRule> {
        let under = |index: &'a Places, key: &str| index.get(key).map_or(&[][..], Vec::as_slice);
        let places = match atom {
            Atom::Url { .. } => [self.with_urls.as_slice(), &[], &[]],
            Atom::Resource { group, resource, name, .. } => {
                let any_parent = resource.split_once('/').map(|(_, sub)| under(&self.by_resource, &format!("*/{sub}")));
                let choices = [
                    [under(&self.by_group, group), under(&self.by_group, "*"), &[]],
                    [under(&self.by_resource, resource), under(&self.by_resource, "*"), any_parent.unwrap_or_default()],
                    [&self.unnamed, name.as_ref().map_or(&[], |name| under(&self.by_name, name)), &[]],
                ];
                choices
                    .into_iter()
                    .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>())
                    .unwrap_or_default()
            }
        };
        places.into_iter().flatten().filter_map(|place| self.rules.get(*place)).filter(|rule| rule.covers(atom))
    }

    pub(crate) fn covers(&self, atom: &Atom) -> bool {
        self.covering(atom).next().is_some()
    }
}
