//! The masters, etcd and nodes of an openshift-ansible inventory.

use tightship_source::{Entry, Finding, Node, Rule, Style, Value};

use super::names::sounds_like_tls;
use super::node_groups;
use super::variables::{is_opaque, line};
use crate::component::{Written, ignored};
use crate::inventory::{Host, Inventory};
use crate::{Component, KeyType, Program, Reading};

pub(crate) const MASTER: [&str; 2] = ["openshift_master_min_tls_version", "openshift_master_cipher_suites"];
pub(crate) const NODE: [&str; 2] = ["openshift_node_min_tls_version", "openshift_node_cipher_suites"];
pub(crate) const ETCD: &str = "etcd_cipher_suites";

fn written<T>(host: &Host, name: &str, read: impl Fn(&Node) -> T) -> Written<T> {
    match host.variables.get(name) {
        None => Written::Unset,
        Some(entry) if is_opaque(&entry.value) || entry.value.items().iter().any(is_opaque) => Written::Unknown,
        Some(entry) => Written::At(read(&entry.value), line(entry)),
    }
}

fn text(node: &Node) -> String {
    node.text().map_or_else(|| node.to_json().to_string(), str::to_owned)
}

/// The minor version of 3.x and the patch, from each variable that gives them.
fn versions(inventory: &Inventory) -> impl Iterator<Item = (u16, Option<u16>)> {
    ["openshift_release", "openshift_image_tag", "openshift_pkg_version"].into_iter().filter_map(|name| {
        let entry = inventory.hosts.values().find_map(|host| host.variables.get(name))?;
        let mut numbers = entry.value.text()?.trim_start_matches(['v', '-']).strip_prefix("3.")?.split(['.', '-']);
        let (minor, patch) = (numbers.next()?.parse().ok()?, numbers.next().and_then(|patch| patch.parse().ok()));
        // Unquoted, 3.10 is the number 3.1.
        Some((
            if minor == 1 && matches!(entry.value.value, Value::Scalar(_, Style::Plain)) { 10 } else { minor },
            patch,
        ))
    })
}

/// The minor version of 3.x that an inventory installs, if it says.
pub(crate) fn release(inventory: &Inventory) -> Option<u16> {
    versions(inventory).next().map(|(minor, _)| minor)
}

pub(crate) fn reads_etcd_suites(inventory: &Inventory, minor: u16) -> bool {
    minor > 10 || (minor == 10 && !versions(inventory).any(|version| matches!(version, (10, Some(1..44)))))
}

/// A master, or a node before 3.10, from its two variables.
fn origin(name: &str, host: &Host, [min, suites]: [&str; 2]) -> Component {
    let mut component = Component::new(name, Program::Origin, host.span).with_min(written(host, min, text));
    match written(host, suites, |node| node.text().is_none().then(|| node.items().iter().map(text).collect())) {
        Written::At(None, span) => {
            component.fail(
                format!("`{suites}` is a string, so each of its characters is taken for a suite"),
                "write a list, with no quotes around it in a `:vars` section",
                span,
            );
            Component { suites: None, is_set: true, ..component }
        }
        Written::At(Some(names), span) => component.with_suites(suites, Written::At(names, span)),
        Written::Unknown => component.with_suites(suites, Written::Unknown),
        Written::Unset => component,
    }
    .serving(KeyType::Rsa, true)
}

fn etcd(host: &Host) -> Component {
    let names =
        written(host, ETCD, |node| text(node).split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect());
    let mut component = Component::new("etcd", Program::Etcd, host.span);
    if let Some(entry) = host.variables.get(ETCD).filter(|entry| entry.value.text().is_none()) {
        component.fail(
            format!("`{ETCD}` is a list, and is printed with its brackets"),
            "write one string, with commas between the suites",
            line(entry),
        );
        return Component { suites: None, is_set: true, ..component };
    }
    component.with_suites(ETCD, names).serving(KeyType::Rsa, true)
}

/// One component for each group of hosts that come out alike. Where they differ, each is named by its first host.
fn per_host(inventory: &Inventory, group: &str, make: impl Fn(&Host) -> Component) -> Vec<Component> {
    let mut kinds: Vec<(&str, Component)> = Vec::new();
    for (name, host) in inventory.hosts.iter().filter(|(_, host)| host.groups.contains(group)) {
        let new = make(host);
        let is_alike = |other: &Component| {
            (other.min, &other.suites, other.findings.len(), other.is_set)
                == (new.min, &new.suites, new.findings.len(), new.is_set)
        };
        if !kinds.iter().any(|(_, other)| is_alike(other)) {
            kinds.push((name, new));
        }
    }
    let several = kinds.len() > 1;
    kinds
        .into_iter()
        .map(|(host, each)| if several { Component { name: format!("{} on {host}", each.name), ..each } } else { each })
        .collect()
}

