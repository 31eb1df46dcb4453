//! A Secret names an operator's role, and the account has no such role.

use tightship_inputs::{Cluster, OperatorSecret};
use tightship_source::{Finding, Rule};

/// Anything else that the inputs name and the account lacks has the same name.
pub(super) const RULE: Rule = Rule::BroughtMissing;

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let missing = |secret: &OperatorSecret| {
        let role = secret.role.as_ref().filter(|role| role.account() == cluster.account().id)?;
        let stored = cluster.snapshot().role(role.name());
        let message = match stored {
            Some(entity) if entity.arn != *role => {
                format!("the Secret names `{role}`, but that role is `{}`", entity.arn)
            }
            None if cluster.snapshot().lacks(&format!("role/{}", role.name())) => {
                format!("the role `{role}` does not exist")
            }
            _ => return None,
        };
        Some(Finding::new(RULE, message, secret.span).help("make the role, or correct the Secret").unquoted())
    };
    cluster.secrets.iter().filter_map(missing).collect()
}
