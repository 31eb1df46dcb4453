"""Authorises the requests that the front receives, as AWS's Service Authorization Reference describes.

It shares nothing with the product: resources and keys come from the request on the wire and from moto's state.
"""

from fnmatch import fnmatchcase
from urllib.parse import parse_qsl

from .strict import Refusal, found

ACCOUNT = "111122223333"
LINKED_ROLE = "AWSServiceRoleForElasticLoadBalancing"
PREFIXES = {
    "vpce-svc-": "vpc-endpoint-service",
    "vpce-": "vpc-endpoint",
    "vpc-": "vpc",
    "subnet-": "subnet",
    "sg-": "security-group",
    "rtb-": "route-table",
    "igw-": "internet-gateway",
    "nat-": "natgateway",
    "eipalloc-": "elastic-ip",
    "i-": "instance",
    "ami-": "image",
    "eni-": "network-interface",
}
MAKES = {
    "RunInstances": ["instance", "volume", "network-interface"],
    "CreateVpc": ["vpc"],
    "CreateSubnet": ["subnet"],
    "CreateRouteTable": ["route-table"],
    "CreateInternetGateway": ["internet-gateway"],
    "AllocateAddress": ["elastic-ip"],
    "CreateNatGateway": ["natgateway"],
    "CreateSecurityGroup": ["security-group"],
    "CreateVpcEndpoint": ["vpc-endpoint"],
    "CreateVpcEndpointServiceConfiguration": ["vpc-endpoint-service"],
    "AuthorizeSecurityGroupIngress": ["security-group-rule"],
}
S3_ACTIONS = {
    "GetBucketEncryption": "GetEncryptionConfiguration",
    "PutBucketEncryption": "PutEncryptionConfiguration",
    "HeadObject": "GetObject",
    "ListObjectsV2": "ListBucket",
    "PutPublicAccessBlock": "PutBucketPublicAccessBlock",
    "GetPublicAccessBlock": "GetBucketPublicAccessBlock",
}


def keyed(prefix, tags):
    return {f"aws:{prefix}Tag/{tag['Key']}": tag.get("Value", "") for tag in tags}


def ids_in(value):
    if isinstance(value, dict):
        return [id for name, item in value.items() if name not in ("IpPermissions", "TagSpecifications", "Tags") for id in ids_in(item)]
    if isinstance(value, list):
        return [id for item in value for id in ids_in(item)]
    return [value] if isinstance(value, str) and value.startswith(tuple(PREFIXES)) else []


def role_of(client, name):
    role = (found(client("iam").get_role, RoleName=name) or {}).get("Role", {"Arn": f"arn:aws:iam::{ACCOUNT}:role/{name}"})
    boundary = role.get("PermissionsBoundary", {}).get("PermissionsBoundaryArn")
    return role["Arn"], keyed("Resource", role.get("Tags", [])) | ({"iam:PermissionsBoundary": boundary} if boundary else {})


def passing(client, name):
    return "iam:PassRole", role_of(client, name)[0], {"iam:PassedToService": "ec2.amazonaws.com"}


