//! What a stack has, going by its install-config.

use ipnet::IpNet;
use tightship_inputs::{Cluster, Ignition, InstallConfig, Pool};

use crate::aws::resource::ignition_bucket::IgnitionBucket;
use crate::aws::resource::own_network::OwnNetwork;
use crate::job::install::Install;
use crate::owner::Site;

pub(super) const BOOTSTRAP: &str = "bootstrap";
/// Machines in one pool.
pub(super) const MOST_REPLICAS: i64 = 500;

pub(super) struct Stack<'a> {
    pub(super) install: &'a Install<'a>,
    pub(super) config: &'a InstallConfig,
    pub(super) cluster: &'a Cluster,
    /// With the user's tags and ours.
    pub(super) site: Site,
    /// With the cluster's too. It is `shared`, so that `openshift-install destroy` leaves these things to us.
    pub(super) shared: Site,
}

/// The pools that get machines.
pub(super) fn pools(config: &InstallConfig) -> impl Iterator<Item = &Pool> {
    config.pools.iter().filter(|pool| pool.name != "edge" && replicas(pool) != 0)
}

pub(super) fn replicas(pool: &Pool) -> i64 {
    pool.machine.replicas.unwrap_or(3)
}

pub(super) fn machine_names(pool: &Pool) -> impl Iterator<Item = String> {
    (0..replicas(pool).min(MOST_REPLICAS)).map(|number| format!("{}-{number}", pool.name))
}

impl Stack<'_> {
    pub(super) fn name(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.site.owner.cluster)
    }

    pub(super) fn ignition(&self, role: &str) -> Option<&Ignition> {
        self.cluster.ignitions.iter().find(|each| each.role == role)
    }

    pub(super) fn bucket(&self) -> IgnitionBucket {
        IgnitionBucket::new(&self.site, self.config.name.span)
    }

    /// Nothing if the config brings subnets, or has a range that no VPC can have.
    pub(super) fn own_network(&self) -> Option<OwnNetwork> {
        let first = self.config.machine_ranges.first().filter(|_| self.config.subnets.is_empty())?;
        let IpNet::V4(range) = first.value else { return None };
        (16..=24).contains(&range.prefix_len()).then(|| OwnNetwork {
            range,
            zones: pools(self.config).flat_map(|pool| pool.machine.zones.clone()).collect(),
            chooses_zones: pools(self.config).any(|pool| pool.machine.zones.is_empty()),
            is_public: !self.config.internal,
            origin: first.span,
        })
    }
}
