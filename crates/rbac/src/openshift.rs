//! OpenShift's own default roles, from `data/openshift.yaml`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tightship_source::load;

use crate::object::GROUP;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Role {
    into: Vec<String>,
    labels: Vec<String>,
    gathers: Vec<String>,
    everyone: bool,
    /// The first and the last minor release that have it.
    since: Option<u16>,
    until: Option<u16>,
    rules: Vec<String>,
}

fn rule(line: &str) -> Option<Json> {
    let (verbs, rest) = line.split_once(" on ")?;
    let (group, rest) = rest.split_once(": ")?;
    let (resources, name) = rest.split_once(" named ").map_or((rest, None), |(all, name)| (all, Some(name)));
    let verbs = verbs.replace("read", "get list watch").replace("write", "create update patch delete deletecollection");
    let (verbs, resources) = (Vec::from_iter(verbs.split(' ')), Vec::from_iter(resources.split(' ')));
    let groups = match (group, group.strip_suffix('~')) {
        ("url", _) => return Some(json!({"nonResourceURLs": resources, "verbs": verbs})),
        ("core", _) => json!([""]),
        (_, Some(own)) => json!([format!("{own}.openshift.io"), ""]),
        _ => json!([group]),
    };
    Some(json!({"apiGroups": groups, "resources": resources, "resourceNames": Vec::from_iter(name), "verbs": verbs}))
}

fn roles() -> BTreeMap<String, Role> {
    load::built_in("openshift.yaml", include_str!("../data/openshift.yaml"))
}

/// The roles and bindings of OpenShift 4 at this `minor` release.
pub(crate) fn manifests(minor: u16) -> Vec<Json> {
    let object = |kind: &str, metadata: Json, [first, second]: [(&str, Json); 2]| {
        let head = [("apiVersion", format!("{GROUP}/v1").into()), ("kind", kind.into()), ("metadata", metadata)];
        head.into_iter().chain([first, second]).collect::<Json>()
    };
    let binding = |name: &str, role: &str, subjects: Json| {
        let parts = [("roleRef", json!({"kind": "ClusterRole", "name": role})), ("subjects", subjects)];
        object("ClusterRoleBinding", json!({"name": name}), parts)
    };
    let group = |name: &str| json!({"kind": "Group", "name": name});
    let administrators = json!([group("system:cluster-admins"), {"kind": "User", "name": "system:admin"}]);
    let mut all = vec![
        binding("cluster-admins", "cluster-admin", administrators),
        binding("cluster-readers", "cluster-reader", json!([group("system:cluster-readers")])),
        binding("self-provisioners", "self-provisioner", json!([group("system:authenticated:oauth")])),
    ];
    for (name, role) in roles() {
        if !(role.since.unwrap_or(0)..=role.until.unwrap_or(u16::MAX)).contains(&minor) {
            continue;
        }
        let labels = role.into.iter().map(|taker| format!("{GROUP}/aggregate-to-{taker}")).chain(role.labels);
        let metadata = json!({"name": name, "labels": labels.map(|label| (label, "true")).collect::<Json>()});
        let selectors: Json = role.gathers.iter().map(|label| json!({"matchLabels": {label: "true"}})).collect();
        let rules = role.rules.iter().filter_map(|line| rule(line)).collect();
        let parts = [("aggregationRule", json!({"clusterRoleSelectors": selectors})), ("rules", rules)];
        all.push(object("ClusterRole", metadata, parts));
        all.extend(role.everyone.then(|| binding(&name, &name, json!([group("system:authenticated")]))));
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_is_well_formed() {
        for line in roles().values().flat_map(|role| &role.rules) {
            assert!(rule(line).is_some(), "{line}");
        }
    }
}
