//! YAML events to nodes, with aliases and merge keys resolved.

use std::collections::{HashMap, HashSet};

use libyaml_safer::{EventData as Event, ScalarStyle};

use crate::syntax::{Parsed, SyntaxError};
use crate::yaml_events::Events;
use crate::{Entry, FileId, Node, Span, Style, Value, limits};

/// Parses every document in `text`.
pub(crate) fn parse(text: &str, file: FileId) -> Result<Parsed, SyntaxError> {
    let events = Events::new(text, file);
    let mut reader = Reader { events, text, file, anchors: HashMap::new(), copied: 0, parsed: Parsed::default() };
    loop {
        match reader.events.next()? {
            (Event::StreamEnd, _) => return Ok(reader.parsed),
            (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
            (event, span) => {
                let root = reader.node(event, span, 0)?;
                reader.parsed.roots.push(root);
            }
        }
    }
}

/// The key that one of CloudFormation's short tags stands for.
fn long_form(tag: &str) -> Option<String> {
    const FUNCTIONS: &str =
        "And Equals FindInMap GetAtt If ImportValue Join Not Or Select Split Sub ToJsonString Transform";
    match tag.strip_prefix('!')? {
        name @ ("Ref" | "Condition") => Some(name.to_owned()),
        name => FUNCTIONS.split(' ').any(|known| known == name).then(|| format!("Fn::{name}")),
    }
}

struct Reader<'a> {
    events: Events<'a>,
    text: &'a str,
    file: FileId,
    anchors: HashMap<String, Node>,
    copied: usize,
    parsed: Parsed,
}

impl Reader<'_> {
    fn copy(&mut self, node: &Node, at: usize, depth: usize) -> Result<(), SyntaxError> {
        let (bytes, below) = node.weight();
        self.copied += bytes;
        if self.copied > limits::ALIAS_BYTES {
            let message = format!("aliases expand to more than the limit of {} MiB", limits::ALIAS_BYTES >> 20);
            return Err(SyntaxError::of_a_limit(at, message));
        }
        if depth + below > limits::DEPTH { Err(SyntaxError::too_deep(at)) } else { Ok(()) }
    }

    fn node(&mut self, event: Event, span: Span, depth: usize) -> Result<Node, SyntaxError> {
        let at = span.range().start;
        self.parsed.admit(at, depth)?;
        let function = match &event {
            Event::Scalar { tag, .. } | Event::SequenceStart { tag, .. } | Event::MappingStart { tag, .. } => {
                tag.as_deref().and_then(long_form)
            }
            _ => None,
        };
        let (mut node, anchor) = match event {
            Event::Scalar { value, style, anchor, tag, .. } => {
                let plain = style == ScalarStyle::Plain && tag.as_deref() != Some("tag:yaml.org,2002:str");
                let value = match value.as_str() {
                    "" | "~" | "null" | "Null" | "NULL" if plain => Value::Null,
                    text if tag.as_deref() == Some("!vault") => Value::Scalar(text.into(), Style::Vault),
                    text => Value::Scalar(text.into(), if plain { Style::Plain } else { Style::Quoted }),
                };
                (Node { span, value }, anchor)
            }
            Event::SequenceStart { anchor, .. } => (self.list(span, depth)?, anchor),
            Event::MappingStart { anchor, .. } => (self.map(span, depth)?, anchor),
            Event::Alias { anchor } => {
                let unknown = || SyntaxError::new(at, "invalid YAML: no anchor of this name is complete above it");
                let mut node = self.anchors.get(&anchor).ok_or_else(unknown)?.clone();
                self.copy(&node, at, depth)?;
                node.span = span;
                (node, None)
            }
            _ => return Err(SyntaxError::new(at, "invalid YAML: expected a value")),
        };
        if let Some(key) = function {
            node = Node {
                span: node.span,
                value: Value::Map(vec![Entry { key: key.into(), key_span: node.span, value: node }]),
            };
        }
        if let Some(anchor) = anchor {
            self.copy(&node, at, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    /// A collection begins after its anchor and tag. A flow one ends at its bracket; a block one at its last value,
    /// not at the comments after it.
    fn extent(&self, open: Span, close: Span, last: Option<Span>) -> Span {
        let ends_with = |span: Span, marks: &[char]| self.text.get(span.range()).is_some_and(|it| it.ends_with(marks));
        let start = open.range().end - usize::from(ends_with(open, &['[', '{', '-']));
        let end = if ends_with(close, &[']', '}']) { close } else { last.unwrap_or(open) };
        Span::new(self.file, start..end.range().end)
    }

    fn list(&mut self, open: Span, depth: usize) -> Result<Node, SyntaxError> {
        let mut items: Vec<Node> = Vec::new();
        loop {
            match self.events.next()? {
                (Event::SequenceEnd, close) => {
                    items.shrink_to_fit();
                    let span = self.extent(open, close, items.last().map(|item| item.span));
                    return Ok(Node { span, value: Value::List(items) });
                }
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn map(&mut self, open: Span, depth: usize) -> Result<Node, SyntaxError> {
        let (mut entries, mut merged, mut last) = (Vec::new(), Vec::new(), None);
        let close = loop {
            let key = match self.events.next()? {
                (Event::MappingEnd, close) => break close,
                (event, span) => self.node(event, span, depth + 1)?,
            };
            let (event, span) = self.events.next()?;
            let mut value = self.node(event, span, depth + 1)?;
            if value.span.range().is_empty() {
                let end = key.span.range().end;
                value.span = Span::new(self.file, end..end);
            }
            last = Some(value.span);
            match key.value {
                Value::Scalar(text, Style::Plain) if text == "<<" => merged.push(value),
                Value::Scalar(text, _) => entries.push(Entry { key: text, key_span: key.span, value }),
                Value::Null => entries.push(Entry { key: "null".into(), key_span: key.span, value }),
                _ => {
                    let message = "a key is a list or a map; is this a template that was not rendered?";
                    self.parsed.slips.push(SyntaxError::new(key.span.range().start, message));
                }
            }
        };
        self.parsed.settle(&mut entries);
        if !merged.is_empty() {
            let mut seen: HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
            let maps = merged.iter().flat_map(|node| std::iter::once(node).chain(node.items()));
            entries.extend(maps.flat_map(Node::entries).filter(|entry| seen.insert(entry.key.clone())).cloned());
        }
        Ok(Node { span: self.extent(open, close, last), value: Value::Map(entries) })
    }
}
