//! Starts the operator, waits to lead, and runs the passes that come due.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use futures::future::join;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tightship_cloud::{Client, Kubernetes, Patience};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use super::log::{self, tell_of};
use super::{Context, reconcile, server};
use crate::cli::OperatorArgs;
use crate::load::load;
use crate::operator::cache::{is_rbac, watched};
use crate::operator::engine::Engine;
use crate::operator::events::raise_delayed;
use crate::operator::key::{Key, NODES};
use crate::operator::lease::Lease;
use crate::operator::notice::Event;
use crate::operator::queue::{Due, Next, Queue};
use crate::report::{Report, Stop};
use crate::runtime::block_on;

/// How long passes under way may go on after a signal. Kubernetes kills a pod after 30 seconds.
const GRACE: Duration = Duration::from_secs(20);

pub(crate) fn run(args: &OperatorArgs, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    let inputs = load(&args.input, None, report)?;
    log::start();
    report.findings.drain(..).for_each(|finding| tell_of(None, finding.severity, &finding.message));
    let ended = block_on(async {
        let host = std::env::var("HOSTNAME").unwrap_or("tightship".into());
        let (queue, due) = Queue::new(Duration::from_secs(args.resync.into()));
        let (delayed, events) = unbounded();
        let cx = Context {
            args,
            engine: Engine::new(args, inputs),
            cluster: Client::new(Kubernetes::new().await?, Patience { timeout: Duration::from_secs(10) }),
            cache: RefCell::default(),
            queue,
            stirred: Notify::new(),
            told: RefCell::default(),
            delayed,
            made: RefCell::default(),
            followed: RefCell::default(),
            passes: RefCell::default(),
            is_leader: Cell::new(false),
            identity: format!("{host}_{:08x}", fastrand::u32(..)),
        };
        tokio::select! {
            biased;
            ended = lead(&cx, due, events) => ended,
            ended = server::serve(&cx) => ended,
            () = follow(&cx) => Err(Stop::unfinished("the watches ended")),
        }
    });
    for finding in ended.err().iter().flat_map(|stop| &stop.0) {
        tracing::error!("{}", finding.message);
        report.fail_silently();
    }
    Ok(())
}

/// Waits to be the leader, and works until it is told to stop or loses the Lease.
async fn lead(cx: &Context<'_>, mut due: Due, events: UnboundedReceiver<(Instant, Event)>) -> Result<(), Stop> {
    let stop = crate::signal::stop_requested()?.shared();
    let namespace = cx.args.lease_namespace.as_deref().unwrap_or(cx.cluster.transport.namespace());
    let duration = Duration::from_secs(cx.args.lease_duration.into());
    let mut lease = Lease::new(&cx.cluster.transport, namespace, &cx.identity, duration);
    let mode = if cx.args.apply { "applying what opts in" } else { "reporting only" };
    tracing::info!("started as `{}`, {mode}", cx.identity);
    let ready = async {
        while !cx.cache.borrow().is_complete() {
            cx.stirred.notified().await;
        }
        lease.acquire().await;
    };
    tokio::select! {
        () = stop.clone() => {}
        () = due.hold() => {}
        () = ready => {
            cx.is_leader.set(true);
            // Every Service is due, and its own pass brings it to these.
            cx.followed.replace(Some(cx.cache.borrow().nodes()));
            tracing::info!("leading");
            tokio::select! {
                // After a pause, the Lease must be looked at before any pass goes on.
                biased;
                () = lease.keep() => return Err(Stop::unfinished("the Lease could not be renewed, so another replica may lead")),
                _ = join(work(cx, due, stop.clone()), raise_delayed(cx, events)) => {}
                () = stop.then(|()| sleep(GRACE)) => tracing::warn!("passes were cut short; the next leader goes on from there"),
            }
        }
    }
    lease.release().await;
    tracing::info!("stopped");
    Ok(())
}

async fn work(cx: &Context<'_>, mut due: Due, stop: impl Future<Output = ()>) {
    let (mut stop, mut running) = (std::pin::pin!(stop), FuturesUnordered::new());
    loop {
        let room = usize::from(cx.args.max_calls.max(4));
        tokio::select! {
            biased;
            () = &mut stop => break,
            Some((next, key)) = running.next() => {
                let (key, result): (Key, _) = (key, if next == Next::Retry { "retry" } else { "settled" });
                *cx.passes.borrow_mut().entry((key.resource.kind, result)).or_default() += 1;
                due.finish(&cx.queue, key, next);
            }
            Some(key) = due.take(&cx.queue, room) => running.push(async move { (reconcile::pass(cx, &key).await, key) }),
        }
    }
    running.count().await;
    cx.delayed.close_channel();
}

/// Changes to roles and to Nodes come in bursts, and each concerns many objects.
const SETTLE: Duration = Duration::from_secs(1);

/// Keeps the cache and the queue up to date, for ever.
async fn follow(cx: &Context<'_>) {
    let watch = |resource| cx.cluster.transport.watch(resource).map(move |change| (resource, change)).boxed_local();
    let mut changes = futures::stream::select_all(watched().map(watch));
    while let Some((resource, change)) = changes.next().await {
        let wait = if is_rbac(resource) || resource == NODES { SETTLE } else { Duration::ZERO };
        let concerned = cx.cache.borrow_mut().take(resource, change);
        concerned.into_iter().for_each(|key| cx.queue.add(key, wait));
        cx.stirred.notify_one();
    }
}
