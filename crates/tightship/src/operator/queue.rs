//! When each object is next looked at.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::Pin;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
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
pub(super) struct Queue(UnboundedSender<ScheduleRequest<Key>>);

/// Where they come due.
pub(super) struct Due {
    scheduler: Pin<Box<Scheduler<Key, UnboundedReceiver<ScheduleRequest<Key>>>>>,
    resync: Duration,
    retries: BTreeMap<Key, ExponentialBackoff>,
    busy: BTreeSet<Key>,
}

/// Keys of one lane never run together. A cluster's private links share a zone, so they share a lane.
fn lane(key: &Key) -> Key {
    Key { name: if key.resource == ENDPOINT_SERVICES { String::new() } else { key.name.clone() }, ..key.clone() }
}

impl Queue {
    pub(super) fn new(resync: Duration) -> (Queue, Due) {
        let (sender, receiver) = unbounded();
        (
            Queue(sender),
            Due { scheduler: Box::pin(scheduler(receiver)), resync, retries: BTreeMap::new(), busy: BTreeSet::new() },
        )
    }

    pub(super) fn add(&self, key: Key, wait: Duration) {
        // This fails only once the operator is stopping.
        let _ = self.0.unbounded_send(ScheduleRequest { message: key, run_at: Instant::now() + wait });
    }
}

impl Due {
    /// Keeps what comes due, once for each object, while another replica leads.
    pub(super) async fn hold(&mut self) {
        self.scheduler.as_mut().hold().next().await;
    }

    pub(super) async fn take(&mut self, has_room: bool) -> Option<Key> {
        let key = self.scheduler.as_mut().hold_unless(|key| has_room && !self.busy.contains(&lane(key))).next().await?;
        self.busy.insert(lane(&key));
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
        queue.add(key, wait.mul_f64(1.0 - fastrand::f64() / 5.0));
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
            assert_eq!(due.take(true).await, Some(key.clone()));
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
        assert_eq!(due.take(true).await, Some(api.clone()));
        queue.add(api.clone(), Duration::from_secs(2));
        assert!(timeout(RESYNC, due.take(true)).await.is_err());
        due.finish(&queue, api.clone(), Next::Forget);
        assert_eq!(due.take(true).await, Some(router.clone()));
        due.finish(&queue, router, Next::Forget);
        assert_eq!(due.take(true).await, Some(api));
    }
}
