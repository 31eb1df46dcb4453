//! JSON to nodes. YAML parsers are ten times slower, and refuse some JSON (tabs, surrogate pairs).

use compact_str::CompactString;
use jiter::{Jiter, JiterError, Peek};

use crate::node::{SyntaxError, repeated};
use crate::{Entry, FileId, Node, Span, Style, Value, limits};

/// Parses the values that follow one another in `text`, which begins at byte `base` of `file`.
pub(crate) fn parse(text: &str, file: FileId, base: usize) -> Result<Vec<Node>, SyntaxError> {
    let mut reader = Reader { json: Jiter::new(text.as_bytes()), text: text.as_bytes(), file, base };
    let mut nodes = Vec::new();
    while reader.json.finish().is_err() {
        let peek = reader.json.peek().map_err(|error| reader.fault(error))?;
        nodes.push(reader.value(peek, 0).map_err(|error| match error {
            Fault::Json(error) => reader.fault(error),
            Fault::Ours(error) => error,
        })?);
    }
    Ok(nodes)
}

enum Fault {
    Json(JiterError),
    Ours(SyntaxError),
}

impl From<JiterError> for Fault {
    fn from(error: JiterError) -> Fault {
        Fault::Json(error)
    }
}

struct Reader<'a> {
    json: Jiter<'a>,
    text: &'a [u8],
    file: FileId,
    base: usize,
}

impl Reader<'_> {
    fn fault(&self, error: JiterError) -> SyntaxError {
        SyntaxError { at: self.base + error.index, message: format!("invalid JSON: {}", error.error_type) }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, self.base + start..self.base + end)
    }

    fn value(&mut self, peek: Peek, depth: usize) -> Result<Node, Fault> {
        let start = self.json.current_index();
        if depth > limits::DEPTH {
            return Err(Fault::Ours(SyntaxError::too_deep(self.base + start)));
        }
        let value = match peek {
            Peek::Null => self.json.known_null().map(|()| Value::Null)?,
            Peek::True | Peek::False => {
                Value::Scalar(if self.json.known_bool(peek)? { "true" } else { "false" }.into(), Style::Plain)
            }
            Peek::String => Value::Scalar(self.json.known_str()?.into(), Style::Quoted),
            Peek::Array => {
                let mut items = Vec::new();
                let mut next = self.json.known_array()?;
                while let Some(peek) = next {
                    items.push(self.value(peek, depth + 1)?);
                    next = self.json.array_step()?;
                }
                Value::List(items)
            }
            Peek::Object => Value::Map(self.entries(depth)?),
            _ => Value::Scalar(CompactString::from_utf8_lossy(self.json.known_number_bytes(peek)?), Style::Plain),
        };
        Ok(Node { span: self.span(start, self.json.current_index()), value })
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>, Fault> {
        let mut entries = Vec::new();
        let mut before = self.json.current_index();
        let mut next = self.json.known_object()?.map(CompactString::from);
        while let Some(key) = next {
            // What was just consumed is punctuation, the quoted key and a colon.
            let consumed = self.text.get(before..self.json.current_index()).unwrap_or_default();
            let open = consumed.iter().position(|byte| *byte == b'"').unwrap_or(0);
            let close = consumed.iter().rposition(|byte| *byte == b'"').unwrap_or(0);
            let key_span = self.span(before + open, before + close + 1);
            let peek = self.json.peek()?;
            entries.push(Entry { key, key_span, value: self.value(peek, depth + 1)? });
            before = self.json.current_index();
            next = self.json.next_key()?.map(CompactString::from);
        }
        match repeated(&entries) {
            Some(entry) => Err(Fault::Ours(SyntaxError::repeated(entry))),
            None => Ok(entries),
        }
    }
}
