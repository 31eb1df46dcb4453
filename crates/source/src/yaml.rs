//! YAML events to nodes, with aliases and merge keys resolved.

use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use crate::node::{SyntaxError, repeated};
use crate::{Entry, FileId, Node, Span, Style, Value, limits};

/// Parses every document in `text`.
pub(crate) fn parse(text: &str, file: FileId) -> Result<Vec<Node>, SyntaxError> {
    let mut extra = 0;
    let wide = text.chars().enumerate().filter(|(_, c)| !c.is_ascii()).map(|(index, c)| {
        extra += c.len_utf8() - 1;
        (index, extra)
    });
    let wide = if text.is_ascii() { Vec::new() } else { wide.collect() };
    let parser = Parser::new_from_str(text);
    let mut reader = Reader { parser, text, file, wide, anchors: HashMap::new(), copied: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing, _) => {}
            (event, span) => documents.push(reader.node(event, span, 0)?),
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    text: &'a str,
    file: FileId,
    /// The parser counts characters. For each one wider than a byte: its index, and the surplus bytes so far.
    wide: Vec<(usize, usize)>,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

impl<'a> Reader<'a> {
    fn byte(&self, character: usize) -> usize {
        let before = self.wide.partition_point(|(index, _)| *index < character);
        let surplus = before.checked_sub(1).and_then(|last| self.wide.get(last)).map_or(0, |(_, extra)| *extra);
        (character + surplus).min(self.text.len())
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), SyntaxError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                Ok((event, Span::new(self.file, self.byte(span.start.index())..self.byte(span.end.index()))))
            }
            Some(Err(error)) => Err(SyntaxError {
                at: self.byte(error.marker().index()),
                message: format!("invalid YAML: {}", error.info()),
            }),
            None => Err(SyntaxError { at: self.text.len(), message: "invalid YAML: the file ends too soon".into() }),
        }
    }

    fn copy(&mut self, node: &Node, at: usize, depth: usize) -> Result<(), SyntaxError> {
        let (bytes, below) = node.weight();
        self.copied += bytes;
        if self.copied > limits::ALIAS_BYTES {
            let message = format!("aliases expand to more than the limit of {} MiB", limits::ALIAS_BYTES >> 20);
            return Err(SyntaxError { at, message });
        }
        if depth + below > limits::DEPTH { Err(SyntaxError::too_deep(at)) } else { Ok(()) }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, SyntaxError> {
        let at = span.range().start;
        if depth > limits::DEPTH {
            return Err(SyntaxError::too_deep(at));
        }
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let vault = tag.as_ref().is_some_and(|tag| tag.suffix == "vault");
                let plain = style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                let value = match text.as_ref() {
                    "" | "~" | "null" | "Null" | "NULL" if plain => Value::Null,
                    text if vault => Value::Scalar(text.into(), Style::Vault),
                    text => Value::Scalar(text.into(), if plain { Style::Plain } else { Style::Quoted }),
                };
                (Node { span: self.up_to_closing_quote(span, style), value }, anchor)
            }
            Event::SequenceStart(anchor, _) => (self.list(span, depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(span, depth)?, anchor),
            Event::Alias(anchor) => {
                let unknown = || SyntaxError { at, message: "invalid YAML: an alias refers to itself".into() };
                let mut node = self.anchors.get(&anchor).ok_or_else(unknown)?.clone();
                self.copy(&node, at, depth)?;
                node.span = span;
                (node, 0)
            }
            _ => return Err(SyntaxError { at, message: "invalid YAML: expected a value".into() }),
        };
        if anchor != 0 {
            self.copy(&node, at, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    /// The parser lets a quoted scalar's span run on over the comment after it.
    fn up_to_closing_quote(&self, span: Span, style: ScalarStyle) -> Span {
        let (quote, escape) = match style {
            ScalarStyle::SingleQuoted => (b'\'', b'\''),
            ScalarStyle::DoubleQuoted => (b'"', b'\\'),
            _ => return span,
        };
        let start = span.range().start;
        let mut bytes =
            self.text.as_bytes().get(span.range()).unwrap_or_default().iter().enumerate().skip(1).peekable();
        while let Some((offset, byte)) = bytes.next() {
            let escaped = *byte == escape && bytes.next_if(|(_, next)| escape != quote || **next == quote).is_some();
            if !escaped && *byte == quote {
                return Span::new(self.file, start..start + offset + 1);
            }
        }
        span
    }

    /// A flow collection ends at its bracket; a block one at its last value, not at the comments after it.
    fn extent(&self, open: Span, close: Span, last: Option<Span>) -> Span {
        let start = open.range().start;
        let flow = |span: Span, brackets: [char; 2]| {
            self.text.get(span.range().start..).is_some_and(|rest| rest.starts_with(brackets))
        };
        let end = if flow(open, ['[', '{']) && flow(close, [']', '}']) {
            close.range().start + 1
        } else {
            last.unwrap_or(open).range().end
        };
        Span::new(self.file, start..end)
    }

    fn list(&mut self, open: Span, depth: usize) -> Result<Node, SyntaxError> {
        let mut items: Vec<Node> = Vec::new();
        loop {
            match self.next()? {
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
            let key = match self.next()? {
                (Event::MappingEnd, close) => break close,
                (event, span) => self.node(event, span, depth + 1)?,
            };
            let (event, span) = self.next()?;
            let mut value = self.node(event, span, depth + 1)?;
            if matches!(value.value, Value::Null) && !self.spells_null(value.span) {
                let end = key.span.range().end;
                value.span = Span::new(self.file, end..end);
            }
            last = Some(value.span);
            match key.value {
                Value::Scalar(text, Style::Plain) if text == "<<" => merged.push(value),
                Value::Scalar(text, _) => entries.push(Entry { key: text, key_span: key.span, value }),
                Value::Null => entries.push(Entry { key: "null".into(), key_span: key.span, value }),
                _ => {
                    let message = "a key is a list or a map; is this a template that was not rendered?".into();
                    return Err(SyntaxError { at: key.span.range().start, message });
                }
            }
        };
        if let Some(entry) = repeated(&entries) {
            return Err(SyntaxError::repeated(entry));
        }
        if !merged.is_empty() {
            let mut seen: HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
            let maps = merged.iter().flat_map(|node| std::iter::once(node).chain(node.items()));
            entries.extend(maps.flat_map(Node::entries).filter(|entry| seen.insert(entry.key.clone())).cloned());
        }
        entries.shrink_to_fit();
        Ok(Node { span: self.extent(open, close, last), value: Value::Map(entries) })
    }

    fn spells_null(&self, span: Span) -> bool {
        self.text.get(span.range()).is_some_and(|text| text == "~" || text.eq_ignore_ascii_case("null"))
    }
}
