//! Writes amendments into the files that their policies came from, and leaves the rest of each file as it is.

use std::collections::BTreeMap;
use std::ops::Range;

use tightship_iam::{Amendment, Policy, Statement};
use tightship_source::{Change, FileId, Key, Node, Sources, Span, edited_text, trees};

use crate::landing::terraform::literal::{self, Form};

/// Stands before a template's blank that has been given quotes, so that the template reads as JSON.
const QUOTED: &str = "${}";

/// The new texts of files.
#[derive(Debug)]
pub struct Patch<'a> {
    sources: &'a Sources,
    /// Those that may be changed.
    files: Vec<FileId>,
    pub texts: BTreeMap<FileId, String>,
}

/// A document of a text, and a path in it.
type Place = (usize, Vec<Key>);

/// JSON with quotes around each `${…}` and `{{…}}` that stands for a whole value.
fn with_quotes(text: &str) -> String {
    let (mut result, mut rest, mut is_quoted) = (String::new(), text, false);
    while let Some(c) = rest.chars().next().filter(|_| text.trim_start().starts_with('{')) {
        let length =
            |(open, close): (&str, &str)| Some(rest.strip_prefix(open)?.find(close)? + open.len() + close.len());
        let blank = [("${", "}"), ("{{", "}}")].into_iter().filter(|_| !is_quoted).find_map(length);
        let length = blank.unwrap_or(c.len_utf8() + if c == '\\' { 1 } else { 0 });
        let Some((part, after)) = rest.split_at_checked(length) else { break };
        result.extend(if blank.is_some() { ["\"", QUOTED, part, "\""] } else { [part, "", "", ""] });
        (rest, is_quoted) = (after, is_quoted ^ (c == '"'));
    }
    result + rest
}

fn without_quotes(text: &str) -> String {
    let opening = format!("\"{QUOTED}");
    let mut parts = text.split(&opening);
    parts.next().into_iter().map(str::to_owned).chain(parts.map(|part| part.replacen('"', "", 1))).collect()
}

fn is_same(written: &serde_json::Value, statement: &Statement) -> bool {
    let read = Policy::from_json("", &serde_json::json!({"Statement": [written]}));
    read.is_ok_and(|policy| policy.statements.first().is_some_and(|own| own.to_json() == statement.to_json()))
}

/// Where the innermost node around `span` that `fits` is in the span's own file.
fn place_of(span: Span, sources: &Sources, fits: impl Fn(&Node) -> bool) -> Option<Place> {
    let all = trees(sources.text(span.file), span.file);
    all.iter().enumerate().find_map(|(number, tree)| Some((number, tree.path_to(span, &fits)?)))
}

fn node_at(text: &str, (document, path): &Place) -> Option<Node> {
    trees(text, Span::NOWHERE.file).get(*document)?.at(path).cloned()
}

/// Where `statement` is in a text that is one policy.
fn place_in_policy(text: &str, statement: &Statement) -> Option<Place> {
    let all = node_at(&with_quotes(text), &(0, vec!["Statement".into()]))?;
    let is_it = |node: &Node| match &statement.sid {
        Some(sid) => node.text_at("Sid") == Some(sid),
        None => is_same(&node.to_json(), statement),
    };
    let index = all.items().iter().position(is_it).map(Key::from);
    (index.is_some() || is_it(&all)).then(|| (0, ["Statement".into()].into_iter().chain(index).collect()))
}

/// `text` with the statement at `place` amended.
fn amended(text: &str, place: &Place, amendment: &Amendment) -> Option<String> {
    let text = with_quotes(text);
    let (written, (document, path)) = (node_at(&text, place).filter(|node| node.get("Effect").is_some())?, place);
    let (list, index, mut changes) = match path.as_slice() {
        [list @ .., Key::Index(index)] => (list, *index, Vec::new()),
        alone => (alone, 0, vec![(alone.to_vec(), Change::Set(vec![written.to_json()].into()))]),
    };
    list.last().filter(|key| **key == "Statement".into())?;
    let item = |offset: usize, rest: &[Key]| [list, &[Key::Index(index + offset)], rest].concat();
    changes.extend(amendment.parts.iter().skip(1).map(|_| (item(0, &[]), Change::Repeat)));
    for (offset, part) in amendment.parts.iter().enumerate() {
        changes.extend(part.changes(&written)?.into_iter().map(|(path, change)| (item(offset, &path), change)));
    }
    let added = amendment.statements.iter().filter(|_| amendment.parts.is_empty());
    changes.extend(added.map(|statement| (list.to_vec(), Change::Append(statement.to_json()))));
    Some(without_quotes(&edited_text(&text, *document, &changes)?))
}

