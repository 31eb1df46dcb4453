//! The launches of the machines, by the installer and by the machine API.

use tightship_call::{Param, params};
use tightship_iam::text::{ANY, ID};
use tightship_inputs::Pool;

use super::identities::Machines;
use super::install::Install;
use crate::bind::common;
use crate::bind::volumes::{self, KeyUse};
use crate::bindings::Bindings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Launcher {
    Terraform,
    ClusterApi,
    MachineApi,
}

/// The case outside of which the machine API launches none of a pool's machines.
fn case(pool: &Pool) -> Option<&'static str> {
    let is_empty = pool.machine.replicas.map_or(pool.name == "edge", |replicas| replicas == 0);
    if pool.is_control_plane() {
        Some("a control plane machine is replaced")
    } else {
        is_empty.then_some("the pool, which has no replicas, is scaled up")
    }
}

fn key_use<'p>(actor: &'static str, pool: &'p Pool, case: Option<&'static str>) -> KeyUse<'p> {
    let key = pool.machine.key.as_ref();
    KeyUse { actor, key: key.map(|key| key.value.as_str()), origin: key.map_or(pool.span, |key| key.span), case }
}

impl Install<'_> {
    fn disk(&self, Machines { pool, is_bootstrap }: Machines<'_>, launcher: Launcher) -> Param {
        let (machine, key) = (&pool.machine, pool.machine.key.as_ref().map(|key| key.value.clone()));
        // Terraform looks the account's default key up, and names it.
        let key = key.or((launcher == Launcher::Terraform).then(|| ANY.to_string()));
        let disk = params! {"Encrypted": true, "KmsKeyId": key};
        if is_bootstrap && launcher == Launcher::Terraform {
            return disk.with("VolumeSize", 30).with("VolumeType", if self.is_from(11) { "gp2" } else { "gp3" });
        }
        disk.with("VolumeSize", machine.disk_size.unwrap_or(120))
            .with("VolumeType", machine.disk_type.as_deref().unwrap_or(if pool.name == "edge" { "gp2" } else { "gp3" }))
            .with("Iops", machine.disk_iops)
            .with("Throughput", machine.disk_throughput)
    }

    fn metadata(&self, Machines { pool, is_bootstrap }: Machines<'_>, launcher: Launcher) -> Param {
        let given = pool.machine.tokens.as_ref().filter(|_| !is_bootstrap || self.is_from(12));
        let has_default = launcher != Launcher::MachineApi && self.is_from(11);
        let tokens = given.map(|given| given.value.to_lowercase()).or(has_default.then(|| "optional".into()));
        let tokens =
            tokens.or_else(|| self.cluster.defaults()?.http_tokens.clone().filter(|own| own != "no-preference"));
        let options = params! {"HttpTokens": tokens};
        match launcher {
            Launcher::ClusterApi => options
                .with("HttpPutResponseHopLimit", 1)
                .with("HttpEndpoint", "enabled")
                .with("InstanceMetadataTags", "disabled"),
            Launcher::Terraform | Launcher::MachineApi => options,
        }
    }

    fn interface(&self, Machines { pool, is_bootstrap }: Machines<'_>, launcher: Launcher) -> Param {
        // Where it is not sent, the subnet decides, and the installer's private subnets give no public address.
        let is_known = launcher != Launcher::MachineApi || self.config.subnets.is_empty();
        let is_public = is_bootstrap && !self.config.internal && !self.config.has("publicIpv4Pool");
        // The installer adds the groups that are brought by other calls.
        let brought =
            pool.machine.groups.iter().filter(|_| launcher == Launcher::MachineApi).map(|group| group.value.clone());
        params! {
            "AssociatePublicIpAddress": is_known.then_some(is_public),
            "Groups": Param::list(brought.chain([format!("sg-{ID}")])),
        }
    }

    /// One launch for each of the pool's zones. The bootstrap machine is in the first.
    fn launches(&self, machines: Machines<'_>, launcher: Launcher) -> Vec<Bindings> {
        let (pool, machine) = (machines.pool, &machines.pool.machine);
        let default_type = if pool.name == "edge" { ID.to_string() } else { pool.default_type() };
        let launch = params! {
            "ImageId": machine.image.clone().unwrap_or(format!("ami-{ID}")),
            "InstanceType": machine.instance_type.as_ref().map_or(default_type, |given| given.value.clone()),
            "MetadataOptions": self.metadata(machines, launcher),
            "BlockDeviceMappings": [params! {"Ebs": self.disk(machines, launcher)}],
            "NetworkInterfaces": [self.interface(machines, launcher)],
            "IamInstanceProfile": params! {"Name": self.profile_name(machines)},
        };
        // A VPC that is brought may make every instance a dedicated one.
        let tenancy = (self.config.subnets.is_empty() && !machine.on_dedicated_host).then_some("default");
        let role = match (machines.is_bootstrap, pool.name.as_str()) {
            (true, _) => "BootstrapNode",
            (_, "edge") => "EdgeNode",
            _ => "ClusterNode",
        };
        let any = machine.zones.is_empty().then(|| format!("{}{ID}", self.target.region));
        let zones = machine.zones.iter().cloned().chain(any).take(if machines.is_bootstrap { 1 } else { usize::MAX });
        let bind = |zone| {
            self.identity(machines)
                .moved_to(pool.span)
                .set("launch", launch.clone().with("Placement", params! {"AvailabilityZone": zone, "Tenancy": tenancy}))
                .set("image", common::image(self.target, machine.image.is_some()))
                .set("subnet", self.subnet_for(role))
                .set("controlPlane", pool.is_control_plane())
                .set("case", case(pool))
                .set("machineTags", &self.user_tags())
        };
        zones.map(bind).collect()
    }

    pub(super) fn bind_machines(&self, bindings: Bindings) -> Bindings {
        let config = self.config;
        let launcher = if self.uses_cluster_api() { Launcher::ClusterApi } else { Launcher::Terraform };
        let control = config.pools.first();
        let first =
            control.into_iter().flat_map(|pool| [true, false].map(|is_bootstrap| Machines { pool, is_bootstrap }));
        // The machine API replaces control plane machines by itself from 4.12 on. What it is sure to launch comes first.
        let is_launched = |pool: &&Pool| (!pool.is_control_plane() || self.is_from(12)) && !self.is_superseded(pool);
        let mut later: Vec<_> = config.pools.iter().filter(is_launched).collect();
        later.sort_by_key(|pool| case(pool));
        let of_installer = control.filter(|_| !self.cluster.is_followed).map(|pool| key_use("installer", pool, None));
        let uses = (of_installer.into_iter().chain(self.key_uses_of_sets()))
            .chain(later.iter().map(|pool| key_use("machine-api", pool, case(pool))));
        let launches = later.iter().flat_map(|pool| self.launches(Machines::of(pool), Launcher::MachineApi));
        let any_pool = |fits: fn(&Pool) -> bool| config.pools.iter().any(fits);
        let lacks_image = any_pool(|pool| pool.machine.image.is_none()) && !common::has_image(&config.region.value);
        let groups = control.into_iter().flat_map(|pool| &pool.machine.groups);
        bindings
            .set("copiesImage", self.target.partition().name == "aws" && lacks_image)
            .set("anyType", any_pool(|pool| pool.machine.instance_type.is_some()))
            .set("anyZones", any_pool(|pool| !pool.machine.zones.is_empty()))
            .set("kmsKeys", any_pool(|pool| pool.machine.key.is_some()))
            .set("dedicatedHosts", any_pool(|pool| pool.name == "worker" && pool.machine.on_dedicated_host))
            .set("untypedEdge", any_pool(|pool| pool.name == "edge" && pool.machine.instance_type.is_none()))
            .set("controlGroups", Param::list(groups.map(|group| &group.value)))
            .place("controlPlane", control.map_or(config.place("aws"), |pool| pool.span))
            .list("controlMachines", first.flat_map(|machines| self.launches(machines, launcher)))
            .list("poolMachines", self.launches_of_sets().into_iter().chain(launches))
            .set("ifReplaced", self.if_replaced())
            .list("launchKeys", volumes::key_uses(uses, self.cluster))
    }
}
