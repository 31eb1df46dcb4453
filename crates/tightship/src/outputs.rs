//! The files that go to `--out`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use tightship_plan::Output;
use tightship_source::{Finding, Sources, Span, edited_document, load, try_writing, write_atomically};

use crate::report::Stop;

/// Files whose text is ready. Making them comes before the first write to a cloud, so that it cannot fail after it.
#[derive(Debug, Default)]
pub(crate) struct Files(Vec<(PathBuf, Vec<u8>)>);

/// Whether two texts hold the same one object, as what two runs of `apply` write under one name does.
pub(crate) fn is_of_the_same_object(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| {
        let object: Json = load::typed(text).ok()?;
        Some(["/kind", "/metadata/name", "/metadata/namespace", "/baseDomain"].map(|at| object.pointer(at).cloned()))
    });
    old.is_some() && old == new
}

fn refuse(message: String) -> Finding {
    Finding::input(message, Span::NOWHERE).help("give `--out` a folder of its own")
}

fn not_ours(path: &Path) -> Finding {
    Finding::input(format!("`{}` exists, and tightship did not write it", path.display()), Span::NOWHERE)
        .help("give `--out` a folder of its own, or remove the file")
}

impl Files {
    pub(crate) fn prepare(outputs: &[Output], folder: &Path, sources: &Sources) -> Result<Files, Stop> {
        let mut files = Files::in_folder(folder)?;
        for output in outputs {
            let (path, text) = match output {
                Output::New { name, text } => (folder.join(name), text.clone()),
                Output::Amended { name, document, edits } => {
                    let (path, text) = (folder.join(name), edited_document(sources, document, edits)?);
                    let original = sources.path(document.file()).and_then(|original| original.canonicalize().ok());
                    if original.is_some()
                        && original == path.canonicalize().ok()
                        && text != sources.text(document.file())
                    {
                        return Err(refuse(format!(
                            "`--out` would overwrite `{}`, which `destroy` will need",
                            path.display()
                        ))
                        .into());
                    }
                    (path, text)
                }
            };
            files.add(path, text.into())?;
        }
        Ok(files)
    }

    pub(crate) fn in_folder(folder: &Path) -> Result<Files, Stop> {
        match folder.ancestors().find(|path| path.exists()).is_some_and(|path| !path.is_dir()) {
            true => Err(refuse(format!("`{}` cannot be a folder", folder.display())).into()),
            false => Ok(Files::default()),
        }
    }

    pub(crate) fn add(&mut self, path: PathBuf, bytes: Vec<u8>) -> Result<(), Stop> {
        if self.0.iter().any(|(other, _)| *other == path) {
            let message = format!("two documents would be written to `{}`", path.display());
            return Err(Finding::input(message, Span::NOWHERE).help("choose one with `--only`").into());
        }
        try_writing(&path).map_err(|error| refuse(format!("cannot write `{}`: {error}", path.display())))?;
        self.0.push((path, bytes));
        Ok(())
    }

    /// Refuses to go on if one would replace a file that was read.
    pub(crate) fn sparing_inputs(self, sources: &Sources) -> Result<Files, Stop> {
        let read = BTreeSet::from_iter(sources.paths().filter_map(|path| path.canonicalize().ok()));
        let inputs = self.0.iter().filter(|(path, _)| path.canonicalize().is_ok_and(|path| read.contains(&path)));
        let refusal =
            |(path, _): &(PathBuf, _)| refuse(format!("`--out` would overwrite the input `{}`", path.display()));
        let refusals: Vec<_> = inputs.map(refusal).collect();
        if refusals.is_empty() { Ok(self) } else { Err(Stop(refusals)) }
    }

    /// Refuses to go on if one would replace a file that `is_ours`, given the old text and the new, does not own to.
    pub(crate) fn sparing_others(self, is_ours: impl Fn(&str, &str) -> bool) -> Result<Files, Stop> {
        let is_anothers = |(path, new): &&(PathBuf, Vec<u8>)| {
            let may_go =
                |old: Vec<u8>| old == *new || is_ours(&String::from_utf8_lossy(&old), &String::from_utf8_lossy(new));
            path.symlink_metadata().is_ok() && !std::fs::read(path).is_ok_and(may_go)
        };
        let refusals: Vec<_> = self.0.iter().filter(is_anothers).map(|(path, _)| not_ours(path)).collect();
        if refusals.is_empty() { Ok(self) } else { Err(Stop(refusals)) }
    }

    /// Writes them for their owner alone, since they may hold a pull secret.
    pub(crate) fn write(&self) -> Result<Vec<String>, Stop> {
        self.write_with(0o600)
    }

    pub(crate) fn write_with(&self, mode: u32) -> Result<Vec<String>, Stop> {
        let write = |(path, bytes): &(PathBuf, Vec<u8>)| match write_atomically(path, bytes, Some(mode)) {
            Ok(()) => Ok(path.display().to_string()),
            Err(error) => Err(Stop::unfinished(format!("cannot write `{}`: {error}", path.display()))),
        };
        self.0.iter().map(write).collect()
    }
}
