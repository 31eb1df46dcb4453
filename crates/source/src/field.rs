//! Typed reading of a document. A fault is recorded and reading goes on, so one run reports them all.

use std::cell::RefCell;
use std::ops::Range;
use std::str::FromStr;

use crate::{Finding, Node, Rule, Severity, Span, Value, limits};

/// The findings gathered while reading.
#[derive(Debug, Default)]
pub struct Problems(RefCell<Vec<Finding>>);

impl Problems {
    pub fn push(&self, finding: Finding) {
        let mut findings = self.0.borrow_mut();
        if findings.len() >= limits::FAULTS && finding.rule == Rule::InvalidInput {
            let message = format!("there are more than {} faults, and the rest are not listed", limits::FAULTS);
            if findings.iter().rev().all(|other| other.message != message) {
                findings.push(Finding::input(message, Span::NOWHERE));
            }
            return;
        }
        // Each field read from a value of the wrong type would say the same again.
        if !findings.iter().rev().take(8).any(|f| f.span == finding.span && f.message == finding.message) {
            findings.push(finding);
        }
    }

    pub fn extend(&self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.push(finding));
    }

    pub fn has_errors(&self) -> bool {
        self.0.borrow().iter().any(|finding| finding.severity == Severity::Error)
    }

    pub fn take(&self) -> Vec<Finding> {
        self.0.take()
    }
}

/// A place in a document, which may hold nothing. Null counts as nothing.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    node: Option<&'a Node>,
    name: &'a str,
    span: Span,
    problems: &'a Problems,
}

