//! What a role must be allowed: the policy of a role that we make, and the test of one that is brought.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};
use tightship_iam::{least, text};

use crate::{Call, Reply, Target};

static ROLES: LazyLock<Json> = LazyLock::new(|| crate::data("roles.yaml", include_str!("../../data/roles.yaml")));

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    /// What the permissions are for.
    pub why: String,
    pub statements: Vec<Need>,
    wildcards: Vec<String>,
}

/// Actions on resources, perhaps under a condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub allows: bool,
    pub actions: Vec<String>,
    pub resources: Vec<String>,
    pub condition: Option<Json>,
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

impl Needs {
    /// The needs of one of the roles in `data/roles.yaml`.
    pub fn of(role: &str) -> Needs {
        let entry = ROLES.at(role);
        let need = |entry: &Json| Need {
            allows: true,
            actions: words(entry.text("actions")),
            resources: words(entry.at("resources").as_str().unwrap_or("*")),
            condition: entry.get("condition").cloned(),
        };
        let statements = std::iter::once(entry).chain(entry.list("also")).map(need).collect();
        Needs { why: entry.text("why").to_owned(), statements, wildcards: words(entry.text("wildcards")) }
    }

    /// The needs as calls of which only the action, and perhaps the resource, is known.
    pub fn calls(&self, target: &Target) -> Vec<Call> {
        let calls = self.statements.iter().filter(|need| need.allows).flat_map(|need| need.actions.iter());
        calls.map(|action| Call { partial: true, ..target.call(action, params! {}) }).collect()
    }

    pub fn policy(&self) -> Json {
        let statement = |need: &Need| {
            let wildcard = |action: &String| {
                self.wildcards.iter().find(|wide| text::like_action(wide, action)).unwrap_or(action).clone()
            };
            let actions: std::collections::BTreeSet<_> = need.actions.iter().map(wildcard).collect();
            let resources = if let [one] = need.resources.as_slice() { json!(one) } else { json!(need.resources) };
            let mut statement =
                json!({"Effect": if need.allows { "Allow" } else { "Deny" }, "Action": actions, "Resource": resources});
            if let (Some(map), Some(condition)) = (statement.as_object_mut(), &need.condition) {
                map.insert("Condition".into(), condition.clone());
            }
            statement
        };
        least::document(self.statements.iter().map(statement).collect())
    }
}
