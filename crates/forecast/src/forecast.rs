//! A cluster's forecast, as a value.

use std::collections::BTreeSet;

use tightship_call::{Cloud, Credentials, Demand, ExpectedCall, OnlyIf, Release, expand};
use tightship_iam::Arn;
use tightship_inputs::{Cluster, CredentialsMode, Given};
use tightship_source::{Coverage, Finding, Span, listed};

use crate::bind::{self, Bound, OPERATORS};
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

/// Something that the inputs ask for at `span`, and that the forecast does not have.
#[derive(Clone, Debug)]
pub struct Gap {
    pub coverage: Coverage,
    pub span: Span,
}

impl Gap {
    pub fn finding(&self) -> Finding {
        Finding::not_judged(self.coverage.clone(), self.span)
    }
}

pub fn forecast(cluster: &Cluster, release: Release) -> Forecast {
    let (mut forecast, mut actors) = (Forecast::default(), Vec::new());
    if let Some(bound) = bind::cluster(cluster, release) {
        actors.extend(bound.actors.iter().filter(|_| cluster.is_selected()).cloned());
        forecast.add_programs(cluster, release, bound);
        // A running cluster, or one that `--only` leaves out, is just the context of what is chosen.
        let pools = cluster.selected_pools().map(|pool| pool.name.span);
        let classes = cluster.storage_classes.iter().filter(|_| cluster.only.is_none()).map(|class| class.span);
        let chosen: BTreeSet<_> =
            pools.chain(classes).chain(cluster.services().iter().map(|service| service.span)).collect();
        forecast.calls.retain(|each| cluster.is_selected() || chosen.contains(&each.origin));
    }
    forecast.account_for_operators(cluster);
    forecast.calls.extend(bind::requests(cluster, &actors));
    forecast.drop_needed_permissions();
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
                    Err(UnboundError(name)) => {
                        let coverage =
                            Coverage::of(cluster.spec.subject(), format!("the calls `{}/{}`", program.actor, entry.id))
                                .omitted(
                                    format!("tightship's model has no value for `{name}`"),
                                    "this is a bug; please report it",
                                );
                        self.gaps.push(Gap { coverage, span: cluster.spec.name().span });
                    }
                }
            }
        }
        self.calls.extend(bound.listed);
        for each in self.calls.iter_mut().filter(|each| each.demand == Demand::Listed) {
            each.only_if = bound.unused_if.map(|case| OnlyIf::Case(case.to_owned()));
        }
        self.assumptions.extend(bound.assumptions);
    }

    /// In Manual mode someone must make the operators' credentials before the install, and the installer does not check.
    fn account_for_operators(&mut self, cluster: &Cluster) {
        let Some(config) = cluster.to_install_on_aws().filter(|config| config.mode == CredentialsMode::Manual) else {
            return;
        };
        let mut unserved = Vec::new();
        for operator in
            OPERATORS.iter().filter(|operator| self.calls.iter().any(|each| each.actor.name == operator.actor))
        {
            match operator.manual_credentials(cluster) {
                None => unserved.push(operator.actor),
                Some(Credentials::Planned { .. }) => drop(self.assumptions.insert(
                    "`tightship apply` makes the operators' roles, and each CredentialsRequest asks for all that its \
                     operator needs; if ccoctl makes them, give the Secrets that it writes".into(),
                )),
                Some(_) => {}
            }
        }
        if !unserved.is_empty() {
            let why = format!(
                "`credentialsMode` is Manual, and nothing says who makes the credentials of {}",
                listed(unserved)
            );
            let give = "give the CredentialsRequests from `oc adm release extract --credentials-requests --cloud aws`, \
                        or the Secrets that ccoctl wrote for them";
            let coverage = Coverage::of(cluster.spec.subject(), "the operators' own rights").omitted(why, give);
            self.gaps.push(Gap { coverage, span: config.place("credentialsMode") });
        }
    }

    /// Keeps only those listed permissions that no certain call with the same credentials needs anyway.
    fn drop_needed_permissions(&mut self) {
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
    }
}
