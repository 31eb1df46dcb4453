//! The calls that other programs will make for a cluster, and which of them will be refused.
//!
//! The calls are data (`data/*.yaml`). This module binds them to the user's files, gives each to the actor that
//! makes it, and puts them through the same expansion and evaluation as tightship's own.

mod advice;
mod cast;
mod common;
mod hosted;
mod install;
mod model;
mod release;
mod scope;

use std::collections::BTreeSet;

use tightship_iam::{Layer, Policy};
use tightship_source::Finding;

use crate::aws::{Actor, Occasion, Tally, expand};
use crate::job::Work;
use crate::{Call, Goal, Verdict};
use cast::Cast;
use model::Expected;
pub use model::knows;
pub use release::Release;

/// What a forecast found, and how far it can be trusted.
#[derive(Debug, Default)]
pub struct Forecast {
    pub findings: Vec<Finding>,
    pub assumptions: BTreeSet<String>,
    pub actors: BTreeSet<String>,
    pub calls: usize,
    /// How many of them were known with their resources and keys, and not only by their action.
    pub with_context: usize,
    pub denied: usize,
    pub unknown: usize,
}

/// Forecasts every cluster among the inputs. `caller` is who runs the installer.
pub fn forecast(work: &Work<'_>, caller: &Actor, release: Option<Release>) -> Forecast {
    let mut forecast = Forecast::default();
    for cluster in &work.clusters {
        let install = install::Install::new(work, cluster, caller, release);
        let (expected, cast) = (install.expected(), install.cast());
        forecast.findings.extend(install.static_findings());
        forecast.assumptions.extend(install.assumptions());
        forecast.judge(&expected, &cast, |objection| advice::for_install(objection, &expected, &install));
    }
    let known = &work.inputs.snapshot;
    for each in &work.hosted {
        let hosted = hosted::HostedForecast {
            work,
            hosted: each,
            release: release.or(each.spec.release).unwrap_or(Release::DEFAULT),
        };
        let expected = hosted.expected();
        forecast.findings.extend(crate::rules::check_principal_paths(each, hosted.release));
        forecast.assumptions.insert(format!("the release of `{}` is {}", each.spec.name.value, hosted.release));
        forecast.assumptions.extend(
            each.pools
                .is_empty()
                .then(|| "no machines are launched; give the NodePools to have that checked".to_owned()),
        );
        forecast.judge(&expected, &hosted.cast(caller), |objection| hosted.advise(objection, &expected));
    }
    if let Some(requests) = &work.requests {
        let (mut cast, mut expected) = (Cast::default(), Vec::new());
        for (name, role, arn) in requests.roles() {
            hosted::cast_role(&mut cast, name, &arn, Some(&role), caller, known);
            expected.extend(hosted::permissions(name, &role, &requests.target));
        }
        forecast.judge(&expected, &cast, |objection| advice::finding(objection, None));
    }
    if let Some(boundary) =
        work.inputs.settings.roles.boundary.as_ref().filter(|given| !known.policies.contains_key(given.value.as_str()))
    {
        forecast.assumptions.insert(format!(
            "the boundary `{}` leaves the roles what they need; a snapshot has its text",
            boundary.value
        ));
    }
    forecast.findings.extend(own_calls(work, caller));
    forecast
}

/// Nothing but tightship, or its export, makes the roles that no `rolesRef` brings, so its own calls are checked too.
fn own_calls(work: &Work<'_>, caller: &Actor) -> Vec<Finding> {
    let wanted = work
        .hosted
        .iter()
        .flat_map(|hosted| hosted.operator_roles())
        .filter(|each| each.brought.is_none())
        .map(|each| each.role.origin);
    let origins: Vec<_> = wanted
        .chain(work.requests.iter().flat_map(|requests| requests.roles()).map(|(_, role, _)| role.origin))
        .collect();
    if origins.is_empty() || work.options.is_operator {
        return Vec::new();
    }
    let (caller, mut tally) = (caller.renamed("caller"), Tally::default());
    for step in work.offline(Goal::Apply).steps.iter().filter(|step| origins.contains(&step.origin)) {
        tally.judge(&caller, &step.call, &Occasion::at(step.origin));
    }
    tally.take().iter().map(|objection| objection.finding(objection.own_way_out())).collect()
}

/// The calls that are made with the installer's credentials, and the permissions that its pre-check asks for.
pub fn installer_calls(work: &Work<'_>, caller: &Actor, release: Option<Release>) -> Vec<Call> {
    let of_cluster = |cluster| {
        let install = install::Install::new(work, cluster, caller, release);
        let cast = install.cast();
        install
            .expected()
            .into_iter()
            .filter(move |each| cast.uses_callers_credentials(&each.actor))
            .map(|each| each.call)
    };
    work.clusters.iter().flat_map(of_cluster).collect()
}

/// An actor whose own policies are taken to be sufficient, because nothing says what they are.
pub fn presuming_enough(actor: Actor) -> Actor {
    actor.holding(Layer::of([Policy::allow_all("assumed policy")]))
}

impl Forecast {
    fn judge(&mut self, expected: &[Expected], cast: &Cast, advise: impl Fn(&crate::aws::Objection) -> Finding) {
        let mut tally = Tally::default();
        for (number, each) in expected.iter().enumerate() {
            let Some(actor) = cast.actor(&each.actor) else { continue };
            let occasion =
                Occasion { origin: each.origin, phase: Some(each.phase), only_if: each.only_if.clone(), number };
            // A bare permission is not a call, so it implies no other.
            let is_permission = each.listed
                || each.call.facts.iter().any(|fact| fact.kind == "*" && fact.tags.0.is_empty() && each.call.partial);
            let judge = |tally: &mut Tally, occasion: &Occasion| {
                if is_permission {
                    tally.judge_action(actor, &each.call, occasion)
                } else {
                    tally.judge(actor, &each.call, occasion)
                }
            };
            // What is listed but never called cannot depend on a request's details, so only a flat refusal counts.
            if each.listed && judge(&mut Tally::default(), &Occasion::at(each.origin)) != Verdict::Denied {
                continue;
            }
            let verdict = judge(&mut tally, &occasion);
            self.actors.insert(actor.name.clone());
            self.calls += 1;
            self.with_context +=
                usize::from(!each.call.partial || expand(&each.call).iter().all(|row| row.resources == ["*"]));
            self.denied += usize::from(verdict == Verdict::Denied);
            self.unknown += usize::from(verdict == Verdict::Unknown);
        }
        self.findings.extend(tally.take().iter().map(advise));
    }
}
