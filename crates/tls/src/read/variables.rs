//! What can be told of an inventory's variable without evaluating it.

use tightship_source::{Entry, Node, Span, Style, Value};

pub(crate) fn line(entry: &Entry) -> Span {
    entry.key_span.to(entry.value.span)
}

/// Whether a value is Jinja or in a vault.
pub(crate) fn is_opaque(node: &Node) -> bool {
    matches!(&node.value, Value::Scalar(text, style) if *style == Style::Vault || text.contains("{{") || text.contains("{%"))
}
