//! A plan: its steps, the reads behind it, and what it found.

use std::collections::BTreeSet;

use tightship_call::{Call, Cloud, Param, Reply, StepId};
use tightship_source::{Document, Edit, Finding, Severity, Span};

use crate::creation::Creation;
use crate::ownership::Ownership;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Apply,
    Destroy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Create,
    Update,
    /// Finding the thing gone counts as success.
    Delete,
    /// A read, repeated until its reply fits.
    Wait(Until),
}

/// A reply fits when the text at `path` is one of `values`. What is missing has the empty text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Until {
    pub path: &'static str,
    pub values: &'static [&'static str],
}

impl Until {
    pub fn is_met(&self, reply: &serde_json::Value) -> bool {
        self.values.iter().any(|value| value.eq_ignore_ascii_case(reply.text(self.path)))
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub call: Call,
    pub effect: Effect,
    /// INVARIANT: these all come earlier in the plan, so the graph has no cycle.
    pub after: BTreeSet<StepId>,
    /// The thing acted on, such as `role demo-worker-role`.
    pub subject: String,
    /// Why each permission that the call grants is needed.
    pub reasons: Vec<String>,
    /// The input line behind the call.
    pub origin: Span,
    /// The cluster that it is for, by its place among those that were planned.
    pub cluster: Option<usize>,
    /// Where to look for what holds the thing, if the cloud says that something does.
    pub holders: Vec<Holders>,
    /// For the create of a thing that has no unique name.
    pub creation: Option<Creation>,
    /// For a deletion: the look that must still find the thing to be ours.
    pub ownership: Option<Ownership>,
    /// Whether it only tidies up, so that the run goes on if it is refused. No other step follows such a one.
    pub is_optional: bool,
    /// Whether it is refused until the step before it has taken effect everywhere.
    pub is_refused_at_first: bool,
    /// For a deletion that would take along whatever the thing holds by then.
    pub contents: Option<Contents>,
}

/// A listing to repeat just before a deletion, and the ids that it may show.
#[derive(Clone, Debug)]
pub struct Contents {
    pub call: Call,
    pub list: &'static str,
    pub expected: Vec<String>,
}

impl Contents {
    /// The items of the listing that were not expected.
    pub fn others<'r>(&self, reply: &'r serde_json::Value) -> Vec<&'r serde_json::Value> {
        let is_expected = |id: &str| self.expected.iter().any(|each| each.eq_ignore_ascii_case(id));
        reply.list(self.list).iter().filter(|item| !is_expected(item.text("id"))).collect()
    }
}

/// A read whose list has whatever holds a thing: the items that mention it.
#[derive(Clone, Debug)]
pub struct Holders {
    pub call: Call,
    pub list: &'static str,
    pub mention: String,
    pub noun: &'static str,
    /// The paths of an item's name and of what else describes it.
    pub label: &'static [&'static str],
}

impl Holders {
    pub fn named_in(&self, reply: &serde_json::Value) -> Vec<String> {
        let mention = format!("\"{}\"", self.mention);
        let name = |item: &serde_json::Value| {
            let parts = self.label.iter().map(|path| item.text(path)).filter(|text| !text.is_empty());
            format!("{} {}", self.noun, parts.collect::<Vec<_>>().join(" "))
        };
        reply.list(self.list).iter().filter(|item| item.to_string().contains(&mention)).map(name).collect()
    }
}

impl Step {
    pub fn is_write(&self) -> bool {
        !matches!(self.effect, Effect::Wait(_))
    }
}

/// A read that planning makes, or would make if it were live.
#[derive(Clone, Debug)]
pub struct Read {
    pub call: Call,
    pub origin: Span,
    pub cluster: Option<usize>,
}

/// A file for `--out`.
#[derive(Clone, Debug)]
pub enum Output {
    /// An input with edits.
    Amended {
        name: String,
        document: Document,
        edits: Vec<Edit>,
    },
    New {
        name: String,
        text: String,
    },
}

#[derive(Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub reads: Vec<Read>,
    /// Reads whose refusal only leaves something unsaid.
    pub(crate) glances: Vec<Read>,
    pub findings: Vec<Finding>,
    pub outputs: Vec<Output>,
    /// What was taken for granted, in sentences.
    pub assumptions: BTreeSet<String>,
    /// What an object's status says of its things. A step's reply may have to give it.
    pub values: Vec<(&'static str, Param)>,
    /// Whether it was made from what the cloud holds.
    pub live: bool,
}

impl Plan {
    /// Every call of its steps and its reads.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        let own = self.steps.iter().map(|step| &step.call).chain(self.reads.iter().map(|read| &read.call));
        own.chain(self.glances().map(|(call, ..)| call))
    }

    /// The reads that the work can do without, each with its cluster and its line. They name what is left or in the way.
    pub fn glances(&self) -> impl Iterator<Item = (&Call, Option<usize>, Span)> {
        let holders =
            self.steps.iter().flat_map(|step| step.holders.iter().map(|each| (&each.call, step.cluster, step.origin)));
        self.glances.iter().map(|read| (&read.call, read.cluster, read.origin)).chain(holders)
    }

    /// Whether the two have the same calls.
    pub fn does_the_same_as(&self, other: &Plan) -> bool {
        self.steps.iter().map(|step| step.call.key()).eq(other.steps.iter().map(|step| step.call.key()))
    }

    /// The permissions that those calls need in Azure or GCP.
    pub(crate) fn routed_actions(&self, cloud: Cloud) -> impl Iterator<Item = &'static str> {
        let routes = self.calls().filter(move |call| call.target.cloud == cloud).filter_map(Call::route);
        routes.map(|route| route.action).filter(|action| !action.is_empty())
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}
