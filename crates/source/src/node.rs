//! The tree that YAML and JSON are both read into.

use compact_str::CompactString;
use serde_json::Value as Json;

use crate::{Change, Key, Span};

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

/// Scalars stay text, so that an unquoted `012345678901` or `4.10` loses nothing.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Scalar(CompactString, Style),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

/// How a scalar was written. Only a plain one can be a number or a boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    /// Encrypted with Ansible Vault.
    Vault,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: CompactString,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    /// Takes out the entries, at any depth, that are `unwanted`.
    pub fn remove_entries(&mut self, unwanted: &impl Fn(&Entry) -> bool) {
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(|item| item.remove_entries(unwanted)),
            Value::Map(entries) => {
                entries.retain(|entry| !unwanted(entry));
                entries.iter_mut().for_each(|entry| entry.value.remove_entries(unwanted));
            }
            Value::Null | Value::Scalar(..) => {}
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn at(&self, path: &[Key]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| match key {
            Key::Name(name) => node.get(name),
            Key::Index(index) => node.items().get(*index),
        })
    }

    /// The scalar under `key`.
    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// The same value as JSON. A plain scalar becomes a number only if that keeps its spelling.
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Scalar(text, Style::Plain) => match text.as_str() {
                "true" | "True" | "TRUE" => Json::Bool(true),
                "false" | "False" | "FALSE" => Json::Bool(false),
                text => match text.parse::<serde_json::Number>() {
                    Ok(number) if number.to_string() == text => Json::Number(number),
                    _ => text.into(),
                },
            },
            Value::Scalar(text, Style::Vault) => serde_json::json!({"__ansible_vault": text.as_str()}),
            Value::Scalar(text, _) => text.as_str().into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(entries) => entries.iter().map(|e| (e.key.to_string(), e.value.to_json())).collect(),
        }
    }

    /// A tree for JSON that came from no file. Every part of it is placed at `span`.
    pub fn from_json(json: &Json, span: Span) -> Node {
        let entry = |(key, value): (&String, &Json)| Entry {
            key: key.into(),
            key_span: span,
            value: Node::from_json(value, span),
        };
        let value = match json {
            Json::Null => Value::Null,
            Json::String(text) => Value::Scalar(text.into(), Style::Quoted),
            Json::Bool(_) | Json::Number(_) => Value::Scalar(json.to_string().into(), Style::Plain),
            Json::Array(items) => Value::List(items.iter().map(|item| Node::from_json(item, span)).collect()),
            Json::Object(map) => Value::Map(map.iter().map(entry).collect()),
        };
        Node { span, value }
    }

    /// The way to the innermost node around `span` that `fits`.
    pub fn path_to(&self, span: Span, fits: &impl Fn(&Node) -> bool) -> Option<Vec<Key>> {
        let is_around = |node: &Node| node.span.file == span.file && node.span.range().contains(&span.range().start);
        let items = self.items().iter().enumerate().map(|(index, item)| (Key::Index(index), item));
        let mut children = items.chain(self.entries().iter().map(|entry| (entry.key.as_str().into(), &entry.value)));
        let below = children.find(|(_, child)| is_around(child));
        let below = below.and_then(|(key, child)| Some([vec![key], child.path_to(span, fits)?].concat()));
        below.or_else(|| (is_around(self) && fits(self)).then(Vec::new))
    }

    /// Makes a change to the tree. What is new is placed where the node is that receives it.
    pub fn change(&mut self, path: &[Key], how: &Change) -> Option<()> {
        let span = self.span;
        match (path, how, &mut self.value) {
            ([], Change::Set(new), _) => *self = Node::from_json(new, span),
            ([], Change::Append(item), Value::Null) => self.value = Value::List(vec![Node::from_json(item, span)]),
            ([], Change::Append(item), Value::List(items)) => items.push(Node::from_json(item, span)),
            ([Key::Index(index)], Change::Repeat, Value::List(items)) => {
                items.insert(*index, items.get(*index)?.clone())
            }
            ([Key::Index(index), rest @ ..], _, Value::List(items)) => items.get_mut(*index)?.change(rest, how)?,
            ([Key::Name(name)], Change::Remove, Value::Map(entries)) => entries.retain(|entry| entry.key != name),
            ([Key::Name(name)], Change::Rename(new), Value::Map(entries)) if entries.iter().all(|it| it.key != new) => {
                entries.iter_mut().find(|entry| entry.key == name)?.key = new.into();
            }
            ([Key::Name(_), ..], _, Value::Null) => {
                self.value = Value::Map(Vec::new());
                self.change(path, how)?;
            }
            ([Key::Name(name), rest @ ..], Change::Set(_) | Change::Append(_), Value::Map(entries))
                if entries.iter().all(|entry| entry.key != name) =>
            {
                let value = Node { span, value: Value::Null };
                entries.push_mut(Entry { key: name.into(), key_span: span, value }).value.change(rest, how)?;
            }
            ([Key::Name(name), rest @ ..], _, Value::Map(entries)) => {
                entries.iter_mut().find(|entry| entry.key == name)?.value.change(rest, how)?;
            }
            _ => return None,
        }
        Some(())
    }

    /// Its length as JSON without white space, in characters.
    pub fn minified_length(&self) -> usize {
        let entry = |entry: &Entry| entry.key.len() + 3 + entry.value.minified_length();
        let parts = self.items().iter().map(Node::minified_length).chain(self.entries().iter().map(entry));
        match &self.value {
            Value::Null => 4,
            Value::Scalar(text, _) => text.chars().count() + 2,
            Value::List(_) | Value::Map(_) => 1 + parts.map(|length| length + 1).sum::<usize>().max(1),
        }
    }

    /// Roughly the memory that a copy takes, and how deep the tree is.
    pub fn weight(&self) -> (usize, usize) {
        let children = self.items().iter().map(|item| (0, item));
        let children = children.chain(self.entries().iter().map(|entry| (entry.key.len(), &entry.value)));
        children.fold((size_of::<Entry>() + self.text().map_or(0, str::len), 0), |(bytes, depth), (key, child)| {
            let (more, below) = child.weight();
            (bytes + key + more, depth.max(below + 1))
        })
    }
}
