//! Where in a resource a policy's `field` is, be it one of the common ones or an alias.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tightship_source::load;

use super::known::Known;
use crate::governing::member;

/// The key of an object that stands for a value which is not known. Its value says why.
const OPEN: &str = "\u{fdd0}";
const EACH: &str = "[*]";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Aliases {
    plain: String,
    #[serde(default)]
    renamed: BTreeMap<String, String>,
}

static ALIASES: LazyLock<BTreeMap<String, Aliases>> =
    LazyLock::new(|| load::built_in("aliases", include_str!("../../data/azure-aliases.yaml")));

pub(super) fn open(why: &str) -> Json {
    json!({OPEN: why})
}

/// The value itself, unless it is not known.
pub(super) fn known(value: &Json) -> Known<&Json> {
    value.get(OPEN).and_then(Json::as_str).map_or(Ok(value), |why| Err(why.to_owned()))
}

/// The steps to a field. Each is a property's name in lower case, or `[*]`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Path {
    pub(super) steps: Vec<String>,
    /// Whether a request that has nothing there is known to lack the field.
    is_modelled: bool,
}

/// The name of the tag that a field is about.
pub fn tag_of(field: &str) -> Option<&str> {
    let rest = field.get(4..).filter(|_| field.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("tags")))?;
    let bracketed = rest.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    bracketed.map(|name| name.trim_matches('\'')).or(rest.strip_prefix('.'))
}

/// A property, which an alias names without the `properties` that it may lie in.
fn step<'j>(object: &'j Json, name: &str) -> &'j Json {
    member(object, name).or_else(|| member(member(object, "properties")?, name)).unwrap_or(&Json::Null)
}

impl Path {
    /// Nothing for an alias of another resource type than `kind`, which is in lower case.
    pub(super) fn of(field: &str, kind: &str) -> Option<Path> {
        if let Some(tag) = tag_of(field) {
            return Some(Path { steps: vec!["tags".into(), tag.to_lowercase()], is_modelled: true });
        }
        let (field, aliases) = (field.to_lowercase(), ALIASES.get(kind));
        let (owner, own) = field.rsplit_once('/').unwrap_or(("", &field));
        let renamed = aliases.and_then(|it| it.renamed.get(&field).or(it.renamed.get(own).filter(|_| owner == kind)));
        (renamed.is_some() || owner.is_empty() || owner == kind).then_some(())?;
        let spaced = renamed.map_or(own, String::as_str).replace(EACH, ".[*]");
        let steps = Vec::from_iter(spaced.split('.').map(str::to_owned));
        let plain = match owner {
            "" => "name fullname type kind location id identity tags",
            _ => aliases.map_or("", |it| &it.plain),
        };
        let is_modelled =
            renamed.is_some() || plain.split_whitespace().any(|start| steps.first().is_some_and(|it| it == start));
        Some(Path { steps, is_modelled })
    }

    /// What is left of it inside an item of the array at `outer`.
    pub(super) fn within(&self, outer: &Path) -> Option<Path> {
        Some(Path { steps: self.steps.strip_prefix(outer.steps.as_slice())?.to_vec(), ..*self })
    }

    pub(super) fn is_many(&self) -> bool {
        self.steps.iter().any(|step| step == EACH)
    }

    /// One value or, through arrays, any number. Nothing if the alias may stand for something else than its name says.
    pub(super) fn values<'j>(&self, root: &'j Json) -> Known<Option<Vec<&'j Json>>> {
        let mut all = vec![root];
        for name in &self.steps {
            let each: Vec<_> = all.into_iter().map(known).collect::<Known<_>>()?;
            all = match name.as_str() {
                EACH => each.into_iter().filter_map(Json::as_array).flatten().collect(),
                name => each.into_iter().map(|value| step(value, name)).collect(),
            };
        }
        let all: Vec<_> = all.into_iter().map(known).collect::<Known<_>>()?;
        Ok((self.is_modelled || all.iter().any(|value| !value.is_null())).then_some(all))
    }

    /// The places that a change writes to, made if they are not there. A last `[*]` is a new item.
    pub(super) fn places<'j>(&self, root: &'j mut Json) -> Vec<&'j mut Json> {
        let mut all = vec![root];
        for (number, name) in self.steps.iter().enumerate() {
            let descend = |value: &'j mut Json| -> Vec<&'j mut Json> {
                if value.is_null() {
                    *value = if name == EACH { json!([]) } else { json!({}) };
                }
                let is_inner = member(value, name).is_none() && !step(value, name).is_null();
                match value {
                    Json::Array(items) => {
                        let (is_new, old) = (number + 1 == self.steps.len(), items.len());
                        items.extend((is_new && name == EACH).then_some(Json::Null));
                        items.iter_mut().skip(if is_new || name != EACH { old } else { 0 }).collect()
                    }
                    Json::Object(members) => {
                        let members = if is_inner {
                            members.get_mut("properties").and_then(Json::as_object_mut)
                        } else {
                            Some(members)
                        };
                        Vec::from_iter(members.map(|members| {
                            let key = members.keys().find(|key| key.eq_ignore_ascii_case(name)).unwrap_or(name).clone();
                            members.entry(key).or_insert(Json::Null)
                        }))
                    }
                    _ => Vec::new(),
                }
            };
            all = all.into_iter().flat_map(descend).collect();
        }
        all
    }
}
