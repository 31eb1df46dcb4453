//! An inventory's hosts and groups.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tightship_source::{Entry, FileId, Finding, Node, Problems, Span};

use super::hosts;

pub type Variables = BTreeMap<String, Entry>;

#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    pub(super) parents: BTreeSet<String>,
    pub(super) variables: Variables,
}

#[derive(Clone, Debug)]
pub struct Host {
    pub span: Span,
    /// Every group that it is in, directly or not.
    pub groups: BTreeSet<String>,
    pub variables: Variables,
    /// For each variable from `group_vars`, the group; from the host's own line or file, nothing.
    pub(super) setters: BTreeMap<String, Option<String>>,
    /// Its groups, from the weakest to the strongest.
    pub(super) order: Vec<String>,
}

impl Host {
    /// The variable, if it is set somewhere that wins over the `group_vars` of `group`.
    pub fn overrides(&self, group: &str, name: &str) -> Option<&Entry> {
        let rank = |group: &str| self.order.iter().position(|each| each == group);
        let wins = self.setters.get(name)?.as_ref().is_none_or(|setter| rank(setter) > rank(group));
        self.variables.get(name).filter(|_| wins)
    }
}

#[derive(Clone, Debug)]
pub struct Inventory {
    pub file: FileId,
    pub hosts: BTreeMap<String, Host>,
    pub(super) groups: BTreeMap<String, Group>,
    /// The files that each group's `group_vars` came from, in order, as paths from the inventory's folder.
    pub group_files: BTreeMap<String, Vec<(PathBuf, FileId)>>,
    /// The bytes of variables that hosts were given.
    pub(super) copied: usize,
}

pub(super) fn weight<'e>(entries: impl IntoIterator<Item = &'e Entry>) -> usize {
    entries.into_iter().map(|entry| size_of::<Entry>() + entry.key.len() + entry.value.weight().0).sum()
}

/// Counts `bytes` more, and says whether they fit. The first time that they do not is reported.
pub(super) fn fits(copied: &mut usize, bytes: usize, span: Span, problems: &Problems) -> bool {
    let limit = tightship_source::limits::VARIABLE_BYTES;
    let before = std::mem::replace(copied, copied.saturating_add(bytes));
    if before <= limit && *copied > limit {
        let message = format!("the hosts' variables come to more than the limit of {} MiB", limit >> 20);
        problems.push(Finding::input(message, span));
    }
    *copied <= limit
}

impl Inventory {
    pub(super) fn add_hosts(
        &mut self,
        group: &str,
        pattern: &str,
        span: Span,
        variables: &[Entry],
        problems: &Problems,
    ) {
        let room = tightship_source::limits::HOSTS.saturating_sub(self.hosts.len());
        let (names, port) = hosts::expand(pattern, room)
            .map_err(|fault| problems.push(Finding::input(fault, span)))
            .unwrap_or_default();
        let port = port.map(|port| Entry {
            key: "ansible_port".into(),
            key_span: span,
            value: Node::from_json(&port.into(), span),
        });
        if !fits(&mut self.copied, weight(variables).saturating_mul(names.len()), span, problems) {
            return;
        }
        for name in names {
            let host = self.hosts.entry(name).or_insert_with(|| Host {
                span,
                groups: BTreeSet::new(),
                variables: Variables::new(),
                setters: BTreeMap::new(),
                order: Vec::new(),
            });
            host.groups.insert(group.to_owned());
            host.variables.extend(port.iter().chain(variables).map(|entry| (entry.key.to_string(), entry.clone())));
        }
    }

    pub(super) fn group(&mut self, name: &str) -> &mut Group {
        self.groups.entry(name.to_owned()).or_default()
    }
}