pub(super) fn read(inventory: &Inventory, chosen: Option<(u16, u16)>, reading: &mut Reading) -> Vec<Component> {
    let known = chosen.filter(|(major, _)| *major == 3).map(|(_, minor)| minor).or_else(|| release(inventory));
    let minor = known.unwrap_or(11);
    reading
        .assumptions
        .extend(known.is_none().then(|| "the inventory installs 3.11; `--release` says otherwise".to_owned()));
    let or_default = |name: &'static str, program, since: u16, make: &dyn Fn(&Host) -> Component, host: &Host| {
        if minor >= since { make(host) } else { Component::new(name, program, host.span) }
    };
    let mut components = per_host(inventory, "masters", |host| {
        or_default("the master", Program::Origin, 6, &|host| origin("the master", host, MASTER), host)
    });
    let etcd_since = if reads_etcd_suites(inventory, minor) { 10 } else { 11 };
    components.extend(per_host(inventory, "etcd", |host| or_default("etcd", Program::Etcd, etcd_since, &etcd, host)));
    let nodes = match minor {
        10.. => node_groups::read(inventory, &mut reading.findings),
        _ => per_host(inventory, "nodes", |host| {
            or_default("the node", Program::Origin, 6, &|host| origin("the node", host, NODE), host)
        }),
    };

    let mut seen = std::collections::BTreeSet::new();
    for (host, entry) in inventory
        .hosts
        .values()
        .flat_map(|host| host.variables.values().map(move |entry| (host, entry)))
        .filter(|(_, entry)| seen.insert(entry.key_span))
    {
        let name = entry.key.as_str();
        let reaches = |group: &str| {
            inventory.hosts.values().any(|host| {
                host.groups.contains(group)
                    && host.variables.get(name).is_some_and(|own| own.key_span == entry.key_span)
            })
        };
        let dead = |why: &str| ignored(name, why, line(entry));
        reading.findings.extend(match name {
            _ if minor < 6 && (MASTER.contains(&name) || NODE.contains(&name)) => Some(dead("it is read from 3.6 on")),
            _ if minor >= 10 && NODE.contains(&name) => Some(dead_node_variable(entry, host, &nodes)),
            ETCD if minor < etcd_since => Some(dead("it is read from 3.10.44 on")),
            ETCD => (!reaches("etcd")).then(|| dead("it is set for no host of the `etcd` group")),
            _ if MASTER.contains(&name) => {
                (!reaches("masters")).then(|| dead("it is set for no host of the `masters` group"))
            }
            _ if NODE.contains(&name) => {
                (!reaches("nodes")).then(|| dead("it is set for no host of the `nodes` group"))
            }
            _ if sounds_like_tls(name)
                && ["openshift_", "etcd_"].iter().any(|prefix| name.to_lowercase().starts_with(prefix)) =>
            {
                let mut finding = dead("openshift-ansible has no such variable");
                finding.help = tightship_source::nearest(name, MASTER.into_iter().chain([ETCD]))
                    .map(|right| format!("did you mean `{right}`?"));
                Some(finding)
            }
            _ => None,
        });
    }
    components.into_iter().chain(nodes).collect()
}

/// From 3.10 on a node is configured by its group's ConfigMap alone. Where that says the same, the variable is harmless.
fn dead_node_variable(entry: &Entry, host: &Host, groups: &[Component]) -> Finding {
    let meant = origin("", host, NODE);
    let sorted = |component: &Component| {
        component.suites.as_ref().map(|suites| suites.iter().copied().collect::<std::collections::BTreeSet<_>>())
    };
    let is_met = |group: &Component| {
        group.is_set
            && if entry.key.ends_with("suites") { sorted(group) == sorted(&meant) } else { group.min == meant.min }
    };
    if !groups.is_empty() && groups.iter().all(is_met) {
        let finding = Finding::new(
            Rule::TlsSettingRedundant,
            format!("`{}` is not read, but every node group's edits say the same", entry.key),
            line(entry),
        );
        return finding.help("it can be removed");
    }
    ignored(&entry.key, "from 3.10 on, nodes are configured only by their group's `edits`", line(entry))
        .help("`tightship tls render` writes `openshift_node_groups` with this setting in every group")
}
