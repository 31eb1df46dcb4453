//! Files to documents with spans, edits that keep comments, and findings.
//!
//! This crate is internal to tightship and has no stable interface.

mod document;
mod edit;
pub mod emit;
mod field;
mod files;
mod finding;
pub mod inventory;
mod json;
pub mod limits;
mod node;
mod rule;
mod sources;
mod yaml;

pub use document::{Document, Locator, parse, parse_lines};
pub use edit::{Change, Edit, Key, edited, edited_document};
pub use field::{Field, Problems, is_slip, nearest};
pub use files::{Found, find, read_log, write_atomically};
pub use finding::{Finding, Severity, count, listed};
pub use node::{Entry, Node, Style, Value};
pub use rule::Rule;
pub use sources::{FileId, Place, Sources, Span};
