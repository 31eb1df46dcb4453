//! The text of every input, and places within it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde_json::Value as Json;

use crate::quote::quote;
use crate::{FileId, Finding, Span, secret};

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
    is_piped: bool,
    text: String,
    /// The string of another file that it was taken from or, with an empty range, the file that it is a copy of.
    origin: Option<Span>,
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
    sensitive: BTreeSet<String>,
    /// Names and bytes that are read in place of what is at these paths.
    standing_in: Arc<BTreeMap<PathBuf, (String, Vec<u8>)>>,
}

/// One name for a file, however it is reached.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.to_owned())
}

impl Sources {
    /// Adds text that is not on disk.
    pub fn add(&mut self, name: &str, text: impl Into<String>) -> FileId {
        self.files.push(File {
            name: name.to_owned(),
            path: None,
            is_piped: false,
            text: text.into(),
            origin: None,
            byte_order_mark: None,
            line_starts: OnceLock::new(),
            secrets: BTreeMap::new(),
            withheld: false,
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds the text of the string at `origin` or, if that is empty, a copy of its file with the blanks filled.
    pub fn add_from(&mut self, origin: Span, name: &str, text: impl Into<String>) -> FileId {
        let id = self.add(name, text);
        self.files.last_mut().into_iter().for_each(|file| file.origin = Some(origin));
        id
    }

    pub fn origin(&self, id: FileId) -> Option<Span> {
        self.file(id)?.origin
    }

    /// Every file, in the order in which they were added.
    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// Whether any of its text must stay out of what is written.
    pub fn has_secrets(&self, id: FileId) -> bool {
        self.file(id).is_some_and(|file| file.withheld || secret::is_in(&file.text))
    }

    /// Notes a value that Terraform calls sensitive, and that a policy may have taken in.
    pub fn keep_secret(&mut self, value: &Json) {
        match value {
            Json::String(text) => self.sensitive.extend((!text.is_empty()).then(|| text.clone())),
            Json::Array(items) => items.iter().for_each(|item| self.keep_secret(item)),
            Json::Object(map) => map.values().for_each(|item| self.keep_secret(item)),
            Json::Null | Json::Bool(_) | Json::Number(_) => {}
        }
    }

    /// `value` without those.
    pub fn blanked(&self, value: &Json) -> Json {
        match value {
            Json::String(text) => {
                self.sensitive.iter().fold(text.clone(), |text, it| text.replace(it, secret::BLANK)).into()
            }
            Json::Array(items) => items.iter().map(|item| self.blanked(item)).collect(),
            Json::Object(map) => map.iter().map(|(key, item)| (key.clone(), self.blanked(item))).collect(),
            other => other.clone(),
        }
    }

    /// Reads a file, or standard input for `-`. A byte order mark selects UTF-16; the default is UTF-8.
    pub fn read(&mut self, path: &Path) -> Result<FileId, Finding> {
        let piped = path == Path::new("-");
        let stand_in = Some(&self.standing_in).filter(|all| !all.is_empty()).and_then(|all| all.get(&real(path)));
        let (name, bytes) = stand_in.cloned().map_or_else(|| crate::files::read(path), Ok)?;
        let mark = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        let (text, _, is_damaged) = UTF_8.decode(&bytes);
        let fault = text.find(if is_damaged { '\u{fffd}' } else { '\0' });
        let id = self.add(&name, text);
        if let Some(file) = self.files.last_mut() {
            (file.path, file.is_piped) = ((!piped).then(|| path.to_owned()), piped);
            file.byte_order_mark = mark;
            file.withheld = fault.is_some();
        }
        match fault {
            None => Ok(id),
            Some(at) => Err(Finding::input(format!("the encoding of `{name}` is not UTF-8"), Span::new(id, at..at))
                .help("save it as UTF-8, or as UTF-16 with a byte order mark")),
        }
    }

    /// Whether the user gave it, on disk or by a pipe.
    pub fn is_given(&self, id: FileId) -> bool {
        self.file(id).is_some_and(|file| file.is_piped || file.path.is_some())
    }

    /// For reading the same inputs once more, as if the files had been saved with these `texts`.
    pub fn as_saved_with(&self, texts: &BTreeMap<FileId, String>) -> Sources {
        let piped =
            self.ids().filter(|id| self.is_given(*id) && self.path(*id).is_none()).map(|id| (id, self.text(id)));
        let saved = |(id, text): (FileId, &str)| {
            (real(self.path(id).unwrap_or(Path::new("-"))), (self.name(id).to_owned(), self.encode(id, text)))
        };
        let standing_in = piped.chain(texts.iter().map(|(id, text)| (*id, text.as_str()))).map(saved).collect();
        Sources { standing_in: Arc::new(standing_in), ..Sources::default() }
    }

    /// With no files yet, and reading them as this one does.
    pub fn anew(&self) -> Sources {
        Sources { standing_in: Arc::clone(&self.standing_in), ..Sources::default() }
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
