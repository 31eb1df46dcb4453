//! A file's documents, with lists unwrapped and secrets marked.

use crate::node::SyntaxError;
use crate::{Change, Edit, Field, FileId, Finding, Key, Node, Problems, Sources, Span, Value, json, yaml};

/// One object from an input.
#[derive(Clone, Debug)]
pub struct Document {
    pub root: Node,
    /// Which of the file's top-level documents holds it.
    pub(crate) index: usize,
    /// The way from there to this one, when it is an item of a list.
    pub(crate) prefix: Vec<Key>,
}

impl Document {
    /// A document that came from no file.
    pub fn from_json(json: &serde_json::Value) -> Document {
        Document::alone(Node::from_json(json, Span::NOWHERE))
    }

    /// A part of another document, read as one of its own. It cannot be edited.
    pub fn alone(root: Node) -> Document {
        Document { root, index: usize::MAX, prefix: Vec::new() }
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

pub(crate) fn roots(text: &str, file: FileId) -> Result<Vec<Node>, SyntaxError> {
    if !is_json(text) {
        return yaml::parse(text, file);
    }
    // What opens like JSON may be flow-style YAML. If it is neither, JSON's complaint is the clearer one.
    json::parse(text, file, 0).or_else(|error| yaml::parse(text, file).map_err(|_| error))
}

pub(crate) fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// Reads a YAML or JSON file. The items of a `List` or of a top-level array are documents of their own.
pub fn parse(sources: &mut Sources, file: FileId) -> Result<Vec<Document>, Finding> {
    let roots = roots(sources.text(file), file).map_err(|error| {
        // With no tree, nothing says which part of the faulty line is a secret.
        let text = sources.text(file).to_ascii_lowercase();
        if ["secret", "auth\"", "password", "token", "private key", "ignition"].iter().any(|w| text.contains(w)) {
            sources.withhold(file);
        }
        Finding::input(error.message, Span::new(file, error.at..error.at + 1))
    })?;
    let mut documents = Vec::new();
    for (index, root) in roots.into_iter().enumerate() {
        conceal(&root, sources);
        unwrap(Document { root, index, prefix: Vec::new() }, &mut documents);
    }
    Ok(documents)
}

/// Reads JSON Lines one line at a time, so that a bad line spoils no other.
pub fn parse_lines(sources: &Sources, file: FileId) -> impl Iterator<Item = Result<Node, Finding>> {
    let mut offset = 0;
    sources.text(file).split_inclusive('\n').flat_map(move |line| {
        let start = offset;
        offset += line.len();
        let (nodes, error) = match json::parse(line.trim_end(), file, start) {
            Ok(nodes) => (nodes, None),
            Err(error) => (Vec::new(), Some(Finding::input(error.message, Span::new(file, error.at..error.at + 1)))),
        };
        nodes.into_iter().map(Ok).chain(error.map(Err))
    })
}

fn unwrap(document: Document, into: &mut Vec<Document>) {
    let is_list = document.kind().ends_with("List") && document.root.get("items").is_some();
    let Document { root, index, mut prefix } = document;
    let items = match root.value {
        Value::Null => return,
        Value::List(items) => items,
        Value::Map(entries) if is_list => {
            prefix.push("items".into());
            match entries.into_iter().find(|entry| entry.key == "items").map(|entry| entry.value.value) {
                Some(Value::List(items)) => items,
                _ => return,
            }
        }
        value => return into.push(Document { root: Node { span: root.span, value }, index, prefix }),
    };
    for (position, root) in items.into_iter().enumerate() {
        unwrap(Document { root, index, prefix: [prefix.as_slice(), &[position.into()]].concat() }, into);
    }
}

fn conceal(node: &Node, sources: &mut Sources) {
    let secret_object = node.text_at("kind") == Some("Secret") || node.get("ignition").is_some();
    for entry in node.entries() {
        let scalar = entry.value.text().is_some();
        // A misspelt key holds the same secret as the right one, so the value is looked at too.
        let key = entry.key.to_ascii_lowercase();
        let secret_key = ["secret", "passw", "token", "proxy"].iter().any(|word| key.contains(word))
            || entry.value.text().is_some_and(|text| text.contains("auths") || text.contains("PRIVATE KEY"));
        if (secret_key && scalar) || entry.key == "auths" || (secret_object && !scalar) {
            sources.conceal(entry.value.span);
        } else {
            conceal(&entry.value, sources);
        }
    }
    node.items().iter().for_each(|item| conceal(item, sources));
}
