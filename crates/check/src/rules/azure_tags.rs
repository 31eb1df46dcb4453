//! The installer takes fewer tags on Azure than Azure itself does.

use tightship_call::Cloud;
use tightship_inputs::Cluster;
use tightship_source::{Finding, Rule};

pub(super) const RULE: Rule = Rule::TagInvalid;

fn is_taken(key_or_value: &str) -> bool {
    !key_or_value.contains(' ')
}

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let config = cluster.spec.config().filter(|_| cluster.target.cloud == Cloud::Azure);
    let tags = config.into_iter().flat_map(|config| &config.user_tags);
    let refused = tags.filter(|tag| !is_taken(&tag.key) || !is_taken(&tag.value));
    let message = |key| format!("the tag `{key}` holds a space, which the installer refuses on Azure");
    let help = "leave it out, and have a `modify` policy add it";
    refused.map(|tag| Finding::new(RULE, message(&tag.key), tag.span).help(help)).collect()
}
