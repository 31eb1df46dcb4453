//! The text of every input, and places within it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::quote::quote;
use crate::{FileId, Finding, Span};

/// A span as a person reads it: its own part of its first line, with secrets blanked.
#[derive(Debug)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
    /// The line, or nothing for a file in which secrets cannot be told from the rest.
    pub text: Option<String>,
    pub underline: Range<usize>,
}

#[derive(Debug)]
struct File {
    name: String,
    path: Option<PathBuf>,
    text: String,
    byte_order_mark: Option<&'static Encoding>,
    line_starts: OnceLock<Vec<usize>>,
    /// Where each secret starts and ends. No two overlap.
    secrets: BTreeMap<usize, usize>,
    withheld: bool,
}

/// Every file that a run has read.
#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

impl Sources {
    /// Adds text that is not on disk.
    pub fn add(&mut self, name: &str, text: impl Into<String>) -> FileId {
        self.files.push(File {
            name: name.to_owned(),
            path: None,
            text: text.into(),
            byte_order_mark: None,
            line_starts: OnceLock::new(),
            secrets: BTreeMap::new(),
            withheld: false,
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// Reads a file, or standard input for `-`. A byte order mark selects UTF-16; the default is UTF-8.
    pub fn read(&mut self, path: &Path) -> Result<FileId, Finding> {
        let piped = path == Path::new("-");
        let (name, bytes) = crate::files::read(path)?;
        let mark = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        let (text, _, is_damaged) = UTF_8.decode(&bytes);
        let fault = text.find(if is_damaged { '\u{fffd}' } else { '\0' });
        let id = self.add(&name, text);
        if let Some(file) = self.files.last_mut() {
            file.path = (!piped).then(|| path.to_owned());
            file.byte_order_mark = mark;
            file.withheld = fault.is_some();
        }
        match fault {
            None => Ok(id),
            Some(at) => Err(Finding::input(format!("the encoding of `{name}` is not UTF-8"), Span::new(id, at..at))
                .help("save it as UTF-8, or as UTF-16 with a byte order mark")),
        }
    }

    fn file(&self, id: FileId) -> Option<&File> {
        self.files.get(id.0 as usize)
    }

    pub fn text(&self, id: FileId) -> &str {
        self.file(id).map_or("", |file| &file.text)
    }

    pub fn name(&self, id: FileId) -> &str {
        self.file(id).map_or("", |file| &file.name)
    }

    /// Where the file is on disk, unless it was piped.
    pub fn path(&self, id: FileId) -> Option<&Path> {
        self.file(id)?.path.as_deref()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter_map(|file| file.path.as_deref())
    }

    /// `text` in the encoding that the file was saved in.
    pub fn encode(&self, id: FileId, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self.file(id).and_then(|file| file.byte_order_mark) {
            Some(encoding) if encoding == UTF_16LE => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Some(encoding) if encoding == UTF_8 => marked.into_bytes(),
            _ => text.as_bytes().to_vec(),
        }
    }

    /// Blanks `span` wherever its line is shown.
    pub fn conceal(&mut self, span: Span) {
        if let Some(file) = self.files.get_mut(span.file.0 as usize) {
            let Range { mut start, mut end } = span.range();
            while let Some((&from, &to)) = file.secrets.range(..=end).next_back().filter(|(_, to)| **to >= start) {
                file.secrets.remove(&from);
                (start, end) = (start.min(from), end.max(to));
            }
            file.secrets.insert(start, end);
        }
    }

    /// Shows none of the file's lines.
    pub fn withhold(&mut self, id: FileId) {
        if let Some(file) = self.files.get_mut(id.0 as usize) {
            file.withheld = true;
        }
    }

    /// The file's name and the line, counted from 1, on which `span` starts.
    pub fn line(&self, span: Span) -> Option<(&str, usize)> {
        let file = self.file(span.file)?;
        Some((&file.name, file.line_starts().partition_point(|start| *start <= span.range().start)))
    }

    pub fn place(&self, span: Span) -> Option<Place<'_>> {
        let file = self.file(span.file)?;
        let (name, line) = self.line(span)?;
        let start = *file.line_starts().get(line - 1)?;
        let end = file.line_starts().get(line).copied().unwrap_or(file.text.len());
        let at = file.text.floor_char_boundary(span.range().start);
        let within = at.saturating_sub(start)..span.range().end.saturating_sub(start);
        let is_secret =
            |offset| file.secrets.range(..=start + offset).next_back().is_some_and(|(_, end)| start + offset < *end);
        let quoted = quote(file.text.get(start..end)?, within, is_secret).filter(|_| !file.withheld);
        let (text, underline) = quoted.unzip();
        let column = file.text.get(start..at)?.chars().count() + 1;
        Some(Place { file: name, line, column, underline: underline.unwrap_or_default(), text })
    }
}

impl File {
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends_line = |(at, mark): &(usize, &str)| *mark == "\n" || self.text.get(at + 1..at + 2) != Some("\n");
            let ends = self.text.match_indices(['\n', '\r']).filter(ends_line);
            std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect()
        })
    }
}
