//! `openshift_node_groups`: the defaults, and what each group's edits come to.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tightship_source::{Entry, Finding, Node, Rule, Span, listed};

use super::names::sounds_like_tls;
use super::variables::{is_opaque, line};
use crate::component::{Written, ignored};
use crate::inventory::Inventory;
use crate::yedit::{self, Fault};
use crate::{Component, KeyType, Program};

pub(crate) const VARIABLE: &str = "openshift_node_groups";
/// The keys for the minimum and for the suites. In each pair, the kubelet's argument wins.
pub(crate) const KEYS: [[&str; 2]; 2] = [
    ["kubeletArguments.tls-min-version", "servingInfo.minTLSVersion"],
    ["kubeletArguments.tls-cipher-suites", "servingInfo.cipherSuites"],
];

/// The ten groups of 3.10 and 3.11.
pub(crate) fn defaults() -> Json {
    let roles = [
        ("master", "master"),
        ("infra", "infra"),
        ("compute", "compute"),
        ("master-infra", "master infra"),
        ("all-in-one", "master infra compute"),
    ];
    let socket = "/var/run/crio/crio.sock";
    let runtime = [
        ("container-runtime", "remote"),
        ("container-runtime-endpoint", socket),
        ("image-service-endpoint", socket),
        ("runtime-request-timeout", "10m"),
    ];
    let group = |(name, roles): (&str, &str), crio: bool| {
        let labels = roles
            .split(' ')
            .map(|role| format!("node-role.kubernetes.io/{role}=true"))
            .chain(crio.then(|| "runtime=cri-o".to_owned()));
        let edits = runtime
            .iter()
            .filter(|_| crio)
            .map(|(key, value)| json!({"key": format!("kubeletArguments.{key}"), "value": [value]}));
        json!({"name": format!("node-config-{name}{}", if crio { "-crio" } else { "" }), "labels": labels.collect::<Json>(), "edits": edits.collect::<Json>()})
    };
    roles.into_iter().flat_map(|role| [group(role, false), group(role, true)]).collect()
}

/// The user's groups. The playbook takes them from the first master.
pub(crate) fn given(inventory: &Inventory) -> Option<&Entry> {
    let masters = inventory.hosts.values().filter(|host| host.groups.contains("masters"));
    masters.chain(inventory.hosts.values()).find_map(|host| host.variables.get(VARIABLE))
}

pub(crate) fn at<'a>(config: &'a Json, key: &str) -> Option<&'a Json> {
    key.split('.').try_fold(config, |config, name| config.get(name))
}

pub(super) fn read(inventory: &Inventory, findings: &mut Vec<Finding>) -> Vec<Component> {
    let given = given(inventory);
    let nodes = || inventory.hosts.values().filter(|host| host.groups.contains("nodes"));
    if let Some(entry) = given.filter(|entry| entry.value.text().is_some()) {
        findings.extend(
            (!is_opaque(&entry.value))
                .then(|| Finding::input(format!("`{VARIABLE}` must be a list, but is a string"), line(entry))),
        );
        return vec![
            Component::new("the nodes", Program::Origin, line(entry))
                .with_min(Written::Unknown)
                .with_suites("", Written::Unknown),
        ];
    }
    let built_in = Node::from_json(&defaults(), Span::NOWHERE);
    let groups = given.map_or(&built_in, |entry| &entry.value).items();
    let named: Vec<_> = nodes().filter_map(|host| host.variables.get("openshift_node_group_name")).collect();
    let exists = |name: &str| {
        groups.iter().any(|group| group.text_at("name") == Some(name) || group.get("name").is_some_and(is_opaque))
    };
    let mut seen = BTreeSet::new();
    for (entry, name) in
        named.iter().filter(|entry| !is_opaque(&entry.value)).filter_map(|entry| Some((entry, entry.value.text()?)))
    {
        if !exists(name) && seen.insert(name) {
            let was_default = built_in.items().iter().any(|group| group.text_at("name") == Some(name));
            let help = if was_default {
                "defining the variable replaces all ten defaults; add this one back"
            } else {
                "add the group, or correct the name"
            };
            let finding = Finding::new(
                Rule::NodeGroupMissing,
                format!("a host names the node group `{name}`, which is not defined"),
                line(entry),
            );
            findings.push(
                finding
                    .related(given.map_or(Span::NOWHERE, |entry| entry.key_span), "the groups are defined here")
                    .help(help),
            );
        }
    }
    for host in
        nodes().filter(|host| !named.is_empty() && !host.variables.contains_key("openshift_node_group_name")).take(20)
    {
        let finding = Finding::new(Rule::NodeGroupMissing, "this node is in no node group", host.span);
        findings.push(finding.help("set its `openshift_node_group_name`"));
    }
    // A default group that no host names is no part of this cluster.
    let place = |group: &Node| {
        let user = named
            .iter()
            .find(|entry| entry.value.text() == group.text_at("name") || is_opaque(&entry.value))
            .map(|entry| line(entry));
        let unnamed = nodes().next().filter(|_| named.is_empty()).map(|host| host.span);
        if given.is_some() { group.get("name").map(|name| name.span) } else { user.or(unnamed) }
    };
    groups.iter().filter_map(|group| Some(component(group, place(group)?))).collect()
}

