//! `tightship operator`: watches a cluster, and takes each object through the stages that the commands use.

mod cache;
mod engine;
mod events;
mod lease;
mod metrics;
mod notice;
mod object;
mod queue;
mod reconcile;
mod server;
mod upstream;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::{Value as Json, json};
use tightship_cloud::{Client, Kubernetes, Patience};
use tightship_source::Severity;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout};

use crate::cli::OperatorArgs;
use crate::live::block_on;
use crate::load::load;
use crate::report::{Report, Stop};
use cache::Cache;
use engine::Engine;
use events::Told;
use lease::Lease;
use object::Key;
use queue::{Next, Queue};

/// How long passes under way may go on after a signal. Kubernetes kills a pod after 30 seconds.
const GRACE: Duration = Duration::from_secs(20);

/// What every part of the operator shares. It all runs on one thread, and no borrow is held across a wait.
struct Context<'a> {
    args: &'a OperatorArgs,
    engine: Engine<'a>,
    cluster: Client<Kubernetes>,
    cache: RefCell<Cache>,
    queue: RefCell<Queue>,
    /// Wakes the leader when the queue has changed.
    stirred: Notify,
    told: RefCell<BTreeMap<Key, Told>>,
    passes: RefCell<BTreeMap<(&'static str, &'static str), u64>>,
    is_leader: Cell<bool>,
    identity: String,
}

/// One line of JSON on stderr.
fn log(level: &str, message: &str, key: Option<&Key>) {
    let mut line = json!({"time": jiff::Timestamp::now().to_string(), "level": level, "message": message});
    if let (Json::Object(line), Some(key)) = (&mut line, key) {
        line.extend(key.labels().map(|(name, value)| (name.to_owned(), value.into())));
    }
    // Nobody reading the log is no reason to stop.
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub(crate) fn run(args: &OperatorArgs, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    let loaded = load(&args.input, None, report)?;
    report.findings.drain(..).for_each(|finding| log(finding.severity.name(), &finding.message, None));
    let ended = block_on(async {
        let host = std::env::var("HOSTNAME").unwrap_or("tightship".into());
        let cx = Context {
            args,
            engine: Engine::new(args, loaded),
            cluster: Client::new(Kubernetes::new().await?, Patience { timeout: Duration::from_secs(10) }),
            cache: RefCell::default(),
            queue: RefCell::default(),
            stirred: Notify::new(),
            told: RefCell::default(),
            passes: RefCell::default(),
            is_leader: Cell::new(false),
            identity: format!("{host}_{:08x}", fastrand::u32(..)),
        };
        tokio::select! {
            biased;
            ended = lead(&cx) => ended,
            ended = server::serve(&cx) => ended,
            () = cache::follow(&cx) => Err(Stop::unfinished("the watches ended")),
        }
    });
    for finding in ended.err().iter().flat_map(|stop| &stop.0) {
        log(Severity::Error.name(), &finding.message, None);
        report.fail_silently();
    }
    Ok(())
}

/// Waits to be the leader, and works until it is told to stop or loses the Lease.
async fn lead(cx: &Context<'_>) -> Result<(), Stop> {
    let stop = crate::signal::stop_requested()?.shared();
    let namespace = cx.args.lease_namespace.as_deref().unwrap_or(cx.cluster.transport.namespace());
    let duration = Duration::from_secs(cx.args.lease_duration.into());
    let mut lease = Lease::new(&cx.cluster.transport, namespace, &cx.identity, duration);
    let mode = if cx.args.apply { "applying what opts in" } else { "reporting only" };
    log("info", &format!("started as `{}`, {mode}", cx.identity), None);
    let ready = async {
        while !cx.cache.borrow().is_complete() {
            cx.stirred.notified().await;
        }
        lease.acquire().await;
    };
    tokio::select! {
        () = stop.clone() => {}
        () = ready => {
            cx.is_leader.set(true);
            log("info", "leading", None);
            tokio::select! {
                // After a pause, the Lease must be looked at before any pass goes on.
                biased;
                () = lease.keep() => return Err(Stop::unfinished("the Lease could not be renewed, so another replica may lead")),
                () = work(cx, stop) => {}
            }
        }
    }
    lease.release().await;
    log("info", "stopped", None);
    Ok(())
}

async fn work(cx: &Context<'_>, stop: impl Future<Output = ()>) {
    let (mut stop, mut running) = (std::pin::pin!(stop), FuturesUnordered::new());
    let resync = Duration::from_secs(cx.args.resync.into());
    loop {
        let has_room = |running: usize| running < cx.args.max_calls.max(4).into();
        while let Some(key) = has_room(running.len()).then(|| cx.queue.borrow_mut().take(Instant::now())).flatten() {
            running.push(async move { (reconcile::pass(cx, &key).await, key) });
        }
        let due = cx.queue.borrow().next_due().filter(|_| has_room(running.len()));
        tokio::select! {
            biased;
            () = &mut stop => break,
            Some((next, key)) = running.next() => {
                let result = if next == Next::Retry { "retry" } else { "settled" };
                *cx.passes.borrow_mut().entry((key.resource.kind, result)).or_default() += 1;
                cx.queue.borrow_mut().finish(&key, next, resync, Instant::now());
            }
            () = cx.stirred.notified() => {}
            () = sleep_until(due.unwrap_or(Instant::now() + resync)) => {}
        }
    }
    if timeout(GRACE, running.count()).await.is_err() {
        log("warning", "passes were cut short; the next leader goes on from there", None);
    }
}
