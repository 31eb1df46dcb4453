//! Leader election, by client-go's rules.
//!
//! Every write carries the version that was read, so two replicas cannot both win. A Lease has run out when it has not
//! changed for its duration by this replica's own clock, so clocks need not agree. `kube-leader-election` does neither.

use std::time::Duration;

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_cloud::{Failure, FailureKind, Kubernetes, Transport};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::key::LEASES;

const NAME: &str = "tightship";

pub(super) struct Lease<'a> {
    cluster: &'a Kubernetes,
    namespace: &'a str,
    identity: &'a str,
    duration: Duration,
    /// The Lease as it was last seen, and since when it has been so.
    seen: (Json, Instant),
    /// When the last renewal that succeeded was begun.
    renewed: Instant,
}

impl<'a> Lease<'a> {
    pub(super) fn new(cluster: &'a Kubernetes, namespace: &'a str, identity: &'a str, duration: Duration) -> Lease<'a> {
        Lease { cluster, namespace, identity, duration, seen: (Json::Null, Instant::now()), renewed: Instant::now() }
    }

    async fn read(&self) -> Result<Json, Failure> {
        match self.cluster.send(&LEASES.call_on("get", self.namespace, NAME)).await {
            Err(failure) if failure.kind == FailureKind::Absent => Ok(Json::Null),
            other => other,
        }
    }

    async fn write(&self, old: &Json, holder: &str) -> Result<Json, Failure> {
        let now = json!(format!("{:.6}", jiff::Timestamp::now()));
        let is_kept = old.text("spec/holderIdentity") == self.identity;
        let lease = json!({
            "apiVersion": LEASES.api_version(),
            "kind": LEASES.kind,
            "metadata": {"name": NAME, "resourceVersion": old.text("metadata/resourceVersion")},
            "spec": {
                "holderIdentity": holder,
                "leaseDurationSeconds": self.duration.as_secs(),
                "acquireTime": if is_kept { old.at("spec/acquireTime") } else { &now },
                "renewTime": now,
                "leaseTransitions": old.at("spec/leaseTransitions").as_u64().map_or(0, |count| count + u64::from(!is_kept)),
            },
        });
        let call = match old {
            Json::Null => LEASES.create_in(self.namespace),
            _ => LEASES.call_on("update", self.namespace, NAME),
        };
        self.cluster.send(&call.with("body", &lease)).await
    }

    /// Takes or renews the Lease, and says whether this replica holds it.
    async fn try_hold(&mut self) -> Result<bool, Failure> {
        let begun = Instant::now();
        let lease = self.read().await?;
        if lease.at("spec") != self.seen.0.at("spec") {
            self.seen = (lease.clone(), Instant::now());
        }
        let lasts = lease.at("spec/leaseDurationSeconds").as_u64().map_or(self.duration, Duration::from_secs);
        if !["", self.identity].contains(&lease.text("spec/holderIdentity")) && self.seen.1.elapsed() < lasts {
            return Ok(false);
        }
        self.write(&lease, self.identity).await?;
        self.renewed = begun;
        Ok(true)
    }

    pub(super) async fn acquire(&mut self) {
        loop {
            match timeout(self.duration / 3, self.try_hold()).await {
                Ok(Ok(true)) => return,
                Ok(Err(failure)) if failure.kind != FailureKind::Conflict => {
                    tracing::warn!("cannot take the Lease in `{}`: {failure}", self.namespace);
                }
                _ => {}
            }
            sleep(self.duration / 8).await;
        }
    }

    /// Ends once the Lease is no longer sure to be held, a third of its duration before another may take it.
    pub(super) async fn keep(&mut self) {
        loop {
            let deadline = self.renewed + self.duration * 2 / 3;
            let renewal = async {
                sleep(self.duration / 8).await;
                self.try_hold().await
            };
            if Instant::now() >= deadline || matches!(timeout_at(deadline, renewal).await, Err(_) | Ok(Ok(false))) {
                return;
            }
        }
    }

    /// Lets the next replica lead at once. If that fails, the Lease runs out by itself.
    pub(super) async fn release(&self) {
        let release = async {
            let lease = self.read().await.ok().filter(|lease| lease.text("spec/holderIdentity") == self.identity)?;
            self.write(&lease, "").await.ok()
        };
        let _ = timeout(Duration::from_secs(3), release).await;
    }
}
