//! The calls that were made and not foreseen, the keys that differ, and the certain calls that never came.

use std::collections::{BTreeMap, BTreeSet};

use tightship_audit::Ledger;
use tightship_call::{Authorisation, Demand, ExpectedCall, Need, Phase, expand, is_read};
use tightship_inputs::Cluster;
use tightship_source::{Finding, Rule, Severity, Span, count, listed};

use super::attribute::{Holder, attribute};
use super::keys::{Difference, differences};
use crate::settled_forecast;

/// S3's data events, which a trail has only if it was set up to.
const DATA_EVENTS: [&str; 8] = [
    "s3:AbortMultipartUpload",
    "s3:DeleteObject",
    "s3:GetObject",
    "s3:ListBucket",
    "s3:ListBucketMultipartUploads",
    "s3:ListBucketVersions",
    "s3:ListMultipartUploadParts",
    "s3:PutObject",
];

#[derive(Debug, Default)]
pub struct Comparison {
    pub findings: Vec<Finding>,
    pub assumptions: BTreeSet<String>,
    /// How many distinct calls of the cluster's programs the trail has, and how many of them are as forecast.
    pub calls: usize,
    pub foreseen: usize,
}

/// `is_whole` says that no filter has left out any of the cluster's calls, so that a missing one means something.
pub fn compare(ledger: &Ledger, cluster: &Cluster, is_whole: bool) -> Comparison {
    let (forecast, recorded) = (settled_forecast(cluster).0.calls, ledger.recorded());
    let (holders, strangers) = attribute(cluster, &forecast, &recorded);
    let mut comparison = Comparison::default();
    for holder in &holders {
        comparison.add_made(holder);
        if holder.is_guessed {
            let sentence =
                format!("a principal whose calls name the cluster and fit `{}` best is that program", holder.name);
            comparison.assumptions.insert(sentence);
        }
    }
    if is_whole && comparison.calls > 0 {
        let was_destroyed = holders.iter().any(shows_destroy);
        comparison.findings.extend(holders.iter().flat_map(|holder| not_made(holder, was_destroyed)));
    }
    if strangers > 0 {
        let sentence = format!(
            "the calls of {} are not the cluster's; `--caller` names the installer's",
            count(strangers, "other principal")
        );
        comparison.assumptions.insert(sentence);
    }
    comparison
}

fn subject(action: &str, kind: &str) -> String {
    if kind.is_empty() { format!("`{action}`") } else { format!("`{action}` on `{kind}`") }
}

/// The differences from the nearest of the forecast authorisations, if any is on the same type of resource.
fn nearest(sent: &Authorisation, forecast: &[Authorisation]) -> Option<Vec<Difference>> {
    let alike = forecast.iter().filter(|each| each.kind == sent.kind || each.kind.is_empty() || sent.kind.is_empty());
    alike.map(|each| differences(sent, each)).min_by_key(Vec::len)
}

impl Comparison {
    fn add_made(&mut self, holder: &Holder<'_>) {
        let mut forecast = BTreeMap::<_, Vec<_>>::new();
        for row in holder.expected.iter().flat_map(|each| expand(&each.call)) {
            forecast.entry(row.action.to_lowercase()).or_default().push(row);
        }
        let (mut unforeseen, mut differing) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        // What a service does in a principal's name has keys that its record does not give.
        let made = holder.recorded.iter().filter(|each| !each.is_by_a_service).map(|each| &each.call);
        for call in made.filter(|call| call.action() != "sts:GetCallerIdentity") {
            let mut is_foreseen = true;
            for row in expand(call).into_iter().filter(|row| row.need == Need::Always) {
                match forecast.get(&row.action.to_lowercase()).map(|rows| nearest(&row, rows)) {
                    Some(_) if is_read(&call.operation) => continue,
                    Some(Some(found)) if found.is_empty() => continue,
                    Some(Some(found)) => differing.entry((row.action, row.kind)).or_default().extend(found),
                    Some(None) => drop(unforeseen.insert((row.action, row.kind))),
                    None => drop(unforeseen.insert((row.action, String::new()))),
                }
                is_foreseen = false;
            }
            self.calls += 1;
            self.foreseen += usize::from(is_foreseen);
        }
        for (action, kind) in unforeseen {
            let message = format!("`{}` called {}, which is not forecast", holder.name, subject(&action, &kind));
            let finding = Finding::new(Rule::CallNotForecast, message, Span::NOWHERE).severity(Severity::Warning);
            self.findings.push(about(finding, holder, [action]).field("resourceType", kind));
        }
        for ((action, kind), found) in differing {
            let message =
                format!("`{}` called {} with other keys than are forecast", holder.name, subject(&action, &kind));
            let finding = found
                .iter()
                .map(Difference::sentence)
                .fold(Finding::new(Rule::KeyDiffers, message, Span::NOWHERE), Finding::note);
            let keys = Vec::from_iter(BTreeSet::from_iter(found.into_iter().map(|each| each.key)));
            self.findings.push(about(finding, holder, [action]).field("resourceType", kind).field("keys", keys));
        }
    }
}

fn about(finding: Finding, holder: &Holder<'_>, actions: impl IntoIterator<Item = String>) -> Finding {
    finding.field("actor", holder.name).field("actions", Vec::from_iter(actions))
}

/// The actions of a holder's certain calls in some phases that a trail would show.
fn certain(holder: &Holder<'_>, is_wanted: impl Fn(Phase) -> bool) -> BTreeSet<String> {
    let is_certain = |each: &&&ExpectedCall| {
        each.demand == Demand::Call && each.only_if.is_none() && each.phase.is_some_and(&is_wanted)
    };
    let actions = holder.expected.iter().filter(is_certain).map(|each| each.call.action());
    actions.filter(|action| !DATA_EVENTS.contains(&action.as_str())).collect()
}

fn made(holder: &Holder<'_>) -> BTreeSet<String> {
    holder.recorded.iter().map(|each| each.call.action()).collect()
}

/// Whether it made most of the calls that only a destroy makes.
fn shows_destroy(holder: &Holder<'_>) -> bool {
    let own = &certain(holder, |phase| phase == Phase::Destroy) - &certain(holder, |phase| phase != Phase::Destroy);
    own.intersection(&made(holder)).count() * 2 > own.len()
}

fn not_made(holder: &Holder<'_>, was_destroyed: bool) -> Vec<Finding> {
    if holder.recorded.is_empty() {
        let finding =
            Finding::new(Rule::CallNotMade, format!("the trail has no call of `{}`", holder.name), Span::NOWHERE);
        let help = "give the whole trail of the cluster's region and of the global services, and the operators' Secrets if they have roles";
        let actions = certain(holder, |phase| phase != Phase::Destroy);
        return Vec::from_iter((!actions.is_empty()).then(|| about(finding.help(help), holder, actions)));
    }
    let mut known = made(holder);
    let of_phase = |phase: Phase| {
        let missing = &certain(holder, |own| own == phase) - &known;
        known.extend(missing.iter().cloned());
        let message =
            format!("`{}` is forecast to call {} {}, and did not", holder.name, listed(&missing), phase.when());
        let finding = Finding::new(Rule::CallNotMade, message, Span::NOWHERE).field("phase", phase.name());
        // A running cluster may not have had the occasion yet.
        let severity = if phase == Phase::Running { Severity::Note } else { Severity::Warning };
        (!missing.is_empty()).then(|| about(finding.severity(severity), holder, missing))
    };
    Phase::ALL.into_iter().filter(|phase| was_destroyed || *phase != Phase::Destroy).filter_map(of_phase).collect()
}