def of_ec2(request, client):
    action, params, arn = request.action, request.params, f"arn:aws:ec2:{request.region}:{ACCOUNT}:"
    if request.operation.startswith("Describe") and request.operation not in (
        "DescribeVpcEndpointServicePermissions",
        "DescribeVpcAttribute",
    ):
        yield action, "*", {}
        return
    ids = [params["RouteTableId"]] if request.operation in ("CreateRoute", "ReplaceRoute") else ids_in(params)
    if association := params.get("AssociationId"):
        tables = client("ec2").describe_route_tables()["RouteTables"]
        ids += [
            id
            for table in tables
            for each in table["Associations"]
            if each["RouteTableAssociationId"] == association
            for id in ids_in(each)
        ]
    for id in ids:
        kind = next(kind for prefix, kind in PREFIXES.items() if id.startswith(prefix))
        tags = client("ec2").describe_tags(Filters=[{"Name": "resource-id", "Values": [id]}])["Tags"]
        yield (
            action,
            f"{arn.replace(ACCOUNT, '') if kind == 'image' else arn}{kind}/{id}",
            keyed("Resource", tags) | keyed("Request", params.get("Tags", [])),
        )
    for kind in MAKES.get(request.operation, []):
        context = keyed(
            "Request", [tag for each in params.get("TagSpecifications", []) if each["ResourceType"] == kind for tag in each["Tags"]]
        )
        if context:
            yield "ec2:CreateTags", f"{arn}{kind}/*", context | {"ec2:CreateAction": request.operation}
        if kind == "instance":
            context["ec2:MetadataHttpTokens"] = params.get("MetadataOptions", {}).get("HttpTokens", "optional")
        if kind == "volume":
            context["ec2:Encrypted"] = str(params["BlockDeviceMappings"][0]["Ebs"].get("Encrypted", False)).lower()
        yield action, f"{arn}{kind}/*", context
    if name := params.get("IamInstanceProfile", {}).get("Name"):
        profile = found(client("iam").get_instance_profile, InstanceProfileName=name)
        yield from (passing(client, role["RoleName"]) for role in (profile["InstanceProfile"]["Roles"] if profile else []))


def of_elb(request, client):
    params, arn = request.params, f"arn:aws:elasticloadbalancing:{request.region}:{ACCOUNT}:"
    if request.operation.startswith("Describe"):
        yield request.action, "*", {}
        return
    if request.service == "elb":
        name = params.get("LoadBalancerName") or params["LoadBalancerNames"][0]
        resource, described = f"{arn}loadbalancer/{name}", found(client("elb").describe_tags, LoadBalancerNames=[name])
    elif "Name" in params:
        resource, described = f"{arn}{'loadbalancer/net' if 'Type' in params else 'targetgroup'}/{params['Name']}/*", None
    else:
        resource = params.get("ListenerArn") or params.get("LoadBalancerArn") or params.get("TargetGroupArn") or params["ResourceArns"][0]
        described = found(client("elbv2").describe_tags, ResourceArns=[resource])
    sent = keyed("Request", params.get("Tags", []))
    yield request.action, resource, sent | keyed("Resource", described["TagDescriptions"][0]["Tags"] if described else [])
    if request.operation == "CreateLoadBalancer" and not found(client("iam").get_role, RoleName=LINKED_ROLE):
        service = "elasticloadbalancing.amazonaws.com"
        yield (
            "iam:CreateServiceLinkedRole",
            f"arn:aws:iam::{ACCOUNT}:role/aws-service-role/{service}/{LINKED_ROLE}",
            {"iam:AWSServiceName": service},
        )
    if sent and request.operation.startswith("Create"):
        made = resource.replace(":loadbalancer/", ":listener/") + "/*" if request.operation == "CreateListener" else resource
        yield "elasticloadbalancing:AddTags", made, sent | {"elasticloadbalancing:CreateAction": request.operation}


def of_iam(request, client):
    params, sent = request.params, keyed("Request", request.params.get("Tags", []))
    if request.operation in ("CreateRole", "CreateInstanceProfile"):
        noun = request.operation.removeprefix("Create")
        arn = f"arn:aws:iam::{ACCOUNT}:{'role' if noun == 'Role' else 'instance-profile'}{params.get('Path', '/')}{params[noun + 'Name']}"
        yield request.action, arn, sent | {"iam:PermissionsBoundary": params.get("PermissionsBoundary")}
        yield f"iam:Tag{noun}", arn, sent
    elif name := params.get("InstanceProfileName"):
        absent = {"InstanceProfile": {"Arn": f"arn:aws:iam::{ACCOUNT}:instance-profile/{name}", "Tags": []}}
        profile = (found(client("iam").get_instance_profile, InstanceProfileName=name) or absent)["InstanceProfile"]
        yield request.action, profile["Arn"], keyed("Resource", profile["Tags"])
        if request.operation == "AddRoleToInstanceProfile":
            yield passing(client, params["RoleName"])
    elif "RoleName" in params:
        yield request.action, *role_of(client, params["RoleName"])
    else:
        yield request.action, params.get("PolicyArn") or params.get("OpenIDConnectProviderArn", "*"), {}


