//! A boundary or a role that the cluster counts on cannot be had.

use tightship_call::Cloud;
use tightship_iam::Arn;
use tightship_iam::text::has_holes;
use tightship_inputs::{Cluster, Given};
use tightship_source::{Finding, Rule};

pub(super) const RULE: Rule = Rule::BroughtMissing;

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let account = cluster.target.account.as_str();
    let is_sure = cluster.target.cloud == Cloud::Aws && !has_holes(account) && !cluster.account_is_guessed;
    let boundary =
        cluster.settings.roles.boundary.iter().filter(|it| is_sure && ![account, "aws"].contains(&it.value.account()));
    let foreign = |given: &Given<Arn>| {
        let message = format!(
            "the boundary is a policy of account {}, and no role of {account} can have it",
            given.value.account()
        );
        Finding::new(RULE, message, given.span).help("name this account's own copy of it")
    };
    let is_absent =
        |role: &Given<Arn>| cluster.accounts.snapshot_for(&role.value).lacks(&format!("role/{}", role.value.name()));
    let absent = |role: Given<Arn>| {
        Finding::new(RULE, format!("the role `{}` does not exist", role.value), role.span)
            .help("have the network's owner make it")
    };
    boundary.map(foreign).chain(cluster.spec.assumed_roles().filter(is_absent).map(absent)).collect()
}
