//! The TOML form of an inventory, as the YAML one that means the same.

use serde_json::Value as Json;
use tightship_source::{Document, FileId, Finding, Node, Span};

/// Nothing if the text is TOML of some other kind.
pub fn from_toml(file: FileId, text: &str) -> Result<Option<Document>, Finding> {
    let mut groups: Json = toml::from_str(text).map_err(|error| {
        let span = Span::new(file, error.span().unwrap_or_default());
        Finding::input(format!("invalid TOML: {}", error.message()), span).unquoted()
    })?;
    for group in groups.as_object_mut().into_iter().flat_map(|groups| groups.values_mut()) {
        if let Some(children) = group.get_mut("children").filter(|children| children.is_array()) {
            let names = children.as_array().into_iter().flatten().filter_map(Json::as_str);
            *children = names.map(|name| (name.to_owned(), Json::Null)).collect();
        }
    }
    Ok(Some(Document::alone(Node::from_json(&groups, Span::new(file, 0..0)))).filter(super::is_yaml))
}
