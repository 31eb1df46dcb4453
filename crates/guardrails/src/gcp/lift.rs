//! The policies for a project that would let some values past a list constraint.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_iam::Truth;
use tightship_iam::text::has_holes;

use super::policy::{LOCATIONS, spec};
use super::project::{Level, OWN};
use super::{Project, Read, locations};
use crate::Governing;
use crate::governing::{is_set, list, member, texts};

/// What a policy can list for a value. Nothing if a part of it is not known and no group holds it.
fn listable(name: &str, value: &str) -> Option<String> {
    match value.split('/').collect::<Vec<_>>().as_slice() {
        _ if name == LOCATIONS => Some(format!("in:{}-locations", locations::region_of(value))),
        _ if !has_holes(value) => Some(value.to_owned()),
        ["projects", project, _, _, "subnetworks", _] => Some(format!("under:projects/{project}")),
        _ => None,
    }
}

impl Project<'_> {
    /// Whether a new policy of the project for this constraint takes the place of a given one.
    pub fn is_replaced(&self, read: Read<'_, '_>, policy: &Governing, name: &str) -> bool {
        policy.is_policy_for(name) && self.level(read, policy) == Level::At(OWN)
    }

    /// Each is a `spec`, and the narrowest comes first. All but the last keep what is allowed and denied besides.
    pub fn lifting(&self, read: Read<'_, '_>, name: &str, values: &BTreeSet<&str>) -> Vec<Json> {
        let mut specs = Vec::new();
        let wanted: Option<BTreeSet<_>> = values.iter().map(|value| listable(name, value)).collect();
        let allowing = wanted.map(|wanted| json!({"values": {"allowedValues": wanted}}));
        if let Some(allowing) = &allowing {
            let own = self.given.iter().find(|it| self.is_replaced(read, it, name)).and_then(|it| spec(&it.body));
            let rules = Vec::from_iter(own.iter().flat_map(|it| list(it, "rules")).chain([allowing]));
            let inherits = own.as_ref().is_none_or(|it| is_set(it, "inheritFromParent"));
            specs.push(json!({"inheritFromParent": inherits, "rules": rules}));
        }
        // A denial wins over any allowance, so the project needs a copy of the rules above it, less that denial.
        let in_force = self.in_force(read, name).map(|it| it.rules).unwrap_or_default();
        let is_limited = |rule: &Json| is_set(rule, "denyAll") || !rule.list("values/allowedValues").is_empty();
        let mut without = |rule: &Json| {
            let is_another =
                |listed: &&str| values.iter().all(|it| self.is_among(read, (name, it), &[listed]) == Truth::No);
            let denied = Vec::from_iter(texts(rule.at("values"), "deniedValues").into_iter().filter(is_another));
            let lists = [("allowedValues", texts(rule.at("values"), "allowedValues")), ("deniedValues", denied)];
            let lists = serde_json::Map::from_iter(
                lists.into_iter().filter(|(_, all)| !all.is_empty()).map(|(key, all)| (key.to_owned(), all.into())),
            );
            let condition = member(rule, "condition").map(|it| ("condition", it.clone()));
            let own = if is_set(rule, "allowAll") {
                Some(("allowAll", true.into()))
            } else {
                (!lists.is_empty()).then(|| ("values", lists.into()))
            };
            Some(Json::from_iter([own?].into_iter().chain(condition)))
        };
        let mut rules = Vec::from_iter(in_force.iter().filter_map(&mut without));
        rules.extend(allowing.filter(|_| in_force.iter().any(is_limited)));
        specs.extend((!rules.is_empty()).then(|| json!({"rules": rules})));
        specs.into_iter().chain([json!({"rules": [{"allowAll": true}]})]).collect()
    }
}
