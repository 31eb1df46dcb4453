//! JSON to nodes. YAML parsers are ten times slower, and refuse some JSON (tabs, surrogate pairs).

use compact_str::CompactString;
use jiter::{Jiter, JiterError, Peek};

use crate::syntax::{Parsed, SyntaxError};
use crate::{Entry, FileId, Node, Span, Style, Value};

/// Parses the values that follow one another in `text`, which begins at byte `base` of `file`.
pub(crate) fn parse(text: &str, file: FileId, base: usize) -> Result<Parsed, SyntaxError> {
    let text = text.as_bytes();
    let mut reader = Reader { json: Jiter::new(text), text, file, base, parsed: Parsed::default() };
    reader.parsed.is_json = true;
    while reader.json.finish().is_err() {
        let peek = reader.json.peek().map_err(|error| reader.fault(error))?;
        let root = reader.value(peek, 0).map_err(|error| match error {
            Fault::Json(error) => reader.fault(error),
            Fault::Ours(error) => error,
        })?;
        reader.parsed.roots.push(root);
    }
    Ok(reader.parsed)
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
    parsed: Parsed,
}

impl Reader<'_> {
    fn fault(&self, error: JiterError) -> SyntaxError {
        let is_a_comment = matches!(self.text.get(error.index..), Some([b'/', b'/' | b'*', ..]));
        let why = if is_a_comment {
            "it can have no comment, so remove this one".into()
        } else {
            error.error_type.to_string()
        };
        SyntaxError::new(self.base + error.index, format!("invalid JSON: {why}"))
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, self.base + start..self.base + end)
    }

    fn value(&mut self, peek: Peek, depth: usize) -> Result<Node, Fault> {
        let start = self.json.current_index();
        self.parsed.admit(self.base + start, depth).map_err(Fault::Ours)?;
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
                items.shrink_to_fit();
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
        self.parsed.settle(&mut entries);
        Ok(entries)
    }
}
