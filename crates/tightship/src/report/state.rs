//! What a command has to say, and the exit code that follows from it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};

use serde_json::{Map, Value as Json};
use tightship_cloud::Failure;
use tightship_source::{Coverage, Finding, Rule, Severity, Sources, Span, steers};

use super::html::{Changes, Node};
use super::text::inert;
use crate::cli::Format;

/// The findings that keep a command from going on.
#[derive(Debug)]
pub(crate) struct Stop(pub(crate) Vec<Finding>);

impl Stop {
    pub(crate) fn unfinished(message: impl Into<String>) -> Stop {
        Finding::new(Rule::CallFailed, message, Span::NOWHERE).into()
    }
}

impl From<Finding> for Stop {
    fn from(finding: Finding) -> Stop {
        Stop(vec![finding])
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::unfinished(failure.message)
    }
}

#[derive(Debug)]
pub(crate) struct Report {
    pub(crate) sources: Sources,
    pub(crate) findings: Vec<Finding>,
    /// Findings that Settings silence, each with the reason given there.
    pub(super) silenced: Vec<(Finding, String)>,
    pub(crate) assumptions: BTreeSet<String>,
    /// The command's own fields in JSON.
    pub(crate) fields: Map<String, Json>,
    /// The names of the policies that were given, and the plan's steps, for the page.
    pub(crate) guardrails: BTreeSet<String>,
    pub(super) graph: Vec<Node>,
    /// What a change does to each cluster, which the page shows in place of the actors.
    pub(super) changes: Option<Changes>,
    /// The name, account, region, caller and release of each cluster, for the head of a page.
    pub(super) clusters: Vec<[String; 5]>,
    /// A page that is shown in place of the usual one.
    pub(super) page: Option<String>,
    /// Whether the run fails although no finding says so.
    pub(super) falls_short: bool,
    pub(super) format: Format,
    pub(super) strict: bool,
    /// Text that goes before the findings, and after them.
    pub(super) head: String,
    pub(super) tail: Vec<String>,
    /// The verdict and the coverage in words, which the other formats have in their own way.
    pub(super) closing: Vec<String>,
    /// How many findings have been printed.
    pub(super) shown: usize,
    /// Whether stdout is the command's product, such as a policy, so that all else goes to stderr.
    pub(super) aside: bool,
    is_unfinished: bool,
    /// What was judged, in a report that ends with a verdict.
    pub(super) covered: Option<Vec<Coverage>>,
    pub(super) has_unknown_calls: bool,
    /// Findings that are shown as `not-judged`. JSON has them under their own rules too, for those who read it by rule.
    pub(super) restated: Vec<Finding>,
    pub(super) was_interrupted: bool,
}

impl Report {
    pub(crate) fn new(format: Format, strict: bool) -> Report {
        Report {
            sources: Sources::default(),
            findings: Vec::new(),
            silenced: Vec::new(),
            assumptions: BTreeSet::new(),
            fields: Map::new(),
            format,
            strict,
            head: String::new(),
            tail: Vec::new(),
            closing: Vec::new(),
            shown: 0,
            aside: false,
            is_unfinished: false,
            covered: None,
            has_unknown_calls: false,
            restated: Vec::new(),
            was_interrupted: false,
            guardrails: BTreeSet::new(),
            graph: Vec::new(),
            changes: None,
            clusters: Vec::new(),
            page: None,
            falls_short: false,
        }
    }

    /// Forgets all that has not been printed, for a run that examines its inputs anew.
    pub(crate) fn start_again(&mut self) {
        *self = self.anew();
    }

    pub(crate) fn anew(&self) -> Report {
        Report::new(self.format, self.strict)
    }

    pub(crate) fn is_strict(&self) -> bool {
        self.strict
    }

    pub(crate) fn fails_on(&self, finding: &Finding) -> bool {
        finding.severity == Severity::Error || (self.strict && finding.severity == Severity::Warning)
    }

    /// Ends with the code for unfinished work, for a command that has said why in its own way.
    pub(crate) fn fail_silently(&mut self) {
        self.is_unfinished = true;
    }

    pub(crate) fn keep_stdout_clear(&mut self) {
        self.aside = true;
    }

    /// Takes the findings from reading, and stops if any is an error.
    pub(crate) fn admit(&mut self, findings: Vec<Finding>) -> Result<(), Stop> {
        if findings.iter().any(|finding| finding.severity == Severity::Error) {
            return Err(Stop(findings));
        }
        self.findings.extend(findings);
        Ok(())
    }

    /// Adds a closing line to the text.
    pub(crate) fn say(&mut self, line: impl Into<String>) {
        self.tail.push(line.into());
    }

    /// Adds a table to the text, above the findings.
    pub(crate) fn table<const N: usize>(&mut self, rows: &[[String; N]]) {
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0).min(200)
        };
        let widths: Vec<_> = (0..N).map(width).collect();
        for row in rows {
            let line: String =
                row.iter().zip(&widths).map(|(cell, width)| format!("{:width$}  ", inert(cell))).collect();
            self.head.extend([line.trim_end(), "\n"]);
        }
        self.head.push('\n');
    }

    pub(crate) fn wrote(&mut self, paths: Vec<String>) {
        paths.iter().for_each(|path| self.say(format!("Wrote {path}")));
        self.fields.insert("wrote".into(), paths.into());
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }

    /// Whether the exit code will not be 0.
    pub(crate) fn has_failed(&self) -> bool {
        self.falls_short || self.findings.iter().any(|finding| self.fails_on(finding))
    }

    /// Writes to stdout as it is.
    pub(crate) fn emit(&mut self, text: &str) {
        self.write(std::io::stdout().lock(), text);
    }

    /// A reader that has had enough, such as `head`, is no failure of ours.
    pub(super) fn write<'t>(&mut self, mut to: impl Write, text: &'t str) {
        // JSON leaves these as they are, and an escape means the same there. In text, `inert` has met them already.
        let is_raw = |c: char| c >= '\u{7f}' && steers(c);
        let escaped = |part: &'t str| match part.chars().next_back().filter(|c| is_raw(*c)) {
            Some(c) => Cow::Owned(format!("{}\\u{:04x}", part.trim_end_matches(c), u32::from(c))),
            None => Cow::Borrowed(part),
        };
        let result = text
            .split_inclusive(is_raw)
            .try_for_each(|part| to.write_all(escaped(part).as_bytes()))
            .and_then(|()| to.flush());
        if let Some(error) = result.err().filter(|error| error.kind() != ErrorKind::BrokenPipe && !self.is_unfinished) {
            self.is_unfinished = true;
            // If this fails too, the exit code is all that is left.
            let _ = writeln!(std::io::stderr(), "error: cannot write the output: {error}");
        }
    }

    pub(super) fn exit_code(&self) -> u8 {
        let erred = |rules: &[Rule]| {
            self.findings.iter().any(|finding| rules.contains(&finding.rule) && finding.severity == Severity::Error)
        };
        match () {
            // As a shell reports a process that Ctrl-C has ended.
            () if self.was_interrupted => 130,
            () if erred(&[Rule::CallFailed, Rule::TlsUnknown, Rule::TrailDamaged]) || self.is_unfinished => 3,
            () if erred(&[Rule::InvalidInput, Rule::InputSkipped]) => 2,
            () => u8::from(self.has_failed()),
        }
    }
}
