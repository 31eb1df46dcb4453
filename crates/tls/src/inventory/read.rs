//! Reads a hosts file and the folders of variables beside it, and gives each host its variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tightship_source::{Coverage, Document, Entry, Field, FileId, Finding, Problems, Sources, Span, Value};

use super::groups::{Group, fits, weight};
use super::{Inventory, Variables, ini, typed};

/// Whether a text has an INI inventory's section headings.
pub fn is_ini(name: &str, text: &str) -> bool {
    let lines = || text.split(['\n', '\r']);
    let is_manifest = lines().any(|line| line.starts_with("apiVersion") || line.starts_with("kind:"));
    let has_section =
        || lines().any(|line| ini::heading(line).is_some_and(|(name, _)| !name.contains(['"', ',', '{'])));
    // With no section it is only hosts, which any list of words could pass for.
    let said = || lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';']));
    let is_named_so = [".ini", "hosts", "inventory"].iter().any(|end| name.ends_with(end));
    let is_only_hosts = || said().all(ini::is_host) && said().any(|line| is_named_so || line.contains('='));
    !is_manifest && (has_section() || is_only_hosts())
}

/// Whether a document is a YAML inventory.
pub fn is_yaml(document: &Document) -> bool {
    let is_group = |entry: &Entry| {
        entry.value.entries().iter().all(|part| ["hosts", "children", "vars"].contains(&part.key.as_str()))
    };
    let groups = document.root.entries();
    groups.iter().all(is_group)
        && groups.iter().any(|group| !group.value.entries().is_empty())
        && groups.iter().all(|group| group.value.text().is_none())
}

impl Inventory {
    /// Reads a hosts file, with the `group_vars` and `host_vars` beside it. `yaml` is its document, unless it is INI.
    pub fn read(file: FileId, yaml: Option<&Document>, sources: &mut Sources, problems: &Problems) -> Inventory {
        Inventory::read_together(file, &[(file, yaml)], sources, problems)
    }

    /// Reads `files` as Ansible reads a folder of them: as one, and each over those before it.
    pub fn read_together(
        file: FileId,
        files: &[(FileId, Option<&Document>)],
        sources: &mut Sources,
        problems: &Problems,
    ) -> Inventory {
        let groups = ["all", "ungrouped"].map(|name| (name.to_owned(), Group::default())).into();
        let mut inventory = Inventory { file, hosts: BTreeMap::new(), groups, group_files: BTreeMap::new(), copied: 0 };
        for &(part, yaml) in files {
            let faults = Problems::default();
            inventory.file = part;
            match yaml {
                Some(document) => document.field(&faults).entries().for_each(|group| inventory.add_yaml(group)),
                None => ini::read(sources.text(part), &mut inventory, &faults),
            }
            if faults.has_errors() {
                sources.withhold(part);
            }
            problems.extend(faults.take());
        }
        inventory.file = file;
        let written = inventory
            .groups
            .values()
            .map(|group| &group.variables)
            .chain(inventory.hosts.values().map(|host| &host.variables));
        written.flat_map(Variables::values).for_each(|entry| conceal(entry, sources));
        inventory.resolve(sources, problems);
        inventory
    }

