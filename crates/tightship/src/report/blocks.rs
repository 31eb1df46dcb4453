//! A document for people, before it is Markdown or HTML. In its sentences, backticks mark names.

use serde_json::Value as Json;
use tightship_source::Sources;

use super::text::inert;

#[derive(Debug)]
pub(super) enum Block {
    Section(String),
    Subsection(&'static str),
    Paragraph(String),
    List(Vec<String>),
    /// A list whose items have several lines each.
    LongList(Vec<Vec<String>>),
    /// Each is a name and its value.
    Facts(Vec<(&'static str, String)>),
    Table(&'static [&'static str], Vec<Vec<String>>),
    /// Each is a caption and JSON. They stand side by side where there is room.
    Listings(Vec<(&'static str, String)>),
    /// The captions of the spaces that a reviewer fills in.
    Blanks(Vec<String>),
}

/// JSON for a listing, less its secrets.
pub(super) fn listing(value: &Json, sources: &Sources) -> String {
    Vec::from_iter(format!("{:#}", sources.blanked(value)).lines().map(inert)).join("\n")
}

/// A section that is there only if it has items.
pub(super) fn listed_under(title: &str, lead: &str, items: Vec<Vec<String>>) -> Vec<Block> {
    match items.is_empty() {
        true => Vec::new(),
        false => vec![Block::Section(title.into()), Block::Paragraph(lead.into()), Block::LongList(items)],
    }
}
