//! What the readers of YAML and JSON share: their result, their errors and their limits.

use std::collections::HashSet;

use crate::{Entry, FileId, Finding, Node, Span, limits};

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub(crate) at: usize,
    message: String,
    pub(crate) is_of_a_limit: bool,
}

impl SyntaxError {
    pub(crate) fn new(at: usize, message: impl Into<String>) -> SyntaxError {
        SyntaxError { at, message: message.into(), is_of_a_limit: false }
    }

    pub(crate) fn of_a_limit(at: usize, message: String) -> SyntaxError {
        SyntaxError { at, message, is_of_a_limit: true }
    }

    pub(crate) fn too_deep(at: usize) -> SyntaxError {
        SyntaxError::of_a_limit(at, format!("nesting is deeper than the limit of {} levels", limits::DEPTH))
    }

    /// The line is not quoted: with no sound tree, nothing says which part of it is a secret.
    pub(crate) fn finding(self, file: FileId) -> Finding {
        Finding::input(self.message, Span::new(file, self.at..self.at + 1)).unquoted()
    }
}

/// The top-level values of a text.
#[derive(Debug, Default)]
pub(crate) struct Parsed {
    pub(crate) roots: Vec<Node>,
    /// Faults that leave the rest readable, such as a key that is given twice.
    pub(crate) slips: Vec<SyntaxError>,
    pub(crate) is_json: bool,
    values: usize,
}

impl Parsed {
    /// Counts one more value, which begins at `at`.
    pub(crate) fn admit(&mut self, at: usize, depth: usize) -> Result<(), SyntaxError> {
        self.values += 1;
        if self.values > limits::VALUES {
            let message = format!("the file has more than the limit of {} values", limits::VALUES);
            return Err(SyntaxError::of_a_limit(at, message));
        }
        if depth > limits::DEPTH { Err(SyntaxError::too_deep(at)) } else { Ok(()) }
    }

    /// Notes a key that is given twice, and keeps the last of each as kubectl does.
    pub(crate) fn settle(&mut self, entries: &mut Vec<Entry>) {
        if let Some(entry) = repeated(entries) {
            let message = format!("the key `{}` is given twice", entry.key);
            self.slips.push(SyntaxError::new(entry.key_span.range().start, message));
            let mut seen = HashSet::new();
            entries.reverse();
            entries.retain(|entry| seen.insert(entry.key.clone()));
            entries.reverse();
        }
        entries.shrink_to_fit();
    }
}

/// The second of two entries with one key.
fn repeated(entries: &[Entry]) -> Option<&Entry> {
    // Nearly every map is small enough that hashing would cost more than comparing.
    if entries.len() <= 16 {
        let earlier = |count: usize, entry: &Entry| entries.iter().take(count).any(|other| other.key == entry.key);
        return entries.iter().enumerate().find(|(count, entry)| earlier(*count, entry)).map(|(_, entry)| entry);
    }
    let mut seen = HashSet::new();
    entries.iter().find(|entry| !seen.insert(entry.key.as_str()))
}
