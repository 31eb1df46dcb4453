//! Remedies in a HostedCluster and its NodePools.

use tightship_call::Avoidable;
use tightship_guardrails::Refusal;

use crate::Remedy;

pub(super) fn remedy(refusal: &Refusal, avoidable: Option<Avoidable>) -> Option<Remedy> {
    let keys = refusal.tested_tags();
    Some(match refusal.actor.as_str() {
        "node-pool" if refusal.tests("ec2:MetadataHttpTokens") => Remedy::NodePoolTokens,
        "node-pool" if refusal.tests("ec2:Encrypted") => Remedy::NodePoolEncryption,
        "node-pool" if refusal.tests("ec2:InstanceType") => Remedy::NodePoolType,
        _ if !keys.is_empty() && refusal.hits.iter().any(|hit| hit.carries_tags) => Remedy::ResourceTags(keys),
        _ => return (avoidable == Some(Avoidable::Link)).then_some(Remedy::ApplyLink),
    })
}
