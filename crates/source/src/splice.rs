//! The smallest change of a file's text that makes one change of its meaning.

use std::ops::Range;

use serde_json::{Value as Json, json};

use crate::{Change, Key, Node, Span, Value, emit};

pub(crate) type Splice = (Range<usize>, String);

pub(crate) struct Editor<'a> {
    text: &'a str,
    is_json: bool,
    /// Whether it is JSON with a space after each colon.
    is_spaced: bool,
    newline: &'static str,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(text: &'a str, is_json: bool) -> Editor<'a> {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Editor { text, is_json, is_spaced: text.contains("\": "), newline }
    }

    /// Adds a document at the end.
    pub(crate) fn add(&self, new: &Json) -> Splice {
        let added = if self.is_json {
            emit::escaped(&format!("\n{new:#}"))
        } else {
            format!("\n---\n{}", emit::lines(new).join("\n"))
        };
        let end = self.text.strip_suffix(self.newline).unwrap_or(self.text).len();
        (end..end, added.replace('\n', self.newline))
    }

    /// The splice that turns `node` into `wanted`, which differs from it only along `path`.
    pub(crate) fn splice(&self, node: &Node, wanted: &Json, path: &[Key], how: &Change) -> Option<Splice> {
        let in_place = match (how, node.at(path)) {
            (Change::Set(Json::String(new)), Some(old)) => self.literal(old, new),
            (Change::Set(Json::Array(new)), Some(old)) => self.relist(old, new),
            _ => None,
        };
        if in_place.is_some() {
            return in_place;
        }
        let (name, rest) = match path {
            [Key::Name(name), rest @ ..] => (name, rest),
            [Key::Index(at)] if *how == Change::Repeat => return self.repeat(node, node.items().get(*at)?.span),
            [Key::Index(at), rest @ ..] => return self.splice(node.items().get(*at)?, wanted.get(at)?, rest, how),
            [] => {
                return match (how, node.items().first(), node.items().last()) {
                    (Change::Append(item), Some(first), Some(last)) => {
                        self.extend(node, last.span, self.start_of_item(node, first.span), &json!([item]))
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
        // A list that stood on one line stays on one.
        let was_a_row =
            !value.items().is_empty() && self.indent_at(value.items().first()?.span.range().start).is_none();
        if self.is_flow(node) || !emit::is_block(wanted) || (was_a_row && self.is_flow(value)) {
            let laid_out = self.laid_out(wanted, node, key.start).filter(|_| !was_a_row);
            let before =
                self.text.get(key.end..value.span.range().start).filter(|gap| self.is_json && gap.contains(':'));
            return Some((key.end..end, before.unwrap_or(": ").to_owned() + &laid_out.unwrap_or(self.inline(wanted))));
        }
        let comment = self.text.get(end..self.line_end(end))?;
        let own = value.items().first().map(|first| self.column(self.start_of_item(value, first.span)));
        let own = own.filter(|_| wanted.is_array() && !self.is_flow(value));
        let below = self.block(wanted, own.unwrap_or(self.column(key.start) + if wanted.is_array() { 0 } else { 2 }));
        Some((key.end..self.line_end(end), format!(":{comment}{below}")))
    }

    /// Puts `new` in the place of a literal block's lines.
    fn literal(&self, old: &Node, new: &str) -> Option<Splice> {
        let (lines, range) =
            (old.text().filter(|text| text.trim_end().contains('\n'))?.trim().lines(), old.span.range());
        let start = range.start + self.text.get(range)?.find(lines.clone().next()?)?;
        let indent = self.indent_at(start)?;
        let length: usize = self.text.get(start..)?.split_inclusive('\n').take(lines.count() - 1).map(str::len).sum();
        let indented = |line: &str| if line.is_empty() { String::new() } else { [indent, line].concat() };
        let new = Vec::from_iter(new.trim().lines().map(indented)).join(self.newline);
        Some((start - indent.len()..self.line_end(start + length), new))
    }

    /// Puts `new` in the place of a block list of texts. One that stays keeps its line, with its comment.
    fn relist(&self, old: &Node, new: &[Json]) -> Option<Splice> {
        let is_plain = new.iter().all(Json::is_string) && old.items().iter().all(|item| item.text().is_some());
        let place = |item: &Node| self.start_of_item(old, item.span)..self.line_end(item.span.range().end);
        let (first, last) = old.items().first().zip(old.items().last()).filter(|_| is_plain && !self.is_flow(old))?;
        let line = |text: &Json| {
            let own = old.items().iter().find(|item| item.text() == text.as_str());
            own.and_then(|item| self.text.get(place(item))).map_or(format!("- {}", emit::inline(text)), str::to_owned)
        };
        let gap = [self.newline, self.indent_at(place(first).start).filter(|_| !new.is_empty())?].concat();
        Some((place(first).start..place(last).end, Vec::from_iter(new.iter().map(line)).join(&gap)))
    }

    /// Adds what is in `more` after `last`. In block style it lines up with the text at `first`.
    fn extend(&self, collection: &Node, last: Span, first: usize, more: &Json) -> Option<Splice> {
        let end = last.range().end;
        if let Some((indent, lines)) = self.indent_at(first).zip(self.pretty(more, collection, first)) {
            let outer = self.indent_of_line(collection.span.range().start);
            let inner = lines.get(1..lines.len().checked_sub(1)?).filter(|_| indent.starts_with(outer))?;
            return Some((end..end, inner.iter().fold(",".into(), |all, line| all + self.newline + outer + line)));
        }
        if self.is_flow(collection) {
            let written = self.inline(more);
            let comma = if self.is_json && !self.is_spaced { "," } else { ", " };
            return Some((end..end, [comma, written.get(1..written.len() - 1)?].concat()));
        }
        // A block scalar's span runs on to the next line.
        let end = self.line_end(self.text.get(..end)?.trim_end().len());
        Some((end..end, self.block(more, self.column(first))))
    }

    /// Where an item begins, which in block style is at its dash.
    fn start_of_item(&self, list: &Node, item: Span) -> usize {
        let start = item.range().start;
        self.text.get(..start).and_then(|before| before.rfind('-')).filter(|_| !self.is_flow(list)).unwrap_or(start)
    }

    fn repeat(&self, list: &Node, item: Span) -> Option<Splice> {
        let (start, end) = (self.start_of_item(list, item), item.range().end);
        let gap = self.indent_at(start).map_or(" ".into(), |indent| [self.newline, indent].concat());
        if self.is_flow(list) {
            return Some((end..end, format!(",{gap}{}", self.text.get(start..end)?)));
        }
        let end = self.line_end(self.text.get(..end)?.trim_end().len());
        Some((end..end, gap + self.text.get(start..end)?))
    }

    /// The white space before `at`, if nothing else is before it on its line.
    fn indent_at(&self, at: usize) -> Option<&'a str> {
        Some(self.indent_of_line(at)).filter(|indent| indent.len() == self.column(at))
    }

    fn indent_of_line(&self, at: usize) -> &'a str {
        let before = self.text.get(at - self.column(at)..at).unwrap_or_default();
        before.strip_suffix(before.trim_start()).unwrap_or_default()
    }

    /// The lines of a value, if `parent` is JSON that has a line for each member, such as the one at `member`.
    fn pretty(&self, value: &Json, parent: &Node, member: usize) -> Option<Vec<String>> {
        let outer = self.indent_of_line(parent.span.range().start);
        let step = self.indent_at(member).filter(|_| self.is_json)?.strip_prefix(outer)?;
        let line = |line: &str| step.repeat((line.len() - line.trim_start().len()) / 2) + line.trim_start();
        Some(emit::escaped(&format!("{value:#}")).lines().map(line).collect())
    }

    /// The same as one text, to stand in the member's place.
    fn laid_out(&self, value: &Json, parent: &Node, member: usize) -> Option<String> {
        Some(self.pretty(value, parent, member)?.join(&[self.newline, self.indent_at(member)?].concat()))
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
        lines.extend(if self.is_json { vec![emit::escaped(&format!("{wanted:#}"))] } else { emit::lines(wanted) });
        (range.start..self.line_end(range.end), lines.join(self.newline))
    }

    fn is_flow(&self, node: &Node) -> bool {
        self.text.get(node.span.range()).is_some_and(|text| text.starts_with(['{', '[']))
    }

    fn inline(&self, value: &Json) -> String {
        match (self.is_json, self.is_spaced) {
            (false, _) => emit::inline(value),
            (true, false) => emit::escaped(&value.to_string()),
            (true, true) => emit::row(value, &|text| emit::escaped(&Json::from(text).to_string())),
        }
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
