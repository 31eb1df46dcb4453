//! A change to a document, as a value.

use serde_json::Value as Json;

use crate::FileId;

/// One step on the way into a document.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Name(String),
    Index(usize),
}

impl From<&str> for Key {
    fn from(name: &str) -> Key {
        Key::Name(name.to_owned())
    }
}

impl From<usize> for Key {
    fn from(index: usize) -> Key {
        Key::Index(index)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// Sets the value, making any maps that are missing on the way.
    Set(Json),
    /// Adds an item to a list, making the list if it is missing.
    Append(Json),
    /// Gives a map's entry another key.
    Rename(String),
    /// Removes a map's entry, if it is there.
    Remove,
    /// Puts a copy of a list's item after it, written as the item is.
    Repeat,
    /// Adds a document at the end of the file.
    AddDocument(Json),
}

/// A change at a path. [`crate::Document::edit`] makes one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub file: FileId,
    pub(crate) document: usize,
    pub(crate) path: Vec<Key>,
    pub change: Change,
}
