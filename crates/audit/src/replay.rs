//! Recorded calls, judged again under other policies.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use tightship_iam::Arn;
use tightship_plan::Target;
use tightship_plan::aws::{Actor, Occasion, Tally};
use tightship_source::{Finding, Span, count};

use crate::Ledger;

/// The findings for the calls that `actor_for` each principal would be refused.
pub fn replay(
    ledger: &Ledger,
    actor_for: impl Fn(&Arn, &Target) -> Actor,
    assumptions: &mut BTreeSet<String>,
) -> Vec<Finding> {
    let (recorded, mut passed_over) = (ledger.recorded(), 0);
    let mut judges: BTreeMap<&str, (Actor, Tally)> = BTreeMap::new();
    for (number, each) in recorded.iter().enumerate() {
        // A service's call has keys, such as `aws:CalledVia`, that its record does not give.
        let Some(arn) = each.first.principal.parse::<Arn>().ok().filter(|_| !each.is_by_a_service) else {
            passed_over += 1;
            continue;
        };
        let (actor, tally) = judges
            .entry(&each.first.principal)
            .or_insert_with(|| (actor_for(&arn, &each.call.target), Tally::default()));
        tally.judge(actor, &each.call, &Occasion { number, ..Occasion::at(Span::NOWHERE) });
    }
    if passed_over > 0 {
        assumptions.insert(format!(
            "{} by services or web identities would pass; they were not replayed",
            count(passed_over, "call")
        ));
    }
    let cited = |(finding, numbers): (Finding, BTreeSet<usize>)| {
        let events: Vec<_> =
            numbers.iter().filter_map(|number| recorded.get(*number)).map(|each| &each.first).collect();
        let calls = events
            .iter()
            .map(|each| json!({"eventID": &*each.id, "time": each.time.to_string(), "action": &*each.action}));
        let finding = finding.note(format!("this holds for {}", count(events.len(), "distinct recorded call")));
        Some(events.first()?.cite(finding.field("calls", calls.collect::<Vec<_>>())))
    };
    judges.values_mut().flat_map(|(_, tally)| tally.numbered_findings()).filter_map(cited).collect()
}
