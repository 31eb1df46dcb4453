//! The operator's state as Prometheus metrics. They are made at each scrape, so none outlives its object.

use std::sync::atomic::Ordering;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tightship_source::Severity;

use super::Context;

type Labels = Vec<(&'static str, String)>;

/// The encoder escapes nothing, and a role's name may hold a quote.
fn labels<'a>(pairs: impl IntoIterator<Item = (&'static str, &'a str)>) -> Labels {
    let escaped = |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    pairs.into_iter().map(|(name, value)| (name, escaped(value))).collect()
}

pub(super) fn render(cx: &Context<'_>) -> Result<String, std::fmt::Error> {
    let [findings, pending]: [Family<Labels, Gauge>; 2] = Default::default();
    for (key, told) in cx.told.borrow().iter() {
        pending.get_or_create(&labels(key.labels())).set(told.pending as i64);
        for notice in told.notices.iter().filter(|notice| notice.severity != Severity::Note) {
            let own = [("rule", notice.name), ("severity", notice.severity.name())];
            findings.get_or_create(&labels(key.labels().into_iter().chain(own))).inc();
        }
    }
    let [passes, calls]: [Family<Labels, Counter>; 2] = Default::default();
    for ((kind, result), count) in cx.passes.borrow().iter() {
        passes.get_or_create(&labels([("kind", *kind), ("result", *result)])).inc_by(*count);
    }
    for (effect, count) in [("read", &cx.engine.traffic.reads), ("write", &cx.engine.traffic.writes)] {
        calls.get_or_create(&labels([("effect", effect)])).inc_by(count.load(Ordering::Relaxed));
    }
    let leader: Gauge = Gauge::default();
    leader.set(cx.is_leader.get().into());
    let mut registry = Registry::with_prefix("tightship");
    registry.register("findings", "What is or will be refused, and drift, by object and rule", findings);
    registry.register("pending_changes", "Writes that the cloud needs to be as the object asks", pending);
    registry.register("reconciles", "Passes over an object", passes);
    registry.register("aws_calls", "Calls to AWS, retries included", calls);
    registry.register("leader", "Whether this replica leads", leader);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry)?;
    Ok(text)
}
