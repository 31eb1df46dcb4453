//! What `modify` and `append` make of a request before `deny` sees it.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tightship_iam::Truth;

use super::assigned::{Assigned, Outcome};
use super::comparison::{same, spelt};
use super::condition::{Evaluation, Setting};
use super::field::{Path, open};
use super::known::Known;
use super::resource::Resource;
use crate::Tested;
use crate::governing::{list, member, text};

/// What shuts a program out of the storage account that it makes: a field, and the one value that leaves it open.
const NEEDED: [(&str, &str); 3] =
    [("publicnetworkaccess", "Enabled"), ("networkacls.defaultaction", "Allow"), ("allowsharedkeyaccess", "true")];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum How {
    Append,
    Add,
    /// Null removes the field.
    Replace,
}

/// One operation of one rule.
struct Write {
    rule: usize,
    field: String,
    path: Path,
    how: How,
    value: Known<Json>,
    /// Whether its `conflictEffect` is `deny`.
    insists: bool,
    tested: Vec<Tested>,
}

impl Write {
    fn clashes_with(&self, other: &Write) -> bool {
        let differ = matches!((&self.value, &other.value), (Ok(one), Ok(other)) if same(one, other) == Truth::No);
        differ && self.how != How::Append && other.how != How::Append && self.rule != other.rule && !self.path.is_many()
    }

    fn shuts_out(&self, resource: &Resource, value: &Json) -> bool {
        let is_it = |(field, open): &(&str, &str)| {
            *field == self.path.steps.join(".") && !value.is_null() && same(value, &(*open).into()) == Truth::No
        };
        resource.kind == "microsoft.storage/storageaccounts" && NEEDED.iter().any(is_it)
    }
}

impl Assigned {
    /// Each rule sees the request as it was sent.
    fn writes(&self, sent: Setting<'_>) -> Vec<Write> {
        let mut writes = Vec::new();
        for (number, rule) in self.rules.iter().enumerate() {
            let (Ok((content, parameters)), Ok(effect)) = (&rule.content, rule.effect(sent.resource)) else { continue };
            let then = member(content, "then").unwrap_or(&Json::Null);
            let details = member(then, "details").unwrap_or(&Json::Null);
            let operations = match effect.as_str() {
                "append" => list(then, "details"),
                "modify" => list(details, "operations"),
                _ => continue,
            };
            let evaluation = Evaluation::new(parameters, Some(sent));
            let (holds, tested) = (self.holds(rule, &evaluation, sent.resource), evaluation.tested.take());
            let on_conflict = member(details, "conflictEffect").and_then(|it| evaluation.value(it).ok());
            let insists = on_conflict.is_none_or(|it| spelt(&it).eq_ignore_ascii_case("deny"));
            for operation in operations.iter().filter(|_| holds != Ok(false)) {
                let part = |name| member(operation, name).map(|written| evaluation.value(written));
                let applies = part("condition").map_or(Ok(true), |it| it.map(|it| it == true));
                let field = part("field").and_then(Result::ok).filter(|_| applies != Ok(false)).map(|it| spelt(&it));
                let Some((path, field)) = field.and_then(|it| Some((Path::of(&it, &sent.resource.kind)?, it))) else {
                    continue;
                };
                let (how, value) = match text(operation, "operation").to_lowercase().as_str() {
                    _ if effect == "append" => (How::Append, part("value")),
                    "add" => (How::Add, part("value")),
                    "remove" => (How::Replace, None),
                    _ => (How::Replace, part("value")),
                };
                let value = holds.clone().and(applies).and_then(|_| value.unwrap_or(Ok(Json::Null)));
                writes.push(Write { rule: number, field, path, how, value, insists, tested: tested.clone() });
            }
        }
        writes
    }

    /// The resource after each change. An `append` that meets another value refuses, as do two `modify`s that disagree.
    pub(super) fn changed(&self, sent: Setting<'_>, outcomes: &mut Vec<Outcome>) -> Resource {
        let (mut resource, writes) = (sent.resource.clone(), self.writes(sent));
        // Of the writes to a field that are alike, one can stand for all.
        let mut by_field = BTreeMap::<_, BTreeMap<_, &Write>>::new();
        for write in &writes {
            let kind = (write.value.as_ref().ok().map(spelt), write.insists, write.how);
            by_field.entry(&write.path.steps).or_default().entry(kind).or_insert(write);
        }
        for write in &writes {
            let others = by_field.get(&write.path.steps).into_iter().flat_map(BTreeMap::values).copied();
            let rivals = Vec::from_iter(others.filter(|other| write.clashes_with(other)));
            let theirs = |other: &&Write| Tested {
                field: write.field.clone(),
                named: Vec::new(),
                sent: other.value.as_ref().ok().map(spelt),
            };
            let mut object = |known| {
                outcomes.push((write.rule, known, rivals.first().map_or(write.tested.clone(), |it| vec![theirs(it)])))
            };
            let name = |write: &Write| self.rules.get(write.rule).map_or("", |rule| &rule.named.assignment);
            match rivals.iter().find(|other| other.insists) {
                _ if !write.insists && !rivals.is_empty() => continue,
                Some(other) if write.how == How::Replace && other.how == How::Replace => object(Ok(())),
                Some(other) => object(Err(format!(
                    "whether Azure takes it for a conflict that `{}` gives `{}` another value",
                    name(other),
                    write.field
                ))),
                None => {}
            }
            for place in write.path.places(&mut resource.body) {
                match &write.value {
                    Ok(value) if !place.is_null() && write.how == How::Append && same(place, value) == Truth::No => {
                        object(Ok(()));
                    }
                    _ if !place.is_null() && write.how != How::Replace => {}
                    Ok(value) => {
                        if write.shuts_out(sent.resource, value) && same(place, value) != Truth::Yes {
                            let (field, value) = (write.field.rsplit('/').next().unwrap_or_default(), spelt(value));
                            object(Err(format!(
                                "whether the program can still use its account once `{field}` is changed to `{value}`"
                            )));
                        }
                        *place = value.clone();
                    }
                    Err(why) => *place = open(&format!("what `{}` changes, and so on {why}", name(write))),
                }
            }
        }
        resource
    }
}
