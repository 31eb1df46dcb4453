//! Reading the cloud without doing any I/O.
//!
//! A planner asks a [`Reader`] for what it wants to know. A read that has no answer yet comes back as
//! [`Seen::Unknown`] and is noted. Whoever has a network fetches all that was noted, concurrently, and runs the
//! planner again, until nothing new is asked. An offline plan is simply the first pass. So the reads that are
//! proved, and put in a least policy, are the very ones that are sent.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::{Call, Reply};

/// What the cloud said to a read.
#[derive(Clone, Debug)]
pub enum Answer {
    Found(Json),
    Missing,
    /// The caller may not make this read.
    Refused(String),
    /// The read went wrong in another way, even after retries.
    Failed(String),
}

/// The answers so far.
#[derive(Clone, Debug, Default)]
pub struct Observed(pub BTreeMap<String, Answer>);

impl Observed {
    pub fn insert(&mut self, call: &Call, answer: Answer) {
        self.0.insert(call.key(), answer);
    }
}

/// An answer as a planner sees it.
#[derive(Clone, Copy, Debug)]
pub enum Seen<'a> {
    Found(&'a Json),
    Missing,
    /// It was refused or failed, for this reason.
    Refused(&'a str),
    /// Nobody was asked.
    Unknown,
}

impl<'a> Seen<'a> {
    pub fn found(self) -> Option<&'a Json> {
        match self {
            Seen::Found(reply) => Some(reply),
            _ => None,
        }
    }

    /// Whether the cloud has said if the thing exists.
    pub fn is_answered(self) -> bool {
        matches!(self, Seen::Found(_) | Seen::Missing)
    }

    /// The part of the reply at `path`.
    pub fn at(self, path: &str) -> Seen<'a> {
        self.found().map_or(self, |reply| Seen::Found(reply.at(path)))
    }

    /// The list at `path`; empty if there is no reply.
    pub fn list(self, path: &str) -> &'a [Json] {
        self.found().map_or(&[], |reply| reply.list(path))
    }

    /// The first item of the list at `path` that `fits`.
    pub fn pick(self, path: &str, fits: impl Fn(&Json) -> bool) -> Seen<'a> {
        let pick = |reply: &'a Json| reply.list(path).iter().find(|item| fits(item)).map_or(Seen::Missing, Seen::Found);
        self.found().map_or(self, pick)
    }
}

/// Answers reads from what has been observed, and notes the rest.
#[derive(Debug)]
pub struct Reader<'a> {
    observed: Option<&'a Observed>,
    is_live: bool,
    wanted: BTreeMap<String, Call>,
}

impl<'a> Reader<'a> {
    pub fn offline() -> Reader<'a> {
        Reader { observed: None, is_live: false, wanted: BTreeMap::new() }
    }

    pub fn live(observed: &'a Observed) -> Reader<'a> {
        Reader { observed: Some(observed), is_live: true, wanted: BTreeMap::new() }
    }

    /// Offline, with the answers that a snapshot has kept.
    pub fn recalling(observed: &'a Observed) -> Reader<'a> {
        Reader { is_live: false, ..Reader::live(observed) }
    }

    /// All that it has been told, to be given again later.
    pub fn observed(&self) -> Observed {
        Observed(self.observed.into_iter().flat_map(|observed| observed.0.clone()).collect())
    }

    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// A read about something that does not exist yet has holes in it, and stays unknown.
    pub fn read(&mut self, call: &Call) -> Seen<'a> {
        if !call.params.is_known() {
            return Seen::Unknown;
        }
        let key = call.key();
        match self.observed.and_then(|observed| observed.0.get(&key)) {
            Some(Answer::Found(reply)) => Seen::Found(reply),
            Some(Answer::Missing) => Seen::Missing,
            Some(Answer::Refused(reason) | Answer::Failed(reason)) => Seen::Refused(reason),
            None => {
                self.wanted.insert(key, call.clone());
                Seen::Unknown
            }
        }
    }

    /// Whether the read went wrong for another reason than a policy.
    pub fn has_failed(&self, call: &Call) -> bool {
        matches!(self.observed.and_then(|observed| observed.0.get(&call.key())), Some(Answer::Failed(_)))
    }

    /// The reads that had no answer.
    pub fn wanted(self) -> Vec<Call> {
        self.wanted.into_values().collect()
    }
}
