//! An account's own settings that decide an install, as a snapshot has them. What could not be read is nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tightship_source::Field;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Defaults {
    /// Whether the account's public access block refuses a public bucket policy, or takes its effect away.
    pub blocks_public_policies: Option<bool>,
    /// Whether `AWSServiceRoleForElasticLoadBalancing` exists.
    pub has_balancing_role: Option<bool>,
    pub regions: BTreeMap<String, RegionalDefaults>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RegionalDefaults {
    pub ebs_key: Option<String>,
    pub encrypts_ebs: Option<bool>,
    /// `required`, `optional` or `no-preference`.
    pub http_tokens: Option<String>,
    pub enforces_tokens: Option<bool>,
    /// By their codes in Service Quotas.
    pub quotas: BTreeMap<String, Allowance>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    pub limit: u64,
    pub used: u64,
}

/// A quota that an install is known to hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quota {
    pub service: &'static str,
    pub code: &'static str,
    /// One of what it counts.
    pub noun: &'static str,
}

impl Quota {
    pub const VPCS: Quota = Quota { service: "vpc", code: "L-F678F1CE", noun: "VPC" };
    pub const ADDRESSES: Quota = Quota { service: "ec2", code: "L-0263D0A3", noun: "Elastic IP" };
    pub const PROCESSORS: Quota = Quota { service: "ec2", code: "L-1216C47A", noun: "standard On-Demand vCPU" };
    pub const BALANCERS: Quota =
        Quota { service: "elasticloadbalancing", code: "L-69A177A2", noun: "Network Load Balancer" };

    /// The vCPUs that an instance of this type takes from [`Quota::PROCESSORS`], or fewer where its name does not tell.
    pub fn processors(instance_type: &str) -> u64 {
        let (family, size) = instance_type.split_once('.').unwrap_or_default();
        let letters = family.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        match size.strip_suffix("xlarge") {
            _ if !["a", "c", "d", "h", "i", "im", "is", "m", "r", "t", "z"].contains(&letters) => 0,
            Some(times) => 4 * u64::from(times.parse::<u16>().unwrap_or(1)),
            None => 1 + u64::from(size == "large"),
        }
    }
}

impl Defaults {
    pub(crate) fn read(field: Field<'_>) -> Defaults {
        let read = field.node().map(|node| serde_json::from_value(node.to_json()));
        read.and_then(|read| read.map_err(|error| field.reject(format!("`settings` has a fault: {error}"))).ok())
            .unwrap_or_default()
    }

    /// Adds what `other` knows and this does not.
    pub(crate) fn merge(&mut self, other: Defaults) {
        self.blocks_public_policies = self.blocks_public_policies.or(other.blocks_public_policies);
        self.has_balancing_role = self.has_balancing_role.or(other.has_balancing_role);
        self.regions = other.regions.into_iter().chain(std::mem::take(&mut self.regions)).collect();
    }
}
