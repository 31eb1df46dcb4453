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
    length: usize,
    reached: usize,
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
        Events { parser, file, length: text.len(), reached: 0 }
    }

    pub(crate) fn next(&mut self) -> Result<(EventData, Span), SyntaxError> {
        IS_PARSING.set(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.parser.parse()));
        IS_PARSING.set(false);
        let within = |index: u64| (index as usize).min(self.length);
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
                    marks.first() == Some(&Some(self.length)) || error.problem().contains("expected ':'");
                let at = marks.into_iter().skip(is_unfinished.into()).chain(marks).flatten().next();
                let context = error.context().map_or(String::new(), |context| format!(" {context}"));
                Err(SyntaxError::new(at.unwrap_or(self.reached), format!("invalid YAML: {}{context}", error.problem())))
            }
            Err(_) => Err(SyntaxError::new(self.reached, "invalid YAML: a tag or an escape here is malformed")),
        }
    }
}
