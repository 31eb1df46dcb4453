//! The values that the model's entries are filled in with.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tightship_source::Span;

use crate::Param;

/// Named values, the input lines behind them, and lists of inner scopes for `each`.
#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    values: BTreeMap<&'static str, Param>,
    pub(super) places: BTreeMap<&'static str, Span>,
    pub(super) lists: BTreeMap<&'static str, Vec<Scope>>,
}

/// The place of a scope as a whole.
pub(super) const HERE: &str = "";

impl Scope {
    pub(super) fn at(span: Span) -> Scope {
        Scope::default().place(HERE, span)
    }

    pub(super) fn set(mut self, name: &'static str, value: impl Into<Param>) -> Scope {
        self.values.insert(name, value.into());
        self
    }

    pub(super) fn place(mut self, name: &'static str, span: Span) -> Scope {
        self.places.insert(name, span);
        self
    }

    pub(super) fn list(mut self, name: &'static str, items: impl IntoIterator<Item = Scope>) -> Scope {
        self.lists.insert(name, items.into_iter().collect());
        self
    }

    #[cfg(test)]
    pub(super) fn knows(&self, name: &str) -> bool {
        self.values.contains_key(name)
            || self.lists.contains_key(name)
            || self.lists.values().flatten().any(|inner| inner.knows(name))
    }
}

/// An inner scope over an outer one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bindings<'a> {
    pub(super) inner: &'a Scope,
    pub(super) outer: &'a Scope,
}

impl Bindings<'_> {
    fn get(&self, name: &str) -> &Param {
        self.inner.values.get(name).or_else(|| self.outer.values.get(name)).unwrap_or(&Param::Null)
    }

    /// Whether every word holds: `name` if it is set, true or not empty, and `!name` if not.
    pub(super) fn hold(&self, words: &str) -> bool {
        words.split_whitespace().all(|word| {
            let name = word.trim_start_matches('!');
            let set = self.outer.lists.get(name).is_some_and(|list| !list.is_empty())
                || (!self.get(name).items().is_empty() && *self.get(name) != Param::Flag(false));
            set == (name == word)
        })
    }

    /// Fills in a template. `$name` is a whole value, `{name}` a part of a text, and a list in a list is spliced.
    pub(super) fn fill(&self, template: &Json) -> Param {
        match template {
            Json::String(text) => match text.strip_prefix('$') {
                Some(name) => self.get(name).clone(),
                None => {
                    let mut parts = text.split('{');
                    let start = parts.next().unwrap_or_default().to_owned();
                    let filled = |(name, rest): (&str, &str)| self.get(name).text().unwrap_or_default() + rest;
                    parts
                        .filter_map(|part| part.split_once('}'))
                        .map(filled)
                        .fold(start, |text, part| text + &part)
                        .into()
                }
            },
            Json::Array(items) => Param::List(items.iter().flat_map(|item| self.fill(item).items().to_vec()).collect()),
            Json::Object(map) => {
                map.iter().fold(params! {}, |params, (name, value)| params.with(name, self.fill(value)))
            }
            other => other.into(),
        }
    }
}
