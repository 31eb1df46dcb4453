//! The result of the query, whose rows each stand for one or more records.

use std::io::{self, Read};
use std::sync::Arc;

use crate::record::{Identity, Raw, Record, Text};
use crate::scope::Standing;
use crate::sql::{COLUMNS, fingerprint};
use crate::{Ledger, Scope};

/// Reads rows into a ledger, from a file or from Athena's pages.
#[derive(Debug)]
pub struct Rows<'a> {
    name: Arc<str>,
    scope: &'a Scope,
    /// What the rows must have been filtered by, if there are filters now.
    fingerprint: Option<String>,
}

/// Whether a text begins as the query's result does.
pub(crate) fn is_result(start: &[u8]) -> bool {
    COLUMNS.first().is_some_and(|first| start.strip_prefix(b"\"").unwrap_or(start).starts_with(first.as_bytes()))
}

impl<'a> Rows<'a> {
    pub fn new(name: &str, scope: &'a Scope) -> Rows<'a> {
        Rows { name: name.into(), scope, fingerprint: scope.is_filtered().then(|| fingerprint(scope)) }
    }

    /// An empty cell is one that is null. The header is passed over.
    pub fn take(&self, cells: &[&str], ledger: &mut Ledger) -> io::Result<()> {
        let fault = |text: &str| Err(io::Error::other(text));
        let Ok(cells) = <[&str; 18]>::try_from(cells) else {
            return fault("a row has other columns than the query's; give the result as Athena saved it");
        };
        let [filters, has_calls, selected, events, source, name, kind, principal, by_service, code, rest @ ..] = cells;
        let [time, id, account, region, agent, message, request, more] = rest;
        let is_true = |cell: &str| cell.eq_ignore_ascii_case("true");
        match events.parse() {
            _ if cells == COLUMNS => Ok(()),
            _ if self.fingerprint.as_ref().is_some_and(|own| own != filters) => {
                fault("its rows are folded already, so give the filters to `--print-sql`, and here the same or none")
            }
            _ if self.scope.keeps_calls && !is_true(has_calls) => {
                fault("its query kept no calls; run that of `--print-sql`")
            }
            Err(_) => fault("a row's `events` is not a number"),
            Ok(events) => {
                let (text, raw) = (Text::filled, Raw::filled);
                let (response, resources) = if more.starts_with('[') { (None, raw(more)) } else { (raw(more), None) };
                let record = Record {
                    user_identity: Some(Identity::of(principal, is_true(by_service))),
                    event_time: text(time),
                    event_id: text(id),
                    event_type: text(kind),
                    aws_region: text(region),
                    user_agent: text(agent),
                    error_code: text(code),
                    error_message: text(message),
                    recipient_account_id: text(account),
                    request_parameters: raw(request),
                    response_elements: response,
                    resources,
                    ..Record::named(source, name)
                };
                let standing = if is_true(selected) { Standing::Selected } else { Standing::Context };
                ledger.take_as(&record, (standing, events), &self.name, self.scope)
            }
        }
    }

    pub(crate) fn read(&self, input: impl Read, ledger: &mut Ledger) -> io::Result<()> {
        csv::ReaderBuilder::new().flexible(true).from_reader(input).records().try_for_each(|row| {
            let row = row.map_err(io::Error::other)?;
            let line = row.position().map_or(0, csv::Position::line);
            self.take(&Vec::from_iter(&row), ledger).map_err(|error| io::Error::other(format!("line {line}: {error}")))
        })
    }
}
