//! Plain scalars as YAML 1.1 types them, which is how Ansible reads its files.

use serde_json::Value as Json;
use tightship_source::{Entry, Node, Style, Value};

use super::literal::number;

/// The same tree, in which every plain scalar is a boolean or a number in JSON's spelling.
pub(super) fn resolve(node: &Node) -> Node {
    let value = match &node.value {
        Value::Scalar(text, Style::Plain) => return Node::from_json(&scalar(text), node.span),
        Value::List(items) => Value::List(items.iter().map(resolve).collect()),
        Value::Map(entries) => Value::Map(
            entries
                .iter()
                .map(|entry| Entry { key: entry.key.clone(), key_span: entry.key_span, value: resolve(&entry.value) })
                .collect(),
        ),
        other => other.clone(),
    };
    Node { span: node.span, value }
}

fn scalar(text: &str) -> Json {
    match text {
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        // A float needs its point, and its exponent a sign.
        _ => {
            let is_float = text.contains('.')
                && text.split_once(['e', 'E']).is_none_or(|(_, exponent)| exponent.starts_with(['+', '-']));
            number(text, "0").filter(|number| !number.is_f64() || is_float).unwrap_or_else(|| text.into())
        }
    }
}
