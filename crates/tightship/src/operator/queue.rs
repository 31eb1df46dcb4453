//! When each object is next looked at.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::pin::Pin;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::{FutureExt, StreamExt};
use kube::runtime::scheduler::{ScheduleRequest, Scheduler, scheduler};
use tokio::time::Instant;

use super::key::{ENDPOINT_SERVICES, Key};

/// What a pass asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    /// Another look at the next resync.
    Resync,
    /// Another look soon, and later each time.
    Retry,
    Forget,
}

/// Where looks are asked for. Of two at one object, the earlier stands.
#[derive(Debug)]
pub(super) struct Queue {
    sender: UnboundedSender<ScheduleRequest<Key>>,
    /// The objects that have changed since their last pass began.
    changed: RefCell<BTreeSet<Key>>,
}

/// Where they come due.
pub(super) struct Due {
    scheduler: Pin<Box<Scheduler<Key, UnboundedReceiver<ScheduleRequest<Key>>>>>,
    resync: Duration,
    retries: BTreeMap<Key, ExponentialBackoff>,
    /// What is due, in order: one line for the objects that have changed, and one for the others.
    lines: BTreeMap<bool, VecDeque<Key>>,
    /// The line that each of those is in.
    waiting: BTreeMap<Key, bool>,
    /// The lanes in use, each with whether its object had changed.
    busy: BTreeMap<Key, bool>,
}

/// Keys of one lane never run together. A cluster's private links share a zone, so they share a lane.
fn lane(key: &Key) -> Key {
    Key { name: if key.resource == ENDPOINT_SERVICES { String::new() } else { key.name.clone() }, ..key.clone() }
}

impl Queue {
    pub(super) fn new(resync: Duration) -> (Queue, Due) {
        let (sender, receiver) = unbounded();
        (
            Queue { sender, changed: RefCell::default() },
            Due {
                scheduler: Box::pin(scheduler(receiver)),
                resync,
                retries: BTreeMap::new(),
                lines: BTreeMap::new(),
                waiting: BTreeMap::new(),
                busy: BTreeMap::new(),
            },
        )
    }

    /// Asks for a look at an object that has changed. It does not wait behind those that are only looked at again.
    pub(super) fn add(&self, key: Key, wait: Duration) {
        self.changed.borrow_mut().insert(key.clone());
        self.again(key, wait);
    }

    /// Whether a changed object waits for its pass.
    pub(super) fn has_backlog(&self) -> bool {
        !self.changed.borrow().is_empty()
    }

    pub(super) fn again(&self, key: Key, wait: Duration) {
        // This fails only once the operator is stopping.
        let _ = self.sender.unbounded_send(ScheduleRequest { message: key, run_at: Instant::now() + wait });
    }
}

impl Due {
    /// Keeps what comes due, once for each object, while another replica leads.
    pub(super) async fn hold(&mut self) {
        self.scheduler.as_mut().hold().next().await;
    }

    /// Changed objects have `room` for that many passes at a time, and so have the others.
    pub(super) async fn take(&mut self, queue: &Queue, room: usize) -> Option<Key> {
        loop {
            while let Some(key) = self.scheduler.next().now_or_never() {
                self.line_up(queue, key?);
            }
            if let Some(key) = self.start(queue, true, room).or_else(|| self.start(queue, false, room)) {
                return Some(key);
            }
            let key = self.scheduler.next().await?;
            self.line_up(queue, key);
        }
    }

    /// The scheduler could hold what is due, but would ask about every such key whenever any pass is woken.
    fn line_up(&mut self, queue: &Queue, key: Key) {
        let has_changed = queue.changed.borrow().contains(&key);
        match self.waiting.insert(key.clone(), has_changed) {
            Some(line) if line == has_changed => return,
            Some(line) => self.lines.entry(line).or_default().retain(|each| *each != key),
            None => {}
        }
        self.lines.entry(has_changed).or_default().push_back(key);
    }

    /// Takes the first key of one line whose lane is free, if that line has room.
    fn start(&mut self, queue: &Queue, has_changed: bool, room: usize) -> Option<Key> {
        let has_room = self.busy.values().filter(|each| **each == has_changed).count() < room;
        let line = self.lines.get_mut(&has_changed).filter(|_| has_room)?;
        let key = line.remove(line.iter().position(|key| !self.busy.contains_key(&lane(key)))?)?;
        self.waiting.remove(&key);
        queue.changed.borrow_mut().remove(&key);
        self.busy.insert(lane(&key), has_changed);
        Some(key)
    }

