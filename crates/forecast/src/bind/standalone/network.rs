//! The network, the API's load balancers and the zones.

use tightship_call::{Param, Tags, params};
use tightship_iam::text::ID;
use tightship_inputs::Subnet;

use super::install::Install;
use crate::bindings::Bindings;

/// The regions in which the API's load balancers get no security group, from 4.17 on.
const WITHOUT_GROUPS: [&str; 3] = ["us-iso-east-1", "us-iso-west-1", "us-isob-east-1"];

impl Install<'_> {
    fn makes_vpc(&self) -> bool {
        self.config.subnets.is_empty() && !self.config.is_a_stand_in()
    }

    /// The subnets that have this role or, if none has a role, all.
    pub(super) fn subnets_for(&self, role: &str) -> Vec<String> {
        let fits = |subnet: &&Subnet| subnet.roles.is_empty() || subnet.roles.iter().any(|own| own == role);
        let brought = self.config.subnets.iter().filter(fits).map(|subnet| subnet.id.value.clone());
        brought.chain(self.config.subnets.is_empty().then(|| format!("subnet-{ID}"))).collect()
    }

    /// What is known of the one subnet that a machine is put in.
    pub(super) fn subnet_for(&self, role: &str) -> Param {
        let arns = self.subnets_for(role).into_iter().map(|id| self.target.arn("ec2", &format!("subnet/{id}")));
        params! {"arns": Param::list(arns), "some": self.makes_vpc().then_some(&self.tags_named(ID))}
    }

    fn api_balancer(&self, end: &str, scheme: &str, role: &str) -> Bindings {
        let name = format!("{}-{end}", self.infra);
        Bindings::at(self.config.place("publish"))
            .set("arn", self.target.arn("elasticloadbalancing", &format!("loadbalancer/net/{name}/{ID}")))
            .set("listenerArn", self.target.arn("elasticloadbalancing", &format!("listener/net/{name}/{ID}/{ID}")))
            .set("name", name)
            .set("scheme", scheme)
            .set("subnets", Param::list(self.subnets_for(role)))
            .set("balancerTags", &self.tags_named(end))
    }

    /// The private zone, with the role that writes in it if there is one, and then the public zone if it is used.
    fn zones(&self, place: &str) -> (Bindings, Option<Bindings>) {
        let zone = |id, role| Bindings::at(self.config.place(place)).set("zone", id).set("zoneRole", role);
        let private = zone(self.config.aws_text("hostedZone"), self.config.aws_text("hostedZoneRole"));
        (private, (!self.config.internal).then(|| zone(None, None)))
    }

    fn api_records(&self) -> Vec<Bindings> {
        let (private, public) = self.zones("hostedZone");
        let all = [(private.clone(), "api"), (private, "api-int")].into_iter().chain(public.map(|zone| (zone, "api")));
        all.map(|(zone, name)| zone.set("record", format!("{name}.{}", self.config.domain()))).collect()
    }

    /// Two zones of which no id is known are as one to a policy.
    fn apps_records(&self) -> Vec<Bindings> {
        let (private, public) = self.zones("aws");
        let zones = [private].into_iter().chain(public.filter(|_| self.config.has("hostedZone")));
        zones.map(|zone| zone.set("appsDomain", format!("apps.{}", self.config.domain()))).collect()
    }

    pub(super) fn bind_network(&self, bindings: Bindings) -> Bindings {
        let (config, partition) = (self.config, self.target.partition().name);
        let balancers = [
            Some(self.api_balancer("int", "internal", "ControlPlaneInternalLB")),
            (!config.internal).then(|| self.api_balancer("ext", "internet-facing", "ControlPlaneExternalLB")),
        ];
        let has_groups =
            self.uses_cluster_api() && !(self.is_from(17) && WITHOUT_GROUPS.contains(&self.target.region.as_str()));
        let mut edge_zones =
            config.pools.iter().filter(|pool| pool.name == "edge").flat_map(|pool| &pool.machine.zones);
        bindings
            .set("newVpc", self.makes_vpc())
            .set("vpc", params! {"tags": self.makes_vpc().then_some(&self.tags_named("vpc"))})
            .set("subnet", self.subnet_for("ClusterNode"))
            .set("subnets", Param::list(config.subnets.iter().map(|subnet| &subnet.id.value)))
            .set("shared", &Tags::default().with(format!("kubernetes.io/cluster/{}", self.infra), "shared"))
            .set("balancerGroups", has_groups.then(|| [format!("sg-{ID}")]))
            .set("targetGroupArn", self.target.arn("elasticloadbalancing", &format!("targetgroup/{ID}/{ID}")))
            .set("dualStack", config.is_dual_stack())
            .set("external", !config.internal)
            .set("wavelength", edge_zones.any(|zone| zone.contains("-wlz")))
            .set("publicIpv4Pool", config.aws_text("publicIpv4Pool"))
            .set("dns", config.aws_text("userProvisionedDNS") != Some("Enabled"))
            .set("hostedZone", config.aws_text("hostedZone"))
            .set("searchesGlobally", matches!(partition, "aws" | "aws-us-gov"))
            .place("publish", config.place("publish"))
            .place("hostedZone", config.place("hostedZone"))
            .place("publicIpv4Pool", config.place("publicIpv4Pool"))
            .place("subnets", config.subnets.first().map_or(config.place("aws"), |subnet| subnet.id.span))
            .list("apiBalancers", balancers.into_iter().flatten())
            .list("apiRecords", self.api_records())
            .list("appsRecords", self.apps_records())
    }
}
