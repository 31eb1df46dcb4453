//! The account's quotas leave no room for the cluster.

use std::collections::BTreeSet;

use tightship_guardrails::Quota;
use tightship_inputs::{Cluster, InstallConfig, Pool};
use tightship_source::{Description, Finding, Rule, Severity, count};

pub(super) const RULE: Rule = Rule::Own(&Description {
    name: "quota-short",
    severity: Severity::Error,
    summary: "A quota of the account has less left than the install needs.",
});

/// The least that the install needs of each. Every region has at least two zones.
fn needs(config: &InstallConfig) -> [(Quota, u64); 4] {
    let pools = || config.pools.iter().filter(|pool| pool.name != "edge");
    let processors = |pool: &Pool| {
        let each = Quota::processors(
            &pool.machine.instance_type.as_ref().map_or(pool.default_type(), |given| given.value.clone()),
        );
        let machines = u64::try_from(pool.machine.replicas.unwrap_or(3)).unwrap_or(0);
        // The bootstrap machine is like one of the control plane's.
        each.saturating_mul(machines.saturating_add(pool.is_control_plane().into()))
    };
    let zones = BTreeSet::from_iter(pools().flat_map(|pool| &pool.machine.zones)).len() as u64;
    let (makes_vpc, any_zone) =
        (u64::from(config.subnets.is_empty()), pools().any(|pool| pool.machine.zones.is_empty()));
    [
        (Quota::VPCS, makes_vpc),
        (Quota::ADDRESSES, makes_vpc * if any_zone { zones.max(2) } else { zones }),
        (Quota::PROCESSORS, pools().map(processors).fold(0, u64::saturating_add)),
        (Quota::BALANCERS, 1 + u64::from(!config.internal) + u64::from(config.nlb)),
    ]
}

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    // Once it has an infra id, what is in use may be the cluster's own.
    let Some(config) = cluster.to_install_on_aws().filter(|_| cluster.infra_id.is_none()) else { return Vec::new() };
    let short = |(quota, needed): (Quota, u64)| {
        let own =
            cluster.defaults()?.quotas.get(quota.code).filter(|own| own.limit.saturating_sub(own.used) < needed)?;
        let needed = count(usize::try_from(needed).unwrap_or(usize::MAX), quota.noun);
        let message = format!(
            "the install needs {needed}, and {} of the {} in `{}` are in use",
            own.used, own.limit, config.region.value
        );
        let help = format!("free some, or ask Service Quotas to raise `{}` of `{}`", quota.code, quota.service);
        Some(Finding::new(RULE, message, config.region.span).help(help))
    };
    needs(config).into_iter().filter_map(short).collect()
}
