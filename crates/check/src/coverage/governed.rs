//! What was judged of a cluster on Azure or GCP.

use tightship_call::{Cloud, Credentials, ExpectedCall};
use tightship_guardrails::Governs;
use tightship_inputs::governing::FIRST_FORECAST;
use tightship_inputs::{Cluster, CredentialsMode};
use tightship_source::Coverage;

pub(super) fn of(cluster: &Cluster, calls: &[ExpectedCall]) -> Vec<Coverage> {
    let (account, of) = (cluster.account(), |what: &str| Coverage::of(cluster.spec.subject(), what));
    let is_given = |kind| account.governing.iter().any(|each| each.kind == kind);
    // A snapshot has the answers to the questions that the release which took it asked.
    let has_read =
        |part: &str| account.recording.iter().flat_map(|it| it.answers.0.keys()).any(|key| key.contains(part));
    let (is_known, is_whole) =
        (account.recording.is_some() || !account.governing.is_empty(), cluster.release() >= FIRST_FORECAST);
    let (unknown, give) = ("nothing is known of the account", "a snapshot, or `--live`");
    let rest = match is_whole {
        true => of("the rest of the install").omitted_unless(is_known, unknown, "its policies, or a snapshot"),
        false => of("the rest of the install")
            .omitted("before 4.17 only identities are forecast", "a trial install in the same account"),
    };
    let mut all = vec![of("the installer's calls about identities").omitted_unless(is_known, unknown, give), rest];
    let layers = match cluster.target.cloud {
        Cloud::Azure => vec![
            ("the installer's roles, deny assignments and locks", account.recording.is_some(), give),
            (
                "Azure Policy",
                is_given(Governs::Assignment) || account.recording.is_some(),
                "the assignments, or a snapshot",
            ),
        ],
        _ => vec![
            ("the installer's permissions", has_read("compute.instances.create"), "a new snapshot, or `--live`"),
            ("the organisation policies that were given", is_given(Governs::OrganisationPolicy), ""),
            (
                "the project's other organisation policies",
                has_read("gcp.resourcelocations"),
                "a new snapshot, or `--live`",
            ),
        ],
    };
    let layers =
        layers.into_iter().filter(|(_, is_judged, give)| is_whole && is_known && (*is_judged || !give.is_empty()));
    all.extend(
        layers
            .map(|(what, is_judged, give)| of(what).omitted_unless(is_judged, "nothing that was given has that", give)),
    );
    let has_own =
        calls.iter().any(|each| matches!(each.actor.credentials, Credentials::Unnamed) && each.call.route().is_none());
    let own = of("the operators' own rights")
        .omitted("they have identities of their own, which are not read", "a look at their roles");
    let is_manual = cluster.spec.config().is_some_and(|config| config.mode == CredentialsMode::Manual);
    let ccoctl = of("what ccoctl makes for the operators")
        .omitted("it is forecast only in part, or not at all", "a trial run of it");
    all.extend((has_own && is_known).then_some(own));
    all.into_iter().chain((is_manual && is_known).then_some(ccoctl)).collect()
}
