//! What a run has to say about its input. Text, JSON and SARIF are renderings of this one value.

use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use serde_json::{Map, Value as Json};

use crate::{Coverage, Edit, Omission, Rule, Severity, Span};

/// A finding. It is boxed because it also travels as the error of a `Result`.
#[derive(Clone, Debug)]
pub struct Finding(Box<Details>);

#[derive(Clone, Debug)]
pub struct Details {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    /// Text beside the underline at `span`.
    pub label: String,
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// The rule's own JSON fields.
    pub fields: Map<String, Json>,
    /// The whole statement that decides it, for the page.
    pub statement: Option<Json>,
    /// Edits that are safe to make unasked.
    pub fix: Vec<Edit>,
    /// What the user gave that goes unjudged because of this.
    pub unjudged: Option<Coverage>,
    /// Whether its lines may be shown. Those of a file that was not recognised may be all secrets.
    pub is_quoted: bool,
}

impl Deref for Finding {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Finding {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl Finding {
    /// A finding of the rule's usual severity.
    pub fn new(rule: Rule, message: impl Into<String>, span: Span) -> Finding {
        Finding(Box::new(Details {
            rule,
            severity: rule.severity(),
            message: message.into(),
            span,
            label: String::new(),
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
            fields: Map::new(),
            statement: None,
            fix: Vec::new(),
            unjudged: None,
            is_quoted: rule != Rule::InputSkipped,
        }))
    }

    /// Input that cannot be used.
    pub fn input(message: impl Into<String>, span: Span) -> Finding {
        Finding::new(Rule::InvalidInput, message, span)
    }

    /// The warning for something that was given at `span`, and whose `coverage` is an omission.
    pub fn not_judged(coverage: Coverage, span: Span) -> Finding {
        let mut finding = Finding::new(Rule::NotJudged, format!("{} went unjudged", coverage.what), span);
        if let Some(Omission { why, give }) = &coverage.omission {
            finding.message.extend([": ", why]);
            finding.help = Some(give.clone());
        }
        finding.field("subject", coverage.subject.as_str()).leaving(coverage)
    }

    /// Records that something which was given goes unjudged. A report that has a verdict then warns of that.
    pub fn leaving(mut self, unjudged: Coverage) -> Finding {
        self.0.unjudged = Some(unjudged);
        self
    }

    pub fn unquoted(mut self) -> Finding {
        self.0.is_quoted = false;
        self
    }

    pub fn severity(mut self, severity: Severity) -> Finding {
        self.0.severity = severity;
        self
    }

    pub fn label(mut self, label: impl Into<String>) -> Finding {
        self.0.label = label.into();
        self
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Finding {
        if span != Span::NOWHERE {
            self.0.related.push((span, label.into()));
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Finding {
        self.0.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Finding {
        self.0.help = Some(help.into());
        self
    }

    pub fn field(mut self, name: &str, value: impl Into<Json>) -> Finding {
        self.0.fields.insert(name.to_owned(), value.into());
        self
    }

    /// Names the cluster that it is about, in words too if that `is_one_of_several`.
    pub fn of_cluster(mut self, name: &str, is_one_of_several: bool) -> Finding {
        if is_one_of_several {
            self.0.notes.insert(0, format!("in the cluster `{name}`"));
        }
        self.field("cluster", name)
    }

    pub fn fix(mut self, edits: impl IntoIterator<Item = Edit>) -> Finding {
        self.0.fix.extend(edits);
        self
    }
}

/// `1 call`, `2 calls`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The items in backticks, separated by commas.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}
