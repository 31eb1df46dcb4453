//! Prints a report in the format that was asked for.

use std::process::ExitCode;

use tightship_source::Rule;

use super::{grouping, html, json, sarif, text};
use crate::Report;
use crate::cli::Format;

impl Report {
    /// Prints the text so far, so that a person can read it before answering.
    pub(crate) fn flush(&mut self) {
        if self.format != Format::Text {
            return;
        }
        let mut out = std::mem::take(&mut self.head);
        let mut fresh: Vec<_> = self.findings.iter().skip(self.shown).collect();
        fresh.sort_by_key(|finding| finding.severity);
        let unusable = fresh.iter().any(|finding| finding.rule == Rule::InvalidInput);
        out.extend(grouping::grouped(&fresh).iter().map(|finding| text::finding(finding, &self.sources)));
        self.shown = self.findings.len();
        self.tail.append(&mut self.closing);
        out.push_str(&text::closing(&std::mem::take(&mut self.assumptions), &std::mem::take(&mut self.tail)));
        if self.aside || unusable {
            self.write(anstream::stderr().lock(), &out);
        } else {
            self.write(anstream::stdout().lock(), &out);
        }
    }

    pub(crate) fn finish(mut self) -> ExitCode {
        let document = match self.format {
            Format::Text => None,
            Format::Json => Some(json::written(json::document(&self))),
            Format::Sarif => Some(json::written(sarif::document(&self))),
            Format::Html => Some(self.page.take().unwrap_or_else(|| html::document(&self))),
        };
        match document {
            None => self.flush(),
            Some(_) if self.aside && self.findings.is_empty() => {}
            Some(document) if self.aside => self.write(std::io::stderr().lock(), &document),
            Some(document) => self.emit(&document),
        }
        ExitCode::from(self.exit_code())
    }
}
