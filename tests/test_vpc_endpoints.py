"""The calls that leave from inside the VPC: their endpoints' policies, and the keys that they have on that way."""

import json

import pytest
from bed import hosted
from bed.account import allow, deny, policy
from bed.cli import CALLER, EXAMPLES

READY = (EXAMPLES / "ready", "--caller", CALLER)
OURS = policy(allow("s3:*", "arn:aws:s3:::corp-*", Principal="*"))
VPC, S3 = "vpc-0a1b2c3d4e5f60000", "com.amazonaws.eu-west-2.s3"
NODES = {"bootstrap-machine", "registry-operator"}


def actors(result, rule="call-denied"):
    return {each["actor"] for each in result.findings(rule)}


def snapshot(cli, way_out="direct", *services):
    subnets = {f"subnet-0a1b2c3d4e5f6000{n}": {"vpc": VPC, "owner": "111122223333", "wayOut": way_out} for n in (1, 2)}
    endpoints = {VPC: [{"id": f"vpce-{name}", "service": f"com.amazonaws.eu-west-2.{name}"} for name in services]}
    head = {"apiVersion": "tightship/v1", "kind": "Snapshot", "account": "111122223333"}
    caller = {"arn": CALLER, "policies": [{"name": "all", "document": policy(allow())}]}
    return cli.file("snapshot.json", head | {"principals": [caller], "subnets": subnets, "endpoints": endpoints})


TERRAFORM = f"""data "aws_region" "own" {{}}
resource "aws_vpc_endpoint" "s3" {{
  vpc_id       = aws_vpc.main.id
  service_name = "com.amazonaws.${{data.aws_region.own.name}}.s3"
}}
resource "aws_vpc_endpoint_policy" "s3" {{
  vpc_endpoint_id = aws_vpc_endpoint.s3.id
  policy          = jsonencode({json.dumps(OURS)})
}}
"""
PROPERTIES = {"VpcId": {"Ref": "Vpc"}, "ServiceName": {"Fn::Sub": "com.amazonaws.${AWS::Region}.s3"}, "PolicyDocument": OURS}
DESCRIBED = {"VpcEndpoints": [{"VpcEndpointId": "vpce-1", "VpcId": VPC, "ServiceName": S3, "PolicyDocument": json.dumps(OURS)}]}
FORMS = {
    "bare.json": OURS,
    "main.tf": TERRAFORM,
    "template.json": {"Resources": {"S3": {"Type": "AWS::EC2::VPCEndpoint", "Properties": PROPERTIES}}},
    "described.json": DESCRIBED,
}


@pytest.mark.parametrize("name", FORMS)
def test_an_endpoint_for_the_companys_buckets_refuses_the_bootstrap_file_and_the_registry(cli, name):
    def given(folder):
        return ["--endpoint-policy", f"s3={folder}/{name}"] if name == "bare.json" else [f"{folder}/{name}"]

    cli.file(f"network/{name}", FORMS[name])
    result = cli.json("check", *READY, *given("network"), code=1)
    assert actors(result) == NODES and {each["layer"] for each in result.findings("call-denied")} == {"endpoint policy"}
    cli("request", *READY, *given("network"), "--out", "out")
    cli("check", *READY, *given("out/guardrails"))


def test_another_vpcs_endpoint_or_one_behind_a_proxy_does_not_count(cli):
    other = json.dumps(DESCRIBED).replace(VPC, "vpc-0ffffffffffffffff")
    cli("check", *READY, snapshot(cli), cli.file("other.json", other))
    proxied = cli.variant(
        EXAMPLES / "ready/install-config.yaml",
        "platform:\n  aws:\n    region",
        "proxy: {httpsProxy: 'http://p:3128'}\nplatform:\n  aws:\n    region",
    )
    result = cli.json("check", proxied, "--caller", CALLER, "--endpoint-policy", f"s3={cli.file('p.json', OURS)}")
    assert any("endpoint policy" in each["message"] for each in result.findings("not-judged"))


def test_a_hosted_clusters_control_plane_is_not_in_its_vpc(cli):
    closed = cli.file("closed.json", policy(allow("sqs:*", Principal="*")))
    result = cli.json("check", hosted.HOSTED, "--endpoint-policy", f"s3={closed}", "--endpoint-policy", f"ec2={closed}", code=1)
    [finding] = result.findings("call-denied")
    assert "s3:PutObject" in finding["actions"] and "s3:CreateBucket" not in finding["actions"]
    places = {
        (each["actor"], each["sentFrom"]) for each in cli.json("forecast", hosted.HOSTED).json["calls"] if each["action"][:3] != "kms"
    }
    assert {("registry-operator", "vpc"), ("registry-operator", "management-cluster"), ("ingress-operator", "management-cluster")} < places


def test_the_installer_passes_an_endpoint_only_if_settings_put_it_in_the_vpc(cli):
    facts = [{"key": "aws:SourceVpc", "value": VPC, "actor": "installer"}]
    settings = cli.file("s.json", {"apiVersion": "tightship/v1", "kind": "Settings", "facts": facts})
    assert actors(cli.json("check", *READY, settings, cli.file("d.json", DESCRIBED), code=1)) == NODES | {"installer"}


def test_a_call_has_the_keys_of_an_endpoint_or_of_the_internet_and_never_both(cli):
    def judged(condition, *inputs):
        scp = cli.file("scp.json", policy(deny(["s3:PutObject", "ec2:CreateVolume"], Condition=condition)))
        result = cli.json("check", *inputs, "--scp", scp, code=None)
        return actors(result), actors(result, "call-unknown")

    brought, inside = (*READY, snapshot(cli, "direct", "s3")), {"StringNotEquals": {"aws:SourceVpc": VPC}}
    assert judged(inside, *brought) == ({"storage-operator"}, {"installer"})
    assert judged({"StringEquals": {"aws:SourceVpce": "vpce-s3"}}, *brought) == ({"registry-operator"}, {"installer"})
    office = {"NotIpAddressIfExists": {"aws:SourceIp": "192.0.2.0/24"}}
    assert judged(office, *brought) == ({"registry-operator"}, {"installer", "storage-operator"})
    # No policy can list a VPC that the installer is still to make.
    assert judged(inside, EXAMPLES / "install-config-managed.yaml", "--caller", CALLER)[0] == {"registry-operator", "storage-operator"}


def test_a_cluster_with_no_way_out_is_told_the_endpoints_that_it_needs_and_lacks(cli):
    private = (
        cli.variant(EXAMPLES / "ready/install-config.yaml", "credentialsMode", "publish: Internal\ncredentialsMode"),
        "--caller",
        CALLER,
    )
    [needed] = [each for each in cli.json("check", *private).json["assumptions"] if "way out" in each]
    assert all(f"`com.amazonaws.eu-west-2.{name}`" in needed for name in ("ec2", "elasticloadbalancing", "s3", "sts"))
    missing = cli.json("check", *private, snapshot(cli, "none", "s3", "ec2", "elasticloadbalancing"), code=1).findings("endpoint-missing")
    assert {each["service"] for each in missing if each["severity"] == "error"} == {"com.amazonaws.eu-west-2.sts"}
    assert "com.amazonaws.route53" in {each["service"] for each in missing}
    open_ = cli.json("check", *private, snapshot(cli, "direct"))
    assert not open_.findings("endpoint-missing") and "way out" not in open_.text
