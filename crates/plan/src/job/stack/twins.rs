//! What two runs at once, or a listing that lagged, have made twice.

use std::collections::BTreeSet;

use tightship_call::Param;
use tightship_source::{Finding, Rule};

use super::groups;
use super::shape::Stack;
use crate::Planner;
use crate::planner::Twin;

fn named(twins: &[Twin]) -> String {
    twins.iter().map(|twin| format!("{} (`{}`)", twin.subject, twin.id)).collect::<Vec<_>>().join(", ")
}

impl Stack<'_> {
    /// Removes the twins that nothing uses, and names the rest. `zone` is the private zone that is kept.
    pub(super) fn tidy_twins(&self, cx: &mut Planner<'_, '_>, zone: Option<&Param>) {
        let (twins, origin) = (std::mem::take(&mut cx.twins), self.config.name.span);
        let vpcs: BTreeSet<_> = twins.iter().filter_map(|twin| twin.elsewhere.clone()).collect();
        let (occupied, vacant): (Vec<_>, Vec<_>) = vpcs.into_iter().partition(|vpc| self.is_occupied(cx, vpc));
        let is_used = |twin: &Twin| twin.is_used || twin.elsewhere.as_ref().is_some_and(|vpc| occupied.contains(vpc));
        let (used, idle): (Vec<_>, Vec<_>) = twins.into_iter().partition(is_used);
        let stays = |what: String| Finding::new(Rule::LeftBehind, format!("there is a second {what}"), origin);
        if !used.is_empty() {
            let finding = stays(named(&used)).note("it may be in use, so it stays");
            cx.report(finding.help("remove it once nothing needs it; `destroy` removes both"));
        }
        if let Some(own) = self.own_network().filter(|_| !idle.is_empty()) {
            cx.tidy(stays(named(&idle)), |cx| {
                let emptied = self.remove_groups(cx, &groups::NAMES, |vpc| vacant.iter().any(|each| each == vpc));
                own.remove(cx, &self.shared, |id| idle.iter().any(|twin| twin.id == id), &emptied);
            });
        }
        let zones = zone.filter(|_| occupied.is_empty() && !self.config.has("hostedZone"));
        for mut twin in zones.map(|kept| self.private_zone().twins(cx, &self.site, kept)).into_iter().flatten() {
            let finding = stays(format!("private zone (`{}`)", twin.id().text().unwrap_or_default()));
            cx.tidy(finding.clone(), |cx| {
                if !self.remove_zone(cx, &mut twin).1.is_empty() {
                    cx.report(finding.note("it holds records that tightship did not make, so it stays"));
                }
            });
        }
    }
}
