//! When each object is next looked at.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::Instant;

use super::object::{ENDPOINT_SERVICES, Key};

/// What a pass asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    /// Another look at the next resync.
    Resync,
    /// Another look soon, and later each time.
    Retry,
    Forget,
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    due: BTreeMap<Key, Instant>,
    failures: BTreeMap<Key, u32>,
    busy: BTreeSet<Key>,
}

/// Keys of one lane never run together. A cluster's private links share a zone, so they share a lane.
fn lane(key: &Key) -> Key {
    Key { name: if key.resource == ENDPOINT_SERVICES { String::new() } else { key.name.clone() }, ..key.clone() }
}

impl Queue {
    pub(super) fn add(&mut self, key: Key, when: Instant) {
        let due = self.due.entry(key).or_insert(when);
        *due = when.min(*due);
    }

    fn first(&self) -> Option<(&Key, &Instant)> {
        self.due.iter().filter(|(key, _)| !self.busy.contains(&lane(key))).min_by_key(|(_, due)| **due)
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.first().map(|(_, due)| *due)
    }

    pub(super) fn take(&mut self, now: Instant) -> Option<Key> {
        let key = self.first().filter(|(_, due)| **due <= now)?.0.clone();
        self.due.remove(&key);
        self.busy.insert(lane(&key));
        Some(key)
    }

    pub(super) fn finish(&mut self, key: &Key, next: Next, resync: Duration, now: Instant) {
        self.busy.remove(&lane(key));
        let failures = self.failures.remove(key).unwrap_or(0);
        let wait = match next {
            Next::Forget => return,
            Next::Resync => resync,
            Next::Retry => {
                self.failures.insert(key.clone(), failures + 1);
                resync.min(Duration::from_millis(500 << failures.min(10)))
            }
        };
        // Jitter spreads out objects that were made together.
        self.add(key.clone(), now + wait.mul_f64(1.0 - fastrand::f64() / 5.0));
    }
}

#[cfg(test)]
mod tests {
    use super::super::object::SERVICES;
    use super::*;

    const RESYNC: Duration = Duration::from_secs(300);

    #[test]
    fn a_failing_object_backs_off_alone_and_a_change_cuts_that_short() {
        let (mut queue, mut now, key) = (Queue::default(), Instant::now(), Key::new(SERVICES, "a", "b"));
        queue.add(key.clone(), now);
        let mut waits = Vec::new();
        for _ in 0..14 {
            assert_eq!(queue.take(now), Some(key.clone()));
            queue.finish(&key, Next::Retry, RESYNC, now);
            assert_eq!(queue.take(now), None);
            let due = queue.next_due().unwrap();
            waits.push(due - std::mem::replace(&mut now, due));
        }
        assert!(waits[..10].is_sorted() && waits[13] > RESYNC / 2 && waits.iter().all(|wait| *wait <= RESYNC));
        queue.add(key.clone(), now - RESYNC);
        assert_eq!(queue.take(now - RESYNC), Some(key));
    }

    #[test]
    fn links_of_one_cluster_take_turns_and_a_change_during_a_pass_is_not_lost() {
        let (mut queue, now) = (Queue::default(), Instant::now());
        let [api, router] = ["api", "router"].map(|name| Key::new(ENDPOINT_SERVICES, "a", name));
        queue.add(api.clone(), now);
        queue.add(router.clone(), now);
        assert_eq!((queue.take(now), queue.take(now)), (Some(api.clone()), None));
        queue.add(api.clone(), now);
        queue.finish(&api, Next::Forget, RESYNC, now);
        assert_eq!(queue.take(now), Some(api));
    }
}
