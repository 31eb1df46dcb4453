"""Arranging an account for a test, and reading back what it holds."""

import json
import re

from .front import ACCOUNT

INFRA = "payments-x7k2p"
BOUNDARY = f"arn:aws:iam::{ACCOUNT}:policy/platform-boundary"


def policy(*statements):
    return {"Version": "2012-10-17", "Statement": list(statements)}


def allow(action="*", resource="*", **more):
    return {"Effect": "Allow", "Action": action, "Resource": resource, **more}


def deny(action="*", resource="*", **more):
    return {**allow(action, resource, **more), "Effect": "Deny"}


def trusting(service="ec2.amazonaws.com"):
    return policy({"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole"})


def tags(items):
    return {tag["Key"]: tag["Value"] for tag in items}


def role(aws, name, statements=None, trust=None, **more):
    iam = aws.client("iam")
    arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=json.dumps(trust or trusting()), **more)["Role"]["Arn"]
    iam.put_role_policy(RoleName=name, PolicyName="held", PolicyDocument=json.dumps(policy(*(statements or [allow()]))))
    return arn


def brought_roles(aws):
    for pool in ("master", "worker"):
        role(aws, f"corp-payments-{pool}-role", Path="/corp/")


def boundary(aws, *statements):
    aws.client("iam").create_policy(PolicyName="platform-boundary", PolicyDocument=json.dumps(policy(*(statements or [allow()]))))


def network(aws, infra=INFRA, nodes=2):
    """A cluster's VPC: a public and a private subnet in two zones, and its nodes."""
    ec2 = aws.client("ec2")

    def tagged(kind, **more):
        items = {f"kubernetes.io/cluster/{infra}": "owned", **more}
        return {"TagSpecifications": [{"ResourceType": kind, "Tags": [{"Key": k, "Value": v} for k, v in items.items()]}]}

    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", **tagged("vpc"))["Vpc"]["VpcId"]
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    made = {"vpc": vpc, "public": [], "private": [], "nodes": []}
    for number, (side, zone) in enumerate((side, zone) for side in ("private", "public") for zone in "ab"):
        marks = tagged("subnet", **({"kubernetes.io/role/internal-elb": "1"} if side == "private" else {}))
        subnet = ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.0.{number}.0/24", AvailabilityZone=f"us-east-1{zone}", **marks)
        made[side].append(subnet["Subnet"]["SubnetId"])
    for subnet in made["public"]:
        ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
    made["group"] = ec2.create_security_group(GroupName="nodes", Description="nodes", VpcId=vpc, **tagged("security-group"))["GroupId"]
    ssh = {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [{"CidrIp": "10.0.0.0/16"}]}
    ec2.authorize_security_group_ingress(GroupId=made["group"], IpPermissions=[ssh])
    if nodes:
        placed = {"SubnetId": made["private"][0], "SecurityGroupIds": [made["group"]], **tagged("instance")}
        launched = ec2.run_instances(ImageId="ami-12345678", MinCount=nodes, MaxCount=nodes, **placed)
        made["nodes"] = sorted(instance["InstanceId"] for instance in launched["Instances"])
    return made


def iam_state(aws):
    iam = aws.client("iam")
    roles = {}
    for each in iam.list_roles()["Roles"]:
        name = each["RoleName"]
        whole = iam.get_role(RoleName=name)["Role"]
        inline = iam.list_role_policies(RoleName=name)["PolicyNames"]
        roles[name] = {
            "path": whole["Path"],
            "trust": whole["AssumeRolePolicyDocument"],
            "tags": tags(whole.get("Tags", [])),
            "description": whole.get("Description"),
            "boundary": whole.get("PermissionsBoundary", {}).get("PermissionsBoundaryArn"),
            "policies": {policy: iam.get_role_policy(RoleName=name, PolicyName=policy)["PolicyDocument"] for policy in inline},
        }
    profiles = {}
    for each in iam.list_instance_profiles()["InstanceProfiles"]:
        whole = iam.get_instance_profile(InstanceProfileName=each["InstanceProfileName"])["InstanceProfile"]
        held = [role["RoleName"] for role in whole["Roles"]]
        profiles[whole["InstanceProfileName"]] = {"path": whole["Path"], "roles": held, "tags": tags(whole["Tags"])}
    providers = {}
    for each in iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]:
        whole = iam.get_open_id_connect_provider(OpenIDConnectProviderArn=each["Arn"])
        providers[each["Arn"]] = {"clients": sorted(whole["ClientIDList"]), "tags": tags(whole.get("Tags", []))}
    return {"roles": roles, "profiles": profiles, "providers": providers}


def state(aws):
    """All that tightship might touch, with generated ids and the order of lists taken out."""
    ec2, elb, elbv2 = aws.client("ec2"), aws.client("elb"), aws.client("elbv2")
    groups = [group for group in ec2.describe_security_groups()["SecurityGroups"] if group["GroupName"] != "default"]
    classic = elb.describe_load_balancers()["LoadBalancerDescriptions"]
    balancers = elbv2.describe_load_balancers()["LoadBalancers"]
    targets = elbv2.describe_target_groups()["TargetGroups"]
    for each in balancers:
        each["Listeners"] = elbv2.describe_listeners(LoadBalancerArn=each["LoadBalancerArn"])["Listeners"]
    for each in targets:
        each["Targets"] = elbv2.describe_target_health(TargetGroupArn=each["TargetGroupArn"])["TargetHealthDescriptions"]

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items() if key not in ("CreatedTime", "DNSName", "CanonicalHostedZoneName")}
        if isinstance(value, list):
            return sorted(map(plain, value), key=repr)
        return re.sub(r"\b(sg|vpc|subnet|i)-[0-9a-f]+|/[0-9a-f]{15,}\b", "ID", value) if isinstance(value, str) else value

    return plain({"iam": iam_state(aws), "groups": groups, "classic": classic, "balancers": balancers, "targets": targets})
