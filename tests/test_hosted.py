"""HostedClusters, CredentialsRequests and the private link."""

import base64
import hashlib
import itertools
import json

import pytest
import yaml
from bed import account, hosted
from bed.account import allow, deny, iam_state, policy, tags
from bed.cli import CALLER, EXAMPLES, GUARDRAILS
from bed.front import Faults
from bed.hosted import HOSTED, LINK, PROVIDER, REQUESTS, cluster
from bed.strict import Refusal
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from moto.iam.aws_managed_policies import aws_managed_policies_data

SETTINGS = EXAMPLES / "settings.yaml"
EMPTY = {"roles": {}, "profiles": {}, "providers": {}}
PRINCIPALS = ["arn:aws:iam::111122223333:role/network-audit", "arn:aws:iam::111122223333:role/orders-x7k2p-control-plane-operator"]
MANAGER = "arn:aws:iam::444455556666:role/manager"


def test_roles_are_made_under_the_settings_and_written_out(aws, cli):
    account.boundary(aws)
    inputs = (cli.file("hc.yaml", yaml.dump(cluster(brought=False))), cli.variant(SETTINGS, "{role}-role", "{role}"))
    cli("apply", *inputs, "--yes", "--out", "out", "--caller", CALLER, "--scp", GUARDRAILS / "scp-role-boundary-and-path.json")
    state = iam_state(aws)
    assert len(state["roles"]) == 8 and {(each["path"], each["boundary"]) for each in state["roles"].values()} == {
        ("/platform/", account.BOUNDARY)
    }
    assert state["profiles"]["orders-x7k2p-worker"]["roles"] == ["corp-orders-x7k2p-worker"]
    assert state["providers"][PROVIDER]["clients"] == ["openshift", "sts.amazonaws.com"]
    pools = state["roles"]["corp-orders-x7k2p-node-pool"]
    assert "arn:aws:iam::111122223333:role/platform/corp-orders-x7k2p-worker" in str(pools["policies"])
    assert list(pools["trust"]["Statement"][0]["Condition"]["StringEquals"].values()) == [
        ["system:serviceaccount:kube-system:capa-controller-manager"]
    ]
    out = cli.folder / "out" / "hostedcluster.yaml"
    refs = yaml.safe_load(out.read_text())["spec"]["platform"]["aws"]["rolesRef"]
    assert len(refs) == 7 and refs["ingressARN"] == "arn:aws:iam::111122223333:role/platform/corp-orders-x7k2p-openshift-ingress"
    assert cli.json("apply", *inputs, "--yes").actions == []
    as_brought = cli.json("apply", out, inputs[1], "--yes")
    assert as_brought.actions == [] and [each["rule"] for each in as_brought.json["findings"]] == ["call-unknown"]
    cli("destroy", *inputs, "--yes")
    assert iam_state(aws) == EMPTY


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ({"trust": hosted.trusting("system:serviceaccount:kube-system:other")}, "role-trust"),
        ({"trust": hosted.trusting(provider=PROVIDER + "2")}, "role-trust"),
        ({"statements": [allow(), deny("iam:PassRole")]}, "role-permissions"),
        ({"Path": "/elsewhere/"}, "brought-missing"),
    ],
)
def test_an_unfit_brought_role_is_refused(aws, cli, fault, rule):
    hosted.brought_roles(aws, nodePoolManagementARN=fault)
    errors = [each for each in cli.json("apply", HOSTED, "--yes", code=1).json["findings"] if each["severity"] == "error"]
    assert [(each["rule"], each["line"]) for each in errors] == [(rule, 59)] and aws.writes() == []


def test_a_naming_scheme_that_breaks_a_brought_roles_pass_role_is_reported(aws, cli):
    upstreams = [
        {"Effect": "Allow", "NotAction": "iam:PassRole", "Resource": "*"},
        allow("iam:PassRole", "arn:*:iam::*:role/*-worker-role"),
    ]
    hosted.brought_roles(aws, nodePoolManagementARN={"statements": upstreams})
    cli("plan", HOSTED)
    settings = cli.file("s.yaml", {"apiVersion": "tightship/v1", "kind": "Settings", "roles": {"name": "{cluster}-{role}"}})
    assert [each["actions"] for each in cli.json("plan", HOSTED, settings, code=1).findings("role-permissions")] == [["iam:PassRole"]]


