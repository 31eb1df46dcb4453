//! The policy for an openshift-ansible inventory.

use std::path::Path;

use serde_json::{Value as Json, json};
use tightship_source::{Change, Entry, Finding, Node, Rule, Sources, Span, edited, emit};

use super::Rendering;
use super::rendering::names;
use crate::component::ignored;
use crate::inventory::Inventory;
use crate::read::ansible::{self, ETCD, MASTER, NODE};
use crate::read::node_groups::{self, KEYS, VARIABLE, at};
use crate::read::variables::{is_opaque, line};
use crate::{KeyType, Policy, Program, Suite, Version, yedit};

/// The policy that an inventory's own variables ask for, the dead ones included: the strictest that meets them all.
pub fn policy_of(inventory: &Inventory) -> Result<Option<Policy>, Finding> {
    let ([master_min, master_suites], [node_min, node_suites]) = (MASTER, NODE);
    let entries = |names: &[&str]| -> Vec<&Entry> {
        names.iter().flat_map(|name| inventory.hosts.values().filter_map(|host| host.variables.get(*name))).collect()
    };
    let (mins, lists) = (entries(&[node_min, master_min]), entries(&[node_suites, master_suites, ETCD]));
    let unusable = |entry: &Entry| {
        Finding::input(format!("`{}` gives no policy: it is Jinja, in a vault or misspelt", entry.key), line(entry))
            .help("give the policy under `tls` in Settings")
    };
    let mut min = mins
        .iter()
        .map(|entry| entry.value.text().and_then(Version::from_go).ok_or_else(|| unusable(entry)))
        .collect::<Result<Vec<_>, _>>()?;
    let mut common: Option<Vec<Suite>> = None;
    for entry in &lists {
        let written = entry.value.text().map_or_else(|| entry.value.to_json().to_string(), str::to_owned);
        let words = written.split([',', '[', ']', '\'', '"', ' ']).filter(|word| !word.is_empty());
        let suites = words
            .map(|name| Suite::from_iana(name).or_else(|| Suite::from_openssl(name)))
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| unusable(entry))?;
        if !suites.is_empty() {
            let kept = common.get_or_insert_with(|| suites.clone());
            kept.retain(|suite| suites.contains(suite));
            if kept.is_empty() {
                return Err(Finding::input("the inventory's lists of suites have none in common", line(entry))
                    .help("give one policy under `tls` in Settings"));
            }
        }
    }
    // Nodes are not lowered for the master's sake, and no group loses what its own edits ask for.
    min.extend(entries(&[node_min]).is_empty().then_some(Version::Tls12));
    for group in node_groups::given(inventory).map_or(&[][..], |entry| entry.value.items()) {
        let config = protected(group, &[json!([]), json!([])]).1.unwrap_or_default();
        let [own_min, own_suites] =
            KEYS.map(|keys| keys.iter().find_map(|key| at(&config, key)).map(Json::to_string).unwrap_or_default());
        min.extend(own_min.split('"').filter_map(Version::from_go));
        let own: Vec<_> = own_suites.split(['"', ',']).filter_map(Suite::from_iana).collect();
        if !own.is_empty() {
            let kept = common.get_or_insert_with(|| own.clone());
            kept.retain(|suite| own.contains(suite));
            if kept.is_empty() {
                let message = "this group's suites and the inventory's other lists have none in common";
                return Err(Finding::input(message, group.span).help("give one policy under `tls` in Settings"));
            }
        }
    }
    Ok(lists
        .first()
        .or(mins.first())
        .map(|first| Policy::of(min.into_iter().max(), common.unwrap_or_default(), line(first))))
}