pub(crate) fn component(group: &Node, span: Span) -> Component {
    let mut component =
        Component::new(format!("node group {}", group.text_at("name").unwrap_or_default()), Program::Origin, span);
    let (mut config, mut last) = (yedit::template(), [span, span]);
    let edits = group.get("edits");
    if let Some(slip) = ["edit", "Edits", "Edit"].into_iter().find(|key| group.get(key).is_some()) {
        component.findings.push(ignored(slip, "nothing reads this key", span).help("did you mean `edits`?"));
    }
    let mut unknown = [edits.is_some_and(is_opaque); 2];
    for edit in edits.map_or(&[][..], Node::items) {
        let (key, here) =
            (edit.text_at("key").unwrap_or_default(), edit.get("key").map_or(edit.span, |key| key.span).or(span));
        let before = config.clone();
        let result = yedit::apply(&mut config, &edit.to_json());
        let opaque_value =
            edit.get("value").is_some_and(|value| is_opaque(value) || value.items().iter().any(is_opaque));
        for ((keys, last), unknown) in KEYS.iter().zip(&mut last).zip(&mut unknown) {
            if keys.iter().any(|key| at(&before, key) != at(&config, key)) {
                (*last, *unknown) = (here, opaque_value);
            }
            *unknown |= is_opaque(edit)
                || edit.get("key").is_some_and(is_opaque)
                || (opaque_value && keys.iter().any(|real| real.starts_with(key)));
        }
        let is_real = KEYS.iter().flatten().any(|real| key.replace(' ', ".").split('[').next() == Some(real));
        match result {
            Err(Fault::Fatal(why)) if sounds_like_tls(key) => {
                component.fail(format!("the edit of `{key}` stops the playbook, as {why}"), "correct the edit", here)
            }
            Err(Fault::Silent(why)) if sounds_like_tls(key) => {
                component.findings.push(ignored(key, why, here).help("set the key plainly, with no `action`"))
            }
            Ok(()) if sounds_like_tls(key) && !is_real => {
                component.findings.push(
                    ignored(key, "nothing reads this key", here)
                        .help(format!("the keys are {}", listed(KEYS.iter().flatten()))),
                );
            }
            Ok(()) => {
                let inner = edit.get("value").map(Node::to_json).unwrap_or_default();
                let names = inner.as_object().into_iter().flatten().map(|(name, _)| format!("{key}.{name}"));
                let strays =
                    names.filter(|name| sounds_like_tls(name) && !KEYS.iter().flatten().any(|real| real == name));
                component.findings.extend(strays.map(|name| ignored(&name, "nothing reads this key", here)));
            }
            _ => {}
        }
    }
    let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut settle =
        |[argument, serving]: [&str; 2], span: Span, unknown: bool| match (at(&config, argument), at(&config, serving))
        {
            _ if unknown => Written::Unknown,
            (None, None) => Written::Unset,
            (None, Some(value)) => Written::At(value.clone(), span),
            (Some(value), other) => {
                let joined: Vec<_> = value
                    .as_array()
                    .map_or_else(|| vec![format!("{value} (not a list)")], |items| items.iter().map(text).collect());
                let value = if argument.ends_with("suites") {
                    joined.join(",").split(',').collect()
                } else {
                    joined.concat().into()
                };
                component.findings.extend(
                    other
                        .filter(|other| **other != value)
                        .map(|_| ignored(serving, format!("`{argument}` wins over it"), span)),
                );
                Written::At(value, span)
            }
        };
    let ([min_keys, suite_keys], [min_span, suite_span], [min_unknown, suites_unknown]) = (KEYS, last, unknown);
    let min = settle(min_keys, min_span, min_unknown).map(|value| text(&value));
    let suites = settle(suite_keys, suite_span, suites_unknown);
    let suites = suites.map(|value| {
        value.as_array().map_or_else(|| vec![format!("{value} (not a list)")], |items| items.iter().map(text).collect())
    });
    // The node's template turns certificate rotation on, and a kubelet then asks for an ECDSA certificate.
    component.with_min(min).with_suites("servingInfo.cipherSuites", suites).serving(KeyType::Ecdsa, true)
}
