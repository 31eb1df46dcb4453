//! The smallest policy that makes a set of grants.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value as Json, json};

use crate::Truth;
use crate::text::{self, HOLES, has_holes};

/// Characters in a managed policy, white space not counted.
pub const MANAGED_POLICY_LIMIT: usize = 6144;
/// Characters in all inline policies of a role together, white space not counted.
pub const INLINE_POLICY_LIMIT: usize = 10_240;

/// An action on a resource, limited to requests that carry certain values. All of them may have holes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grant {
    pub action: String,
    pub resource: String,
    pub conditions: Conditions,
}

/// Goes before a key of [`Conditions`] that has many values, all of which must fit.
pub const FOR_ALL_VALUES: &str = "ForAllValues:";

pub type Conditions = BTreeMap<String, String>;
type Names = BTreeSet<String>;

/// The size that IAM counts.
pub fn size(policy: &Json) -> usize {
    policy.to_string().chars().filter(|c| !c.is_whitespace()).count()
}

pub fn document(statements: Vec<Json>) -> Json {
    json!({"Version": "2012-10-17", "Statement": statements})
}

type Grouped = BTreeMap<(Conditions, Names), Names>;

/// Policies that together make these grants, each within `limit`. No action, ARN or condition is traded for room.
pub fn policies(grants: impl IntoIterator<Item = Grant>, limit: usize) -> Vec<Json> {
    let grouped = group(grants);
    let exact = pack(grouped.clone(), limit);
    if exact.len() <= 1 {
        return exact;
    }
    Some(pack(pooled(grouped), limit)).filter(|pooled| pooled.len() < exact.len()).unwrap_or(exact)
}

/// Joins one service's statements that have the same conditions, so that their actions share their ARNs.
/// Writes without a condition are kept apart, since joining those could undo another statement's condition.
fn pooled(grouped: Grouped) -> Grouped {
    let mut pools: BTreeMap<(Conditions, String), (Names, Names)> = BTreeMap::new();
    for ((conditions, resources), actions) in grouped {
        let services: BTreeSet<_> = actions.iter().filter_map(|action| action.split(':').next()).collect();
        let reads = actions.iter().all(|action| action.contains(":Get") || action.contains(":List"));
        let joins = (reads || !conditions.is_empty()) && !resources.contains("*");
        let pool = if joins { format!("{services:?}") } else { format!("{resources:?}") };
        let (all_resources, all_actions) = pools.entry((conditions, pool)).or_default();
        all_resources.extend(resources);
        all_actions.extend(actions);
    }
    let mut joined = Grouped::new();
    for ((conditions, _), (resources, actions)) in pools {
        joined.entry((conditions, resources)).or_default().extend(actions);
    }
    joined
}

fn pack(grouped: Grouped, limit: usize) -> Vec<Json> {
    /// How many of the last policies are tried for room. No principal can have more than twenty.
    const OPEN: usize = 50;
    let mut documents: Vec<(usize, Vec<Json>)> = Vec::new();
    for ((conditions, resources), actions) in grouped {
        for statement in statements(&Vec::from_iter(actions), &Vec::from_iter(resources), &conditions, limit) {
            let (more, closed) = (size(&statement) + 1, documents.len().saturating_sub(OPEN));
            match documents.iter_mut().skip(closed).find(|(used, _)| used + more <= limit) {
                Some((used, statements)) => {
                    *used += more;
                    statements.push(statement);
                }
                None => documents.push((size(&document(vec![statement.clone()])), vec![statement])),
            }
        }
    }
    documents.into_iter().map(|(_, statements)| document(statements)).collect()
}

/// The actions that share their conditions and resources. A grant that another covers is dropped.
fn group(grants: impl IntoIterator<Item = Grant>) -> Grouped {
    let mut by_action: BTreeMap<String, BTreeSet<(Conditions, String)>> = BTreeMap::new();
    for grant in grants {
        by_action.entry(grant.action).or_default().insert((grant.conditions, pattern(&grant.resource)));
    }
    let mut grouped: BTreeMap<_, Names> = BTreeMap::new();
    for (action, scopes) in by_action {
        let covers = |wide: &(Conditions, String), narrow: &(Conditions, String)| {
            wide.0.iter().all(|(key, value)| narrow.0.get(key) == Some(value))
                && text::like_arn(&wide.1, &narrow.1, true) == Truth::Yes
        };
        // A pattern covers only what has each of its whole words, so it is filed under the rarest of them.
        let mut counts = BTreeMap::<_, usize>::new();
        scopes.iter().flat_map(|scope| whole_words(&scope.1)).for_each(|word| *counts.entry(word).or_default() += 1);
        let mut by_word: BTreeMap<&str, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for scope in &scopes {
            let rarest = whole_words(&scope.1).min_by_key(|word| counts.get(word)).unwrap_or_default();
            by_word.entry(rarest).or_default().entry(&scope.0).or_default().push(scope);
        }
        let needed = |scope: &&(Conditions, String)| {
            let candidates = whole_words(&scope.1).chain([""]).filter_map(|word| by_word.get(word));
            !candidates
                .flat_map(|all| under_some_of(all, &scope.0))
                .flatten()
                .any(|other| covers(other, scope) && !covers(scope, other))
        };
        let mut by_conditions: BTreeMap<Conditions, Names> = BTreeMap::new();
        for (conditions, resource) in scopes.iter().filter(needed) {
            by_conditions.entry(conditions.clone()).or_default().insert(resource.clone());
        }
        for scope in by_conditions {
            grouped.entry(scope).or_default().insert(action.clone());
        }
    }
    grouped
}