def of_s3(request, client):
    params = request.params
    arn = "/".join(["arn:aws:s3:::" + params["Bucket"], *filter(None, [params.get("Key")])])
    born = keyed("Request", params.get("CreateBucketConfiguration", {}).get("Tags", []))
    encryption = {"s3:x-amz-server-side-encryption": params.get("ServerSideEncryption")}
    yield "s3:" + S3_ACTIONS.get(request.operation, request.operation), arn, born | encryption
    if born:
        yield "s3:TagResource", arn, born
    if request.operation == "PutObject" and parse_qsl(params.get("Tagging", "")):
        yield "s3:PutObjectTagging", arn, {}


def of_route53(request, client):
    params = request.params
    zone = params.get("HostedZoneId") or params.get("Id") or params.get("ResourceId")
    names = [change["ResourceRecordSet"]["Name"].rstrip(".") for change in params.get("ChangeBatch", {}).get("Changes", [])]
    context = {"route53:ChangeResourceRecordSetsNormalizedRecordNames": names} if names else {}
    yield request.action, f"arn:aws:route53:::hostedzone/{zone}" if zone else "*", context
    if "VPC" in params:
        yield "ec2:DescribeVpcs", "*", {"aws:RequestedRegion": params["VPC"]["VPCRegion"]}


def listed(value):
    return value if isinstance(value, list) else [value]


def holds(operator, actual, wanted):
    if operator == "Null":
        return str(actual is None).lower() in wanted
    if operator.startswith("ForAllValues:"):
        return all(holds(operator.split(":")[1], each, wanted) for each in actual or [])
    matches = actual is not None and any(fnmatchcase(actual, each) if "Like" in operator else actual == each for each in wanted)
    assert operator in ("StringEquals", "StringNotEquals", "StringLike", "ArnLike", "ArnNotLike", "Bool"), operator
    return matches != ("Not" in operator)


def applies(statement, action, resource, context):
    def fits(name, value):
        patterns = listed(statement.get(name) or statement[f"Not{name}"])
        return any(fnmatchcase(value, pattern) for pattern in patterns) == (name in statement)

    tests = ((operator, key, wanted) for operator, keys in statement.get("Condition", {}).items() for key, wanted in keys.items())
    return fits("Action", action) and fits("Resource", resource) and all(holds(op, context.get(key), listed(w)) for op, key, w in tests)


def authorisations(request, client):
    """The action, the resource and the keys of each authorisation that a request takes."""
    derive = {"ec2": of_ec2, "elb": of_elb, "elbv2": of_elb, "iam": of_iam, "s3": of_s3, "route53": of_route53}.get(request.service)
    rows = derive(request, client) if derive else [(request.action, f"arn:aws:{request.service}::{ACCOUNT}:any", {})]
    return [(action, resource, {"aws:RequestedRegion": request.region} | context) for action, resource, context in rows]


def authorise(request, client, policies, caller):
    """Refuses the request unless `policies`, which may include deny-only SCPs, allow all that it takes."""
    statements = [statement for policy in policies for statement in policy["Statement"]]
    for action, resource, context in authorisations(request, client):
        effects = {each["Effect"] for each in statements if applies(each, action, resource, context | {"aws:PrincipalArn": caller})}
        if effects != {"Allow"} and action != "sts:GetCallerIdentity":
            raise Refusal("UnauthorizedOperation" if request.service == "ec2" else "AccessDenied", f"{action} on {resource}", 403)