    pub(super) fn finish(&mut self, queue: &Queue, key: Key, next: Next) {
        self.busy.remove(&lane(&key));
        let retries = self.retries.remove(&key);
        let wait = match next {
            Next::Forget => return,
            Next::Resync => self.resync,
            Next::Retry => {
                let fresh =
                    ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_max_delay(self.resync);
                let retries = retries.unwrap_or_else(|| fresh.without_max_times().build());
                self.retries.entry(key.clone()).or_insert(retries).next().unwrap_or(self.resync)
            }
        };
        // Jitter spreads out objects that were made together. It only shortens, so that `--resync` is a bound.
        queue.again(key, wait.mul_f64(1.0 - fastrand::f64() / 5.0));
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::timeout;

    use super::super::key::SERVICES;
    use super::*;

    const RESYNC: Duration = Duration::from_secs(300);

    #[tokio::test(start_paused = true)]
    async fn a_failing_object_backs_off_and_a_change_cuts_that_short() {
        let ((queue, mut due), key) = (Queue::new(RESYNC), Key::new(SERVICES, "a", "b"));
        queue.add(key.clone(), Duration::ZERO);
        let mut waits = Vec::new();
        for round in 0..16 {
            let before = Instant::now();
            assert_eq!(due.take(&queue, 4).await, Some(key.clone()));
            waits.push(before.elapsed());
            due.finish(&queue, key.clone(), Next::Retry);
            if round == 14 {
                queue.add(key.clone(), Duration::ZERO);
            }
        }
        assert!(
            waits[..10].is_sorted()
                && waits[14] > RESYNC / 2
                && waits.iter().all(|wait| wait.as_secs() <= RESYNC.as_secs())
        );
        assert_eq!(waits[15].as_secs(), 0);
    }

    #[tokio::test(start_paused = true)]
    async fn links_of_one_cluster_take_turns_and_a_change_during_a_pass_is_not_lost() {
        let (queue, mut due) = Queue::new(RESYNC);
        let [api, router] = ["api", "router"].map(|name| Key::new(ENDPOINT_SERVICES, "a", name));
        queue.add(api.clone(), Duration::ZERO);
        queue.add(router.clone(), Duration::from_secs(1));
        assert_eq!(due.take(&queue, 4).await, Some(api.clone()));
        queue.add(api.clone(), Duration::from_secs(2));
        assert!(timeout(RESYNC, due.take(&queue, 4)).await.is_err());
        due.finish(&queue, api.clone(), Next::Forget);
        assert_eq!(due.take(&queue, 4).await, Some(router.clone()));
        due.finish(&queue, router, Next::Forget);
        assert_eq!(due.take(&queue, 4).await, Some(api));
    }

    #[tokio::test(start_paused = true)]
    async fn a_changed_object_does_not_wait_behind_resyncs() {
        let ((queue, mut due), key) = (Queue::new(RESYNC), |name: &str| Key::new(SERVICES, "a", name));
        ["a", "b", "c"].into_iter().for_each(|name| queue.again(key(name), Duration::ZERO));
        assert!(due.take(&queue, 1).await.is_some());
        assert!(timeout(RESYNC, due.take(&queue, 1)).await.is_err());
        queue.add(key("new"), Duration::ZERO);
        assert_eq!(due.take(&queue, 1).await, Some(key("new")));
    }

    #[tokio::test(start_paused = true)]
    async fn an_object_that_changes_while_it_waits_goes_ahead_and_is_taken_once() {
        let ((queue, mut due), key) = (Queue::new(RESYNC), |name: &str| Key::new(SERVICES, "a", name));
        queue.again(key("a"), Duration::ZERO);
        assert_eq!(due.take(&queue, 1).await, Some(key("a")));
        queue.again(key("b"), Duration::ZERO);
        assert!(timeout(RESYNC, due.take(&queue, 1)).await.is_err());
        queue.add(key("b"), Duration::ZERO);
        assert!(queue.has_backlog());
        assert_eq!(due.take(&queue, 1).await, Some(key("b")));
        assert!(!queue.has_backlog());
        ["a", "b"].into_iter().for_each(|name| due.finish(&queue, key(name), Next::Forget));
        assert!(timeout(RESYNC, due.take(&queue, 1)).await.is_err());
    }
}
