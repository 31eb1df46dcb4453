//! The events of libyaml, of which the parsers of kubectl, the installer and Ansible are all ports.

use std::cell::Cell;
use std::io::{BufReader, Chain, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use libyaml_safer::{Encoding, EventData, Parser};

use crate::syntax::SyntaxError;
use crate::{FileId, Span};

thread_local!(static IS_PARSING: Cell<bool> = const { Cell::new(false) });

pub(crate) struct Events<'a> {
    parser: Parser<BufReader<Chain<&'a [u8], &'a [u8]>>>,
    file: FileId,
    text: &'a str,
    reached: usize,
}

/// The common causes of a fault at a place, which libyaml's words do not name.
fn cause(text: &str, at: usize) -> Option<&'static str> {
    let (before, rest) = text.split_at_checked(at)?;
    let mut lines = before.rsplit('\n').take(2).chain(rest.lines().take(1));
    Some(match () {
        () if rest.starts_with("```") => "this is a fence of Markdown, so remove it",
        () if rest.starts_with('\t') => "a tab cannot indent a line, so use spaces",
        () if text.starts_with("//") => {
            "neither it nor JSON has comments that begin with `//`, so remove the first line"
        }
        () if lines.any(|line| line.contains(":\u{a0}")) => {
            "a colon on this line or the one above has a no-break space after it"
        }
        () => return None,
    })
}

impl<'a> Events<'a> {
    pub(crate) fn new(text: &'a str, file: FileId) -> Events<'a> {
        // The crate panics on a few malformed inputs, such as `[!a, b]`. Those are syntax errors, and print nothing.
        static QUIET: Once = Once::new();
        QUIET.call_once(|| {
            let usual = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !IS_PARSING.get() {
                    usual(info);
                }
            }));
        });
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        // kubectl ends the last line too.
        let end: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        parser.set_input(BufReader::new(text.as_bytes().chain(end)));
        Events { parser, file, text, reached: 0 }
    }

    pub(crate) fn next(&mut self) -> Result<(EventData, Span), SyntaxError> {
        IS_PARSING.set(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.parser.parse()));
        IS_PARSING.set(false);
        let within = |index: u64| (index as usize).min(self.text.len());
        match outcome {
            Ok(Ok(event)) => {
                let range = within(event.start_mark.index)..within(event.end_mark.index);
                self.reached = range.end;
                Ok((event.data, Span::new(self.file, range)))
            }
            Ok(Err(error)) => {
                // What runs on to the end of the file is at fault where it begins.
                let marks =
                    [error.problem_mark(), error.context_mark()].map(|mark| mark.map(|mark| within(mark.index)));
                let is_unfinished =
                    marks.first() == Some(&Some(self.text.len())) || error.problem().contains("expected ':'");
                let at = marks.into_iter().skip(is_unfinished.into()).chain(marks).flatten().next();
                let context = error.context().map_or(String::new(), |context| format!(" {context}"));
                let at = at.unwrap_or(self.reached);
                let why = cause(self.text, at).map_or(format!("{}{context}", error.problem()), str::to_owned);
                Err(SyntaxError::new(at, format!("invalid YAML: {why}")))
            }
            Err(_) => Err(SyntaxError::new(self.reached, "invalid YAML: a tag or an escape here is malformed")),
        }
    }
}
