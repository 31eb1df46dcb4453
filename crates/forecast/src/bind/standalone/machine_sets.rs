//! The launches that MachineSets lead to, and those of a running cluster of which none was given.

use tightship_call::{Param, params};
use tightship_iam::text::{ANY, ID};
use tightship_inputs::{Disk, MachineSet, Pool};

use super::identities::Machines;
use super::install::{Install, any_tags};
use crate::bind::common;
use crate::bind::volumes::KeyUse;
use crate::bindings::Bindings;

const REPLACED: &str = "a control plane machine is replaced";

impl Install<'_> {
    fn sets_like(&self, pool: &Pool) -> impl Iterator<Item = &MachineSet> {
        let is_control_plane = pool.is_control_plane();
        self.cluster.machine_sets.iter().filter(move |set| set.pool.is_control_plane() == is_control_plane)
    }

    /// Whether the config's pool says nothing of the machines any more.
    pub(super) fn is_superseded(&self, pool: &Pool) -> bool {
        self.config.is_a_stand_in() || (self.cluster.is_followed && self.sets_like(pool).next().is_some())
    }

    /// The case outside of which none of its machines is launched. In a running cluster any machine may fail.
    fn case_of(&self, set: &MachineSet) -> Option<&'static str> {
        match (set.pool.is_control_plane(), set.pool.machine.replicas == Some(0)) {
            (true, is_inactive) => (is_inactive || !self.cluster.is_followed).then_some(REPLACED),
            (false, is_empty) => is_empty.then_some("the MachineSet, which has no replicas, is scaled up"),
        }
    }

    pub(super) fn if_replaced(&self) -> Option<&'static str> {
        let set = self.cluster.machine_sets.iter().find(|set| set.pool.is_control_plane());
        set.map_or(Some(REPLACED), |set| self.case_of(set))
    }

    fn is_encrypted(&self, disk: &Disk) -> Option<bool> {
        (self.cluster.encrypts_by_default() || disk.key.is_some()).then_some(true).or(disk.encrypted)
    }

    pub(super) fn key_uses_of_sets(&self) -> Vec<KeyUse<'_>> {
        let disks = self.cluster.machine_sets.iter().flat_map(|set| set.disks.iter().map(move |disk| (set, disk)));
        let encrypted = disks.filter(|(_, disk)| self.is_encrypted(disk) == Some(true));
        let mut all = Vec::from_iter(encrypted.map(|(set, Disk { key, .. })| {
            let origin = key.as_ref().map_or(set.name.span, |key| key.span);
            KeyUse {
                actor: "machine-api",
                key: key.as_ref().map(|key| key.value.as_str()),
                origin,
                case: self.case_of(set),
            }
        }));
        all.sort_by_key(|each| each.case);
        all
    }

    /// The config's pool that has the same profile, and so tells which role is in it; or else `pool` itself.
    fn holder_of_profile<'p>(&'p self, pool: &'p Pool) -> &'p Pool {
        let has_it = |own: &&Pool| match &pool.profile {
            Some(profile) => self.profile_name(Machines::of(own)) == profile.value,
            None => own.name == pool.name,
        };
        self.config.pools.iter().find(has_it).unwrap_or(pool)
    }

    fn launch_of(&self, set: &MachineSet, zone: &str, disk: &Disk) -> Bindings {
        let (machine, holder) = (&set.pool.machine, Machines::of(self.holder_of_profile(&set.pool)));
        let ebs = params! {
            "Encrypted": self.is_encrypted(disk),
            "KmsKeyId": disk.key.as_ref().map(|key| &key.value),
            "VolumeSize": disk.size,
            "VolumeType": disk.kind.as_ref(),
            "Iops": disk.iops,
            "Throughput": disk.throughput,
        };
        let default = || self.cluster.defaults()?.http_tokens.clone().filter(|own| own != "no-preference");
        let groups = machine.groups.iter().map(|group| group.value.clone()).chain([format!("sg-{ID}")]);
        let launch = params! {
            "ImageId": machine.image.clone().unwrap_or(format!("ami-{ID}")),
            "InstanceType": machine.instance_type.as_ref().map(|given| &given.value),
            "MetadataOptions": params! {"HttpTokens": machine.tokens.as_ref().map(|it| it.value.to_lowercase()).or_else(default)},
            "BlockDeviceMappings": [params! {"Ebs": ebs}],
            "NetworkInterfaces": [params! {"AssociatePublicIpAddress": set.has_public_address, "Groups": Param::list(groups)}],
            "IamInstanceProfile": params! {"Name": self.profile_name(holder)},
            "Placement": params! {"AvailabilityZone": zone, "Tenancy": set.tenancy.as_ref()},
            "InstanceMarketOptions": params! {"MarketType": set.market},
        };
        let subnets = set.subnets.iter().map(|id| self.target.arn("ec2", &format!("subnet/{id}")));
        let subnet = if set.subnets.is_empty() {
            self.subnet_for("ClusterNode")
        } else {
            params! {"arns": Param::list(subnets)}
        };
        // Hive copies the ClusterDeployment's tags into its MachineSets. The machine API adds the Infrastructure's.
        let inherited = if set.kind == MachineSet::OF_HIVE { self.user_tags() } else { self.propagated_tags() };
        self.identity(holder)
            .moved_to(set.name.span)
            .set("launch", launch)
            .set("image", common::image(self.target, true))
            .set("subnet", subnet)
            .set("controlPlane", set.pool.is_control_plane())
            .set("case", self.case_of(set))
            .set("machineTags", &inherited.and(&set.tags))
    }

    /// A worker of which nothing is known but its cluster.
    fn any_launch(&self) -> Bindings {
        let (span, any) = (self.config.name.span, ANY.to_string());
        let launch = params! {
            "ImageId": format!("ami-{ID}"),
            "InstanceType": ID.to_string(),
            "MetadataOptions": params! {"HttpTokens": &any},
            "BlockDeviceMappings": [params! {"Ebs": params! {"Encrypted": &any, "VolumeType": &any, "VolumeSize": &any}}],
            "NetworkInterfaces": [params! {"Groups": [format!("sg-{ID}")]}],
            "IamInstanceProfile": params! {"Name": ID.to_string()},
            "Placement": params! {"AvailabilityZone": format!("{}{ID}", self.target.region), "Tenancy": &any},
            "InstanceMarketOptions": params! {"MarketType": &any},
        };
        Bindings::at(span)
            .set("role", params! {"arns": [&self.target.iam_arn("role", &format!("/{ANY}"), &ID.to_string())]})
            .set("launch", launch)
            .set("image", common::image(self.target, true))
            .set("subnet", self.subnet_for("ClusterNode"))
            .set("controlPlane", false)
            .set("case", Param::Null)
            .set("machineTags", &self.user_tags().and(&any_tags()))
    }

    /// One launch for each set, zone and disk, since a call is expanded with one volume.
    pub(super) fn launches_of_sets(&self) -> Vec<Bindings> {
        let launches = |set: &MachineSet| {
            let zones = &set.pool.machine.zones;
            let any = zones.is_empty().then(|| format!("{}{ID}", self.target.region));
            let places = zones.iter().chain(&any).flat_map(|zone| set.disks.iter().map(move |disk| (zone, disk)));
            Vec::from_iter(places.map(|(zone, disk)| self.launch_of(set, zone, disk)))
        };
        let sets = &self.cluster.machine_sets;
        let is_unknown = self.config.is_a_stand_in() && sets.iter().all(|set| set.pool.is_control_plane());
        sets.iter().flat_map(launches).chain(is_unknown.then(|| self.any_launch())).collect()
    }
}
