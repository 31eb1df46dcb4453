//! The installer's pre-check, which chooses how the operators get their credentials if the config does not.

use tightship_call::{Avoidable, Demand};
use tightship_forecast::{Forecast, forecast, forecast_without_minting};
use tightship_inputs::Cluster;
use tightship_source::{Finding, Rule};

use crate::judge;

/// The cluster's forecast in the mode that the installer will settle on, with a warning if that is not its first choice.
pub fn settled_forecast(cluster: &Cluster) -> (Forecast, Option<Finding>) {
    let first = forecast(cluster, cluster.release());
    let trial = first
        .calls
        .iter()
        .filter(|each| each.demand == Demand::Simulated && each.avoidable == Some(Avoidable::Minting));
    let refusals = judge(&Vec::from_iter(trial.cloned()), &cluster.accounts).refusals;
    let Some((refusal, ground)) =
        refusals.iter().filter(|each| each.is_certain).find_map(|each| Some((each, each.policy()?)))
    else {
        return (first, None);
    };
    let message = format!(
        "the installer may not make users, so every operator gets its own key: {} refuses {}",
        ground.source(),
        refusal.what()
    );
    let place = refusal.calls().next().map_or(cluster.spec.name().span, |each| each.origin);
    let warning = Finding::new(Rule::MintingRefused, message, place)
        .related(ground.span, "the deciding statement")
        .note("the calls are forecast as in Passthrough mode")
        .help(
            "set `credentialsMode` to Passthrough if that is what you want, or to Manual to give each operator a role",
        );
    (forecast_without_minting(cluster, cluster.release()), Some(refusal.with_fields(warning)))
}
