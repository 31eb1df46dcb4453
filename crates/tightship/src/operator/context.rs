//! What every part of the operator shares.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use futures::channel::mpsc::UnboundedSender;
use tightship_cloud::{Client, Kubernetes};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::key::Key;
use crate::cli::OperatorArgs;
use crate::operator::cache::Cache;
use crate::operator::engine::Engine;
use crate::operator::notice::{Event, Told};
use crate::operator::queue::Queue;

/// It all runs on one thread, and no borrow is held across a wait.
pub(super) struct Context<'a> {
    pub(super) args: &'a OperatorArgs,
    pub(super) engine: Engine<'a>,
    pub(super) cluster: Client<Kubernetes>,
    pub(super) cache: RefCell<Cache>,
    pub(super) queue: Queue,
    /// Wakes the leader when the cache has changed.
    pub(super) stirred: Notify,
    pub(super) told: RefCell<BTreeMap<Key, Told>>,
    /// Events that give way to waiting objects, each until a time.
    pub(super) delayed: UnboundedSender<(Instant, Event)>,
    /// What was lately made for each object, and when. A listing may not show it yet.
    pub(super) made: RefCell<BTreeMap<Key, BTreeMap<String, Instant>>>,
    /// The machines that every load balancer was last brought to, unless that failed.
    pub(super) followed: RefCell<Option<Vec<String>>>,
    pub(super) passes: RefCell<BTreeMap<(&'static str, &'static str), u64>>,
    pub(super) is_leader: Cell<bool>,
    pub(super) identity: String,
}
