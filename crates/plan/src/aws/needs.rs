//! What each role must be allowed, from `data/roles.yaml` and `data/operator.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value as Json;
use tightship_call::{Needs, Statement};
use tightship_source::load;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    why: String,
    actions: String,
    resources: Option<String>,
    condition: Option<Json>,
    #[serde(default)]
    optional: bool,
    #[serde(default)]
    wildcards: String,
    #[serde(default)]
    spare: String,
    #[serde(default)]
    also: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Operator {
    report: Entry,
    apply: Entry,
}

static ROLES: LazyLock<BTreeMap<String, Entry>> =
    LazyLock::new(|| load::built_in("roles.yaml", include_str!("../../data/roles.yaml")));

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

impl Entry {
    /// Its needs, with each `{name}` in `values` filled in.
    fn needs(&self, values: &[(&str, String)]) -> Needs {
        let fill = |text: &str| {
            values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("{{{name}}}"), value))
        };
        let statement = |entry: &Entry| Statement {
            why: entry.why.clone(),
            allows: true,
            actions: words(&entry.actions),
            resources: words(&fill(entry.resources.as_deref().unwrap_or("*"))),
            condition: entry.condition.as_ref().map(|condition| filled(condition, &fill)),
            optional: entry.optional,
        };
        let statements = std::iter::once(self).chain(&self.also).map(statement).collect();
        Needs { statements, wildcards: words(&self.wildcards), spare: words(&self.spare) }
    }
}

fn filled(template: &Json, fill: &impl Fn(&str) -> String) -> Json {
    match template {
        Json::String(text) => fill(text).into(),
        Json::Array(items) => items.iter().map(|item| filled(item, fill)).collect(),
        Json::Object(map) => map.iter().map(|(key, value)| (fill(key), filled(value, fill))).collect(),
        other => other.clone(),
    }
}

/// The needs of one of the roles in `data/roles.yaml`.
#[expect(clippy::indexing_slicing, reason = "the names are this crate's own constants, and a test looks up each")]
pub(crate) fn of_role(role: &str, values: &[(&str, String)]) -> Needs {
    ROLES[role].needs(values)
}

/// Every action that one of those roles is given.
pub fn actions() -> impl Iterator<Item = String> {
    ROLES.values().flat_map(|role| role.needs(&[]).statements).flat_map(|statement| statement.actions)
}

/// What the operator needs in order to report or, if it `applies`, to act too.
pub fn of_operator(applies: bool, partition: &str, infra_id: Option<&str>) -> Needs {
    let operator: Operator = load::built_in("operator.yaml", include_str!("../../data/operator.yaml"));
    let nodes = infra_id.map_or("{nodes}".into(), |id| format!("kubernetes.io/cluster/{id}"));
    let values = [("partition", partition.to_owned()), ("nodes", nodes)];
    let parts = std::iter::once(&operator.report).chain(applies.then_some(&operator.apply));
    let mut statements: Vec<_> = parts.flat_map(|part| part.needs(&values).statements).collect();
    for statement in &mut statements {
        statement.condition.take_if(|condition| condition.to_string().contains("{nodes}"));
    }
    Needs::new(statements)
}

#[cfg(test)]
mod tests {
    use tightship_inputs::hosted_cluster::OPERATORS;

    use super::*;

    #[test]
    fn every_role_has_its_needs_and_every_action_is_known() {
        let roles = OPERATORS.map(|operator| operator.role).into_iter().chain(["master", "worker", "bootstrap"]);
        let variants = [
            "openshift-ingress-in-a-shared-vpc",
            "control-plane-operator-in-a-shared-vpc",
            "openshift-image-registry-with-a-key",
        ];
        let roles = roles.chain(variants);
        assert_eq!(roles.filter(|role| !of_role(role, &[]).statements.is_empty()).count(), ROLES.len());
        let of_operator = of_operator(true, "aws", None).statements.into_iter().flat_map(|each| each.actions);
        let unknown: Vec<_> =
            actions().chain(of_operator).filter(|action| !tightship_call::is_referenced(action)).collect();
        assert_eq!(unknown, [""; 0]);
    }
}
