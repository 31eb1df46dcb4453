//! Bringing a role for one pool suggests that the installer may not make roles, yet it will try for the others.

use tightship_source::{Finding, Rule};

use crate::input::InstallConfig;

pub(super) fn check(config: &InstallConfig) -> Option<Finding> {
    let brought = config.pools.iter().find_map(|pool| pool.profile.as_ref().or(pool.role.as_ref()))?;
    let bare = config.pools.iter().find(|pool| pool.profile.is_none() && pool.role.is_none())?;
    let message = format!("the pool `{}` brings no role, so the installer will still make one", bare.name);
    let finding =
        Finding::new(Rule::RolesPartlyBrought, message, bare.span).related(brought.span, "this pool brings its own");
    Some(finding.help("set `iamRole` or `iamProfile` on every pool, or once in `defaultMachinePlatform`"))
}
