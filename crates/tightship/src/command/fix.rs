//! `tightship check --fix`.

use std::collections::{BTreeMap, HashSet};

use tightship_source::{Edit, FileId, Finding, Span, edited, write_atomically};

use crate::cli::CheckArgs;
use crate::report::{Report, Stop};

/// Makes the findings' safe edits, and returns the files that changed. Every text is ready before one is written.
pub(super) fn fix(args: &CheckArgs, report: &Report) -> Result<Vec<String>, Stop> {
    let (mut edits, mut seen) = (BTreeMap::<FileId, Vec<Edit>>::new(), HashSet::new());
    for edit in report.findings.iter().flat_map(|finding| &finding.fix).filter(|edit| seen.insert(*edit)) {
        edits.entry(edit.file).or_default().push(edit.clone());
    }
    if args.input.paths.iter().any(|path| path.as_os_str() == "-") && !edits.is_empty() {
        let message = "`--fix` cannot edit what comes from standard input";
        return Err(Finding::input(message, Span::NOWHERE).help("save it to a file first").into());
    }
    let sources = &report.sources;
    let mut texts = Vec::new();
    for (file, edits) in edits {
        let text = edited(sources, file, &edits)?;
        texts.extend(
            sources.path(file).filter(|_| text != sources.text(file)).map(|path| (path, sources.encode(file, &text))),
        );
    }
    let write = |(path, bytes): (&std::path::Path, Vec<u8>)| match write_atomically(path, &bytes, None) {
        Ok(()) => Ok(path.display().to_string()),
        Err(error) => Err(Stop::unfinished(format!("cannot write `{}`: {error}", path.display()))),
    };
    texts.into_iter().map(write).collect()
}
