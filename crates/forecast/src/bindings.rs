//! The values that the model's entries are filled in with. A name that is not bound is a fault, and never a blank.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;
use tightship_call::{Param, Vpc, params};
use tightship_source::Span;

/// Named values, the input lines behind them, and lists of inner bindings for `each`.
#[derive(Clone, Debug)]
pub(crate) struct Bindings {
    pub(crate) origin: Span,
    /// Only the outermost bindings have the cluster's.
    pub(crate) vpc: Option<Arc<Vpc>>,
    values: BTreeMap<&'static str, Param>,
    places: BTreeMap<&'static str, Span>,
    lists: BTreeMap<&'static str, Vec<Bindings>>,
}

/// The name that an entry uses and nothing binds.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct UnboundError(pub(crate) String);

fn bound<'a, T>(map: &'a BTreeMap<&'static str, T>, name: &str) -> Result<&'a T, UnboundError> {
    map.get(name).ok_or_else(|| UnboundError(name.to_owned()))
}

impl Bindings {
    pub(crate) fn at(origin: Span) -> Bindings {
        Bindings { origin, vpc: None, values: BTreeMap::new(), places: BTreeMap::new(), lists: BTreeMap::new() }
    }

    pub(crate) fn within(self, vpc: Vpc) -> Bindings {
        Bindings { vpc: Some(vpc.into()), ..self }
    }

    pub(crate) fn moved_to(self, origin: Span) -> Bindings {
        Bindings { origin, ..self }
    }

    pub(crate) fn set(mut self, name: &'static str, value: impl Into<Param>) -> Bindings {
        self.values.insert(name, value.into());
        self
    }

    pub(crate) fn place(mut self, name: &'static str, span: Span) -> Bindings {
        self.places.insert(name, span);
        self
    }

    pub(crate) fn list(mut self, name: &'static str, items: impl IntoIterator<Item = Bindings>) -> Bindings {
        self.lists.insert(name, items.into_iter().collect());
        self
    }

    /// Changes each item of a list, if there is one of this name.
    pub(crate) fn amend(mut self, name: &str, change: impl Fn(Bindings) -> Bindings) -> Bindings {
        self.lists.get_mut(name).into_iter().for_each(|items| *items = items.drain(..).map(&change).collect());
        self
    }

    /// The names that an entry can use: the values, and each list with what its first item adds.
    #[cfg(test)]
    pub(crate) fn names(&self) -> String {
        let list = |(name, items): (_, &Vec<Bindings>)| {
            format!("{name}[{}]", items.first().map(Bindings::names).unwrap_or_default())
        };
        Vec::from_iter(self.values.keys().map(ToString::to_string).chain(self.lists.iter().map(list))).join(" ")
    }

    pub(crate) fn place_of(&self, name: &str) -> Result<Span, UnboundError> {
        bound(&self.places, name).copied()
    }

    /// A scope for each item of a list or, without one, for the whole.
    pub(crate) fn scopes(&self, list: Option<&str>) -> Result<impl Iterator<Item = Scope<'_>> + use<'_>, UnboundError> {
        let items = list.map_or(Ok(std::slice::from_ref(self)), |list| bound(&self.lists, list).map(Vec::as_slice))?;
        Ok(items.iter().map(move |inner| Scope { inner, outer: self }))
    }
}

/// An item's bindings over the cluster's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope<'a> {
    pub(crate) inner: &'a Bindings,
    pub(crate) outer: &'a Bindings,
}

impl Scope<'_> {
    fn get(&self, name: &str) -> Result<&Param, UnboundError> {
        self.inner.values.get(name).map_or_else(|| bound(&self.outer.values, name), Ok)
    }

    /// Whether every word holds: `name` if it is set, true or not empty, and `!name` if not.
    pub(crate) fn holds(&self, words: &str) -> Result<bool, UnboundError> {
        words.split_whitespace().try_fold(true, |all, word| {
            let name = word.trim_start_matches('!');
            let is_set = match self.outer.lists.get(name) {
                Some(list) => !list.is_empty(),
                None => self.get(name).map(|value| !value.items().is_empty() && *value != Param::Flag(false))?,
            };
            Ok(all && is_set == (name == word))
        })
    }

    /// Fills in a template. `$name` is a whole value, `{name}` a part of a text, and a list in a list is spliced.
    pub(crate) fn fill(&self, template: &Json) -> Result<Param, UnboundError> {
        match template {
            Json::String(text) => {
                text.strip_prefix('$').map_or_else(|| self.spell(text), |name| self.get(name).cloned())
            }
            Json::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.fill(item)).collect::<Result<_, _>>()?;
                Ok(Param::list(items.iter().flat_map(Param::items)))
            }
            Json::Object(map) => {
                map.iter().try_fold(params! {}, |params, (name, value)| Ok(params.with(name, self.fill(value)?)))
            }
            other => Ok(other.into()),
        }
    }

    fn spell(&self, template: &str) -> Result<Param, UnboundError> {
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, tail)) = rest.split_once('{') {
            let (name, after) = tail.split_once('}').ok_or_else(|| UnboundError(tail.to_owned()))?;
            text.extend([before, &self.get(name)?.text().ok_or_else(|| UnboundError(name.to_owned()))?]);
            rest = after;
        }
        Ok((text + rest).into())
    }
}
