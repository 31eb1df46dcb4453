//! A value with its line, and the checks that several kinds of document share.

use std::borrow::Cow;
use std::fmt::Display;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use tightship_source::{Field, Finding, Problems, Span};

/// A value and the line that gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Given<T = String> {
    pub value: T,
    pub span: Span,
}

impl<T> JsonSchema for Given<T> {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

impl Given {
    pub(crate) fn text(field: Field<'_>) -> Option<Given> {
        field.set_text().map(|value| Given { value: value.to_owned(), span: field.span() })
    }

    pub(crate) fn required(field: Field<'_>) -> Given {
        Given { value: field.required_text().to_owned(), span: field.span() }
    }
}

/// Two inputs that give one thing must give the same.
pub(crate) fn agree<T: PartialEq + Display>(
    what: &str,
    old: Option<&Given<T>>,
    new: Option<&Given<T>>,
    problems: &Problems,
) {
    if let Some((old, new)) = old.zip(new).filter(|(old, new)| old.value != new.value) {
        let finding =
            Finding::input(format!("{what} is `{}` here, but `{}` in another input", new.value, old.value), new.span);
        problems.push(finding.related(old.span, "the other is here"));
    }
}

/// Whether `text` is 1 to `limit` letters, digits and characters of `extra`.
pub fn is_spelt_with(text: &str, extra: &str, limit: usize) -> bool {
    (1..=limit).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
}

/// A required name that becomes part of host names or ARNs.
pub(crate) fn dns_name(field: Field<'_>) -> Given {
    let name = Given::required(field);
    if !name.value.is_empty() && !is_spelt_with(&name.value, "-.", 253) {
        field.reject(format!("`{}` may hold only letters, digits, `-` and `.`", field.name()));
    }
    name
}

/// A required AWS region. It becomes part of a host name, so it is checked strictly.
pub(crate) fn region(field: Field<'_>) -> Given {
    let region = Given::required(field);
    let text = &region.value;
    let shaped =
        is_spelt_with(text, "-", 32) && text.ends_with(|c: char| c.is_ascii_digit()) && *text == text.to_lowercase();
    let shaped = shaped && text.matches('-').count() >= 2;
    if !text.is_empty() && !shaped {
        field.reject(format!("`{text}` is not an AWS region such as `us-east-1`"));
    }
    region
}

/// An error for each item whose name an earlier one has.
pub fn refuse_repeats(what: &str, items: impl Iterator<Item = (String, Span)>, problems: &Problems) {
    let mut seen = std::collections::BTreeMap::new();
    for (name, span) in items {
        if let Some(first) = seen.insert(name.clone(), span) {
            problems.push(
                Finding::input(format!("{what} `{name}` is given twice"), span).related(first, "the first is here"),
            );
        }
    }
}
