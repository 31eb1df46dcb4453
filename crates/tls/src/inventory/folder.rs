//! A folder of files that is one inventory.

use std::path::Path;

use tightship_source::{Document, FileId, Finding, Problems, Rule, Sources, Span, find, load};

use super::{Inventory, from_toml, is_ini, is_yaml};

/// How the names end that Ansible passes over, by default.
const IGNORED: &str = "~ .bak .cfg .md .orig .pyc .pyo .retry .rpm .rst .swp .txt";

/// Nothing if the folder holds no inventory.
pub fn read_folder(folder: &Path, sources: &mut Sources, problems: &Problems) -> Option<Inventory> {
    let mut files: Vec<(FileId, Option<Document>)> = Vec::new();
    for found in find(folder).into_iter().filter_map(|found| found.map_err(|error| problems.push(error)).ok()) {
        let (name, within) = (found.path.to_string_lossy(), found.path.strip_prefix(folder).unwrap_or(&found.path));
        let holds_variables = within.iter().any(|part| part == "group_vars" || part == "host_vars");
        if holds_variables || IGNORED.split(' ').any(|end| name.ends_with(end)) {
            continue;
        }
        let Ok(file) = sources.read(&found.path).map_err(|error| problems.push(error)) else { continue };
        if name.ends_with(".toml") {
            let read = from_toml(file, sources.text(file)).map_err(|error| problems.push(error));
            files.extend(read.into_iter().flatten().map(|document| (file, Some(document))));
        } else if is_ini("hosts", sources.text(file)) {
            files.push((file, None));
        } else if ![".yml", ".yaml", ".json"].iter().any(|end| name.ends_with(end)) {
            problems.push(Finding::new(
                Rule::InputSkipped,
                format!("skipped `{name}`, which is no inventory"),
                Span::NOWHERE,
            ));
        } else {
            files.extend(
                load::documents(file, sources, problems).into_iter().filter(is_yaml).map(|it| (file, Some(it))),
            );
        }
    }
    let files: Vec<_> = files.iter().map(|(file, yaml)| (*file, yaml.as_ref())).collect();
    // The folders of variables lie beside the files at the top.
    let top =
        files.iter().map(|(file, _)| *file).min_by_key(|file| sources.path(*file).map(|path| path.iter().count()))?;
    Some(Inventory::read_together(top, &files, sources, problems))
}
