//! The text of every input, and places within it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{FileId, Finding, Span};

/// A span as a person reads it: its first line, with secrets blanked.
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
    secrets: Vec<Range<usize>>,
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
            secrets: Vec::new(),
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
            file.secrets.push(span.range());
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
        /// Bytes shown on either side of a span's start, so that minified JSON stays readable.
        const REACH: usize = 160;
        let file = self.file(span.file)?;
        let (name, line) = self.line(span)?;
        let line_start = *file.line_starts().get(line - 1)?;
        let line_end = file.line_starts().get(line).copied().unwrap_or(file.text.len());
        let at = file.text.floor_char_boundary(span.range().start);
        let from = file.text.floor_char_boundary(at.saturating_sub(REACH).max(line_start));
        let until = file.text.floor_char_boundary((at + REACH).min(line_end));
        let shown = file.text.get(from..until)?.trim_end();
        let secrets: Vec<_> = file.secrets.iter().filter(|secret| secret.start < until && from < secret.end).collect();
        let mut text = String::new();
        for (offset, c) in shown.char_indices() {
            if secrets.iter().any(|secret| secret.contains(&(from + offset))) || (c.is_control() && c != '\t') {
                text.extend(std::iter::repeat_n('*', c.len_utf8()));
            } else {
                text.push(c);
            }
        }
        let within = |offset: usize| text.floor_char_boundary(offset.saturating_sub(from));
        Some(Place {
            file: name,
            line,
            column: file.text.get(line_start..at)?.chars().count() + 1,
            underline: within(at)..within(span.range().end),
            text: (!file.withheld).then_some(text),
        })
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