/// The group with edits added for whatever of the policy its own do not yet come to, and the configuration that results.
fn protected(group: &Node, wanted: &[Json; 2]) -> (Json, Option<Json>) {
    let own = group.get("edits");
    let mut edits: Vec<_> = own.map_or(&[][..], Node::items).iter().map(Node::to_json).collect();
    let mut config = yedit::template();
    // An edit that fails is for `check` to report.
    edits.iter().for_each(|edit| yedit::apply(&mut config, edit).unwrap_or_default());
    for ([argument, serving], value) in KEYS.into_iter().zip(wanted).filter(|(_, value)| **value != json!([])) {
        let as_argument = json!([value.as_array().map_or_else(
            || value.clone(),
            |names| names.iter().filter_map(Json::as_str).collect::<Vec<_>>().join(",").into()
        )]);
        for (key, value) in [(serving, value), (argument, &as_argument)] {
            if at(&config, key) != Some(value) && (key == serving || at(&config, key).is_some()) {
                yedit::apply(&mut config, edits.push_mut(json!({"key": key, "value": value}))).unwrap_or_default();
            }
        }
    }
    let expression = own
        .filter(|edits| is_opaque(edits))
        .and_then(|edits| edits.text()?.trim().strip_prefix("{{")?.strip_suffix("}}"));
    let edits = expression.map_or_else(
        || json!(edits),
        |expression| format!("{{{{ ({}) + {} }}}}", expression.trim(), json!(edits)).into(),
    );
    let mut group = group.to_json();
    group.as_object_mut().into_iter().for_each(|group| drop(group.insert("edits".into(), edits.clone())));
    (group, expression.is_none().then_some(config))
}

pub(super) fn render(
    policy: &Policy,
    inventory: &Inventory,
    chosen: Option<(u16, u16)>,
    sources: &Sources,
    out: &mut Rendering,
) -> Result<(), Finding> {
    let minor = chosen
        .filter(|(major, _)| *major == 3)
        .map(|(_, minor)| minor)
        .or_else(|| ansible::release(inventory))
        .unwrap_or(11);
    if minor < 6 {
        return Err(Finding::input(format!("3.{minor} has no TLS settings; they came with 3.6"), Span::NOWHERE));
    }
    if minor == 10 && !ansible::reads_etcd_suites(inventory, minor) {
        out.findings.push(ignored(ETCD, "it is read from 3.10.44 on", policy.span));
    }
    let (min, suites, etcd) =
        (json!(policy.min.go_name()), json!(names(policy, Program::Origin)), names(policy, Program::Etcd).join(","));
    let wanted = [min.clone(), suites.clone()];
    let mut variables: Vec<(&str, Json)> = MASTER.into_iter().zip(wanted.clone()).collect();
    if minor < 10 {
        variables.extend(NODE.into_iter().zip(wanted));
        out.findings.push(Finding::new(
            Rule::TlsLeftOut,
            format!("3.{minor} has no setting for etcd's suites"),
            policy.span,
        ));
    } else {
        let (given, built_in) =
            (node_groups::given(inventory), Node::from_json(&node_groups::defaults(), Span::NOWHERE));
        if let Some(entry) =
            given.filter(|entry| entry.value.text().is_some() || entry.value.items().iter().any(is_opaque))
        {
            return Err(Finding::input(
                format!("`{VARIABLE}` is not written out as a list, so it cannot be extended"),
                line(entry),
            ));
        }
        let loses_a_tag = |entry: &&Entry| {
            let text = entry.value.to_json().to_string();
            text.contains("__ansible_vault")
                || (text.contains("{{") && sources.text(entry.key_span.file).contains("!unsafe"))
        };
        if let Some(entry) = given.filter(loses_a_tag) {
            let message = format!("`{VARIABLE}` cannot be written again with its `!vault` or `!unsafe` values");
            return Err(
                Finding::input(message, entry.key_span).help("move each into a variable of its own, in another file")
            );
        }
        let (groups, configs): (Vec<_>, Vec<_>) =
            given.map_or(&built_in, |entry| &entry.value).items().iter().map(|group| protected(group, &wanted)).unzip();
        let maps = groups.iter().zip(configs).filter_map(|(group, config)| {
            let metadata = json!({"name": group.get("name"), "namespace": "openshift-node"});
            Some(emit::yaml(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"node-config.yaml": emit::yaml(&config?)}})))
        });
        let warning = "# What the edits put in each group's ConfigMap, for review. The playbook adds the rest, so do not apply these.\n";
        out.add("node-configmaps.yaml", format!("{warning}{}", maps.collect::<Vec<_>>().join("---\n")));
        out.add("etcd.conf", if etcd.is_empty() { String::new() } else { format!("ETCD_CIPHER_SUITES=\"{etcd}\"\n") });
        variables.extend([(ETCD, json!(etcd)), (VARIABLE, json!(groups))]);
    }
    variables.retain(|(_, value)| *value != json!([]) && *value != json!(""));
    let serving =
        [("minTLSVersion", min), ("cipherSuites", suites)].into_iter().filter(|(_, value)| *value != json!([]));
    out.add("master-config.yaml", emit::yaml(&json!({"servingInfo": serving.collect::<Json>()})));
    write_variables(inventory, &variables, sources, out)?;
    out.try_out(policy, "the master", Program::Origin, KeyType::Rsa);
    out.try_out(policy, "each node", Program::Origin, if minor < 10 { KeyType::Rsa } else { KeyType::Ecdsa });
    out.try_out(policy, "etcd", Program::Etcd, KeyType::Rsa);
    Ok(())
}

