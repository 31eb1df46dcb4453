//! Tags, and the keys of those that say what is ours.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tightship_source::{Finding, Rule, Span};

use crate::{Param, Reply};

pub const CLUSTER: &str = "tightship:cluster";

pub const DOMAIN: &str = "tightship:domain";

pub const EXPORTED: &str = "tightship:exported";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tags(pub BTreeMap<String, String>);

impl Tags {
    /// Tags on one resource, for every service that we use.
    const LIMIT: usize = 50;

    /// From a reply's list of `Key` and `Value`.
    pub fn from_reply(tags: &[Json]) -> Tags {
        Tags(tags.iter().map(|tag| (tag.text("Key").to_owned(), tag.text("Value").to_owned())).collect())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn with(mut self, key: impl Into<String>, value: impl Into<String>) -> Tags {
        self.0.insert(key.into(), value.into());
        self
    }

    /// These tags with `others` laid over them.
    pub fn and(mut self, others: &Tags) -> Tags {
        self.0.extend(others.0.clone());
        self
    }

    /// Those of these tags that `actual` lacks, if any. Tags that only `actual` has are someone else's, not drift.
    pub fn missing_from(&self, actual: &Tags) -> Option<Tags> {
        let missing = self.0.iter().filter(|(key, value)| actual.get(key) != Some(value));
        Some(Tags(missing.map(|(key, value)| (key.clone(), value.clone())).collect())).filter(|tags| !tags.0.is_empty())
    }

    /// EC2's form of tags in a create call.
    pub fn specification(&self, resource_type: &str) -> Param {
        Param::list([params! {"ResourceType": resource_type, "Tags": self}])
    }

    pub fn check_count(&self, span: Span) -> Option<Finding> {
        let message = format!("with tightship's own there are {} tags, and AWS takes {}", self.0.len(), Tags::LIMIT);
        (self.0.len() > Tags::LIMIT).then(|| Finding::new(Rule::TagInvalid, message, span))
    }
}

impl From<&Tags> for Param {
    fn from(tags: &Tags) -> Param {
        Param::list(tags.0.iter().map(|(key, value)| params! {"Key": key, "Value": value}))
    }
}