    fn add_yaml<'f>(&mut self, group: Field<'f>) {
        let entries =
            |field: Field<'_>| field.node().map(|node| typed::resolve(node).entries().to_vec()).unwrap_or_default();
        group.only(&["hosts", "children", "vars"]);
        self.group(group.name())
            .variables
            .extend(entries(group.at("vars")).into_iter().map(|entry| (entry.key.to_string(), entry)));
        // A lone name may stand in place of either map.
        let [hosts, children] = ["hosts", "children"].map(|key| group.at(key));
        let lone = |field: Field<'f>| field.node().and_then(|node| node.text());
        match lone(hosts) {
            Some(host) => self.add_hosts(group.name(), host, hosts.span(), &[], group.problems()),
            None => hosts.entries().for_each(|host| {
                self.add_hosts(group.name(), host.name(), host.span(), &entries(host), group.problems())
            }),
        }
        if let Some(child) = lone(children) {
            self.group(child).parents.insert(group.name().to_owned());
            return;
        }
        for child in children.entries() {
            self.group(child.name()).parents.insert(group.name().to_owned());
            self.add_yaml(child);
        }
    }

    /// Each group's distance from `all` by its longest way; nothing if the groups form a loop.
    fn depths(&self) -> Option<BTreeMap<String, usize>> {
        let mut depths: BTreeMap<_, _> =
            self.groups.keys().map(|name| (name.clone(), usize::from(name != "all"))).collect();
        for _ in 0..tightship_source::limits::DEPTH {
            let depth = |name: &String, group: &Group| {
                group
                    .parents
                    .iter()
                    .filter_map(|parent| depths.get(parent))
                    .map(|depth| depth + 1)
                    .max()
                    .unwrap_or(usize::from(name != "all"))
            };
            let next: BTreeMap<_, _> =
                self.groups.iter().map(|(name, group)| (name.clone(), depth(name, group))).collect();
            if std::mem::replace(&mut depths, next) == depths {
                return Some(depths);
            }
        }
        None
    }

    /// Gives each host its variables: the hosts file's groups, `group_vars`, the host's own line, then `host_vars`.
    fn resolve(&mut self, sources: &mut Sources, problems: &Problems) {
        let Some(depths) = self.depths() else {
            return problems.push(Finding::input(
                format!(
                    "some groups are each other's children, or nest deeper than the limit of {}",
                    tightship_source::limits::DEPTH
                ),
                Span::new(self.file, 0..0),
            ));
        };
        let folder = sources.path(self.file).and_then(Path::parent).map(Path::to_owned);
        let mut beside = |kind: &str, name: &str| {
            let files = folder.iter().flat_map(|folder| {
                variable_files(&folder.join(kind), name).into_iter().map(move |path| (folder, path))
            });
            let read = |(folder, path): (&PathBuf, PathBuf)| {
                Some((path.strip_prefix(folder).ok()?.to_owned(), read_variables(&path, sources, problems)?))
            };
            files.filter_map(read).collect::<Vec<_>>()
        };
        let of_groups: BTreeMap<_, _> =
            self.groups.keys().map(|name| (name.clone(), beside("group_vars", name))).collect();
        for (name, host) in &mut self.hosts {
            let mut pending: Vec<_> = host.groups.iter().cloned().chain(["all".to_owned()]).collect();
            host.groups.clear();
            while let Some(group) = pending.pop() {
                pending.extend(
                    self.groups
                        .get(&group)
                        .filter(|_| host.groups.insert(group.clone()))
                        .into_iter()
                        .flat_map(|group| group.parents.clone()),
                );
            }
            if host.groups.len() > 2 {
                host.groups.remove("ungrouped");
            }
            let mut order: Vec<_> =
                host.groups.iter().filter_map(|name| Some((name, self.groups.get(name)?))).collect();
            let priority = |group: &Group| {
                group
                    .variables
                    .get("ansible_group_priority")
                    .and_then(|entry| entry.value.text()?.parse::<i64>().ok())
                    .unwrap_or(1)
            };
            order.sort_by_key(|(name, group)| (depths.get(*name), priority(group), *name));
            let written = order
                .iter()
                .flat_map(|(_, group)| group.variables.values())
                .filter(|entry| entry.key != "ansible_group_priority");
            let filed = order.iter().flat_map(|(name, _)| {
                of_groups
                    .get(*name)
                    .into_iter()
                    .flatten()
                    .flat_map(|(_, (_, entries))| entries)
                    .map(|entry| (entry, Some((*name).clone())))
            });
            let own = beside("host_vars", name);
            let own = host
                .variables
                .values()
                .chain(own.iter().flat_map(|(_, (_, entries))| entries))
                .map(|entry| (entry, None));
            let stronger: Vec<_> = filed.chain(own).collect();
            let bytes = weight(written.clone().chain(stronger.iter().map(|(entry, _)| *entry)));
            if !fits(&mut self.copied, bytes + order.len() * size_of::<Entry>(), host.span, problems) {
                return;
            }
            host.setters = stronger.iter().map(|(entry, setter)| (entry.key.to_string(), setter.clone())).collect();
            host.order = order.iter().map(|(name, _)| (*name).clone()).collect();
            host.variables = written
                .chain(stronger.into_iter().map(|(entry, _)| entry))
                .map(|entry| (entry.key.to_string(), entry.clone()))
                .collect();
        }
        self.group_files = of_groups
            .into_iter()
            .map(|(name, files)| (name, files.into_iter().map(|(path, (id, _))| (path, id)).collect()))
            .collect();
    }
}

fn conceal(entry: &Entry, sources: &mut Sources) {
    let key = entry.key.to_lowercase();
    if ["pass", "pw", "proxy", "credential", "secret", "token", "key", "auth", "identity_providers"]
        .iter()
        .any(|word| key.contains(word))
        || entry.value.text().is_some_and(|text| text.contains("://") && text.contains('@'))
    {
        sources.conceal(entry.value.span);
    }
}

/// The files that hold a group's or a host's variables. The first name that exists wins, so a folder hides a file.
fn variable_files(folder: &Path, name: &str) -> Vec<PathBuf> {
    let candidates = ["", ".yml", ".yaml", ".json"].map(|extension| folder.join(format!("{name}{extension}")));
    let first = candidates.into_iter().find(|path| !name.contains('/') && path.exists());
    let is_read = |path: &PathBuf| {
        !path.as_os_str().as_encoded_bytes().ends_with(b"~")
            && path.extension().is_none_or(|end| ["yml", "yaml", "json"].iter().any(|known| end == *known))
    };
    let found = first.iter().flat_map(|path| tightship_source::find(path)).flatten();
    found.filter(|file| file.named || (is_read(&file.path) && file.path.exists())).map(|file| file.path).collect()
}

fn read_variables(path: &Path, sources: &mut Sources, problems: &Problems) -> Option<(FileId, Vec<Entry>)> {
    let file = sources.read(path).map_err(|error| problems.push(error)).ok()?;
    if sources.text(file).starts_with("$ANSIBLE_VAULT") {
        let finding = Finding::new(
            tightship_source::Rule::InputSkipped,
            "this file is encrypted, so what it sets is not known",
            Span::new(file, 0..0),
        );
        let name = sources.name(file);
        let unjudged = Coverage::of(name, format!("the variables in `{name}`"))
            .omitted("the file is encrypted", "give a copy that `ansible-vault decrypt` has opened");
        problems.push(finding.severity(tightship_source::Severity::Warning).leaving(unjudged));
        return Some((file, Vec::new()));
    }
    let documents = tightship_source::parse(sources, file).map_err(|error| problems.push(error)).ok()?;
    if let Some(other) = documents.iter().find(|document| !matches!(document.root.value, Value::Map(_))) {
        problems.push(Finding::input("a file of variables must be a YAML map", other.root.span));
        sources.withhold(file);
    }
    let entries: Vec<_> =
        documents.iter().flat_map(|document| typed::resolve(&document.root).entries().to_vec()).collect();
    entries.iter().for_each(|entry| conceal(entry, sources));
    Some((file, entries))
}
