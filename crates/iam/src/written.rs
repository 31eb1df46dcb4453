//! A statement as JSON again.

use compact_str::CompactString;
use serde_json::{Map, Value as Json, json};

use crate::Statement;

/// One text by itself, and any other number of them as a list.
pub(crate) fn one_or_many<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> Json {
    match Vec::from_iter(items.into_iter().map(|item| Json::from(item.as_ref()))) {
        mut all if all.len() == 1 => all.swap_remove(0),
        all => all.into(),
    }
}

fn nested<'a>(rows: impl Iterator<Item = (String, &'a CompactString, Json)>) -> Map<String, Json> {
    let mut all = Map::new();
    for (outer, inner, value) in rows {
        let block = all.entry(outer).or_insert(json!({})).as_object_mut();
        block.into_iter().for_each(|block| drop(block.insert(inner.to_string(), value.clone())));
    }
    all
}

impl Statement {
    /// Statements that differ only in their spelling give the same.
    pub fn to_json(&self) -> Json {
        let name = |name: &str, negated: bool| if negated { format!("Not{name}") } else { name.to_owned() };
        let mut all = Map::from_iter(self.sid.iter().map(|sid| ("Sid".to_owned(), sid.as_str().into())));
        all.insert("Effect".into(), if self.allows { "Allow" } else { "Deny" }.into());
        if let Some(principals) = &self.principals {
            let (element, names) = (name("Principal", principals.negated), &principals.names);
            let of = |kind| one_or_many(names.iter().filter(|(own, _)| own == kind).map(|(_, name)| name));
            match names.as_slice() {
                [(_, only)] if only == "*" => drop(all.insert(element, "*".into())),
                _ => all.extend(nested(names.iter().map(|(kind, _)| (element.clone(), kind, of(kind))))),
            }
        }
        for (element, patterns) in [("Action", Some(&self.actions)), ("Resource", self.resources.as_ref())] {
            all.extend(patterns.map(|each| (name(element, each.negated), one_or_many(&each.items))));
        }
        let conditions =
            self.conditions.iter().map(|each| (each.operator.name(), &each.key, one_or_many(&each.values)));
        all.extend((!self.conditions.is_empty()).then(|| ("Condition".to_owned(), nested(conditions).into())));
        all.into()
    }
}
