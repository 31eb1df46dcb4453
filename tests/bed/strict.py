"""What AWS refuses and moto lets through. Each check takes the request and a maker of boto3 clients."""

import base64
import json
import re


class Refusal(Exception):
    def __init__(self, code, message="refused by the front", status=400):
        self.code, self.message, self.status = code, message, status


def require(condition, code, message="refused by the front"):
    if not condition:
        raise Refusal(code, message)


def found(call, **params):
    try:
        return call(**params)
    except call.__self__.exceptions.ClientError:
        return None


def iam_CreateRole(params, client):
    name = params["RoleName"]
    require(re.fullmatch(r"[\w+=,.@-]{1,64}", name), "ValidationError")
    require(re.fullmatch(r"/|/[!-~]+/", params.get("Path", "/")), "ValidationError")
    require(json.loads(params["AssumeRolePolicyDocument"]).get("Statement"), "MalformedPolicyDocument")
    require(name.lower() not in [role["RoleName"].lower() for role in client("iam").list_roles()["Roles"]], "EntityAlreadyExists")
    if boundary := params.get("PermissionsBoundary"):
        require(found(client("iam").get_policy, PolicyArn=boundary), "NoSuchEntity")
    for statement in json.loads(params["AssumeRolePolicyDocument"])["Statement"]:
        if provider := statement["Principal"].get("Federated"):
            exists = found(client("iam").get_open_id_connect_provider, OpenIDConnectProviderArn=provider)
            require(exists, "MalformedPolicyDocument", "Invalid principal in policy")


def iam_PutRolePolicy(params, client):
    require(len(re.sub(r"\s", "", params["PolicyDocument"])) <= 10240, "LimitExceeded")


def ec2_CreateSecurityGroup(params, client):
    require(not params["GroupName"].startswith("sg-"), "InvalidParameterValue")
    require(found(client("ec2").describe_vpcs, VpcIds=[params["VpcId"]]), "InvalidVpcID.NotFound")
    for specification in params.get("TagSpecifications", []):
        require(specification["ResourceType"] == "security-group", "InvalidParameterValue")
        require(not any(tag["Key"].startswith("aws:") for tag in specification["Tags"]), "InvalidParameterValue")


def ec2_DeleteSecurityGroup(params, client):
    groups = [group["IpPermissions"] for group in client("ec2").describe_security_groups()["SecurityGroups"]]
    classic = client("elb").describe_load_balancers()["LoadBalancerDescriptions"]
    balancers = [each.get("SecurityGroups") for each in classic + client("elbv2").describe_load_balancers()["LoadBalancers"]]
    endpoints = [each["Groups"] for each in client("ec2").describe_vpc_endpoints()["VpcEndpoints"] if each["State"] != "deleted"]
    machines = alive(client)
    require(params["GroupId"] not in str([groups, balancers, endpoints, machines]), "DependencyViolation")


def alive(client):
    reservations = client("ec2").describe_instances()["Reservations"]
    return [each for reservation in reservations for each in reservation["Instances"] if each["State"]["Name"] != "terminated"]


def ec2_DeleteSubnet(params, client):
    gateways = [each for each in client("ec2").describe_nat_gateways()["NatGateways"] if each["State"] != "deleted"]
    require(params["SubnetId"] not in str([alive(client), gateways, client("elbv2").describe_load_balancers()]), "DependencyViolation")


def ec2_CreateNatGateway(params, client):
    [subnet] = client("ec2").describe_subnets(SubnetIds=[params["SubnetId"]])["Subnets"]
    require(subnet["VpcId"] in str(client("ec2").describe_internet_gateways()), "Gateway.NotAttached")


def ec2_RunInstances(params, client):
    profile = found(client("iam").get_instance_profile, InstanceProfileName=params["IamInstanceProfile"]["Name"])
    require(profile and profile["InstanceProfile"]["Roles"], "InvalidParameterValue", "Invalid IAM Instance Profile name")
    require(len(base64.b64decode(params["UserData"], validate=True)) <= 16384, "InvalidParameterValue")


def check_balancer(name, params, client):
    require(re.fullmatch(r"(?!-|internal-)[A-Za-z0-9-]{1,32}(?<!-)", name), "ValidationError")
    if groups := params.get("SecurityGroups"):
        require(found(client("ec2").describe_security_groups, GroupIds=groups), "InvalidSecurityGroup")
    ids = params.get("Subnets") or [mapping["SubnetId"] for mapping in params["SubnetMappings"]]
    zones = [subnet["AvailabilityZone"] for subnet in client("ec2").describe_subnets(SubnetIds=ids)["Subnets"]]
    require(len(set(zones)) == len(zones), "InvalidConfigurationRequest")


def elb_CreateLoadBalancer(params, client):
    check_balancer(params["LoadBalancerName"], params, client)


def elbv2_CreateLoadBalancer(params, client):
    check_balancer(params["Name"], params, client)
    require(not found(client("elbv2").describe_load_balancers, Names=[params["Name"]]), "DuplicateLoadBalancerName")


def elb_ConfigureHealthCheck(params, client):
    require(params["HealthCheck"]["Timeout"] < params["HealthCheck"]["Interval"], "ValidationError")


def ec2_ModifyVpcEndpointServicePermissions(params, client):
    for principal in params.get("AddAllowedPrincipals", []):
        require(re.fullmatch(r"\*|arn:[a-z-]+:iam::\d{12}:(root|(role|user)/[^/]+)", principal), "InvalidPrincipal")


def ec2_CreateVpcEndpointServiceConfiguration(params, client):
    taken = [
        each["NetworkLoadBalancerArns"] for each in client("ec2").describe_vpc_endpoint_service_configurations()["ServiceConfigurations"]
    ]
    require(
        params["NetworkLoadBalancerArns"] not in taken, "InvalidParameter", "LBs are already associated with another VPC Endpoint Service"
    )


def ec2_CreateVpcEndpoint(params, client):
    if params["VpcEndpointType"] == "Gateway":
        return
    zones = [subnet["AvailabilityZone"] for subnet in client("ec2").describe_subnets(SubnetIds=params["SubnetIds"])["Subnets"]]
    require(len(set(zones)) == len(zones), "DuplicateSubnetsInSameZone")
    # A service in another account is not among these.
    for service in client("ec2").describe_vpc_endpoint_service_configurations()["ServiceConfigurations"]:
        require(service["ServiceName"] != params["ServiceName"] or set(zones) <= set(service["AvailabilityZones"]), "InvalidParameter")


def ec2_AttachInternetGateway(params, client):
    attached = str([each["Attachments"] for each in client("ec2").describe_internet_gateways()["InternetGateways"]])
    require(params["VpcId"] not in attached, "InvalidParameterValue", "Network already has an internet gateway attached")


def check(request, client):
    if rule := globals().get(f"{request.service}_{request.operation}"):
        rule(request.params, client)
