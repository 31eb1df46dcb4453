//! Writes exemptions into a Deny by splitting it.
//!
//! Each part is the old statement with other actions and with more conditions, so it denies nothing new. Where a limit
//! takes the place of "every bucket", the holder's requests through an access point are the one exception. Together the
//! parts leave out only the exempted requests, since the old statement's requests are shared out among them:
//!
//! - those for other actions go to [`Role::Rest`], or where a wildcard hides them to the two `Wide` parts;
//! - those for an exempted action by anyone else go to [`Role::Others`];
//! - those by the holder outside a limit go to [`Role::Limit`].

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use tightship_source::{Change, Key, Node};

use crate::text::{ANY, like, like_action};
use crate::written::one_or_many;
use crate::{Exemption, Holder, Limit, Measure, Statement, Truth, catalogue};

/// Which of the old statement's requests a part goes on denying.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Rest,
    /// The wildcards that cover an exempted action, for all but the holders.
    WideForOthers,
    /// The same for the holders, spelt out so as to leave the exempted actions out.
    WideForHolders,
    Others,
    Limit,
}

/// A further condition: that a key fits, or does not fit, one of some patterns.
#[derive(Clone, Debug)]
struct Test {
    fits: bool,
    key: String,
    /// Whether the key has a list of values, of which one is enough.
    is_of_any: bool,
    patterns: BTreeSet<String>,
}

/// One of the statements that take a Deny's place, as its differences from that.
#[derive(Clone, Debug)]
pub struct Part {
    pub role: Role,
    pub(crate) sid: Option<String>,
    /// They stand under `NotAction` if it `is_negated`.
    actions: Vec<String>,
    is_negated: bool,
    not_resources: Option<Vec<String>>,
    tests: Vec<Test>,
}

fn tests<'a>(fits: bool, holders: impl IntoIterator<Item = &'a Holder>) -> Vec<Test> {
    let mut by_key = BTreeMap::<_, BTreeSet<_>>::new();
    for each in holders {
        by_key.entry(&each.key).or_default().insert(each.value.clone());
    }
    by_key.into_iter().map(|(key, patterns)| Test { fits, key: key.clone(), is_of_any: false, patterns }).collect()
}

impl Statement {
    /// Whether an exemption from it can be limited to a resource like `arn`. `Resource` and `NotResource` cannot stand
    /// together, so it must be on every resource, or on every role, user, profile or bucket if `arn` is one.
    pub fn takes_resource_limit(&self, arn: &str) -> bool {
        let every = match (arn.split_once(":s3:::"), arn.split_once('/')) {
            (Some((start, _)), _) => format!("{start}:s3:::{ANY}"),
            (_, Some((start, _))) if start.contains(":iam:") => format!("{start}/{ANY}"),
            _ => ANY.to_string(),
        };
        self.resources
            .as_ref()
            .is_some_and(|own| own.negated || own.items.iter().any(|it| like(it, &every) == Truth::Yes))
    }

    /// Whether it applies to none but these, as a part from an earlier split may.
    fn is_only_for(&self, holders: &[&Holder]) -> bool {
        let is_held = |value: &str| holders.iter().any(|each| each.key == Holder::ARN && each.value == value);
        let mut exact = self.conditions.iter().filter(|it| it.key == Holder::ARN && it.operator.name() == "ArnEquals");
        exact.any(|condition| condition.values.iter().all(|value| is_held(value)))
    }

    /// The parts that let the `exemptions` through. Nothing if a wildcard is of a service whose actions are not known.
    pub(crate) fn split(&self, exemptions: &[Exemption]) -> Option<Vec<Part>> {
        let part = |role, actions: Vec<String>, tests| Part {
            role,
            sid: None,
            actions,
            is_negated: false,
            not_resources: None,
            tests,
        };
        let mut holders = BTreeMap::<&str, Vec<&Holder>>::new();
        for each in exemptions {
            each.actions.iter().for_each(|action| holders.entry(action).or_default().push(&each.holder));
        }
        let exempted = BTreeSet::from_iter(holders.keys().copied());
        let (items, named) =
            (self.actions.items.iter().map(|it| it.to_string()), exempted.iter().map(|it| it.to_string()));
        let mut parts = Vec::new();
        if self.actions.negated || self.actions.items.iter().any(|item| item == "*") {
            let actions = items.filter(|_| self.actions.negated).chain(named.clone()).collect();
            parts.push(Part { is_negated: true, ..part(Role::Rest, actions, Vec::new()) });
        } else {
            let (touched, rest): (Vec<_>, _) = items.partition(|item| exempted.iter().any(|it| like_action(item, it)));
            let wide = Vec::from_iter(touched.into_iter().filter(|item| item.contains(['*', '?'])));
            let is_under = |action: &&&str| wide.iter().any(|item| like_action(item, action));
            let under =
                BTreeSet::from_iter(exempted.iter().filter(is_under).flat_map(|it| holders.get(it)).flatten().copied());
            let spelt: Vec<_> = wide.iter().map(|item| catalogue::without(item, &exempted)).collect::<Option<_>>()?;
            let spelt = Vec::from_iter(spelt.into_iter().flatten().collect::<BTreeSet<_>>());
            parts.push(part(Role::Rest, rest, Vec::new()));
            // The wildcards go on denying an action to all others, unless it is exempted for only some of these holders.
            holders.retain(|action, own| !is_under(&action) || own.len() < under.len());
            parts.push(part(Role::WideForOthers, wide, tests(false, under.clone())));
            parts.extend(
                tests(true, under).into_iter().map(|test| part(Role::WideForHolders, spelt.clone(), vec![test])),
            );
        }
        holders.retain(|_, own| !self.is_only_for(own));
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        holders.iter().for_each(|(action, holders)| groups.entry(holders).or_default().push(action.to_string()));
        parts.extend(
            groups.into_iter().map(|(who, actions)| part(Role::Others, actions, tests(false, who.iter().copied()))),
        );
        for (holder, limit) in exemptions.iter().flat_map(|each| each.limits.iter().map(|it| (&each.holder, it))) {
            let Limit { actions, measure, patterns } = limit.clone();
            let part = parts.push_mut(part(Role::Limit, Vec::from_iter(actions), tests(true, [holder])));
            match measure {
                Measure::Key(key) => part.tests.push(Test { fits: false, key, is_of_any: false, patterns }),
                Measure::EachOf(key) => part.tests.push(Test { fits: false, key, is_of_any: true, patterns }),
                Measure::Resource => {
                    let own = self.resources.iter().filter(|own| own.negated).flat_map(|own| &own.items);
                    part.not_resources = Some(own.map(|it| it.to_string()).chain(patterns).collect());
                }
            }
        }
        parts.retain(|part| !part.actions.is_empty());
        // A statement is never left out whole, so that its place and its id stay.
        let whole = || part(Role::Others, named.collect(), tests(false, exemptions.iter().map(|each| &each.holder)));
        Some(if parts.is_empty() { vec![whole()] } else { parts })
    }
}

