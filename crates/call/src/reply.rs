//! Reading a reply.

use serde_json::Value as Json;

/// Reading a reply, in which anything may be missing. Paths are names and indexes separated by `/`.
pub trait Reply {
    fn at(&self, path: &str) -> &Json;

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    /// XML does not tell a list of one from a lone value, so a lone value is a list of one.
    fn list(&self, path: &str) -> &[Json] {
        match self.at(path) {
            Json::Array(items) => items,
            Json::Null => &[],
            Json::String(text) if text.is_empty() => &[],
            one => std::slice::from_ref(one),
        }
    }

    /// The text at `inner` in each item of the list at `path`.
    fn texts(&self, path: &str, inner: &str) -> Vec<String> {
        self.list(path).iter().map(|item| item.text(inner).to_owned()).collect()
    }
}

impl Reply for Json {
    fn at(&self, path: &str) -> &Json {
        path.split('/').filter(|name| !name.is_empty()).fold(self, |json, name| {
            let child = name.parse::<usize>().map_or_else(|_| json.get(name), |index| json.get(index));
            child.unwrap_or(&Json::Null)
        })
    }
}
