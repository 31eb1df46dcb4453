//! Pages for a security review. None has a script, or fetches anything.

mod blocks;
mod changes;
mod graph;
mod grid;
mod page;
mod prose;

pub(super) use blocks::of_blocks;
pub(super) use changes::Changes;
pub(super) use graph::Node;
pub(super) use page::document;
