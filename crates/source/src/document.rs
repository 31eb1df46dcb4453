//! A file's documents, with lists unwrapped.

use crate::syntax::{Parsed, SyntaxError};
use crate::{
    Change, Edit, Entry, Field, FileId, Finding, Key, Node, Problems, Sources, Span, Value, json, limits, secret, yaml,
};

/// One object from an input.
#[derive(Clone, Debug)]
pub struct Document {
    pub root: Node,
    /// Which of the file's top-level documents holds it.
    pub(crate) index: usize,
    /// The way from there to this one, when it is an item of a list.
    pub(crate) prefix: Vec<Key>,
    /// The first fault in it that left the file readable.
    pub slip: Option<Finding>,
}

impl Document {
    /// A document that came from no file.
    pub fn from_json(json: &serde_json::Value) -> Document {
        Document::alone(Node::from_json(json, Span::NOWHERE))
    }

    /// A part of another document, read as one of its own. It cannot be edited.
    pub fn alone(root: Node) -> Document {
        Document { root, index: usize::MAX, prefix: Vec::new(), slip: None }
    }

    pub fn field<'a>(&'a self, problems: &'a Problems) -> Field<'a> {
        Field::new(&self.root, problems)
    }

    pub fn kind(&self) -> &str {
        self.root.text_at("kind").unwrap_or_default()
    }

    /// The part of `apiVersion` before the slash; empty for the core group.
    pub fn group(&self) -> &str {
        self.root.text_at("apiVersion").and_then(|version| version.split_once('/')).map_or("", |(group, _)| group)
    }

    pub fn file(&self) -> FileId {
        self.root.span.file
    }

    pub fn locator(&self) -> Locator {
        Locator { file: self.file(), index: self.index, prefix: self.prefix.clone() }
    }

    /// The same document after those of the `edits` that can be made. What they leave alone keeps its place.
    pub fn amended(&self, edits: &[Edit]) -> Document {
        let mut amended = self.clone();
        for edit in edits {
            let path = edit.path.strip_prefix(self.prefix.as_slice()).unwrap_or(&edit.path);
            amended.root.change(path, &edit.change);
        }
        amended
    }

    /// An edit of the value at `path` in this document.
    pub fn edit(&self, path: &[Key], change: Change) -> Edit {
        self.locator().edit(path, change)
    }
}

/// Where a document is, for editing it after its tree has been dropped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Locator {
    file: FileId,
    index: usize,
    prefix: Vec<Key>,
}

impl Locator {
    pub fn edit(&self, path: &[Key], change: Change) -> Edit {
        match (change, self.prefix.split_last()) {
            // Beside an item of a list goes another item.
            (Change::AddDocument(new), Some((_, list))) => {
                Edit { file: self.file, document: self.index, path: list.to_vec(), change: Change::Append(new) }
            }
            (change, _) => Edit { file: self.file, document: self.index, path: [&self.prefix, path].concat(), change },
        }
    }
}

pub(crate) fn roots(text: &str, file: FileId) -> Result<Parsed, SyntaxError> {
    if !text.trim_start().starts_with(['{', '[', '"']) {
        return yaml::parse(text, file);
    }
    // What opens like JSON may be YAML. If it is neither, JSON's complaint is the clearer one.
    json::parse(text, file, 0).or_else(|error| match error.is_of_a_limit {
        true => Err(error),
        false => yaml::parse(text, file).map_err(|own| if text.trim_start().starts_with('"') { own } else { error }),
    })
}

/// Reads a YAML or JSON file. The items of a `List` or of a top-level array are documents of their own.
pub fn parse(sources: &mut Sources, file: FileId) -> Result<Vec<Document>, Finding> {
    let mut documents = parse_despite_slips(sources, file)?;
    documents.iter_mut().find_map(|document| document.slip.take()).map_or(Ok(documents), Err)
}

/// As [`parse`], for a caller who may have no use for a document with a [`Document::slip`].
pub fn parse_despite_slips(sources: &mut Sources, file: FileId) -> Result<Vec<Document>, Finding> {
    let outcome = roots(sources.text(file), file).and_then(|parsed| {
        let mut documents = Vec::new();
        for (index, root) in parsed.roots.into_iter().enumerate() {
            secret::conceal(&root, &mut |span| sources.conceal(span));
            unwrap(Document { index, ..Document::alone(root) }, &mut documents)?;
        }
        for slip in parsed.slips {
            let before = documents.partition_point(|document| document.root.span.range().start <= slip.at);
            let around = before.checked_sub(1).and_then(|last| documents.get_mut(last));
            match around.filter(|document| document.root.span.range().contains(&slip.at)) {
                Some(document) => drop(document.slip.get_or_insert_with(|| slip.finding(file))),
                None => return Err(slip),
            }
        }
        Ok(documents)
    });
    outcome.map_err(|error| {
        sources.withhold(file);
        error.finding(file)
    })
}

/// Reads JSON Lines one line at a time, so that a bad line spoils no other.
pub fn parse_lines(sources: &Sources, file: FileId) -> impl Iterator<Item = Result<Node, Finding>> {
    let mut offset = 0;
    sources.text(file).split_inclusive('\n').flat_map(move |line| {
        let start = offset;
        offset += line.len();
        let parsed = json::parse(line.trim_end(), file, start);
        let (nodes, error) = match parsed.and_then(|mut parsed| parsed.slips.pop().map_or(Ok(parsed.roots), Err)) {
            Ok(nodes) => (nodes, None),
            Err(error) => (Vec::new(), Some(error.finding(file))),
        };
        nodes.into_iter().map(Ok).chain(error.map(Err))
    })
}

fn unwrap(mut document: Document, into: &mut Vec<Document>) -> Result<(), SyntaxError> {
    let item_kind = document.kind().strip_suffix("List").filter(|_| document.root.get("items").is_some());
    // The API server leaves the heading off the items of a typed list, such as a `RoleList`.
    let heading: Vec<_> = (document.root.entry("apiVersion").zip(item_kind).filter(|(_, kind)| !kind.is_empty()))
        .into_iter()
        .flat_map(|(version, kind)| {
            let kind = Node::from_json(&kind.into(), version.value.span);
            [version.clone(), Entry { key: "kind".into(), value: kind, ..version.clone() }]
        })
        .collect();
    let is_list = item_kind.is_some();
    let items = match &mut document.root.value {
        Value::Null => return Ok(()),
        Value::List(items) => std::mem::take(items),
        Value::Map(entries) if is_list => {
            document.prefix.push("items".into());
            match entries.iter_mut().find(|entry| entry.key == "items").map(|entry| &mut entry.value.value) {
                Some(Value::List(items)) => std::mem::take(items),
                _ => return Ok(()),
            }
        }
        _ if into.len() >= limits::DOCUMENTS => {
            let message = format!("the file has more than the limit of {} documents", limits::DOCUMENTS);
            return Err(SyntaxError::of_a_limit(document.root.span.range().start, message));
        }
        _ => {
            into.push(document);
            return Ok(());
        }
    };
    for (position, mut root) in items.into_iter().enumerate() {
        let lacking: Vec<_> = heading.iter().filter(|entry| root.get(&entry.key).is_none()).cloned().collect();
        if let Value::Map(entries) = &mut root.value {
            entries.extend(lacking);
        }
        let prefix = [document.prefix.as_slice(), &[position.into()]].concat();
        unwrap(Document { root, index: document.index, prefix, slip: None }, into)?;
    }
    Ok(())
}