/// `text` with the string at `outer` amended, which CloudFormation may have inside `Fn::Sub`.
fn amended_within(text: &str, (document, outer): Place, inner: &Place, amendment: &Amendment) -> Option<String> {
    let ways: [&[Key]; 3] = [&[], &["Fn::Sub".into()], &["Fn::Sub".into(), 0.into()]];
    let string = |way: &[Key]| {
        let place = (document, [&outer, way].concat());
        Some((node_at(text, &place)?.text()?.to_owned(), place.1))
    };
    let (content, path) = ways.into_iter().find_map(string)?;
    edited_text(text, document, &[(path, Change::Set(amended(&content, inner, amendment)?.into()))])
}

/// What is to stand at `place` in a `.tf` file, if `old` is there.
fn in_terraform(
    text: &str,
    (place, form): &(Range<usize>, Form),
    old: &Statement,
    amendment: &Amendment,
) -> Option<String> {
    let written = text.get(place.clone())?;
    let (Form::Object(json) | Form::Block(json)) = form else {
        return amended(written, &place_in_policy(written, old)?, amendment);
    };
    is_same(json, old).then_some(())?;
    let new = literal::written(&Vec::from_iter(amendment.statements.iter().map(Statement::to_json)), form)?;
    let line = text.get(..place.start)?.rsplit('\n').next()?;
    let (newline, indent) = (if text.contains("\r\n") { "\r\n" } else { "\n" }, line.strip_suffix(line.trim_start())?);
    let comments = written.lines().filter_map(|line| {
        let is_outside_quotes = |at: &usize| line.get(..*at).is_some_and(|before| before.matches('"').count() % 2 == 0);
        line.get(
            line.match_indices('#')
                .chain(line.match_indices("//"))
                .map(|(at, _)| at)
                .filter(is_outside_quotes)
                .min()?..,
        )
    });
    let (kept, comments) = match (amendment.parts.is_empty(), form) {
        (true, Form::Block(_)) => (format!("{written}{newline}{newline}{indent}"), Vec::new()),
        (true, _) => (format!("{written},{newline}{indent}"), Vec::new()),
        (false, _) => (String::new(), comments.collect()),
    };
    let lines = comments
        .into_iter()
        .chain(new.lines())
        .map(|line| if line.is_empty() { String::new() } else { format!("{indent}{line}") });
    Some(kept + lines.collect::<Vec<_>>().join(newline).trim_start())
}

impl<'a> Patch<'a> {
    pub fn of(sources: &'a Sources, files: Vec<FileId>) -> Patch<'a> {
        Patch { sources, files, texts: BTreeMap::new() }
    }

    pub fn text(&self, file: FileId) -> &str {
        self.texts.get(&file).map_or(self.sources.text(file), String::as_str)
    }

    /// By the statement's own place.
    fn by_span(&self, span: Span, amendment: &Amendment) -> Option<(FileId, String)> {
        let place = place_of(span, self.sources, |node| node.get("Effect").is_some())?;
        match self.sources.origin(span.file) {
            None => Some((span.file, amended(self.text(span.file), &place, amendment)?)),
            Some(copied) if copied.range().is_empty() => {
                Some((copied.file, amended(self.text(copied.file), &place, amendment)?))
            }
            Some(string) => {
                let outer = place_of(string, self.sources, |node| node.span == string)?;
                Some((string.file, amended_within(self.text(string.file), outer, &place, amendment)?))
            }
        }
    }

    /// Terraform's evaluation keeps no places, so the statement is looked for. It must be in just one.
    fn by_content(&self, old: &Statement, amendment: &Amendment) -> Option<(FileId, String)> {
        let within = |file: &FileId| -> Vec<(FileId, String)> {
            let text = self.text(*file);
            if !self.sources.name(*file).ends_with(".tf") {
                return Vec::from_iter(
                    place_in_policy(text, old).and_then(|at| Some((*file, amended(text, &at, amendment)?))),
                );
            }
            let replaced = |found: &(Range<usize>, Form)| {
                let new = in_terraform(text, found, old, amendment)?;
                Some((*file, [text.get(..found.0.start)?, &new, text.get(found.0.end..)?].concat()))
            };
            literal::find(text).iter().filter_map(replaced).collect()
        };
        let mut all = self.files.iter().flat_map(within);
        all.next().filter(|_| all.next().is_none())
    }

    /// Makes one amendment of `policy`, and says whether it could. Those of one policy must come last statement first.
    pub fn amend(&mut self, policy: &Policy, amendment: &Amendment) -> bool {
        let Some(old) = policy.statements.get(amendment.index) else { return false };
        let found = match self.sources.name(policy.span.file).ends_with(".tf") {
            true => self.by_content(old, amendment),
            false => self.by_span(old.span, amendment),
        };
        found.filter(|(file, _)| self.files.contains(file)).map(|(file, text)| self.texts.insert(file, text)).is_some()
    }
}
