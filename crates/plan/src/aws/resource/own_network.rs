//! A VPC that we make, with its subnets, gateways, routes and S3 endpoint.

use std::collections::BTreeSet;

use ipnet::Ipv4Net;
use serde_json::Value as Json;
use tightship_call::{Param, Reply, StepId, Tags, params};
use tightship_source::{Rule, Severity, Span};

use super::machine::MACHINE;
use super::network::{Network, Subnet, Vpc};
use super::part::{Fit, Kind, Part};
use super::{Handle, differences, filter};
use crate::creation::{is_over, state_of};
use crate::owner::Site;
use crate::{Effect, Planner, Until};

const fn kind(names: [&'static str; 7]) -> Kind {
    let [noun, resource_type, id_prefix, describe, list, listed, created] = names;
    Kind { noun, resource_type, id_prefix, describe, list, id: (listed, created) }
}

pub(crate) const VPC: Kind = kind(["VPC", "vpc", "vpc-", "ec2:DescribeVpcs", "Vpcs", "VpcId", "Vpc/VpcId"]);
pub(super) const SUBNET: Kind =
    kind(["subnet", "subnet", "subnet-", "ec2:DescribeSubnets", "Subnets", "SubnetId", "Subnet/SubnetId"]);
pub(super) const TABLE: Kind = kind([
    "route table",
    "route-table",
    "rtb-",
    "ec2:DescribeRouteTables",
    "RouteTables",
    "RouteTableId",
    "RouteTable/RouteTableId",
]);
pub(super) const GATEWAY: Kind = kind([
    "internet gateway",
    "internet-gateway",
    "igw-",
    "ec2:DescribeInternetGateways",
    "InternetGateways",
    "InternetGatewayId",
    "InternetGateway/InternetGatewayId",
]);
pub(super) const ADDRESS: Kind =
    kind(["address", "elastic-ip", "eipalloc-", "ec2:DescribeAddresses", "Addresses", "AllocationId", "AllocationId"]);
pub(super) const NAT: Kind = kind([
    "NAT gateway",
    "natgateway",
    "nat-",
    "ec2:DescribeNatGateways",
    "NatGateways",
    "NatGatewayId",
    "NatGateway/NatGatewayId",
]);
pub(super) const ENDPOINT: Kind = kind([
    "endpoint",
    "vpc-endpoint",
    "vpce-",
    "ec2:DescribeVpcEndpoints",
    "VpcEndpoints",
    "VpcEndpointId",
    "VpcEndpoint/VpcEndpointId",
]);

const EVERYWHERE: &str = "0.0.0.0/0";

#[derive(Clone, Debug)]
pub(crate) struct OwnNetwork {
    pub range: Ipv4Net,
    /// The zones that pools name, and whether some pool leaves the choice to us.
    pub zones: BTreeSet<String>,
    pub chooses_zones: bool,
    pub is_public: bool,
    pub origin: Span,
}

impl OwnNetwork {
    /// Where a pool leaves the choice open: the zones already in use, or else the region's first three.
    pub(super) fn zones(&self, cx: &mut Planner<'_, '_>, site: &Site) -> BTreeSet<String> {
        let region = &site.target.region;
        let seen = cx.read(
            site.target.call("ec2:DescribeAvailabilityZones", params! {"Filters": [filter("state", ["available"])]}),
        );
        let offered: BTreeSet<String> = match seen.found() {
            Some(reply) => reply
                .texts("AvailabilityZones", "ZoneName")
                .into_iter()
                .filter(|zone| block_of(region, zone).is_some())
                .collect(),
            None => ["a", "b", "c"].map(|letter| format!("{region}{letter}")).into(),
        };
        for zone in self
            .zones
            .iter()
            .filter(|zone| block_of(region, zone).is_none() || (seen.found().is_some() && !offered.contains(*zone)))
        {
            cx.report(cx.finding(Rule::NetworkUnusable, format!("`{zone}` is not an availability zone of `{region}`")));
        }
        let used: BTreeSet<_> =
            SUBNET.all(cx, site).iter().map(|subnet| subnet.text("AvailabilityZone").to_owned()).collect();
        if self.chooses_zones && !cx.is_live() {
            cx.assume(format!("`{region}` has the zones a, b and c; a pool's `zones` chooses others"));
        }
        let chosen = offered.into_iter().take(if self.chooses_zones { 3 } else { 0 });
        chosen.chain(used).chain(self.zones.clone()).collect()
    }

    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Network {
        cx.on("the network", self.origin);
        let zones = self.zones(cx, site);
        if !self.is_public {
            let finding = cx.finding(
                Rule::NetworkUnusable,
                "with `publish: Internal` a new VPC has no gateway, and so reaches only S3",
            );
            cx.report(
                finding
                    .severity(Severity::Warning)
                    .help("give it a way to your registry and to AWS's APIs, or bring subnets that have one"),
            );
        }
        let (vpc, mut ready) = self.vpc(cx, site);
        let mut network = Network::new(Vpc { id: vpc.id.clone(), fact: vpc.fact.clone() });
        let mut tables = Vec::new();
        let public = self.is_public.then(|| self.gateway(cx, site, &vpc));
        let public = public.map(|gateway| self.table(cx, site, &vpc, "public", Some(("GatewayId", &gateway))));
        for zone in &zones {
            let nat = public.as_ref().map(|table| {
                let subnet = self.subnet(cx, site, &vpc, zone, table, true);
                let nat = self.nat(cx, site, &vpc, zone, &subnet.handle);
                network.external.push(subnet);
                nat
            });
            let table =
                self.table(cx, site, &vpc, &format!("private-{zone}"), nat.as_ref().map(|nat| ("NatGatewayId", nat)));
            network.nodes.push(self.subnet(cx, site, &vpc, zone, &table, false));
            tables.push(table.handle);
        }
        tables.extend(public.map(|table| table.handle));
        ready.extend(self.endpoint(cx, site, &vpc, &tables));
        Network { internal: network.nodes.clone(), ready, ..network }
    }

    fn vpc(&self, cx: &mut Planner<'_, '_>, site: &Site) -> (Handle, Vec<StepId>) {
        let (machines, subnets) = (MACHINE.all(cx, site), SUBNET.all(cx, site));
        let fit = |vpc: &Json| {
            let inside = |things: &[&Json]| things.iter().filter(|thing| thing.at("VpcId") == vpc.at("VpcId")).count();
            // A machine outweighs all of the subnets, and those count as one, so that the choice stays while they are made.
            Fit::Used(inside(&machines) * 2 + inside(&subnets).min(1))
        };
        let vpc = VPC.find(cx, site, ("vpc", self.origin), fit).unwrap_or_else(|| {
            VPC.create(
                cx,
                site,
                "vpc",
                site.target.call("ec2:CreateVpc", params! {"CidrBlock": self.range.to_string()}),
                &[],
            )
        });
        if ![&self.range.to_string(), ""].contains(&vpc.actual.text("CidrBlock")) {
            let message = format!(
                "{} has the range `{}`, and AWS cannot change that",
                cx.subject(),
                vpc.actual.text("CidrBlock")
            );
            cx.report(
                cx.finding(Rule::ReplacementNeeded, message).help("keep that `machineNetwork`, or destroy the cluster"),
            );
        }
        let own = Vpc { id: vpc.handle.id.clone(), fact: vpc.handle.fact.clone() };
        let is_off = own.has_dns(cx, site, "Hostnames") != Some(true) && vpc.is_ours;
        let params = params! {"VpcId": &own.id, "EnableDnsHostnames": params! {"Value": true}};
        let named = is_off.then(|| cx.update(site.target.call("ec2:ModifyVpcAttribute", params).about(&own.fact), &[]));
        (vpc.handle, Vec::from_iter(named))
    }

    fn gateway(&self, cx: &mut Planner<'_, '_>, site: &Site, vpc: &Handle) -> Handle {
        let is_attached = |gateway: &Json| !gateway.list("Attachments").is_empty();
        let fit = |each: &Json| Fit::within(&vpc.id, each.text("Attachments/0/VpcId"), each.list("Attachments").len());
        let mut gateway = GATEWAY.find(cx, site, ("igw", self.origin), fit).unwrap_or_else(|| {
            GATEWAY.create(cx, site, "igw", site.target.call("ec2:CreateInternetGateway", params! {}), &[])
        });
        if gateway.is_ours && !is_attached(gateway.actual) {
            let call = site
                .target
                .call("ec2:AttachInternetGateway", params! {"InternetGatewayId": &gateway.handle.id, "VpcId": &vpc.id});
            gateway.handle.ready = vec![cx.update(call.about(&gateway.handle.fact).about(&vpc.fact), &[])];
        }
        gateway.handle
    }

    /// A table whose default route leads `to` a gateway. One that someone has pointed elsewhere, and that works, stays.
    fn table<'a>(
        &self,
        cx: &mut Planner<'_, 'a>,
        site: &Site,
        vpc: &Handle,
        name: &str,
        to: Option<(&str, &Handle)>,
    ) -> Part<'a> {
        let name = format!("rtb-{name}");
        let fit = |table: &Json| Fit::within(&vpc.id, table.text("VpcId"), table.list("Associations").len());
        let mut table = TABLE.find(cx, site, (&name, self.origin), fit).unwrap_or_else(|| {
            let call = site.target.call("ec2:CreateRouteTable", params! {"VpcId": &vpc.id});
            TABLE.create(cx, site, &name, call.about(&vpc.fact), &[])
        });
        let route = table.actual.list("Routes").iter().find(|route| route.text("DestinationCidrBlock") == EVERYWHERE);
        if let Some((parameter, gateway)) =
            to.filter(|_| table.is_ours && route.is_none_or(|route| state_of(route) == "blackhole"))
        {
            let params = params! {"RouteTableId": &table.handle.id, "DestinationCidrBlock": EVERYWHERE}
                .with(parameter, &gateway.id);
            let call = site.target.call(if route.is_some() { "ec2:ReplaceRoute" } else { "ec2:CreateRoute" }, params);
            table.handle.ready = vec![cx.update(call.about(&table.handle.fact), &gateway.ready)];
        }
        table
    }

    /// Each zone's letter fixes its sixteenth of the range, so a zone that is added later disturbs no other.
    fn subnet(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        vpc: &Handle,
        zone: &str,
        table: &Part<'_>,
        is_public: bool,
    ) -> Subnet {
        let (side, role, first) = if is_public { ("public", "elb", 0) } else { ("private", "internal-elb", 8) };
        let (name, site) = (
            format!("subnet-{side}-{zone}"),
            &site.with_tags(&Tags::default().with(format!("kubernetes.io/role/{role}"), "1")),
        );
        let block = first + block_of(&site.target.region, zone).unwrap_or(0);
        let range = self.range.subnets(self.range.prefix_len() + 4).ok().and_then(|mut blocks| blocks.nth(block));
        let fit = |subnet: &Json| Fit::within(&vpc.id, subnet.text("VpcId"), 1);
        let mut subnet = SUBNET.find(cx, site, (&name, self.origin), fit).unwrap_or_else(|| {
            let params =
                params! {"VpcId": &vpc.id, "CidrBlock": range.map(|range| range.to_string()), "AvailabilityZone": zone};
            SUBNET.create(cx, site, &name, site.target.call("ec2:CreateSubnet", params).about(&vpc.fact), &[])
        });
        let tables = cx.read(site.target.call(TABLE.describe, params! {"Filters": [filter("vpc-id", [&vpc.id])]}));
        let mut associations = tables.list(TABLE.list).iter().flat_map(|table| table.list("Associations"));
        if subnet.is_ours && !associations.any(|each| subnet.handle.id == each.text("SubnetId").into()) {
            let call = site.target.call(
                "ec2:AssociateRouteTable",
                params! {"RouteTableId": &table.handle.id, "SubnetId": &subnet.handle.id},
            );
            subnet.handle.ready = vec![cx.update(call.about(&table.handle.fact).about(&subnet.handle.fact), &[])];
        }
        subnet.handle.ready.extend(&table.handle.ready);
        Subnet { handle: subnet.handle, zone: Some(zone.to_owned()), is_public }
    }

    fn nat(&self, cx: &mut Planner<'_, '_>, site: &Site, vpc: &Handle, zone: &str, subnet: &Handle) -> Handle {
        let name = format!("eip-{zone}");
        let (gateways, tables) = (NAT.all(cx, site), TABLE.all(cx, site));
        let fit = |address: &Json| {
            let has_it = |nat: &&&Json| {
                !is_over(nat) && nat.at("NatGatewayAddresses/0/AllocationId") == address.at("AllocationId")
            };
            match gateways.iter().find(has_it) {
                Some(nat) => Fit::within(&vpc.id, nat.text("VpcId"), 2),
                None => Fit::Used(usize::from(!address.text("AssociationId").is_empty())),
            }
        };
        let address = ADDRESS.find(cx, site, (&name, self.origin), fit);
        let address = address.unwrap_or_else(|| {
            ADDRESS.create(cx, site, &name, site.target.call("ec2:AllocateAddress", params! {"Domain": "vpc"}), &[])
        });
        let name = format!("nat-{zone}");
        let fit = |nat: &Json| {
            let routes = tables.iter().flat_map(|table| table.list("Routes"));
            Fit::within(
                &vpc.id,
                nat.text("VpcId"),
                routes.filter(|route| route.at("NatGatewayId") == nat.at("NatGatewayId")).count(),
            )
        };
        let mut nat = NAT.find(cx, site, (&name, self.origin), fit).unwrap_or_else(|| {
            let params = params! {"SubnetId": &subnet.id, "AllocationId": &address.handle.id};
            let call = site.target.call("ec2:CreateNatGateway", params).about(&subnet.fact).about(&address.handle.fact);
            NAT.create(cx, site, &name, call.about(&vpc.fact), &subnet.ready)
        });
        if state_of(nat.actual) != "available" {
            nat.handle.ready.push(wait_for_nat(cx, site, &nat.handle, &["available"], &[]));
        }
        nat.handle
    }

    fn endpoint(&self, cx: &mut Planner<'_, '_>, site: &Site, vpc: &Handle, tables: &[Handle]) -> Vec<StepId> {
        let ids: Vec<_> = tables.iter().map(|table| table.id.clone()).collect();
        let of_tables = site.common_fact(TABLE.resource_type, tables);
        let fit = |each: &Json| Fit::within(&vpc.id, each.text("VpcId"), each.list("RouteTableIds").len());
        let Some(endpoint) = ENDPOINT.find(cx, site, ("vpce-s3", self.origin), fit) else {
            let service = format!("com.amazonaws.{}.s3", site.target.region);
            let params = params! {
                "VpcEndpointType": "Gateway", "VpcId": &vpc.id, "ServiceName": service, "RouteTableIds": Param::List(ids),
            };
            let call = site.target.call("ec2:CreateVpcEndpoint", params).about(&vpc.fact).about(&of_tables);
            return ENDPOINT.create(cx, site, "vpce-s3", call, &[]).handle.ready;
        };
        let (missing, _) = differences(&ids, &endpoint.actual.texts("RouteTableIds", ""));
        let is_needed = endpoint.is_ours && !missing.is_empty();
        let call = site.target.call(
            "ec2:ModifyVpcEndpoint",
            params! {"VpcEndpointId": &endpoint.handle.id, "AddRouteTableIds": Param::List(missing)},
        );
        Vec::from_iter(is_needed.then(|| cx.update(call.about(&endpoint.handle.fact).about(&of_tables), &[])))
    }
}

/// The number of an ordinary zone's letter. A local or Wavelength zone has none.
fn block_of(region: &str, zone: &str) -> Option<usize> {
    ["a", "b", "c", "d", "e", "f", "g", "h"].iter().position(|letter| zone.strip_prefix(region) == Some(letter))
}

pub(super) fn wait_for_nat(
    cx: &mut Planner<'_, '_>,
    site: &Site,
    nat: &Handle,
    values: &'static [&'static str],
    after: &[StepId],
) -> StepId {
    let describe = site.target.call(NAT.describe, params! {"NatGatewayIds": [&nat.id]});
    cx.step(Effect::Wait(Until { path: "NatGateways/0/State", values }), describe, after)
}
