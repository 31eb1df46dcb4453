//! The look, just before a deletion, that confirms that the thing is still the one that was planned for.

use serde_json::Value as Json;
use tightship_call::{CLUSTER, Call, DOMAIN, EXPORTED, Param, Reply, Tags, params};

#[derive(Clone, Debug)]
pub struct Ownership {
    pub call: Call,
    /// Where its tags are in the reply.
    path: &'static str,
    /// Those of them that say whose it is.
    marks: Vec<Option<String>>,
}

/// For each deletion in AWS: its parameter, the read that has the thing's tags, that read's parameter, and their path.
const READS: &str = "
    ec2:DeleteInternetGateway InternetGatewayId ec2:DescribeInternetGateways InternetGatewayIds InternetGateways/0/Tags
    ec2:DeleteNatGateway NatGatewayId ec2:DescribeNatGateways NatGatewayIds NatGateways/0/Tags
    ec2:DeleteRouteTable RouteTableId ec2:DescribeRouteTables RouteTableIds RouteTables/0/Tags
    ec2:DeleteSecurityGroup GroupId ec2:DescribeSecurityGroups GroupIds SecurityGroups/0/Tags
    ec2:DeleteSubnet SubnetId ec2:DescribeSubnets SubnetIds Subnets/0/Tags
    ec2:DeleteVpc VpcId ec2:DescribeVpcs VpcIds Vpcs/0/Tags
    ec2:DeleteVpcEndpointServiceConfigurations ServiceIds ec2:DescribeVpcEndpointServiceConfigurations ServiceIds ServiceConfigurations/0/Tags
    ec2:DeleteVpcEndpoints VpcEndpointIds ec2:DescribeVpcEndpoints VpcEndpointIds VpcEndpoints/0/Tags
    ec2:ReleaseAddress AllocationId ec2:DescribeAddresses AllocationIds Addresses/0/Tags
    ec2:TerminateInstances InstanceIds ec2:DescribeInstances InstanceIds Reservations/0/Instances/0/Tags
    elb:DeleteLoadBalancer LoadBalancerName elb:DescribeTags LoadBalancerNames TagDescriptions/0/Tags
    elbv2:DeleteLoadBalancer LoadBalancerArn elbv2:DescribeTags ResourceArns TagDescriptions/0/Tags
    elbv2:DeleteTargetGroup TargetGroupArn elbv2:DescribeTags ResourceArns TagDescriptions/0/Tags
    iam:DeleteInstanceProfile InstanceProfileName iam:GetInstanceProfile InstanceProfileName InstanceProfile/Tags
    iam:RemoveRoleFromInstanceProfile InstanceProfileName iam:GetInstanceProfile InstanceProfileName InstanceProfile/Tags
    iam:DeleteOpenIDConnectProvider OpenIDConnectProviderArn iam:GetOpenIDConnectProvider OpenIDConnectProviderArn Tags
    iam:DeleteRole RoleName iam:GetRole RoleName Role/Tags
    iam:DeleteRolePolicy RoleName iam:GetRole RoleName Role/Tags
    iam:DetachRolePolicy RoleName iam:GetRole RoleName Role/Tags";

fn marks(tags: &Tags) -> Vec<Option<String>> {
    [CLUSTER, DOMAIN, EXPORTED].map(|key| tags.get(key).map(str::to_owned)).into()
}

impl Ownership {
    /// The reply to `call` must have, at `path`, the same marks as these `tags`.
    pub(crate) fn new(call: Call, path: &'static str, tags: &Tags) -> Ownership {
        Ownership { call, path, marks: marks(tags) }
    }

    /// For a deletion in AWS whose first fact is about the thing.
    pub(crate) fn of(deletion: &Call) -> Option<Ownership> {
        let api = deletion.api();
        let mut words =
            READS.lines().map(str::split_whitespace).find(|words| words.clone().next() == Some(&api))?.skip(1);
        let (own, read, parameter, path) = (words.next()?, words.next()?, words.next()?, words.next()?);
        let id = deletion.params.at(own);
        let id = if parameter.ends_with('s') { Param::list(id.items()) } else { id.clone() };
        Some(Ownership::new(
            deletion.target.call(read, params! {}.with(parameter, id)),
            path,
            &deletion.facts.first()?.tags,
        ))
    }

    pub fn holds(&self, reply: &Json) -> bool {
        // Azure's tags are a map, and AWS's a list.
        let tags = match reply.at(self.path).as_object().filter(|map| !map.contains_key("Key")) {
            Some(map) => Tags(map.iter().map(|(key, value)| (key.to_lowercase(), value.text("").to_owned())).collect()),
            None => Tags::from_reply(reply.list(self.path)),
        };
        marks(&tags) == self.marks
    }
}
