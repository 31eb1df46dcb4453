//! The operator's log: one line of JSON on stderr for each event.

use std::fmt;

use serde_json::Value as Json;
use tightship_source::Severity;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use super::key::Key;

/// `time`, `level`, `message`, and the event's own fields, with the levels named as findings' severities are.
struct Line;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Line {
    fn format_event(&self, _: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "info",
        };
        let mut line = vec![("time", jiff::Timestamp::now().to_string()), ("level", level.to_owned())];
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| line.push((field.name(), format!("{value:?}"))));
        writeln!(writer, "{}", Json::from_iter(line))
    }
}

/// The libraries' own events are left out, since they may quote a request with its credentials.
pub(super) fn start() {
    let lines =
        tracing_subscriber::fmt::layer().event_format(Line).with_writer(std::io::stderr).log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("tightship", Level::INFO)).init();
}

/// Logs at the level of a finding's severity, about an object if there is one.
pub(super) fn tell_of(key: Option<&Key>, severity: Severity, message: &str) {
    let [kind, namespace, name] = [0, 1, 2].map(|part| Some(tracing::field::display(key?.labels().get(part)?.1)));
    match severity {
        Severity::Error => tracing::error!(kind, namespace, name, "{message}"),
        Severity::Warning => tracing::warn!(kind, namespace, name, "{message}"),
        Severity::Note => tracing::info!(kind, namespace, name, "{message}"),
    }
}
