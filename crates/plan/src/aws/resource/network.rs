//! The cluster's network and nodes. They are looked up, and never made here.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tightship_call::{Fact, Param, Reply, Seen, StepId, Tags, params};
use tightship_iam::text::{ANY, ID};
use tightship_inputs::Given;
use tightship_source::{Rule, listed};

use super::group_rule::GroupRule;
use super::{Handle, filter};
use crate::owner::Site;
use crate::{Holders, Planner};

#[derive(Clone, Debug)]
pub(crate) struct Vpc {
    pub id: Param,
    pub fact: Fact,
}

#[derive(Clone, Debug)]
pub(crate) struct Subnet {
    pub handle: Handle,
    /// Offline, a brought subnet's is not known.
    pub zone: Option<String>,
    pub is_public: bool,
}

/// The network of a whole stack, made or brought: the subnets of its machines and of the API's load balancers.
#[derive(Clone, Debug)]
pub(crate) struct Network {
    pub vpc: Vpc,
    pub nodes: Vec<Subnet>,
    pub internal: Vec<Subnet>,
    pub external: Vec<Subnet>,
    /// Where the config puts the bootstrap machine, if it does.
    pub bootstrap: Option<Subnet>,
    /// The steps that machines wait for, beside those of their subnets.
    pub ready: Vec<StepId>,
}

impl Network {
    pub(super) fn new(vpc: Vpc) -> Network {
        Network {
            vpc,
            nodes: Vec::new(),
            internal: Vec::new(),
            external: Vec::new(),
            bootstrap: None,
            ready: Vec::new(),
        }
    }
}

/// Where a load balancer goes: one subnet in each zone.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub vpc: Vpc,
    pub subnets: Vec<Param>,
    pub ranges: Vec<Param>,
}

/// How far given subnets are taken as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    /// They are the cluster's, and their routes decide.
    Open,
    /// They were named for this load balancer.
    Exact,
    /// They were named for an endpoint, which cannot be in a local zone.
    Regional,
}

/// The cluster's machines, and the groups that let traffic in to them.
#[derive(Clone, Debug)]
pub(crate) struct Nodes {
    pub ids: Vec<Param>,
    pub groups: Vec<ForeignGroup>,
}

/// A group that is not ours, with its rules.
#[derive(Clone, Debug)]
pub(crate) struct ForeignGroup {
    pub handle: Handle,
    pub rules: Vec<GroupRule>,
}

pub(super) fn tags(thing: &Json) -> Tags {
    Tags::from_reply(thing.list("Tags"))
}

pub(super) fn is_named(subnet: &Json, name: &str) -> bool {
    subnet.text("SubnetId") == name || tags(subnet).get("Name") == Some(name)
}

fn describe<'a>(
    cx: &mut Planner<'_, 'a>,
    site: &Site,
    api: &str,
    filters: impl IntoIterator<Item = Param>,
) -> Seen<'a> {
    cx.read(site.target.call(api, params! {"Filters": Param::list(filters)}))
}

fn unusable<T>(cx: &mut Planner<'_, '_>, message: String, help: &str) -> Option<T> {
    cx.report(cx.finding(Rule::NetworkUnusable, message).help(help));
    None
}

impl Vpc {
    /// Whether DNS `Support` or `Hostnames` is on, if that is known.
    pub(super) fn has_dns(&self, cx: &mut Planner<'_, '_>, site: &Site, attribute: &str) -> Option<bool> {
        let call = site.target.call(
            "ec2:DescribeVpcAttribute",
            params! {"VpcId": &self.id, "Attribute": format!("enableDns{attribute}")},
        );
        cx.read(call.about(&self.fact))
            .found()
            .map(|reply| reply.text(&format!("EnableDns{attribute}/Value")) == "true")
    }

    pub(crate) fn look_up(cx: &mut Planner<'_, '_>, site: &Site, id: Param) -> Vpc {
        let seen = describe(cx, site, "ec2:DescribeVpcs", [filter("vpc-id", [&id])]).pick("Vpcs", |_| true);
        if let (Seen::Missing, Some(id)) = (seen, id.text()) {
            cx.report(
                cx.finding(Rule::BroughtMissing, format!("the VPC `{id}` does not exist in `{}`", site.target.region)),
            );
        }
        let known =
            |vpc: &Json| Fact::of("vpc").tagged(&tags(vpc)).key("ec2:Tenancy", Some(vpc.text("InstanceTenancy")));
        Vpc { id, fact: seen.found().map_or(Fact::of("vpc"), known) }
    }
}

