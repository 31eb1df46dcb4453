//! The smallest change of a file's text that makes one change of its meaning.

use std::ops::Range;

use serde_json::{Value as Json, json};

use crate::{Change, Key, Node, Span, Value, emit};

pub(crate) type Splice = (Range<usize>, String);

pub(crate) struct Editor<'a> {
    text: &'a str,
    is_json: bool,
    newline: &'static str,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(text: &'a str, is_json: bool) -> Editor<'a> {
        Editor { text, is_json, newline: if text.contains("\r\n") { "\r\n" } else { "\n" } }
    }

    /// Adds a document at the end.
    pub(crate) fn add(&self, new: &Json) -> Splice {
        let added = if self.is_json { format!("\n{new:#}") } else { format!("\n---\n{}", emit::lines(new).join("\n")) };
        let end = self.text.strip_suffix(self.newline).unwrap_or(self.text).len();
        (end..end, added.replace('\n', self.newline))
    }

    /// The splice that turns `node` into `wanted`, which differs from it only along `path`.
    pub(crate) fn splice(&self, node: &Node, wanted: &Json, path: &[Key], how: &Change) -> Option<Splice> {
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
    pub(crate) fn rewrite(&self, root: &Node, wanted: &Json) -> Splice {
        let range = root.span.range();
        let mut scalars = Vec::new();
        scalar_ranges(root, &mut scalars);
        scalars.sort_by_key(|scalar| scalar.start);
        let is_in_a_scalar = |at: usize| {
            let before = scalars.partition_point(|scalar| scalar.start <= at).checked_sub(1);
            before.and_then(|last| scalars.get(last)).is_some_and(|scalar| scalar.contains(&at))
        };
        let (mut lines, mut resume) = (Vec::new(), range.start);
        for (at, _) in self.text.match_indices('#').filter(|(at, _)| range.contains(at)) {
            if at >= resume && !is_in_a_scalar(at) {
                resume = self.line_end(at);
                lines.extend(self.text.get(at..resume).map(str::to_owned));
            }
        }
        lines.extend(if self.is_json { vec![format!("{wanted:#}")] } else { emit::lines(wanted) });
        (range.start..self.line_end(range.end), lines.join(self.newline))
    }

    fn is_flow(&self, node: &Node) -> bool {
        self.text.get(node.span.range()).is_some_and(|text| text.starts_with(['{', '[']))
    }

    fn inline(&self, value: &Json) -> String {
        if self.is_json { value.to_string() } else { emit::inline(value) }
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