def test_an_existing_provider_is_brought(aws, cli):
    hosted.brought_roles(aws)
    aws.client("iam").create_open_id_connect_provider(Url=f"https://{hosted.ISSUER}", ClientIDList=["openshift"])
    before = iam_state(aws)
    cli("apply", HOSTED, "--yes")
    cli("destroy", HOSTED, "--yes")
    assert iam_state(aws) == before


def test_credentials_requests_get_roles_secrets_and_a_served_issuer(aws, cli):
    key = rsa.generate_private_key(65537, 2048).public_key()
    pem, der = (
        key.public_bytes(form, serialization.PublicFormat.SubjectPublicKeyInfo)
        for form in (serialization.Encoding.PEM, serialization.Encoding.DER)
    )
    twin = cli.file("twin.yaml", REQUESTS.read_text().split("---")[1].replace("name: cloud-credentials", "name: cloud-credentials-2"))
    inputs = (REQUESTS, twin, cli.file("signer.public", pem), "--infra-id", "payments", "--yes")
    cli("apply", *inputs, "--out", "out")
    roles = iam_state(aws)["roles"]
    assert len(roles) == 3 and max(map(len, roles)) == 64 and "aws:RequestedRegion" in str(roles)
    secret = yaml.safe_load((cli.folder / "out/manifests/openshift-ingress-operator-cloud-credentials-credentials.yaml").read_text())
    assert secret["stringData"]["credentials"].splitlines() == [
        "[default]",
        "sts_regional_endpoints = regional",
        "role_arn = arn:aws:iam::111122223333:role/payments-openshift-ingress-operator-cloud-credentials",
        "web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token",
    ]
    s3 = aws.client("s3")
    discovery, keys = (
        json.load(s3.get_object(Bucket="payments-oidc", Key=name)["Body"]) for name in (".well-known/openid-configuration", "keys.json")
    )
    assert discovery["jwks_uri"] == "https://payments-oidc.s3.us-east-1.amazonaws.com/keys.json"
    [jwk] = keys["keys"]
    assert base64.urlsafe_b64decode(jwk["kid"] + "=") == hashlib.sha256(der).digest()
    assert base64.urlsafe_b64decode(jwk["n"] + "==") == key.public_numbers().n.to_bytes(256)
    assert cli.json("apply", *inputs).actions == []
    cli("destroy", *inputs)
    assert iam_state(aws) == EMPTY and s3.list_buckets()["Buckets"] == []


def arrange_link(aws, cli, management=None, zones="ab"):
    """The inputs of a private link whose load balancer is in the account that `management` gives clients for."""
    client = management or aws.client
    vpc = client("ec2").create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    subnets = [
        client("ec2").create_subnet(VpcId=vpc, CidrBlock=f"10.9.{number}.0/24", AvailabilityZone=f"us-east-1{zone}")["Subnet"]["SubnetId"]
        for number, zone in enumerate(zones)
    ]
    client("elbv2").create_load_balancer(Name="orders-api", Type="network", Subnets=subnets)
    hosted.brought_roles(aws)
    network = account.network(aws, "orders-x7k2p", nodes=0)
    return (
        cli.variant(HOSTED, "vpc-0123456789abcdef0", network["vpc"]),
        cli.variant(LINK, "subnet-0123456789abcdef0", "\n  - ".join(network["private"] + network["public"])),
        "--yes",
    )


def link_state(aws, management=None):
    ec2, route53 = (management or aws.client)("ec2"), aws.client("route53")
    services = ec2.describe_vpc_endpoint_service_configurations()["ServiceConfigurations"]
    allowed = [ec2.describe_vpc_endpoint_service_permissions(ServiceId=each["ServiceId"])["AllowedPrincipals"] for each in services]
    endpoints = [each for each in aws.client("ec2").describe_vpc_endpoints()["VpcEndpoints"] if each["State"] != "deleted"]
    zones = [
        route53.list_resource_record_sets(HostedZoneId=zone["Id"])["ResourceRecordSets"]
        for zone in route53.list_hosted_zones()["HostedZones"]
    ]
    addresses = [each["DnsEntries"][0]["DnsName"] for each in endpoints]
    return {
        "principals": [sorted(each["Principal"] for each in principals) for principals in allowed],
        "endpoints": [len(each["SubnetIds"]) for each in endpoints],
        "names": [
            {each["Name"]: each["ResourceRecords"][0]["Value"] in addresses for each in zone if each["Type"] == "CNAME"} for zone in zones
        ],
        "rest": account.state(aws),
    }