/// The changes that leave `items` under `element`, in place of that or of its `opposite`.
fn replacing(written: &Node, (element, opposite): (&str, &str), items: &[String]) -> Vec<(Vec<Key>, Change)> {
    let old = written.get(element).or(written.get(opposite)).map_or(&[][..], Node::items);
    let is_kept =
        !old.is_empty() && old.len() <= items.len() && old.iter().zip(items).all(|(a, b)| a.text() == Some(b));
    let changes = match is_kept {
        true => items.iter().skip(old.len()).map(|item| Change::Append(item.as_str().into())).collect(),
        false => vec![Change::Set(if old.is_empty() { one_or_many(items) } else { items.into() })],
    };
    let renamed = written.get(opposite).map(|_| (vec![opposite.into()], Change::Rename(element.into())));
    renamed.into_iter().chain(changes.into_iter().map(|change| (vec![element.into()], change))).collect()
}

impl Test {
    /// The changes that add it. A key stands once under an operator, so it takes one that is free. Patterns that the key
    /// must not fit can also join others of their kind, unless those come from a template.
    fn changes(&self, written: &Node) -> Option<Vec<(Vec<Key>, Change)>> {
        let is_exact = !self.patterns.iter().any(|pattern| pattern.contains('*'));
        let operators: &[&str] = match (self.key == Holder::ARN, self.fits) {
            _ if self.is_of_any => &["ForAnyValue:StringNotLike"],
            (true, true) => &["ArnEquals", "ArnLike", "StringLike"],
            (true, false) => &["ArnNotLike", "ArnNotEquals", "StringNotLike"],
            (false, true) => &["StringLike", "ForAnyValue:StringLike"],
            (false, false) if is_exact => &["StringNotEquals", "StringNotLike", "StringNotLikeIfExists"],
            (false, false) => &["StringNotLike", "StringNotLikeIfExists"],
        };
        let new = || self.patterns.iter().map(|pattern| Json::from(pattern.as_str()));
        let under = |operator: &&str| {
            let blocks = written.get("Condition").map_or(&[][..], Node::entries);
            let block = blocks.iter().find(|block| block.key.eq_ignore_ascii_case(operator));
            let old =
                block.and_then(|it| it.value.entries().iter().find(|old| old.key.eq_ignore_ascii_case(&self.key)));
            let names = ["Condition", block.map_or(*operator, |it| &it.key), old.map_or(&self.key, |it| &it.key)];
            let is_literal = |text: &&str| !text.starts_with("${") && !text.starts_with("{{");
            let changes = match old.map(|old| (old.value.items(), old.value.text().filter(is_literal))) {
                None => vec![Change::Set(one_or_many(&self.patterns))],
                Some(([_, ..], _)) if !self.fits => new().map(Change::Append).collect(),
                Some((_, Some(text))) if !self.fits => {
                    vec![Change::Set([text.into()].into_iter().chain(new()).collect())]
                }
                Some(_) => return None,
            };
            Some(changes.into_iter().map(|change| (names.map(Key::from).to_vec(), change)).collect())
        };
        operators.iter().find_map(under)
    }
}

impl Part {
    /// The changes that turn the old statement, as it is `written`, into this part. Each is made on what those before
    /// it have left.
    pub fn changes(&self, written: &Node) -> Option<Vec<(Vec<Key>, Change)>> {
        let mut all = Vec::from_iter(self.sid.iter().map(|sid| (vec!["Sid".into()], Change::Set(sid.as_str().into()))));
        let element = if self.is_negated { ("NotAction", "Action") } else { ("Action", "NotAction") };
        all.extend(replacing(written, element, &self.actions));
        all.extend(self.not_resources.iter().flat_map(|items| replacing(written, ("NotResource", "Resource"), items)));
        for test in &self.tests {
            all.extend(test.changes(&changed(written, &all)?)?);
        }
        Some(all)
    }

    /// The part itself.
    pub(crate) fn of(&self, written: &Node) -> Option<Node> {
        changed(written, &self.changes(written)?)
    }
}

fn changed(node: &Node, changes: &[(Vec<Key>, Change)]) -> Option<Node> {
    let mut node = node.clone();
    changes.iter().try_for_each(|(path, change)| node.change(path, change))?;
    Some(node)
}
