//! What the cluster itself has made, and that keeps its infrastructure from being removed.

use serde_json::Value as Json;
use tightship_call::{Reply, Tags, params};
use tightship_source::{Finding, Rule};

use super::shape::Stack;
use crate::Planner;
use crate::aws::resource::part;
use crate::owner::Claim;

/// What can sit in a VPC or hold a group: how it is listed, what it is called, its id, and its name.
const KINDS: [[&str; 5]; 6] = [
    ["ec2:DescribeSubnets", "Subnets", "the subnet", "SubnetId", ""],
    ["ec2:DescribeInstances", "Reservations", "the machine", "InstanceId", ""],
    ["ec2:DescribeSecurityGroups", "SecurityGroups", "the security group", "GroupId", "GroupName"],
    ["ec2:DescribeVpcEndpoints", "VpcEndpoints", "the endpoint", "VpcEndpointId", "ServiceName"],
    [
        "elb:DescribeLoadBalancers",
        "LoadBalancerDescriptions",
        "the load balancer",
        "LoadBalancerName",
        "LoadBalancerName",
    ],
    ["elbv2:DescribeLoadBalancers", "LoadBalancers", "the load balancer", "LoadBalancerArn", "LoadBalancerName"],
];

fn label(thing: &Json, [_, _, noun, id, name]: [&str; 5]) -> String {
    let tagged = thing.list("Tags").iter().find(|tag| tag.text("Key") == "Name").map(|tag| tag.text("Value"));
    match (thing.text(id), if name.is_empty() { tagged.unwrap_or_default() } else { thing.text(name) }) {
        (id, "") => format!("{noun} `{id}`"),
        (id, name) if id.contains(name) => format!("{noun} `{name}`"),
        (id, name) => format!("{noun} `{name}` ({id})"),
    }
}

impl Stack<'_> {
    pub(super) fn block(&self, cx: &mut Planner<'_, '_>, what: &str, blockers: Vec<String>) {
        if !blockers.is_empty() {
            let help = "stop the control plane's machines, run `openshift-install destroy cluster` to remove what the cluster made, \
                        and then destroy again";
            let finding = Finding::new(
                Rule::InUse,
                format!("{what} is still held by {}", blockers.join(", ")),
                self.config.name.span,
            );
            cx.report(finding.help(help));
        }
    }

    /// Whether anything is in a VPC but our own subnets, groups and endpoints. What cannot be listed may be.
    pub(super) fn is_occupied(&self, cx: &mut Planner<'_, '_>, vpc: &str) -> bool {
        let occupies = |[api, list, ..]: [&str; 5]| {
            let seen = cx.peek(&self.site.target.call(api, params! {}));
            let is_ours = |thing: &Json| self.site.owner.claim(&Tags::from_reply(thing.list("Tags"))) == Claim::Ours;
            let is_empty_shell =
                |thing: &Json| (is_ours(thing) && list != "Reservations") || thing.text("GroupName") == "default";
            let is_inside =
                |thing: &Json| [thing.text("VpcId"), thing.text("VPCId")].contains(&vpc) && !part::is_going(thing);
            !seen.is_answered()
                || part::items(seen, list).into_iter().any(|thing| is_inside(thing) && !is_empty_shell(thing))
        };
        KINDS.map(occupies).contains(&true)
    }

    /// Names each thing that the plan leaves, and that mentions a VPC or a group which the plan deletes.
    pub(super) fn name_blockers(&self, cx: &mut Planner<'_, '_>) {
        cx.on("the network", self.config.name.span);
        let listed = KINDS
            .map(|kind @ [api, list, ..]| (kind, part::items(cx.read(self.site.target.call(api, params! {})), list)));
        for (api, parameter, noun) in
            [("ec2:DeleteVpc", "VpcId", "the VPC"), ("ec2:DeleteSecurityGroup", "GroupId", "the security group")]
        {
            for id in cx.deleted_by(api, parameter) {
                let mention = format!("\"{id}\"");
                let mut blockers = Vec::new();
                for (kind @ [.., own, _], things) in &listed {
                    let stays = |thing: &&&Json| !part::is_going(thing) && !cx.deletes(thing.text(own));
                    // A VPC takes its default group with it.
                    let holds = |thing: &&&Json| {
                        thing.to_string().contains(&mention)
                            && !(parameter == "VpcId" && thing.text("GroupName") == "default")
                    };
                    blockers.extend(things.iter().filter(holds).filter(stays).map(|thing| label(thing, *kind)));
                }
                self.block(cx, &format!("{noun} `{id}`"), blockers);
            }
        }
    }
}