/// The subnets with these ids or names; with none given, those that carry the cluster's tag.
pub(crate) fn subnets<'a>(cx: &mut Planner<'_, 'a>, site: &Site, given: &[Given]) -> Option<Vec<&'a Json>> {
    let (ids, names): (Vec<_>, Vec<_>) =
        given.iter().map(|each| &each.value).partition(|name| name.starts_with("subnet-"));
    let cluster_key = site.owner.kubernetes_key();
    let searches = [
        ("subnet-id", ids),
        ("tag:Name", names),
        ("tag-key", Vec::from_iter(given.is_empty().then_some(&cluster_key))),
    ];
    let searches = searches.into_iter().filter(|(_, values)| !values.is_empty());
    let replies: Vec<_> =
        searches.map(|(name, values)| describe(cx, site, "ec2:DescribeSubnets", [filter(name, values)])).collect();
    let found: Vec<_> = replies.iter().flat_map(|seen| seen.list("Subnets")).collect();
    replies.iter().all(|seen| seen.is_answered()).then_some(())?;
    for absent in given.iter().filter(|each| !found.iter().any(|subnet| is_named(subnet, &each.value))) {
        let message = format!("the subnet `{}` does not exist in `{}`", absent.value, site.target.region);
        cx.report(tightship_source::Finding::new(Rule::BroughtMissing, message, absent.span));
    }
    Some(found)
}

impl Placement {
    /// Chooses among the `given` subnets as the cloud controller does.
    pub(crate) fn find(
        cx: &mut Planner<'_, '_>,
        site: &Site,
        given: &[Given],
        choice: Choice,
        internal: bool,
    ) -> Option<Placement> {
        let (found, chosen) = (subnets(cx, site, given), choice != Choice::Open);
        let vpc = vpc_of(cx, site, found.as_deref(), given)?;
        let routes =
            (!chosen && !internal).then(|| describe(cx, site, "ec2:DescribeRouteTables", [filter("vpc-id", [&vpc])]));
        let vpc = Vpc::look_up(cx, site, vpc);
        let Some(found) = found.filter(|_| routes.is_none_or(Seen::is_answered)) else {
            let named = given.iter().all(|each| each.value.starts_with("subnet-")) && chosen;
            let unknown = || Param::unknown_items("the subnets, one in each zone", format!("subnet-{ID}"));
            let subnets = if named { given.iter().map(|each| (&each.value).into()).collect() } else { unknown() };
            return Some(Placement { vpc, subnets, ranges: Param::unknown_items("the subnets' ranges", ANY) });
        };

        let role = if internal { "kubernetes.io/role/internal-elb" } else { "kubernetes.io/role/elb" };
        let mut usable: Vec<_> =
            found.into_iter().filter(|subnet| routes.is_none_or(|routes| is_public(subnet, routes))).collect();
        usable.retain(|subnet| choice == Choice::Exact || !is_on_the_edge(site, subnet));
        let lacks = |subnet: &Json, key: &str| tags(subnet).get(key).is_none();
        usable.sort_by_key(|subnet| {
            (lacks(subnet, role), lacks(subnet, &site.owner.kubernetes_key()), subnet.text("SubnetId"))
        });
        let by_zone: BTreeMap<_, _> =
            usable.into_iter().rev().map(|subnet| (subnet.text("AvailabilityZone"), subnet)).collect();
        if by_zone.is_empty() {
            let help = "give a subnet a route to an internet gateway, or make the load balancer internal";
            return unusable(cx, "none of the cluster's subnets is public".into(), help);
        }
        // Addresses are paired with subnets by position, so the order in which they were given stays.
        let mut kept: Vec<_> = by_zone.into_values().collect();
        kept.sort_by_key(|subnet| given.iter().position(|each| is_named(subnet, &each.value)));
        let each = |name| kept.iter().map(|subnet| subnet.text(name).into()).collect();
        Some(Placement { vpc, subnets: each("SubnetId"), ranges: each("CidrBlock") })
    }
}

/// The VPC that the `found` subnets are in. Nothing if there is not just one.
pub(super) fn vpc_of(cx: &mut Planner<'_, '_>, site: &Site, found: Option<&[&Json]>, given: &[Given]) -> Option<Param> {
    let Some(found) = found else { return Some(Param::unknown("the cluster's VPC", format!("vpc-{ID}"))) };
    let vpcs: std::collections::BTreeSet<_> = found.iter().map(|subnet| subnet.text("VpcId")).collect();
    match vpcs.first() {
        Some(vpc) if vpcs.len() == 1 => Some((*vpc).into()),
        Some(_) => unusable(cx, format!("the subnets are in several VPCs: {}", listed(vpcs)), "name those of one VPC"),
        None if !given.is_empty() => None,
        None => {
            let help =
                "give the cluster's infra id with `--infra-id` or `metadata.json`, or list its subnets in the config";
            unusable(cx, format!("no subnet carries the tag `{}`", site.owner.kubernetes_key()), help)
        }
    }
}

/// A local or Wavelength zone's name goes on past the region's name and one letter.
pub(super) fn is_on_the_edge(site: &Site, subnet: &Json) -> bool {
    subnet.text("AvailabilityZone").len() > site.target.region.len() + 1
}

/// The routes of the subnet's table, or else of the VPC's main one.
pub(super) fn routes_of<'a>(subnet: &Json, tables: Seen<'a>) -> &'a [Json] {
    let associated = |name: &str, value: &str| {
        tables
            .pick("RouteTables", |table| table.list("Associations").iter().any(|each| each.text(name) == value))
            .found()
    };
    associated("SubnetId", subnet.text("SubnetId"))
        .or_else(|| associated("Main", "true"))
        .map_or(&[], |table| table.list("Routes"))
}

