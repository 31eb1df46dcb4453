//! Bringing a role for one pool suggests that the installer may not make roles, yet it will try for the others.

use tightship_inputs::Cluster;
use tightship_source::{Description, Finding, Rule, Severity};

pub(super) const RULE: Rule = Rule::Own(&Description {
    name: "roles-partly-brought",
    severity: Severity::Warning,
    summary: "Some pools bring a role and others do not.",
});

pub(super) fn check(cluster: &Cluster) -> Option<Finding> {
    let config = cluster.to_install_on_aws()?;
    let brought = config.pools.iter().find_map(|pool| pool.profile.as_ref().or(pool.role.as_ref()))?;
    let bare = config.pools.iter().find(|pool| pool.profile.is_none() && pool.role.is_none())?;
    let message = format!("the pool `{}` brings no role, so the installer will still make one", bare.name);
    let finding = Finding::new(RULE, message, bare.span).related(brought.span, "this pool brings its own");
    Some(finding.help("set `iamRole` or `iamProfile` on every pool, or once in `defaultMachinePlatform`"))
}
