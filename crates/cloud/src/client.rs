//! Sends calls through a transport: a bounded number at a time, and again where that is safe.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use serde_json::Value as Json;
use tightship_call::Call;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

use crate::{Failure, FailureKind, Memory};

/// Sends one call once, following a read through all of its pages.
pub trait Transport {
    fn send(&self, call: &Call) -> impl Future<Output = Result<Json, Failure>>;
}

/// How long to keep trying.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For a slow change, such as a deleted load balancer letting go of its security group.
    pub timeout: Duration,
}

impl Patience {
    /// For throttling to pass, or for a new resource to be seen everywhere.
    pub(crate) fn brief(self) -> Duration {
        self.timeout.min(Duration::from_secs(60))
    }
}

/// Exponential back-off with jitter, up to a deadline.
#[derive(Debug)]
pub(crate) struct Backoff {
    started: Instant,
    delays: ExponentialBackoff,
}

impl Backoff {
    pub(crate) fn new() -> Backoff {
        // The jitter adds up to as much again.
        let delays = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(50))
            .with_max_delay(Duration::from_millis(2500));
        Backoff { started: Instant::now(), delays: delays.with_jitter().without_max_times().build() }
    }

    /// As `wait`, and for at least as long as the cloud asked.
    async fn wait_after(&mut self, failure: &Failure, limit: Duration) -> bool {
        let is_in_time = self.wait(limit).await;
        if let Some(pause) = failure.pause.filter(|_| is_in_time) {
            sleep(pause.min(Duration::from_secs(60))).await;
        }
        is_in_time
    }

    /// Sleeps and says yes, unless `limit` has passed since the first attempt.
    pub(crate) async fn wait(&mut self, limit: Duration) -> bool {
        let Some(left) = limit.checked_sub(self.started.elapsed()) else { return false };
        sleep(self.delays.next().map_or(left, |delay| delay.min(left))).await;
        true
    }
}

/// Sends one page of a listing. Under steady throttling a long one would never finish if each page began it again.
pub(crate) async fn patiently(send: impl AsyncFn() -> Result<Json, Failure>) -> Result<Json, Failure> {
    let mut backoff = Backoff::new();
    loop {
        match send().await {
            Err(failure)
                if failure.kind == FailureKind::Throttled
                    && backoff.wait_after(&failure, Duration::from_secs(15)).await => {}
            result => return result,
        }
    }
}

/// Bounds and counts the calls of the clients that share it.
#[derive(Debug)]
pub struct Traffic {
    slots: Semaphore,
    size: usize,
    pub reads: AtomicU64,
    pub writes: AtomicU64,
}

impl Traffic {
    /// IAM allows an account only a few writes a second, so many more than ten in flight would just be throttled.
    pub const IN_FLIGHT: u16 = 10;

    pub fn new(in_flight: u16) -> Arc<Traffic> {
        Arc::new(Traffic {
            slots: Semaphore::new(in_flight.into()),
            size: in_flight.into(),
            reads: 0.into(),
            writes: 0.into(),
        })
    }

    /// Lets no more calls go, and ends once those in flight have their replies.
    pub(crate) async fn halt(&self) {
        self.slots.close();
        while self.slots.available_permits() < self.size {
            sleep(Duration::from_millis(20)).await;
        }
    }

    pub(crate) fn is_halted(&self) -> bool {
        self.slots.is_closed()
    }
}

#[derive(Debug)]
pub struct Client<T> {
    pub transport: T,
    pub(crate) patience: Patience,
    pub traffic: Arc<Traffic>,
    pub memory: Option<Memory>,
}

impl<T: Transport> Client<T> {
    /// A broken connection or a server's error that outlasts this is not a blip.
    const BLIP: Duration = Duration::from_secs(5);

    pub fn new(transport: T, patience: Patience) -> Client<T> {
        Client { transport, patience, traffic: Traffic::new(Traffic::IN_FLIGHT), memory: None }
    }

    /// Sends a call that changes nothing, so that a lost reply is reason enough to send it again.
    pub async fn read(&self, call: &Call) -> Result<Json, Failure> {
        match &self.memory {
            Some(memory) => memory.recall(call, self.send(call, true)).await,
            None => self.send(call, true).await,
        }
    }

    /// The same, where a remembered answer will not do.
    pub(crate) async fn read_afresh(&self, call: &Call) -> Result<Json, Failure> {
        self.send(call, true).await
    }

    /// Sends a write, and again only if it is certain that it had no effect.
    pub(crate) async fn write(&self, call: &Call) -> Result<Json, Failure> {
        let result = self.send(call, false).await;
        self.memory.iter().for_each(|memory| memory.forget_what_is_changed_by(call));
        result
    }

    async fn send(&self, call: &Call, repeatable: bool) -> Result<Json, Failure> {
        let (mut backoff, mut blips) = (Backoff::new(), 0);
        loop {
            let slot = self
                .traffic
                .slots
                .acquire()
                .await
                .map_err(|_| Failure::new(FailureKind::Halted, "the run is ending"))?;
            if repeatable { &self.traffic.reads } else { &self.traffic.writes }.fetch_add(1, Ordering::Relaxed);
            let result = self.transport.send(call).await;
            drop(slot);
            let limit = match result.as_ref().map_err(|failure| failure.kind) {
                Err(FailureKind::Throttled) => self.patience.brief(),
                Err(kind) if kind == FailureKind::Unreachable || (kind == FailureKind::Lost && repeatable) => {
                    blips += 1;
                    // One slow failure must not use up the whole allowance.
                    if blips == 1 { Duration::MAX } else { Self::BLIP.min(self.patience.timeout) }
                }
                _ => return result,
            };
            if let Err(failure) = &result
                && !backoff.wait_after(failure, limit).await
            {
                return result;
            }
        }
    }
}