LINKED = {"principals": [PRINCIPALS], "endpoints": [2], "names": [{"api.orders.hypershift.local.": True}]}


def test_the_link_is_born_tagged_with_pathless_principals(aws, cli):
    inputs = arrange_link(aws, cli)
    before = link_state(aws)
    cli("apply", *inputs)
    assert link_state(aws).items() >= LINKED.items() and not aws.sent("CreateTags")
    for operation in ("CreateVpcEndpointServiceConfiguration", "CreateVpcEndpoint", "CreateSecurityGroup"):
        assert tags(aws.sent(operation)[0]["TagSpecifications"][0]["Tags"])["cost-center"] == "4713"
    aws.faults.page = True
    assert cli.json("apply", *inputs).actions == []
    [service] = aws.client("ec2").describe_vpc_endpoint_service_configurations()["ServiceConfigurations"]
    aws.client("ec2").modify_vpc_endpoint_service_permissions(ServiceId=service["ServiceId"], AddAllowedPrincipals=["*"])
    cli("apply", *inputs)
    assert link_state(aws)["principals"] == [PRINCIPALS]
    aws.requests.clear()
    cli("destroy", *inputs)
    order = [write.operation for write in aws.writes()]
    assert order.index("DeleteVpcEndpoints") < min(
        order.index("DeleteVpcEndpointServiceConfigurations"), order.index("DeleteSecurityGroup")
    )
    assert link_state(aws) == before


def test_across_accounts_the_creator_must_be_allowed(aws, cli):
    session = aws.client("sts").assume_role(RoleArn=MANAGER, RoleSessionName="arranger")["Credentials"]
    credentials = (session["AccessKeyId"], session["SecretAccessKey"], session["SessionToken"])

    def management(service):
        return aws.client(service, credentials=credentials)

    inputs = (*arrange_link(aws, cli, management), "--management-role", MANAGER)
    before = link_state(aws, management)
    [refusal] = cli.json("apply", *inputs, "--cluster-role", "arn:aws:iam::111122223333:role/ops/other", code=1).findings(
        "principal-invalid"
    )
    assert "`arn:aws:iam::111122223333:role/other`" in refusal["help"] and aws.writes() == []
    inputs = (*inputs, "--cluster-role", "arn:aws:iam::111122223333:role/corp/security/network-audit")
    cli("apply", *inputs)
    assert link_state(aws, management).items() >= LINKED.items() and link_state(aws)["principals"] == []
    cli("destroy", *inputs)
    assert link_state(aws, management) == before


def test_the_link_survives_a_kill_after_any_write(aws, cli):
    inputs = (*arrange_link(aws, cli), "--only", "AWSEndpointService/kube-apiserver-private")
    before = link_state(aws)
    for last, command in itertools.product(range(1, 9), ("apply", "destroy")):
        writes = itertools.count(1)
        aws.faults = Faults(drop=lambda request, n=writes, last=last: request.is_write and next(n) == last and not cli.process.kill())
        cli(command, *inputs, code=None)
        aws.faults = Faults()
        cli(command, *inputs)
        assert link_state(aws).items() >= (LINKED if command == "apply" else before).items()


def test_in_a_brought_zone_only_our_records_are_touched(aws, cli):
    inputs, route53 = arrange_link(aws, cli), aws.client("route53")
    vpc = aws.client("ec2").describe_vpcs(Filters=[{"Name": "cidr", "Values": ["10.0.0.0/16"]}])["Vpcs"][0]["VpcId"]
    zone = route53.create_hosted_zone(
        Name="orders.hypershift.local",
        CallerReference="theirs",
        VPC={"VPCRegion": "us-east-1", "VPCId": vpc},
        HostedZoneConfig={"PrivateZone": True},
    )["HostedZone"]["Id"]
    cli("apply", *inputs)
    cli("destroy", *inputs)
    assert link_state(aws)["names"] == [{}] and not aws.sent("CreateHostedZone")
    record = {"Name": "api.orders.hypershift.local", "Type": "CNAME", "TTL": 60, "ResourceRecords": [{"Value": "theirs.example.com"}]}
    route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]})
    assert cli.json("apply", *inputs, code=1).findings("not-ours")
    cli("destroy", *inputs)
    assert link_state(aws)["names"] == [{"api.orders.hypershift.local.": False}]


