//! What a role must be allowed: the policy of a role that we make, and the test of one that is brought.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tightship_iam::{least, text};

use crate::{Call, Fact, Target};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    pub statements: Vec<Statement>,
    /// Patterns that a policy has in place of the actions that they cover.
    pub wildcards: Vec<String>,
    /// Actions of the statements that a brought role may do without.
    pub spare: Vec<String>,
}

/// Actions on resources, perhaps under a condition. A resource may have holes.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// What the permissions are for.
    pub why: String,
    pub allows: bool,
    pub actions: Vec<String>,
    pub resources: Vec<String>,
    pub condition: Option<Json>,
    /// Whether it serves a feature that a cluster may do without.
    pub optional: bool,
}

impl Needs {
    pub fn new(statements: Vec<Statement>) -> Needs {
        Needs { statements, wildcards: Vec::new(), spare: Vec::new() }
    }

    pub fn and(mut self, more: &Needs) -> Needs {
        self.statements.extend(more.statements.clone());
        self
    }

    /// The statements as a brought role is tested by them: spare actions stand apart, as optional.
    pub fn tests(&self) -> impl Iterator<Item = Statement> {
        self.statements.iter().flat_map(|each| {
            let (spare, needed) = each.actions.iter().cloned().partition(|action| self.spare.contains(action));
            [
                Statement { actions: needed, ..each.clone() },
                Statement { actions: spare, optional: true, ..each.clone() },
            ]
        })
    }

    pub fn policy(&self) -> Json {
        let statement = |each: &Statement| {
            let wildcard = |action| {
                self.wildcards.iter().find(|wide| text::like_action(wide, action)).map_or(action, String::as_str)
            };
            let actions: BTreeSet<_> = each.actions.iter().map(String::as_str).map(wildcard).collect();
            let resources: Vec<_> = each.resources.iter().map(|arn| arn.replace([text::ID, text::ANY], "*")).collect();
            let resources = if let [one] = resources.as_slice() { json!(one) } else { json!(resources) };
            let mut statement =
                json!({"Effect": if each.allows { "Allow" } else { "Deny" }, "Action": actions, "Resource": resources});
            if let (Some(map), Some(condition)) = (statement.as_object_mut(), &each.condition) {
                map.insert("Condition".into(), condition.clone());
            }
            statement
        };
        least::document(self.statements.iter().map(statement).collect())
    }

    /// For each statement, its actions and what they are for.
    pub fn reasons(&self) -> Vec<String> {
        self.statements.iter().map(|each| format!("{}: {}", each.why, each.actions.join(", "))).collect()
    }
}

impl Statement {
    /// Calls of which only the action is known, and what this statement says of the resource and the keys.
    pub fn calls(&self, target: &Target) -> Vec<Call> {
        let blocks = self.condition.iter().filter_map(Json::as_object).flatten();
        let exact = blocks.filter(|(operator, _)| {
            ["StringEquals", "Bool", "ArnEquals", "ForAllValues:StringLike"].contains(&operator.as_str())
        });
        let single = |(key, value): (&String, &Json)| {
            Some((key.clone(), Some(crate::Param::from(value).text()?.replace('*', &text::ID.to_string()))))
        };
        let keys: Vec<_> = exact.filter_map(|(_, keys)| keys.as_object()).flatten().filter_map(single).collect();
        let on = |action: &String, resource: &String| {
            let fact = Fact {
                arns: Vec::from_iter((resource != "*").then(|| resource.clone())),
                keys: keys.clone(),
                ..Fact::of("*")
            };
            Call { partial: true, ..target.call(action, params! {}).about(&fact) }
        };
        let actions = self.actions.iter().filter(|_| self.allows);
        actions.flat_map(|action| self.resources.iter().map(move |resource| on(action, resource))).collect()
    }
}
