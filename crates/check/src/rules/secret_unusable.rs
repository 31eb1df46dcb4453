//! An operator's Secret gives it no credentials for the cluster's account.

use tightship_iam::text::has_holes;
use tightship_inputs::{Cluster, OperatorSecret};
use tightship_source::{Description, Finding, Rule, Severity};

pub(super) const RULE: Rule = Rule::Own(&Description {
    name: "secret-unusable",
    severity: Severity::Error,
    summary: "An operator's Secret gives no credentials for the cluster's account.",
});

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let account = Some(cluster.account().id.as_str()).filter(|id| !has_holes(id) && !cluster.account_is_guessed);
    let unusable = |secret: &OperatorSecret| {
        let elsewhere = secret.role.as_ref().map(|role| role.account()).zip(account).filter(|(its, own)| its != own);
        let elsewhere =
            elsewhere.map(|(its, own)| format!("its role is in account {its}, and the cluster is in {own}"));
        let fault = secret.fault.map(str::to_owned).or(elsewhere)?;
        let message = format!("the Secret `{}/{}` cannot be used: {fault}", secret.namespace, secret.name);
        let help = "write it as `tightship apply` or ccoctl does, for this cluster";
        Some(Finding::new(RULE, message, secret.span).help(help).unquoted())
    };
    let mounted = tightship_forecast::mounts(cluster);
    let is_mounted = |secret: &&OperatorSecret| mounted.iter().any(|mount| mount.is(secret));
    cluster.secrets.iter().filter(is_mounted).filter_map(unusable).collect()
}