def test_the_least_policy_covers_the_link(aws, cli):
    inputs = (*arrange_link(aws, cli)[:2], "--caller", CALLER)
    for command in ("apply", "apply", "destroy"):
        printed = cli("policy", "--for", command, *inputs).json
        steps = cli.json(command, *inputs, "--policy", cli.file("policy.json", printed), "--yes").json["steps"]
        assert {step["verdict"] for step in steps} <= {"allowed"}


def test_a_service_that_is_still_connected_is_tried_again(aws, cli):
    inputs, refusals = arrange_link(aws, cli), iter([True])
    cli("apply", *inputs)

    def refuse(request):
        if request.operation == "DeleteVpcEndpointServiceConfigurations" and next(refusals, False):
            raise Refusal("ExistingVpcEndpointConnections")

    aws.faults.refuse = refuse
    cli("destroy", *inputs)
    assert link_state(aws)["principals"] == []


def test_principals_are_folded_and_a_session_is_refused(cli):
    def plan(*principals, **options):
        return cli.json("plan", "--offline", cli.file("hc.json", cluster(additionalAllowedPrincipals=principals)), LINK, **options)

    given = ["arn:aws-cn:iam::444455556666:user/a/b/c", "arn:aws-cn:iam::444455556666:user/c", "arn:aws:iam::444455556666:root", "*"]
    result = plan(*given)
    [step] = [step for step in result.json["steps"] if "Permissions" in step["action"]]
    assert sorted(step["params"]["AddAllowedPrincipals"]) == sorted([*given[1:], PRINCIPALS[1]])
    assert [each["severity"] for each in result.findings("principal-invalid")] == ["warning"]
    [refusal] = plan("arn:aws:sts::444455556666:assumed-role/audit/jo", code=1).findings("principal-invalid")
    assert "arn:aws:iam::444455556666:role/audit" in refusal["help"]


def test_check_names_paths_that_upstream_would_send(cli):
    assert [each["line"] for each in cli.json("check", HOSTED, code=1).findings("principal-has-path")] == [42]
    assert [each["line"] for each in cli.json("check", HOSTED, "--release", "4.15", code=1).findings("principal-has-path")] == [42, 54]
    copy = cli.variant(HOSTED)
    assert cli.json("check", copy, "--fix").json["findings"] == [] and "role/corp/openshift/" in copy.read_text()


@pytest.mark.parametrize(
    ("guardrail", "refused", "passing"),
    [
        ("require-encrypted-volumes", ({}, {"rootVolume": {"encrypted": False}}), ({}, {"rootVolume": {"encrypted": True}})),
        ("require-imdsv2", ({}, {}), ({"hypershift.openshift.io/ec2-instance-metadata-http-tokens": "required"}, {})),
    ],
)
def test_node_pools_are_forecast(cli, guardrail, refused, passing):
    def check(annotations, aws):
        pool = {
            "apiVersion": "hypershift.openshift.io/v1beta1",
            "kind": "NodePool",
            "metadata": {"name": "a", "annotations": annotations},
            "spec": {"clusterName": "orders", "platform": {"aws": {"instanceType": "m6i.large", **aws}}},
        }
        inputs = cli.file("in.json", [cluster(additionalAllowedPrincipals=[]), pool])
        return cli.json("check", inputs, "--scp", GUARDRAILS / f"scp-{guardrail}.json", code=None).json["findings"]

    assert [(each["rule"], each["actor"], each["actions"]) for each in check(*refused)] == [
        ("call-denied", "node-pool", ["ec2:RunInstances"])
    ]
    assert check(*passing) == []


def test_each_roles_calls_meet_the_guardrails(cli):
    scp = cli.file("scp.json", policy(deny(["ec2:AssignPrivateIpAddresses", "ec2:CreateVpcEndpoint"])))
    requests = cli.json("check", REQUESTS, "--infra-id", "payments", "--caller", CALLER, "--scp", scp, code=1).findings("call-denied")
    assert [each["actor"] for each in requests] == ["openshift-cloud-network-config-controller-aws"]
    assert [each["actor"] for each in cli.json("check", HOSTED, "--scp", scp, code=1).findings("call-denied")] == ["control-plane-operator"]
    made = cli.file("hc.json", cluster(brought=False, additionalAllowedPrincipals=[]))
    assert cli.json("check", made, "--caller", CALLER).json["findings"] == []
    [denial] = cli.json("check", made, "--caller", CALLER, "--scp", GUARDRAILS / "scp-no-create-role-except-admin.json", code=1).findings(
        "call-denied"
    )
    assert "tightship export" in denial["help"]