pub(super) fn is_public(subnet: &Json, tables: Seen<'_>) -> bool {
    routes_of(subnet, tables).iter().any(|route| route.text("GatewayId").starts_with("igw-"))
}

impl ForeignGroup {
    pub(crate) fn seen(site: &Site, group: &Json) -> ForeignGroup {
        let vpc = site.target.arn("ec2", &format!("vpc/{}", group.text("VpcId")));
        let fact = Fact::of("security-group").tagged(&tags(group)).key("ec2:Vpc", Some(vpc));
        ForeignGroup {
            handle: Handle { id: group.text("GroupId").into(), fact, ready: Vec::new() },
            rules: GroupRule::of(group),
        }
    }

    /// The nodes' group, when there is no account to ask.
    pub(crate) fn assumed(site: &Site, rules: Vec<GroupRule>) -> ForeignGroup {
        let fact = Fact { tags: Tags::default().with(site.owner.kubernetes_key(), ANY), ..Fact::of("security-group") };
        let id = Param::unknown("the nodes' security group", format!("sg-{ID}"));
        ForeignGroup { handle: Handle { id, fact, ready: Vec::new() }, rules }
    }
}

/// The groups of a machine. What imitates EC2 may list them on its interface alone.
pub(super) fn groups_of(machine: &Json) -> Vec<String> {
    let own = machine.texts("SecurityGroups", "GroupId");
    if own.is_empty() { machine.texts("NetworkInterfaces/0/SecurityGroups", "GroupId") } else { own }
}

/// Every security group of a VPC.
pub(crate) fn groups<'a>(cx: &mut Planner<'_, 'a>, site: &Site, vpc: &Param) -> Seen<'a> {
    describe(cx, site, "ec2:DescribeSecurityGroups", [filter("vpc-id", [vpc])])
}

impl Nodes {
    /// The machines that are `named`, or else those with the cluster's tag.
    pub(crate) fn find(
        cx: &mut Planner<'_, '_>,
        site: &Site,
        vpc: &Vpc,
        groups: Seen<'_>,
        named: Option<&[String]>,
    ) -> Nodes {
        let key = site.owner.kubernetes_key();
        let filters = [filter("vpc-id", [&vpc.id]), filter("instance-state-name", ["running"])];
        let filters = filters.into_iter().chain(named.is_none().then(|| filter("tag-key", [&key])));
        let seen = describe(cx, site, "ec2:DescribeInstances", filters);
        if !seen.is_answered() || !groups.is_answered() {
            let ids = Param::unknown_items("the nodes", format!("i-{ID}"));
            return Nodes { ids, groups: vec![ForeignGroup::assumed(site, Vec::new())] };
        }
        let machines = seen.list("Reservations").iter().flat_map(|reservation| reservation.list("Instances"));
        let is_node = |each: &&Json| match named {
            Some(ids) => ids.iter().any(|id| id == each.text("InstanceId")),
            None => !tags(each).get("Name").is_some_and(|name| name.ends_with("-bootstrap")),
        };
        let mut machines: Vec<_> = machines.filter(is_node).collect();
        machines.sort_by_key(|machine| machine.text("InstanceId"));
        let mut entrances = BTreeMap::new();
        for machine in &machines {
            let own = groups_of(machine);
            let own: Vec<_> = groups
                .list("SecurityGroups")
                .iter()
                .filter(|group| own.iter().any(|id| id == group.text("GroupId")))
                .collect();
            let tagged: Vec<_> = own.iter().copied().filter(|group| tags(group).get(&key).is_some()).collect();
            match (tagged.as_slice(), own.as_slice()) {
                ([group], _) | ([], [group]) => {
                    drop(entrances.insert(group.text("GroupId"), ForeignGroup::seen(site, group)))
                }
                _ => {
                    let message = format!(
                        "the node `{}` has {} security groups tagged `{key}`",
                        machine.text("InstanceId"),
                        tagged.len()
                    );
                    unusable::<()>(
                        cx,
                        message,
                        "exactly one of a node's groups must carry the tag; the load balancer's rules go on it",
                    );
                }
            }
        }
        Nodes {
            ids: machines.iter().map(|machine| machine.text("InstanceId").into()).collect(),
            groups: entrances.into_values().collect(),
        }
    }
}

/// The network interfaces that the EC2 filter `name` finds for `id`.
pub(super) fn interfaces_in(site: &Site, name: &str, id: &Param) -> Holders {
    Holders {
        call: site.target.call("ec2:DescribeNetworkInterfaces", params! {"Filters": [filter(name, [id])]}),
        list: "NetworkInterfaces",
        mention: id.text().unwrap_or_default(),
        noun: "network interface",
        label: &["NetworkInterfaceId", "Attachment/InstanceId", "Description"],
    }
}
