//! The calls that a cluster's verdict rests on.

use std::collections::BTreeSet;

use tightship_call::{Actor, Credentials, ExpectedCall, Reader};
use tightship_forecast::existing_credentials;
use tightship_inputs::Cluster;
use tightship_plan::job::{self, Hosted, Requests};
use tightship_plan::{Goal, Options, Step};

use crate::settled_forecast;

/// Other programs' calls.
pub(crate) fn forecast(cluster: &Cluster) -> Vec<ExpectedCall> {
    settled_forecast(cluster).0.calls
}

fn steps(cluster: &Cluster, options: &Options) -> Vec<Step> {
    job::plan(cluster, options, Goal::Apply, &mut Reader::offline()).steps
}

fn by_the_caller(step: &Step) -> ExpectedCall {
    ExpectedCall::certain(&Actor::new("caller", Credentials::Caller), step.call.clone(), step.origin)
}

/// All that `apply` would send to an empty account.
pub(crate) fn planned(cluster: &Cluster, options: &Options) -> Vec<ExpectedCall> {
    steps(cluster, options).iter().map(by_the_caller).collect()
}

/// Those of the `steps` that make the operators' roles. Nothing but tightship, or its export, makes the roles that no
/// `rolesRef` brings, so its calls for them count too.
pub(crate) fn for_roles(cluster: &Cluster, options: &Options, steps: &[Step]) -> Vec<ExpectedCall> {
    let hosted = Hosted::of(cluster, options).into_iter().flat_map(|hosted| hosted.operator_roles());
    let hosted = hosted
        .filter(|each| each.brought.is_none() && !cluster.settings.programs.cli_makes_roles())
        .map(|each| each.role.origin);
    let requested = Requests::of(cluster, options)
        .into_iter()
        .flat_map(|requests| requests.roles())
        .filter(|(request, ..)| existing_credentials(request, cluster).is_none())
        .map(|(_, role, _)| role.origin);
    let origins = BTreeSet::from_iter(hosted.chain(requested).filter(|_| !cluster.is_followed));
    steps.iter().filter(|step| origins.contains(&step.origin)).map(by_the_caller).collect()
}

/// All that `check` judges.
pub(crate) fn all(cluster: &Cluster, options: &Options) -> Vec<ExpectedCall> {
    [forecast(cluster), for_roles(cluster, options, &steps(cluster, options))].concat()
}
