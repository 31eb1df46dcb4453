//! The guardrails' files with a request's changes in them: as copies, and as one patch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use similar::TextDiff;
use tightship_check::request::{Change, amend};
use tightship_guardrails::Patch;
use tightship_plan::Work;
use tightship_source::{FileId, Sources};

/// The name of the copy of what was piped.
const PIPED: &str = "standard-input.json";

#[derive(Debug)]
pub(crate) struct Amended {
    /// The new text of each file that changes.
    pub(crate) texts: BTreeMap<FileId, String>,
    /// For each change, whether it is in those.
    pub(crate) is_placed: Vec<bool>,
    /// Each file that may be copied, under the name of its copy.
    pub(crate) copies: Vec<(PathBuf, Vec<u8>)>,
    /// The names of the files that are neither copied nor changed, since they may hold secrets.
    pub(crate) withheld: BTreeSet<String>,
    pub(crate) patch: String,
    /// The folder that the patch's paths start in.
    pub(crate) root: PathBuf,
    /// The names of the changed files that no patch can reach: what was piped, and UTF-16.
    pub(crate) unpatched: Vec<String>,
}

fn real_path(sources: &Sources, id: FileId) -> Option<PathBuf> {
    sources.path(id)?.canonicalize().ok()
}

fn common_folder<'p>(files: impl IntoIterator<Item = &'p PathBuf>) -> PathBuf {
    let shared = |a: PathBuf, b: PathBuf| a.iter().zip(&b).take_while(|(a, b)| a == b).map(|(part, _)| part).collect();
    files.into_iter().filter_map(|file| file.parent()).map(Path::to_owned).reduce(shared).unwrap_or_default()
}

/// Each file's own name, or its path in the folder that was `given`. Where those would clash, or a file is only one that
/// another refers to, all keep their paths below the folder that they share.
fn names(files: &[FileId], given: &[&PathBuf], sources: &Sources) -> Vec<PathBuf> {
    let own = |id: &FileId| {
        let Some(path) = sources.path(*id) else { return Some(PIPED.into()) };
        let within = given.iter().find_map(|folder| path.strip_prefix(folder).ok())?;
        let is_inside = within.components().all(|part| matches!(part, std::path::Component::Normal(_)));
        if within.as_os_str().is_empty() {
            path.file_name().map(PathBuf::from)
        } else {
            is_inside.then(|| within.to_owned())
        }
    };
    let own: Option<Vec<_>> = files.iter().map(own).collect();
    own.filter(|all| BTreeSet::from_iter(all).len() == all.len()).unwrap_or_else(|| {
        let paths: Vec<_> = files.iter().map(|id| real_path(sources, *id)).collect();
        let shared = common_folder(paths.iter().flatten());
        let below = |path: &Option<PathBuf>| Some(path.as_ref()?.strip_prefix(&shared).ok()?.to_owned());
        paths.iter().map(|path| below(path).unwrap_or(PIPED.into())).collect()
    })
}

/// Where `git apply` expects paths to start: at the top of the files' repository, or else where it is run.
fn root(files: &[&PathBuf]) -> PathBuf {
    let shared = common_folder(files.iter().copied());
    let repository = shared.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
    let here = || Path::new(".").canonicalize().ok().filter(|here| shared.starts_with(here) && here.parent().is_some());
    repository.or_else(here).unwrap_or(shared)
}

/// A path as git writes it in a patch.
fn quoted(side: &str, path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !br#""\"#.contains(byte);
    let escaped =
        |byte: &u8| if is_plain(byte) || *byte == b' ' { char::from(*byte).into() } else { format!("\\{byte:03o}") };
    let quote = if bytes.iter().all(is_plain) { "" } else { "\"" };
    format!("{quote}{side}/{}{quote}", bytes.iter().map(escaped).collect::<String>())
}

fn diff(path: &Path, old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let (a, b, diff) =
        (quoted("a", path), quoted("b", path), TextDiff::configure().newline_terminated(true).diff_slices(&old, &new));
    format!("diff --git {a} {b}\n{}", diff.unified_diff().header(&a, &b))
}

impl Amended {
    /// `files` are those that guardrails were read from, and `given` the paths on the command line.
    pub(crate) fn of(
        work: &Work,
        changes: &[Change],
        files: &[FileId],
        given: &[&PathBuf],
        sources: &Sources,
    ) -> Amended {
        let own = files.iter().copied().filter(|id| sources.is_given(*id));
        let (withheld, mut files): (Vec<_>, Vec<_>) = own.partition(|id| sources.has_secrets(*id));
        let mut patch = Patch::of(sources, files.clone());
        let (mut places, mut is_placed) = (amend(work, &Vec::from_iter(changes)).1, vec![true; changes.len()]);
        places
            .sort_by_key(|(_, change)| std::cmp::Reverse((change.amendment.index, change.amendment.parts.is_empty())));
        for (policy, change) in places {
            let is_made = patch.amend(&policy, &change.amendment);
            let flags = changes.iter().zip(&mut is_placed).filter(|(other, _)| std::ptr::eq(*other, change));
            flags.for_each(|(_, flag)| *flag &= is_made);
        }
        // Of a file that was read twice, the reading that was changed counts.
        let mut seen = BTreeSet::new();
        files.sort_by_key(|id| !patch.texts.contains_key(id));
        files.retain(|id| seen.insert(real_path(sources, *id)));
        files.sort();
        let saved = |id: &FileId| sources.encode(*id, patch.text(*id));
        let versions = |id: &FileId| {
            let old = String::from_utf8(sources.encode(*id, sources.text(*id))).ok()?;
            Some((real_path(sources, *id)?, old, String::from_utf8(saved(id)).ok()?))
        };
        let changed: Vec<_> =
            files.iter().filter(|id| patch.texts.contains_key(id)).map(|id| (id, versions(id))).collect();
        let patchable = || changed.iter().filter_map(|(_, versions)| versions.as_ref());
        let root = root(&Vec::from_iter(patchable().map(|(path, ..)| path)));
        Amended {
            copies: names(&files, given, sources).into_iter().zip(files.iter().map(saved)).collect(),
            withheld: withheld.iter().map(|id| sources.name(*id).to_owned()).collect(),
            patch: patchable()
                .map(|(path, old, new)| diff(path.strip_prefix(&root).unwrap_or(path), old, new))
                .collect(),
            unpatched: changed
                .iter()
                .filter(|(_, it)| it.is_none())
                .map(|(id, _)| sources.name(**id).to_owned())
                .collect(),
            root,
            is_placed,
            texts: patch.texts,
        }
    }
}
