//! The caller is not among the principals of a snapshot that should have it.

use tightship_iam::LayerKind;
use tightship_inputs::Cluster;
use tightship_source::{Coverage, Finding, Rule};

pub(super) const RULE: Rule = Rule::NotJudged;

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let (account, snapshot) = (cluster.account(), cluster.snapshot());
    let missing = || {
        let (config, caller) = (cluster.to_install_on_aws()?, account.caller.as_ref()?);
        let has_another = snapshot.caller.as_ref().is_some_and(|own| !own.same_principal(caller));
        let is_unlisted = snapshot.has_every_role && caller.kind().ends_with("role");
        let policies = Coverage::of(cluster.spec.subject(), "the installer's policies").omitted(
            format!("the snapshot does not have `{caller}`"),
            "take the snapshot as that caller, give `--policy`, or correct `--caller`",
        );
        ((has_another || is_unlisted) && !account.knows(LayerKind::Identity))
            .then(|| Finding::not_judged(policies, config.name.span))
    };
    Vec::from_iter(missing())
}
