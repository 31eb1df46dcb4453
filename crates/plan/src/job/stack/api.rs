//! The API's load balancers, and the names that lead to them.

use tightship_call::{Param, Reply, StepId, Tags, params};
use tightship_iam::text::ID;
use tightship_source::Rule;

use super::shape::{BOOTSTRAP, Stack};
use crate::Planner;
use crate::aws::resource::balancer::{Attachments, Balancer};
use crate::aws::resource::machine::MACHINE;
use crate::aws::resource::network::{Network, Subnet};
use crate::aws::resource::network_balancer::{Listener, NetworkBalancer, Wanted};
use crate::aws::resource::part::{self, name_of};
use crate::aws::resource::target_group::{TargetGroup, key_values};
use crate::aws::resource::zone::{Address, NamedZone, Zone};
use crate::aws::resource::{Handle, filter};
use crate::owner::Site;

/// One of the two load balancers: the end of its name, and each port with the end of its target group's name.
#[derive(Clone, Copy)]
struct Side {
    suffix: &'static str,
    ports: &'static [(u16, &'static str)],
}

const INTERNAL: Side = Side { suffix: "int", ports: &[(6443, "aint"), (22623, "sint")] };
const EXTERNAL: Side = Side { suffix: "ext", ports: &[(6443, "aext")] };
/// Whom the records are for, as their marks say.
const OBJECT: &str = "api";

