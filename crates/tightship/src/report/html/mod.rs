//! The report as one page for a security review. It has no script, and fetches nothing.

mod graph;
mod grid;
mod page;
mod prose;

pub(super) use graph::Node;
pub(super) use page::document;
