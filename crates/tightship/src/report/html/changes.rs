//! Which cluster a change does what to.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use tightship_source::Severity;

use super::prose::prose;
use crate::report::text::inert;

/// A cause, and what it keeps each cluster from doing, by that cluster's place.
type Column = (String, Severity, BTreeMap<usize, BTreeSet<String>>);

#[derive(Debug)]
pub(crate) struct Changes {
    pub(in crate::report) clusters: Vec<String>,
    pub(in crate::report) columns: Vec<Column>,
}

impl Changes {
    /// The clusters that are worst off come first.
    pub(super) fn table(&self) -> Markup {
        let mut rows = Vec::from_iter(self.clusters.iter().enumerate());
        rows.sort_by_key(|(place, _)| self.columns.iter().take_while(|(.., cells)| !cells.contains_key(place)).count());
        let cell = |place, (_, severity, cells): &Column| {
            let lead = if *severity == Severity::Error { "cannot " } else { "may be unable to " };
            html! {
                @match cells.get(&place) {
                    None => td.none { "no change" },
                    Some(effects) if effects.is_empty() => td class=(severity.name()) { (severity.name()) },
                    Some(effects) => td class=(severity.name()) { @for each in effects { div { (lead) (inert(each)) } } },
                }
            }
        };
        html! {
            @if self.columns.is_empty() { p { "Nothing is newly refused in any cluster." } } @else {
                div.wide { table {
                    tr { td {} @for (title, ..) in &self.columns { th scope="col" { (prose(title)) } } }
                    @for (place, name) in rows {
                        tr { th scope="row" { (inert(name)) } @for column in &self.columns { (cell(place, column)) } }
                    }
                } }
            }
        }
    }
}
