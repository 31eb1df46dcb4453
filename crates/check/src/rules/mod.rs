//! Rules about a cluster that need no policy. Each is a file named as the rule is, with its `RULE` and its `check`.

use std::collections::BTreeSet;

use tightship_inputs::Cluster;
use tightship_source::{Finding, Rule};

macro_rules! rules {
    ($($name:ident)*) => {
        /// The findings of every rule here.
        pub(crate) fn check(cluster: &Cluster) -> Vec<Finding> {
            std::iter::empty()$(.chain($name::check(cluster)))*.collect()
        }

        /// Every rule that a finding can have.
        pub fn all_rules() -> BTreeSet<Rule> {
            Rule::ALL.iter().copied().chain([$($name::RULE),*]).collect()
        }
    };
}

mod azure_tags;
mod brought_missing;
mod caller_missing;
pub(crate) mod field_unsupported;
mod installer_refuses;
mod issuer_unserved;
mod key_unusable;
mod operator_role_missing;
mod operator_role_trust;
mod principal_has_path;
mod quota_short;
mod roles_partly_brought;
mod rosa_refuses;
mod rosa_roles;
mod secret_unusable;
pub(crate) mod tags_not_propagated;

rules! {
    installer_refuses caller_missing secret_unusable operator_role_missing operator_role_trust
    tags_not_propagated roles_partly_brought field_unsupported principal_has_path key_unusable quota_short brought_missing issuer_unserved
    rosa_refuses rosa_roles azure_tags
}