impl Stack<'_> {
    fn named_site(&self, suffix: &str) -> Site {
        self.shared.with_tags(&Tags::default().with("Name", self.name(suffix)))
    }

    fn balancer<'n>(&self, name: &'n str, side: Side) -> NetworkBalancer<'n> {
        let (internal, origin) = (side.suffix == INTERNAL.suffix, self.config.place("publish"));
        NetworkBalancer(Balancer { name, internal, may_link_role: true, origin, only: None })
    }

    /// Targets are addresses, since a machine that is a target by its id cannot reach itself through the load balancer.
    fn target_group(&self, (port, suffix): (u16, &str), spared: &[String]) -> TargetGroup {
        TargetGroup {
            name: self.name(suffix),
            protocol: "TCP",
            port: i64::from(port).into(),
            target_type: "ip",
            spared: spared.to_vec(),
            health: params! {
                "HealthCheckProtocol": "HTTPS",
                "HealthCheckPort": port.to_string(),
                "HealthCheckPath": if port == 6443 { "/readyz" } else { "/healthz" },
                "HealthCheckIntervalSeconds": 10,
                "HealthyThresholdCount": 2,
                "UnhealthyThresholdCount": 2,
            },
            attributes: vec![("deregistration_delay.timeout_seconds".into(), "60".into())],
            origin: self.config.place("publish"),
        }
    }

    fn ensure_balancer(
        &self,
        cx: &mut Planner<'_, '_>,
        side: Side,
        network: &Network,
        subnets: &[Subnet],
        targets: &[Handle],
    ) -> Option<Address> {
        // The cluster may replace a control plane machine and register the new one itself.
        let in_vpc = cx
            .read(self.site.target.call(MACHINE.describe, params! {"Filters": [filter("vpc-id", [&network.vpc.id])]}));
        let spared: Vec<_> =
            part::items(in_vpc, MACHINE.list).iter().map(|each| each.text("PrivateIpAddress").to_owned()).collect();
        let listener = |port: &(u16, &str)| Listener {
            port: port.0,
            params: params! {"Protocol": "TCP"},
            group: self.target_group(*port, &spared),
        };
        let wanted = Wanted {
            mappings: Param::list(subnets.iter().map(|subnet| params! {"SubnetId": &subnet.handle.id})),
            attributes: key_values([("load_balancing.cross_zone.enabled", "true")]),
            listeners: side.ports.iter().map(listener).collect(),
            after: subnets
                .iter()
                .filter(|subnet| subnet.is_public)
                .flat_map(|subnet| subnet.handle.ready.clone())
                .collect(),
        };
        let ids: Vec<_> = subnets.iter().map(|subnet| subnet.handle.id.clone()).collect();
        let nodes: Vec<_> = targets.iter().map(|target| target.id.clone()).collect();
        let (name, to) =
            (self.name(side.suffix), Attachments { vpc: &network.vpc.id, subnets: &ids, groups: &[], nodes: &nodes });
        self.balancer(&name, side).ensure(cx, &self.named_site(side.suffix), &wanted, to).map(|(address, _)| address)
    }

    fn has_dns(&self) -> bool {
        self.config.aws_text("userProvisionedDNS") != Some("Enabled")
    }

    /// The ingress operator finds the zone by exactly these two tags.
    fn own_zone<'a>(&self, cx: &mut Planner<'_, 'a>, network: &Network) -> Option<Zone<'a>> {
        let tags =
            Tags::default().with("Name", self.name(INTERNAL.suffix)).with(self.site.owner.kubernetes_key(), "owned");
        let zone = self.private_zone().ensure(cx, &self.site.with_tags(&tags), &network.vpc.id);
        if !zone.is_foreign_without(cx, &self.site, &tags) {
            return Some(zone);
        }
        let finding =
            cx.finding(Rule::NotOurs, format!("the VPC has a private {} that tightship did not make", cx.subject()));
        cx.report(finding.help("to use it, give its id as `hostedZone` before the manifests are made"));
        None
    }

    /// Whether the public load balancer exists and is ours.
    fn is_published(&self, cx: &mut Planner<'_, '_>) -> bool {
        cx.is_live() && self.balancer(&self.name(EXTERNAL.suffix), EXTERNAL).owned(cx, &self.shared).is_some()
    }

    pub(super) fn private_zone(&self) -> NamedZone {
        NamedZone { name: self.config.domain(), origin: self.config.place("baseDomain") }
    }

    fn public_zone(&self) -> NamedZone {
        NamedZone { name: self.config.base_domain.clone(), ..self.private_zone() }
    }

    /// Returns the id of the private zone, if there is one.
    pub(super) fn ensure_api(&self, cx: &mut Planner<'_, '_>, network: &Network, targets: &[Handle]) -> Option<Param> {
        let (site, config, origin) = (&self.site, self.config, self.config.place("baseDomain"));
        let internal = self.ensure_balancer(cx, INTERNAL, network, &network.internal, targets);
        let external = (!config.internal)
            .then(|| self.ensure_balancer(cx, EXTERNAL, network, &network.external, targets))
            .flatten();
        if config.internal && self.is_published(cx) {
            let finding = cx.finding(
                Rule::ReplacementNeeded,
                format!("`publish` is `Internal`, but {} still serves the API to the internet", cx.subject()),
            );
            cx.report(finding.help("remove it and the public `api` record yourself, or put `External` back"));
        }
        if !self.has_dns() {
            cx.assume("you point `api` and `api-int` at the load balancers, as `userProvisionedDNS` says");
            return None;
        }
        let zone = match config.aws_text("hostedZone") {
            Some(id) => NamedZone { origin: config.place("hostedZone"), ..self.private_zone() }.brought(
                cx,
                site,
                id,
                Some(&network.vpc.id),
            ),
            None => self.own_zone(cx, network),
        };
        let id = zone.as_ref().map(|zone| zone.id().clone());
        if let Some((mut zone, address)) = zone.zip(internal) {
            ["api", "api-int"].into_iter().for_each(|label| zone.point(cx, site, label, OBJECT, &address, origin));
        }
        if let Some((address, mut zone)) =
            external.and_then(|address| Some((address, self.public_zone().public(cx, site, &config.domain())?)))
        {
            zone.point(cx, site, "api", OBJECT, &address, origin);
        }
        id
    }

    /// Removes the API's names, and the zone if it is ours. Returns those steps, and the other names that keep it.
    pub(super) fn remove_zone(&self, cx: &mut Planner<'_, '_>, zone: &mut Zone<'_>) -> (Vec<StepId>, Vec<String>) {
        let (site, origin) = (&self.site, self.config.place("baseDomain"));
        let labels = if zone.is_private { &["api", "api-int"][..] } else { &["api"] };
        let steps =
            labels.iter().flat_map(|label| zone.remove_record(cx, site, (label, "A"), OBJECT, origin)).collect();
        (steps, zone.remove_if_empty(cx, site, origin))
    }

    /// Takes the bootstrap machine out of the target groups, while it is still there to say its address.
    pub(super) fn deregister_bootstrap(&self, cx: &mut Planner<'_, '_>) -> Vec<StepId> {
        cx.on("the machines", self.config.name.span);
        let machines = MACHINE.all(cx, &self.site);
        let found =
            machines.iter().filter(|each| name_of(each) == BOOTSTRAP).map(|each| each.text("PrivateIpAddress").into());
        let addresses: Vec<_> =
            found.chain((!cx.is_live()).then(|| Param::unknown("the bootstrap machine's address", ID))).collect();
        let ports = self.sides(cx).into_iter().flat_map(|side| side.ports);
        ports.flat_map(|port| self.target_group(*port, &[]).deregister(cx, &self.shared, &addresses)).collect()
    }

    /// A live run looks for both, since `publish` may have changed.
    fn sides(&self, cx: &Planner<'_, '_>) -> Vec<Side> {
        [INTERNAL].into_iter().chain((cx.is_live() || !self.config.internal).then_some(EXTERNAL)).collect()
    }

    fn remove_names(&self, cx: &mut Planner<'_, '_>) -> Vec<StepId> {
        let (site, config) = (&self.site, self.config);
        let mut zones: Vec<Zone<'_>> = match config.aws_text("hostedZone") {
            Some(id) => Vec::from_iter(self.private_zone().brought(cx, site, id, None)),
            None => self.private_zone().find(cx, site),
        };
        zones.extend(
            (!config.internal || self.is_published(cx))
                .then(|| self.public_zone().public(cx, site, &config.domain()))
                .flatten(),
        );
        let mut steps = Vec::new();
        for zone in &mut zones {
            let (unnamed, others) = self.remove_zone(cx, zone);
            steps.extend(unnamed);
            self.block(cx, "the private zone", others.into_iter().map(|name| format!("the record `{name}`")).collect());
        }
        steps
    }

    /// Returns the steps after which the load balancers have gone.
    pub(super) fn remove_api(&self, cx: &mut Planner<'_, '_>) -> Vec<StepId> {
        let unnamed = self.remove_names(cx);
        let mut gone = Vec::new();
        for side in self.sides(cx) {
            let (name, site) = (self.name(side.suffix), &self.named_site(side.suffix));
            let balancer = self.balancer(&name, side);
            let removal =
                Vec::from_iter(balancer.owned(cx, site).map(|handle| balancer.remove(cx, site, &handle, &unnamed)));
            for port in side.ports {
                let group = self.target_group(*port, &[]).owned(cx, site);
                group.iter().for_each(|group| TargetGroup::remove(cx, site, group, &removal));
            }
            gone.extend(removal);
        }
        gone
    }
}
