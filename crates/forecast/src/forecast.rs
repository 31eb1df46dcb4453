//! A cluster's forecast, as a value.

use std::collections::BTreeSet;

use tightship_call::{Cloud, Credentials, Demand, ExpectedCall, OnlyIf, Release, expand};
use tightship_iam::Arn;
use tightship_inputs::{Cluster, Given};
use tightship_source::{Finding, Rule};

use crate::bind::{self, Bound};
use crate::bindings::UnboundError;
use crate::model::PROGRAMS;

#[derive(Clone, Debug, Default)]
pub struct Forecast {
    pub calls: Vec<ExpectedCall>,
    /// What was taken for granted, in sentences.
    pub assumptions: BTreeSet<String>,
    /// What could not be forecast.
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub what: String,
    pub why: String,
}

impl Gap {
    pub fn finding(&self, cluster: &Cluster) -> Finding {
        Finding::new(
            Rule::CallUnknown,
            format!("{} could not be forecast: {}", self.what, self.why),
            cluster.spec.name().span,
        )
    }
}

pub fn forecast(cluster: &Cluster, release: Release) -> Forecast {
    let mut forecast = Forecast::default();
    if let Some(bound) = bind::cluster(cluster, release) {
        forecast.add_programs(cluster, release, bound);
        // With `--only`, the cluster is just the context of what is chosen.
        let pools = cluster.selected_pools().map(|pool| pool.name.span);
        let chosen: BTreeSet<_> = pools.chain(cluster.services().iter().map(|service| service.span)).collect();
        forecast.calls.retain(|each| cluster.is_selected() || chosen.contains(&each.origin));
    }
    forecast.calls.extend(bind::requests(cluster));
    let is_unread = |given: &&Given<Arn>| !cluster.snapshot().policies.contains_key(given.value.as_str());
    if let Some(boundary) =
        cluster.settings.roles.boundary.as_ref().filter(is_unread).filter(|_| cluster.target.cloud == Cloud::Aws)
    {
        forecast.assumptions.insert(format!(
            "the boundary `{}` leaves the roles what they need; a snapshot has its text",
            boundary.value
        ));
    }
    forecast
}

impl Forecast {
    fn add_programs(&mut self, cluster: &Cluster, release: Release, bound: Bound) {
        for program in PROGRAMS.iter().filter(|program| program.clusters.contains(&bound.kind)) {
            let actor = bound.actor(&program.actor);
            for entry in program.entries.iter().filter(|entry| entry.holds_in(release)) {
                let actor = actor.ok_or_else(|| UnboundError(program.actor.clone()));
                match actor.and_then(|actor| program.expect(entry, actor, &bound.bindings, &cluster.target)) {
                    Ok(calls) => self.calls.extend(calls),
                    Err(UnboundError(name)) => self.gaps.push(Gap {
                        what: format!("the calls `{}/{}`", program.actor, entry.id),
                        why: format!("tightship's model has no value for `{name}`, which is a bug"),
                    }),
                }
            }
        }
        self.calls.extend(bound.listed);
        self.drop_needed_permissions(bound.unused_if);
        self.assumptions.extend(bound.assumptions);
    }

    /// Keeps only those listed permissions that no certain call with the same credentials needs anyway.
    fn drop_needed_permissions(&mut self, unused_if: Option<&str>) {
        let holder = |each: &ExpectedCall| {
            (!matches!(each.actor.credentials, Credentials::Caller)).then(|| each.actor.name.clone())
        };
        let certain = self.calls.iter().filter(|each| each.demand != Demand::Listed && each.only_if.is_none());
        let needs = |each: &ExpectedCall| {
            expand(&each.call).into_iter().map(|row| (holder(each), row.action.to_lowercase())).collect::<Vec<_>>()
        };
        let mut needed: BTreeSet<_> = certain.flat_map(needs).collect();
        self.calls.retain(|each| {
            each.demand != Demand::Listed || needed.insert((holder(each), each.call.action().to_lowercase()))
        });
        for each in self.calls.iter_mut().filter(|each| each.demand == Demand::Listed) {
            each.only_if = unused_if.map(|case| OnlyIf::Case(case.to_owned()));
        }
    }
}