fn whole_words(pattern: &str) -> impl Iterator<Item = &str> {
    pattern.split([':', '/', '-', '.', '_']).filter(|word| !word.is_empty() && !word.contains(['*', '$']))
}

/// The entries whose conditions may all be among `conditions`. With many entries, each choice of those is looked up.
fn under_some_of<'m, T>(all: &'m BTreeMap<&Conditions, T>, conditions: &Conditions) -> Vec<&'m T> {
    match 1_usize.checked_shl(conditions.len() as u32).filter(|choices| *choices < all.len()) {
        None => all.values().collect(),
        Some(choices) => (0..choices)
            .filter_map(|choice| {
                let chosen = conditions.iter().enumerate().filter(|(place, _)| choice >> place & 1 == 1);
                all.get(&chosen.map(|(_, (key, value))| (key.clone(), value.clone())).collect::<Conditions>())
            })
            .collect(),
    }
}

/// One statement, or several if one would not fit in a policy.
fn statements(actions: &[String], resources: &[String], conditions: &Conditions, limit: usize) -> Vec<Json> {
    let whole = statement(actions, resources, conditions);
    if size(&document(vec![whole.clone()])) <= limit || (actions.len() == 1 && resources.len() == 1) {
        return vec![whole];
    }
    let halves = if resources.len() > actions.len() {
        let (left, right) = resources.split_at(resources.len() / 2);
        [(actions, left), (actions, right)]
    } else {
        let (left, right) = actions.split_at(actions.len() / 2);
        [(left, resources), (right, resources)]
    };
    halves.into_iter().flat_map(|(actions, resources)| statements(actions, resources, conditions, limit)).collect()
}

fn statement(actions: &[String], resources: &[String], conditions: &Conditions) -> Json {
    let mut statement = Map::new();
    statement.insert("Effect".into(), "Allow".into());
    statement.insert("Action".into(), json!(actions));
    statement.insert("Resource".into(), if let [one] = resources { json!(one) } else { json!(resources) });
    let mut blocks: BTreeMap<String, BTreeMap<&str, String>> = BTreeMap::new();
    for (key, value) in conditions {
        let operator = if has_holes(value) { "StringLike" } else { "StringEquals" };
        let (set, key) = key.strip_prefix(FOR_ALL_VALUES).map_or(("", key.as_str()), |key| (FOR_ALL_VALUES, key));
        blocks
            .entry(format!("{set}{operator}"))
            .or_default()
            .insert(key, pattern(&value.replace('*', "\0")).replace('\0', "${*}"));
    }
    if !blocks.is_empty() {
        statement.insert("Condition".into(), json!(blocks));
    }
    statement.into()
}

/// Holes become wildcards, and nothing else may become a wildcard or a variable. A `*` in a resource already
/// stands for an id that AWS has yet to choose.
fn pattern(text: &str) -> String {
    text.replace("${", "${$}{").replace('?', "${?}").replace(HOLES, "*")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grant(action: &str, resource: &str) -> Grant {
        Grant { action: action.into(), resource: resource.into(), conditions: Conditions::new() }
    }

    #[test]
    fn covered_grants_are_dropped_and_the_rest_share_a_statement() {
        let grants = [grant("s3:A", "*"), grant("s3:A", "arn:aws:s3:::b"), grant("s3:B", "*")];
        let expected = document(vec![json!({"Effect": "Allow", "Action": ["s3:A", "s3:B"], "Resource": "*"})]);
        assert_eq!(policies(grants, MANAGED_POLICY_LIMIT), [expected]);
    }

    #[test]
    fn a_large_policy_is_split_and_loses_nothing() {
        let bucket = |number| format!("arn:aws:s3:::bucket-{number:04}");
        let parts = policies((0..900).map(|number| grant("s3:A", &bucket(number))), MANAGED_POLICY_LIMIT);
        assert!(parts.len() > 1 && parts.iter().all(|part| size(part) <= MANAGED_POLICY_LIMIT));
        let text = json!(parts).to_string();
        assert!((0..900).all(|number| text.contains(&bucket(number))));
    }
}