/// Writes the variables where Ansible will read them for the group `OSEv3`, keeping what is there.
fn write_variables(
    inventory: &Inventory,
    variables: &[(&str, Json)],
    sources: &Sources,
    out: &mut Rendering,
) -> Result<(), Finding> {
    const FOLDER: &str = "group_vars/OSEv3";
    let existing = inventory
        .group_files
        .get("OSEv3")
        .ok_or_else(|| Finding::input("the inventory has no group `OSEv3`", Span::new(inventory.file, 0..0)))?;
    let fresh = emit::yaml(&variables.iter().cloned().collect());
    let is_folder =
        sources.path(inventory.file).and_then(Path::parent).is_some_and(|beside| beside.join(FOLDER).is_dir());
    match existing.last().map(|(path, file)| (path.display().to_string(), *file)) {
        // Ansible ignores a file beside a folder of the same name. In the folder, the last file wins.
        last if is_folder && !last.as_ref().is_some_and(|(path, _)| path.ends_with("-tightship.yml")) => {
            let candidates = (2..40).map(|length| format!("{FOLDER}/{}-tightship.yml", "z".repeat(length)));
            let mut candidates = candidates.chain([format!("{FOLDER}/~-tightship.yml")]);
            out.add(
                candidates.find(|name| last.as_ref().is_none_or(|(path, _)| name > path)).unwrap_or_default(),
                fresh,
            );
        }
        Some((path, file)) => {
            let mut scratch = Sources::default();
            let copy = scratch.add(&path, sources.text(file));
            let text = match tightship_source::parse(&mut scratch, copy).unwrap_or_default().first() {
                None => format!("{}\n{fresh}", sources.text(file)),
                Some(document) if document.root.text().is_some() => {
                    return Err(Finding::input(
                        format!("`{path}` is encrypted; move it into `{FOLDER}/`"),
                        Span::NOWHERE,
                    ));
                }
                Some(document) => {
                    let edits: Vec<_> = variables
                        .iter()
                        .map(|(name, value)| document.edit(&[(*name).into()], Change::Set(value.clone())))
                        .collect();
                    edited(&scratch, copy, &edits)
                        .map_err(|error| Finding::input(error.message.clone(), Span::NOWHERE))?
                }
            };
            out.add(path, text);
        }
        None => out.add(format!("{FOLDER}.yml"), fresh),
    }
    let mut seen = std::collections::BTreeSet::new();
    let overriding = inventory.hosts.values().flat_map(|host| {
        variables
            .iter()
            .filter_map(|(name, value)| host.overrides("OSEv3", name).filter(|entry| entry.value.to_json() != *value))
    });
    for entry in overriding.filter(|entry| seen.insert(entry.key_span)) {
        out.findings.push(
            ignored(&entry.key, "for some hosts, this one wins over the rendered value", line(entry))
                .help("remove this one"),
        );
    }
    Ok(())
}
