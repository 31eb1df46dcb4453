//! `userTags` reach what the installer makes, but what the cluster makes later only if a flag says so.

use tightship_inputs::{Cluster, InstallConfig};
use tightship_source::{Change, Description, Edit, Finding, Key, Rule, Severity};

pub(super) const RULE: Rule = Rule::Own(&Description {
    name: "tags-not-propagated",
    severity: Severity::Warning,
    summary: "An install-config's userTags will not reach what the cluster makes.",
});

pub(super) fn check(cluster: &Cluster) -> Option<Finding> {
    let config = cluster.to_install_on_aws()?;
    (!config.user_tags.is_empty() && !config.propagates_tags()).then(|| {
        Finding::new(RULE, "`userTags` will not reach what the cluster makes later", config.place("userTags"))
            .note("the router's load balancer, its security group, volumes and the registry's bucket will lack them")
            .help("set `propagateUserTags: true` beside them")
            .fix(fix(config))
    })
}

/// Sets the flag, unless the config turns it off in so many words.
pub(crate) fn fix(config: &InstallConfig) -> Vec<Edit> {
    let path = ["platform", "aws", "propagateUserTags"].map(Key::from);
    Vec::from_iter((!config.has("propagateUserTags")).then(|| config.document.edit(&path, Change::Set(true.into()))))
}