impl<'a> Field<'a> {
    pub fn new(node: &'a Node, problems: &'a Problems) -> Field<'a> {
        Field { node: None, name: "the document", span: node.span, problems }.holding(node)
    }

    fn holding(self, node: &'a Node) -> Field<'a> {
        Field { node: Some(node).filter(|node| !matches!(node.value, Value::Null)), ..self }
    }

    pub fn node(self) -> Option<&'a Node> {
        self.node
    }

    pub fn exists(self) -> bool {
        self.node.is_some()
    }

    /// The key and its value; for a missing field, the nearest thing around it.
    pub fn span(self) -> Span {
        self.span
    }

    /// The key alone, for a field whose value might be anything.
    pub fn key_span(self) -> Span {
        let Range { start, end } = self.span.range();
        let end = self.node.map_or(end, |value| value.span.range().start.saturating_sub(1));
        Span::new(self.span.file, start..end)
    }

    pub fn name(self) -> &'a str {
        self.name
    }

    pub fn problems(self) -> &'a Problems {
        self.problems
    }

    /// Records that the input is bad here.
    pub fn reject(self, message: impl Into<String>) {
        self.problems.push(Finding::input(message, self.span));
    }

    fn expect<T>(self, what: &str, found: Option<T>) -> Option<T> {
        if found.is_none() && self.exists() {
            self.reject(format!("`{}` must be {what}", self.name));
        }
        found
    }

    /// This field, or `other` if this holds nothing.
    pub fn or(self, other: Field<'a>) -> Field<'a> {
        if self.exists() || !other.exists() { self } else { other }
    }

    pub fn required(self) -> Field<'a> {
        if !self.exists() {
            self.reject(format!("`{}` is missing", self.name));
        }
        self
    }

    pub fn at(self, key: &'a str) -> Field<'a> {
        self.entries().find(|field| field.name == key).unwrap_or(Field { node: None, name: key, ..self })
    }

    /// The field at a dotted path.
    pub fn path(self, path: &'a str) -> Field<'a> {
        path.split('.').fold(self, Field::at)
    }

    /// A map's values, each named by its key.
    pub fn entries(self) -> impl Iterator<Item = Field<'a>> {
        let map = self.node.filter(|node| matches!(node.value, Value::Map(_)));
        self.expect("a map", map).map_or(&[][..], Node::entries).iter().map(move |entry| {
            Field { name: &entry.key, span: entry.key_span.to(entry.value.span), ..self }.holding(&entry.value)
        })
    }

    pub fn items(self) -> impl Iterator<Item = Field<'a>> {
        let list = self.node.filter(|node| matches!(node.value, Value::List(_)));
        self.each(self.expect("a list", list).map_or(&[][..], Node::items))
    }

    /// A list's items, or a lone value as a list of one.
    pub fn one_or_many(self) -> impl Iterator<Item = Field<'a>> {
        self.each(self.node.map_or(&[][..], |node| match &node.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(node),
        }))
    }

    fn each(self, nodes: &'a [Node]) -> impl Iterator<Item = Field<'a>> {
        nodes.iter().map(move |node| Field { span: node.span, ..self }.holding(node))
    }

    /// Any scalar, as it was spelt.
    pub fn text(self) -> Option<&'a str> {
        self.expect("a single value, not a list or a map", self.node?.text())
    }

    /// Text that is not empty, which is how Go programs tell that a field is set.
    pub fn set_text(self) -> Option<&'a str> {
        self.text().filter(|text| !text.is_empty())
    }

    /// Text that must be there. It is empty after a fault has been recorded.
    pub fn required_text(self) -> &'a str {
        let text = self.required().text();
        if text == Some("") {
            self.reject(format!("`{}` is empty", self.name));
        }
        text.unwrap_or_default()
    }

    pub fn texts(self) -> Vec<String> {
        self.items().filter_map(|item| item.required().text()).map(str::to_owned).collect()
    }

    /// A boolean, in the YAML 1.1 spellings that Kubernetes and Ansible accept.
    pub fn flag(self) -> Option<bool> {
        let value = match self.text()?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "y" => Some(true),
            "false" | "no" | "off" | "n" => Some(false),
            _ => None,
        };
        self.expect("true or false", value)
    }

    /// The text parsed as a `T`, which `what` describes to the user.
    pub fn parse<T: FromStr>(self, what: &str) -> Option<T> {
        self.expect(what, self.text()?.trim().parse().ok())
    }

    /// Text that must be one of `choices`.
    pub fn one_of(self, choices: &[&'static str]) -> Option<&'static str> {
        let text = self.set_text()?;
        let found = choices.iter().copied().find(|choice| *choice == text);
        found.or_else(|| self.expect(&format!("one of {}, not `{text}`", crate::listed(choices)), None))
    }

    /// Rejects every key of this map but the `known` ones.
    pub fn only(self, known: &[&str]) -> Field<'a> {
        for field in self.entries().filter(|field| !known.contains(&field.name)) {
            let help = match nearest(field.name, known.iter().copied()) {
                Some(right) => format!("did you mean `{right}`?"),
                None => format!("the keys here are {}", crate::listed(known)),
            };
            self.problems.push(Finding::input(format!("unknown key `{}`", field.name), field.key_span()).help(help));
        }
        self
    }

    /// Reports each key that is a slip for one of `read`, in a mapping that may have other keys too.
    pub fn without_slips(self, read: &[&str]) -> Field<'a> {
        for field in self.entries().filter(|field| !read.contains(&field.name)) {
            if let Some(right) = read.iter().find(|right| is_slip(field.name, right)) {
                let finding = Finding::input(format!("unknown key `{}`", field.name), field.key_span());
                self.problems.push(finding.help(format!("did you mean `{right}`?")));
            }
        }
        self
    }
}

/// Whether `word` differs from `right` only by case and at most two keystrokes, so that it cannot have meant another.
pub fn is_slip(word: &str, right: &str) -> bool {
    word.len() <= 100
        && strsim::damerau_levenshtein(&word.to_lowercase(), &right.to_lowercase()) <= right.len().div_ceil(6).min(2)
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.chars().take(100).flat_map(char::to_lowercase).collect();
    let distances = candidates.into_iter().map(|c| (strsim::damerau_levenshtein(&word, &c.to_lowercase()), c));
    distances.min().filter(|(distance, c)| *distance <= c.len().max(word.len()).div_ceil(3)).map(|(_, c)| c)
}
