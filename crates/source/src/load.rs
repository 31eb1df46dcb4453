//! From the paths on a command line to documents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::{Document, FileId, Finding, Found, Problems, Rule, Sources, Span, count, find, hidden, listed, parse};

/// The path by which two names of one file are told to be the same.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The files at `paths`, each once and in an order that does not depend on that of `paths`. Those found in a folder
/// are left out if they are under `except`.
pub fn files(paths: &[PathBuf], except: &[&Path], problems: &Problems) -> Vec<Found> {
    let except: Vec<_> = except.iter().map(|path| real(path)).collect();
    let mut paths = Vec::from_iter(paths);
    paths.sort();
    let mut all = BTreeMap::<PathBuf, Found>::new();
    for path in paths {
        let is_excepted =
            |file: &Path| except.iter().any(|other| file.starts_with(other) && !real(path).starts_with(other));
        for file in find(path).into_iter().filter_map(|found| found.map_err(|error| problems.push(error)).ok()) {
            let (real, named) = (real(&file.path), file.named);
            if named || !is_excepted(&real) {
                let name = file.path.clone();
                let first = all.entry(real).or_insert(file);
                first.named |= named;
                first.links.extend((name != first.path).then_some(name));
            }
        }
    }
    let mut all: Vec<_> = all.into_values().collect();
    all.sort_by(|a, b| a.path.cmp(&b.path));
    all
}

/// Reads one of the project's own data files, which are compiled in.
#[expect(clippy::panic, reason = "no input can change such a file, and the tests load every one")]
pub fn built_in<T: DeserializeOwned>(name: &str, text: &str) -> T {
    typed(text).unwrap_or_else(|fault| panic!("the built-in `{name}` is faulty: {fault}"))
}

/// Reads the one document of a text into a type that needs no spans.
pub fn typed<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let mut sources = Sources::default();
    let file = sources.add("", text);
    match parse(&mut sources, file).map_err(|fault| fault.message.clone())?.as_slice() {
        [only] => serde_json::from_value(only.root.to_json()).map_err(|fault| fault.to_string()),
        _ => Err("it is not one document".into()),
    }
}

/// Reads a file. In a folder, only those with one of the `extensions`, or named as one, are read.
pub fn read(file: &Found, extensions: &[&str], sources: &mut Sources, problems: &Problems) -> Option<FileId> {
    let extension = file.path.extension().and_then(|extension| extension.to_str()).unwrap_or_default().to_lowercase();
    (file.named
        || extensions
            .iter()
            .any(|known| *known == extension || file.path.file_name().is_some_and(|name| name == *known)))
    .then(|| sources.read(&file.path).map_err(|error| problems.push(error)).ok())?
}

pub fn documents(file: FileId, sources: &mut Sources, problems: &Problems) -> Vec<Document> {
    parse(sources, file).map_err(|error| problems.push(error)).unwrap_or_default()
}

/// One note for the hidden entries of the folders among `paths`.
pub fn hidden_in<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Option<Finding> {
    let found: BTreeSet<_> = paths.into_iter().filter(|path| path.is_dir()).flat_map(|path| hidden(path)).collect();
    let names = listed(found.iter().take(5).map(|path| path.display()));
    let message = format!("skipped {}", count(found.len(), "hidden path"));
    let finding = Finding::new(Rule::InputSkipped, message, Span::NOWHERE).note(format!("such as {names}"));
    (!found.is_empty()).then(|| finding.help("to have one read, name it"))
}

/// One finding for the files of a folder that were not opened.
pub fn not_named_as(what: &str, files: &[PathBuf]) -> Option<Finding> {
    let names = listed(files.iter().take(5).map(|path| path.display()));
    let message = format!("skipped {} not named as {what}", count(files.len(), "file"));
    (!files.is_empty())
        .then(|| Finding::new(Rule::InputSkipped, message, Span::NOWHERE).note(format!("such as {names}")))
}
