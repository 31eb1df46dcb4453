//! Edits that leave the rest of a file as it was: comments, order, quoting and line endings.
//!
//! Each edit is a splice at a span. The result is parsed again and compared with what was meant, so an
//! edit can fail but cannot change the meaning of anything else.

use std::ops::Range;

use serde_json::{Value as Json, json};

use crate::document::{is_json, roots};
use crate::{Change, Document, Edit, FileId, Finding, Key, Node, Sources, Span, Value, emit};

/// The text of `file` after those of the `edits` that concern it.
pub fn edited(sources: &Sources, file: FileId, edits: &[Edit]) -> Result<String, Finding> {
    let mut edits = edits.iter().filter(|edit| edit.file == file);
    edits
        .try_fold(sources.text(file).to_owned(), |text, edit| apply(&text, edit))
        .ok_or_else(|| uneditable(sources, file))
}

/// The text of one document after `edits`, without the others that share its file.
pub fn edited_document(sources: &Sources, document: &Document, edits: &[Edit]) -> Result<String, Finding> {
    let file = document.file();
    let text = edited(sources, file, edits)?;
    let alone = || {
        let roots = roots(&text, file).ok()?;
        let root = roots.get(document.index)?;
        if roots.len() == 1 && document.prefix.is_empty() {
            return Some(text.clone());
        }
        if is_json(&text) || !document.prefix.is_empty() {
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

fn apply(text: &str, edit: &Edit) -> Option<String> {
    let editor = Editor { text, newline: if text.contains("\r\n") { "\r\n" } else { "\n" } };
    if let Change::AddDocument(new) = &edit.change {
        let added = if is_json(text) { format!("\n{new:#}\n") } else { format!("\n---\n{}", emit::yaml(new)) };
        let text = text.strip_suffix(editor.newline).unwrap_or(text).to_owned() + &added.replace('\n', editor.newline);
        return (roots(&text, edit.file).ok()?.last()?.to_json() == *new).then_some(text);
    }
    let meaning = |nodes: &[Node]| nodes.iter().map(Node::to_json).collect::<Vec<_>>();
    let nodes = roots(text, edit.file).ok()?;
    let before = meaning(&nodes);
    let mut wanted = before.clone();
    change(wanted.get_mut(edit.document)?, &edit.path, &edit.change)?;
    if wanted == before {
        return Some(text.to_owned());
    }
    let (root, whole) = (nodes.get(edit.document)?, wanted.get(edit.document)?);
    let verified = |(range, with): Splice| {
        let text = format!("{}{with}{}", text.get(..range.start)?, text.get(range.end..)?);
        (meaning(&roots(&text, edit.file).ok()?) == wanted).then_some(text)
    };
    // A splice beside an anchor would change the alias too. Then the document is written out anew.
    editor
        .splice(root, whole, &edit.path, &edit.change)
        .and_then(verified)
        .or_else(|| verified(editor.rewrite(root, whole)))
}

/// Makes the change to a plain value: what the edited text must mean.
fn change(value: &mut Json, path: &[Key], how: &Change) -> Option<()> {
    match (path, how) {
        ([], Change::Set(new)) => *value = new.clone(),
        ([], Change::Append(item)) if value.is_null() => *value = json!([item]),
        ([], Change::Append(item)) => value.as_array_mut()?.push(item.clone()),
        ([], _) => return None,
        ([Key::Name(name), ..], Change::Remove | Change::Rename(_)) if value.get(name).is_none() => {}
        ([Key::Name(name)], Change::Remove) => drop(value.as_object_mut()?.shift_remove(name)),
        ([Key::Name(name)], Change::Rename(new)) => {
            let map = value.as_object_mut().filter(|map| !map.contains_key(new))?;
            let moved = map.shift_remove(name)?;
            map.insert(new.clone(), moved);
        }
        ([Key::Name(name), rest @ ..], _) => {
            if value.is_null() {
                *value = json!({});
            }
            change(value.as_object_mut()?.entry(name).or_insert(Json::Null), rest, how)?;
        }
        ([Key::Index(index), rest @ ..], _) => change(value.get_mut(index)?, rest, how)?,
    }
    Some(())
}

type Splice = (Range<usize>, String);

struct Editor<'a> {
    text: &'a str,
    newline: &'static str,
}

impl Editor<'_> {
    /// The splice that turns `node` into `wanted`, which differs from it only along `path`.
    fn splice(&self, node: &Node, wanted: &Json, path: &[Key], how: &Change) -> Option<Splice> {
        let (name, rest) = match path {
            [Key::Name(name), rest @ ..] => (name, rest),
            [Key::Index(at), rest @ ..] => return self.splice(node.items().get(*at)?, wanted.get(at)?, rest, how),
            [] => {
                return match (how, node.items().first(), node.items().last()) {
                    (Change::Append(item), Some(first), Some(last)) => {
                        let dash = self.text.get(..first.span.range().start)?.rfind('-').unwrap_or(0);
                        self.extend(node, last.span, dash, &json!([item]))
                    }
                    _ => Some((node.span.range(), self.inline(wanted))),
                };
            }
        };
        let Some(entry) = node.entry(name) else {
            let (Some(first), Some(last)) = (node.entries().first(), node.entries().last()) else {
                return Some((node.span.range(), self.inline(wanted)));
            };
            return self.extend(node, last.value.span, first.key_span.range().start, &json!({name: wanted.get(name)?}));
        };
        let key = entry.key_span.range();
        match (rest, how) {
            ([], Change::Rename(new)) => return Some((key, self.inline(&new.as_str().into()))),
            ([], Change::Remove) => return self.remove(node, key.start..entry.value.span.range().end),
            _ => {}
        }
        let (value, wanted) = (&entry.value, wanted.get(name)?);
        let replaced = rest.is_empty() && matches!(how, Change::Set(_));
        if !replaced && (!value.entries().is_empty() || !value.items().is_empty()) {
            return self.splice(value, wanted, rest, how);
        }
        // An absent value's span is empty, and lies before the colon.
        let end = value.span.range().end.max(key.end + 1);
        if self.is_flow(node) || !emit::is_block(wanted) {
            return Some((key.end..end, format!(": {}", self.inline(wanted))));
        }
        let comment = self.text.get(end..self.line_end(end))?;
        let below = self.block(wanted, self.column(key.start) + if wanted.is_array() { 0 } else { 2 });
        Some((key.end..self.line_end(end), format!(":{comment}{below}")))
    }

    /// Adds what is in `more` after `last`. In block style it lines up with the text at `first`.
    fn extend(&self, collection: &Node, last: Span, first: usize, more: &Json) -> Option<Splice> {
        let end = last.range().end;
        if self.is_flow(collection) {
            let written = self.inline(more);
            return Some((end..end, format!(", {}", written.get(1..written.len() - 1)?)));
        }
        // A block scalar's span runs on to the next line.
        let end = self.line_end(self.text.get(..end)?.trim_end().len());
        Some((end..end, self.block(more, self.column(first))))
    }

    fn remove(&self, map: &Node, entry: Range<usize>) -> Option<Splice> {
        let (before, after) = (self.text.get(..entry.start)?, self.text.get(entry.end..)?);
        if self.is_flow(map) {
            let range = match after.trim_start().strip_prefix(',') {
                Some(next) => entry.start..self.text.len() - next.trim_start().len(),
                None => before.trim_end().trim_end_matches(',').len()..entry.end,
            };
            return Some((range, String::new()));
        }
        if map.entries().len() == 1 {
            return Some((entry, "{}".into()));
        }
        // What follows moves up into the entry's place, be it a comment or the next key.
        let after = after.trim_start_matches(':');
        let gone = match self.text.get(entry.end..self.line_end(entry.end))?.contains('#') || before.ends_with("- ") {
            true => entry.start..self.text.len() - after.trim_start().len(),
            false => before.trim_end().len()..self.line_end(entry.end),
        };
        Some((gone, String::new()))
    }

    /// The whole document written anew, under the comments that it held.
    fn rewrite(&self, root: &Node, wanted: &Json) -> Splice {
        let range = root.span.range();
        let mut scalars = Vec::new();
        scalar_ranges(root, &mut scalars);
        let (mut lines, mut resume) = (Vec::new(), range.start);
        for (at, _) in self.text.match_indices('#').filter(|(at, _)| range.contains(at)) {
            if at >= resume && !scalars.iter().any(|scalar| scalar.contains(&at)) {
                resume = self.line_end(at);
                lines.extend(self.text.get(at..resume).map(str::to_owned));
            }
        }
        lines.extend(if is_json(self.text) { vec![format!("{wanted:#}")] } else { emit::lines(wanted) });
        (range.start..self.line_end(range.end), lines.join(self.newline))
    }

    fn is_flow(&self, node: &Node) -> bool {
        self.text.get(node.span.range()).is_some_and(|text| text.starts_with(['{', '[']))
    }

    fn inline(&self, value: &Json) -> String {
        if is_json(self.text) { value.to_string() } else { emit::inline(value) }
    }

    fn block(&self, value: &Json, indent: usize) -> String {
        emit::lines(value).iter().map(|line| format!("{}{:indent$}{line}", self.newline, "")).collect()
    }

    fn line_end(&self, at: usize) -> usize {
        self.text.get(at..).and_then(|rest| rest.find(['\r', '\n'])).map_or(self.text.len(), |offset| at + offset)
    }

    fn column(&self, at: usize) -> usize {
        at - self.text.get(..at).and_then(|before| before.rfind(['\r', '\n'])).map_or(0, |newline| newline + 1)
    }
}

fn scalar_ranges(node: &Node, into: &mut Vec<Range<usize>>) {
    if matches!(node.value, Value::Scalar(..)) {
        into.push(node.span.range());
    }
    into.extend(node.entries().iter().map(|entry| entry.key_span.range()));
    let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    children.for_each(|child| scalar_ranges(child, into));
}
