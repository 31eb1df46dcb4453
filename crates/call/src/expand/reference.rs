//! Which resource types and condition keys each action has, from AWS's Service Authorization Reference.
//!
//! `data/actions.txt` has a line for each action that the project names; `scripts/actions.py` writes it.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

static ACTIONS: LazyLock<HashMap<&str, Line>> = LazyLock::new(|| {
    let lines = include_str!("../../data/actions.txt").lines().filter_map(|line| line.split_once('\t'));
    lines.map(|(name, fields)| (name, Line { fields, all_keys: OnceLock::new() })).collect()
});

/// The rest of an action's line: its own keys, then a field for each resource type.
#[derive(Debug)]
struct Line {
    fields: &'static str,
    /// Every authorisation of the action asks for these, and EC2's actions have hundreds.
    all_keys: OnceLock<Vec<&'static str>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Action(&'static Line);

#[derive(Clone, Copy, Debug)]
pub(super) struct Resource {
    pub(super) kind: &'static str,
    pub(super) required: bool,
    /// Whether the action makes it.
    pub(super) created: bool,
    keys: &'static str,
}

impl Action {
    pub(super) fn find(name: &str) -> Option<Action> {
        let ignoring_case = || ACTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, line)| line);
        ACTIONS.get(name).or_else(ignoring_case).map(Action)
    }

    pub(super) fn resources(self) -> impl Iterator<Item = Resource> {
        self.0.fields.split('\t').skip(1).map(|field| {
            let (head, keys) = field.split_once(' ').unwrap_or((field, ""));
            let kind = head.trim_end_matches(['!', '+']);
            Resource { kind, required: head.contains('!'), created: head.contains('+'), keys }
        })
    }

    /// The keys that may be present on a resource of this kind; for an unlisted kind, on any.
    pub(super) fn keys(self, kind: &str) -> Vec<&'static str> {
        match self.resources().find(|resource| resource.kind == kind) {
            Some(resource) => self.own_keys().chain(resource.keys.split_whitespace()).collect(),
            None => self.all_keys().to_vec(),
        }
    }

    pub(super) fn all_keys(self) -> &'static [&'static str] {
        let of_resources = self.resources().flat_map(|resource| resource.keys.split_whitespace());
        self.0.all_keys.get_or_init(|| self.own_keys().chain(of_resources).collect())
    }

    fn own_keys(self) -> impl Iterator<Item = &'static str> {
        self.0.fields.split('\t').next().unwrap_or_default().split_whitespace().filter(|key| *key != "-")
    }
}