def request(cli, name, namespace, secret):
    document = next(each for each in yaml.safe_load_all(REQUESTS.read_text()) if each)
    document["metadata"]["name"], document["spec"]["secretRef"] = name, {"namespace": namespace, "name": secret}
    return cli.file(f"{name}.yaml", yaml.dump(document))


def test_the_issuer_goes_with_the_last_role_that_trusts_it(aws, cli):
    one, two, flags = request(cli, "one", "a", "one"), request(cli, "two", "a", "two"), ("--infra-id", "pay", "--yes")
    cli("apply", one, two, *flags)
    assert cli.json("destroy", one, *flags).findings("left-behind") and len(iam_state(aws)["providers"]) == 1
    cli("destroy", two, *flags)
    assert iam_state(aws) == EMPTY
    inputs = (cli.file("hc.yaml", yaml.dump(cluster(brought=False))), one, "--yes")
    cli("apply", *inputs)
    assert not cli.json("destroy", *inputs).findings("left-behind") and iam_state(aws) == EMPTY


def test_a_request_never_takes_the_role_of_another(aws, cli):
    flags = ("--infra-id", "pay", "--yes")
    cli("apply", request(cli, "one", "a-b", "c"), *flags)
    before = iam_state(aws)
    for command in ("apply", "destroy"):
        assert cli.json(command, request(cli, "two", "a", "b-c"), *flags, code=1).findings("name-invalid") and iam_state(aws) == before


@pytest.mark.parametrize(("source", "right", "slip"), [(HOSTED, "rolesRef", "roleRef"), (REQUESTS, "policyCondition", "policyConditions")])
def test_a_slip_in_a_key_that_matters_is_an_error(cli, source, right, slip):
    findings = cli.json("plan", "--offline", cli.variant(source, right, slip), "--infra-id", "pay", code=2).json["findings"]
    assert f"did you mean `{right}`?" in [each.get("help") for each in findings]


def test_a_name_in_the_private_zone_has_one_owner(aws, cli):
    routed = cluster()
    routed["spec"]["services"] = [{"service": "APIServer", "servicePublishingStrategy": {"type": "Route"}}]
    link = next(each for each in yaml.safe_load_all(LINK.read_text()) if each)
    links = [link | {"metadata": link["metadata"] | {"name": name}} for name in ("kube-apiserver-private", "private-router")]
    steps = cli.json("plan", "--offline", cli.file("in.yaml", yaml.dump_all([routed, *links]))).json["steps"]
    assert [step["action"] for step in steps].count("route53:ChangeResourceRecordSets") == 2


def test_roles_with_the_rosa_policies_of_aws_are_not_refused(aws, cli):
    names = {
        "ingressARN": "IngressOperator",
        "imageRegistryARN": "ImageRegistryOperator",
        "storageARN": "AmazonEBSCSIDriverOperator",
        "networkARN": "CloudNetworkConfigOperator",
        "kubeCloudControllerARN": "KubeController",
        "controlPlaneOperatorARN": "ControlPlaneOperator",
    }
    managed = json.loads(aws_managed_policies_data)
    hosted.brought_roles(aws, **{key: {"statements": managed[f"ROSA{name}Policy"]["Document"]["Statement"]} for key, name in names.items()})
    findings = cli.json("plan", HOSTED).json["findings"]
    assert "brought-unverified" in [each["rule"] for each in findings] and "error" not in [each["severity"] for each in findings]


def test_a_node_pool_that_names_no_profile_gets_the_one_that_hypershift_launches_with(cli):
    spec = {"clusterName": "orders", "platform": {"aws": {"instanceType": "m6i.large"}}}
    pool = {"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "NodePool", "metadata": {"name": "a"}, "spec": spec}
    steps = cli.json("plan", "--offline", cli.file("in.json", [cluster(brought=False), pool])).json["steps"]
    for action in ("iam:CreateInstanceProfile", "iam:AddRoleToInstanceProfile"):
        assert "orders-x7k2p-worker-profile" in [each["params"]["InstanceProfileName"] for each in steps if each["action"] == action]
