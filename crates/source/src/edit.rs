//! Edits that leave the rest of a file as it was: comments, order, quoting and line endings.
//!
//! Each edit is a splice at a span. The result is parsed again and compared with what was meant, so an
//! edit can fail but cannot change the meaning of anything else.

use crate::document::roots;
use crate::splice::{Editor, Splice};
use crate::{Change, Document, Edit, FileId, Finding, Key, Node, Sources, Span, emit};

/// The text of `file` after those of the `edits` that concern it.
pub fn edited(sources: &Sources, file: FileId, edits: &[Edit]) -> Result<String, Finding> {
    let own: Vec<_> = edits.iter().filter(|edit| edit.file == file).collect();
    apply(sources.text(file), file, &own).ok_or_else(|| uneditable(sources, file))
}

/// Any YAML or JSON text after changes to its `document`, which is counted from 0. Each is made on what those before it
/// have left.
pub fn edited_text(text: &str, document: usize, changes: &[(Vec<Key>, Change)]) -> Option<String> {
    changes.iter().cloned().try_fold(text.to_owned(), |text, (path, change)| {
        together(&text, Span::NOWHERE.file, &[&Edit { file: Span::NOWHERE.file, document, path, change }])
    })
}

/// The top-level documents of any YAML or JSON text, placed as if it were that of `file`.
pub fn trees(text: &str, file: FileId) -> Vec<Node> {
    roots(text, file).map(|parsed| parsed.roots).unwrap_or_default()
}

/// The text of one document after `edits`, without the others that share its file.
pub fn edited_document(sources: &Sources, document: &Document, edits: &[Edit]) -> Result<String, Finding> {
    let file = document.file();
    let text = edited(sources, file, edits)?;
    let alone = || {
        let parsed = roots(&text, file).ok()?;
        let root = parsed.roots.get(document.index)?;
        if parsed.roots.len() == 1 && document.prefix.is_empty() {
            return Some(text.clone());
        }
        if parsed.is_json || !document.prefix.is_empty() {
            return Some(emit::yaml(&root.at(&document.prefix)?.to_json()));
        }
        let markers =
            || text.match_indices("---").map(|(at, _)| at).filter(|at| *at == 0 || text.get(at - 1..*at) == Some("\n"));
        let start = markers().filter(|at| *at <= root.span.range().start).last().unwrap_or(0);
        let end = markers().find(|at| *at >= root.span.range().end).unwrap_or(text.len());
        text.get(start..end).map(str::to_owned)
    };
    alone().ok_or_else(|| uneditable(sources, file))
}

fn uneditable(sources: &Sources, file: FileId) -> Finding {
    Finding::input(format!("`{}` cannot be edited safely", sources.name(file)), Span::new(file, 0..0))
        .help("make the change by hand")
}

/// Makes the edits together. Only if they get in each other's way is each half made on its own.
fn apply(text: &str, file: FileId, edits: &[&Edit]) -> Option<String> {
    if edits.is_empty() {
        return Some(text.to_owned());
    }
    together(text, file, edits).or_else(|| {
        let (first, second) = edits.split_at_checked(edits.len() / 2).filter(|(first, _)| !first.is_empty())?;
        apply(&apply(text, file, first)?, file, second)
    })
}

fn together(text: &str, file: FileId, edits: &[&Edit]) -> Option<String> {
    let meaning = |nodes: &[Node]| nodes.iter().map(Node::to_json).collect::<Vec<_>>();
    let parsed = roots(text, file).ok()?;
    let (editor, mut wanted, mut needed) = (Editor::new(text, parsed.is_json), parsed.roots.clone(), Vec::new());
    for edit in edits {
        match &edit.change {
            Change::AddDocument(new) => wanted.push(Node::from_json(new, Span::NOWHERE)),
            how if is_done(wanted.get(edit.document)?, &edit.path, how) => continue,
            how => wanted.get_mut(edit.document)?.change(&edit.path, how)?,
        }
        needed.push(*edit);
    }
    let wanted = meaning(&wanted);
    // What is added at the very end goes after what is added to the last line.
    needed.sort_by_key(|edit| matches!(edit.change, Change::AddDocument(_)));
    let sides = |edit: &Edit| parsed.roots.get(edit.document).zip(wanted.get(edit.document));
    let splice = |edit: &&Edit| match &edit.change {
        Change::AddDocument(new) => Some(editor.add(new)),
        how => sides(edit).and_then(|(root, whole)| editor.splice(root, whole, &edit.path, how)),
    };
    let verified = |mut splices: Vec<Splice>| {
        splices.sort_by_key(|(range, _)| range.start);
        // Edits that make the same missing map each write all of it.
        splices.dedup();
        let (mut result, mut from) = (String::new(), 0);
        for (range, with) in &splices {
            result.extend([text.get(from..range.start)?, with]);
            from = range.end;
        }
        result.push_str(text.get(from..)?);
        let after = roots(&result, file).ok()?;
        (meaning(&after.roots) == wanted && after.slips.len() <= parsed.slips.len()).then_some(result)
    };
    // A splice beside an anchor would change the alias too. Then the document is written out anew.
    needed.iter().map(splice).collect::<Option<_>>().and_then(verified).or_else(|| match edits {
        [only] if parsed.slips.is_empty() => {
            sides(only).and_then(|(root, all)| verified(vec![editor.rewrite(root, all)]))
        }
        _ => None,
    })
}

/// Whether the change would leave `root` as it is.
fn is_done(root: &Node, path: &[Key], how: &Change) -> bool {
    match how {
        Change::Set(new) => root.at(path).is_some_and(|found| found.to_json() == *new),
        Change::Remove | Change::Rename(_) => root.at(path).is_none(),
        Change::Append(_) | Change::Repeat | Change::AddDocument(_) => false,
    }
}
