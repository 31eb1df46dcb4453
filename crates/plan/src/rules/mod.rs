//! Rules about the inputs that need no policy. Each has its own file, named as the rule is.

mod field_unknown;
mod field_unsupported;
mod principal_has_path;
mod roles_partly_brought;
mod tags_not_propagated;

use tightship_source::Finding;

use crate::forecast::Release;
use crate::input::InstallConfig;
pub(crate) use field_unknown::check as check_fields;
pub(crate) use principal_has_path::check as check_principal_paths;
pub(crate) use tags_not_propagated::fix as propagation_fix;

/// The rules that concern the installer, and so `check` alone. `release` is there if the user chose one.
pub(crate) fn check_install_config(config: &InstallConfig, release: Option<Release>) -> Vec<Finding> {
    let single = [tags_not_propagated::check(config), roles_partly_brought::check(config)];
    single.into_iter().flatten().chain(field_unsupported::check(config, release)).collect()
}
