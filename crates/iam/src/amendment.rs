//! A change to one statement of a policy that lets some requests through, and no others.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value as Json, json};
use tightship_source::{Node, Span};

use crate::written::one_or_many;
use crate::{Arn, Exemption, Holder, LayerKind, Measure, Part, Policy, Statement};

#[derive(Clone, Debug)]
pub struct Amendment {
    /// The place in its policy of the statement that is split, or that the new ones follow.
    pub index: usize,
    /// How that one is split. With no parts it stays as it is.
    pub parts: Vec<Part>,
    /// The parts as statements, or else the new Allows.
    pub statements: Vec<Statement>,
}

/// The ids that the policy does not have yet, each with this stem.
fn free_sids(policy: &Policy, stem: String) -> impl Iterator<Item = String> {
    let is_free = |sid: &String| policy.statements.iter().all(|each| each.sid.as_deref() != Some(sid));
    (1..).map(move |number| format!("{stem}{number}")).filter(is_free)
}

/// One Allow for each set of the exemption's actions that have the same limits.
fn allows(exemption: &Exemption, kind: LayerKind) -> impl Iterator<Item = Map<String, Json>> {
    let mut groups = BTreeMap::<Vec<_>, BTreeSet<_>>::new();
    for action in &exemption.actions {
        let limits = exemption.limits.iter().filter(|limit| limit.actions.contains(action));
        groups.entry(limits.map(|limit| (&limit.measure, &limit.patterns)).collect()).or_default().insert(action);
    }
    groups.into_iter().map(move |(limits, actions)| {
        let Holder { key, value } = &exemption.holder;
        let (mut resources, mut keys, mut condition) = (json!("*"), Map::new(), Map::new());
        match key == Holder::ARN {
            true => condition.insert("ArnLike".into(), json!({key: value})),
            false => keys.insert(key.clone(), value.as_str().into()),
        };
        for (measure, patterns) in limits {
            match measure {
                Measure::Resource => resources = one_or_many(patterns),
                Measure::EachOf(key) => {
                    drop(condition.insert("ForAllValues:StringLike".into(), json!({key: one_or_many(patterns)})))
                }
                Measure::Key(key) => drop(keys.insert(key.clone(), one_or_many(patterns))),
            }
        }
        condition.extend((!keys.is_empty()).then(|| ("StringLike".to_owned(), keys.into())));
        // The condition names the role, so that the policy can be saved before the role is made.
        let account = value
            .parse::<Arn>()
            .map(|arn| json!({"AWS": format!("arn:{}:iam::{}:root", arn.partition(), arn.account())}));
        let principal = match kind {
            LayerKind::Key | LayerKind::Trust => account.ok(),
            _ => (kind == LayerKind::Endpoint).then(|| "*".into()),
        };
        let elements = [
            ("Effect", Some("Allow".into())),
            ("Principal", principal),
            ("Action", Some(one_or_many(actions))),
            ("Resource", (kind != LayerKind::Trust).then_some(resources)),
            ("Condition", Some(condition.into())),
        ];
        elements.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    })
}

impl Amendment {
    /// Splits the Deny at `index`. Nothing if its wildcards or its conditions leave no way to say it.
    pub fn splitting(policy: &Policy, index: usize, exemptions: &[Exemption]) -> Option<Amendment> {
        let old = policy.statements.get(index)?;
        let (mut parts, written) = (old.split(exemptions)?, Node::from_json(&old.to_json(), Span::NOWHERE));
        let sids = old.sid.iter().flat_map(|sid| free_sids(policy, format!("{sid}Part")));
        parts.iter_mut().skip(1).zip(sids).for_each(|(part, sid)| part.sid = Some(sid));
        let statements = parts.iter().map(|part| Some(old.beside(&part.of(&written)?))).collect::<Option<_>>()?;
        Some(Amendment { index, parts, statements })
    }

    /// Adds Allows at the policy's end.
    pub fn allowing(policy: &Policy, kind: LayerKind, exemptions: &[Exemption]) -> Option<Amendment> {
        let (last, before) = policy.statements.split_last()?;
        let statement = |(elements, sid): (Map<String, Json>, String)| {
            let whole = [("Sid".to_owned(), sid.into())].into_iter().chain(elements).collect();
            last.beside(&Node::from_json(&Json::Object(whole), Span::NOWHERE))
        };
        let all = exemptions.iter().flat_map(|each| allows(each, kind)).zip(free_sids(policy, "AllowCluster".into()));
        Some(Amendment { index: before.len(), parts: Vec::new(), statements: all.map(statement).collect() })
    }
}

impl Policy {
    /// The policy after amendments that were each made for it as it is.
    pub fn amended<'a>(&self, amendments: impl IntoIterator<Item = &'a Amendment>) -> Policy {
        let (mut policy, mut all) = (self.clone(), Vec::from_iter(amendments));
        all.sort_by_key(|each| std::cmp::Reverse((each.index, each.parts.is_empty())));
        let length = |each: &Statement| Node::from_json(&each.to_json(), Span::NOWHERE).minified_length() + 1;
        for Amendment { index, parts, statements } in all.into_iter().filter(|each| each.index < self.statements.len())
        {
            let place = index + usize::from(parts.is_empty())..index + 1;
            let gone: usize = policy.statements.splice(place, statements.clone()).map(|old| length(&old)).sum();
            // A file may have brackets around a single value, where these have none.
            let brackets = 8 * statements.len();
            policy.length =
                (policy.length + statements.iter().map(length).sum::<usize>() + brackets).saturating_sub(gone);
        }
        policy
    }
}
