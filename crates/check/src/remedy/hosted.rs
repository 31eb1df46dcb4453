//! Remedies in a HostedCluster and its NodePools.

use tightship_call::Avoidable;
use tightship_guardrails::Refusal;

use super::instance_type::fitting;
use super::kinds::wanted_tags;
use crate::Remedy;

pub(super) fn remedies(refusal: &Refusal, avoidable: Option<Avoidable>) -> Vec<Remedy> {
    let (tags, tests) = (wanted_tags(refusal), |key| refusal.actor == "node-pool" && refusal.tests(key));
    let types = || Remedy::NodePoolType(fitting(refusal.demands("ec2:InstanceType"), false, false));
    let all = [
        tests("ec2:MetadataHttpTokens").then_some(Remedy::NodePoolTokens),
        tests("ec2:Encrypted").then_some(Remedy::NodePoolEncryption),
        tests("ec2:InstanceType").then(types),
        (!tags.is_empty()).then_some(Remedy::ResourceTags(tags)),
        (avoidable == Some(Avoidable::Link)).then_some(Remedy::ApplyLink),
    ];
    all.into_iter().flatten().collect()
}
