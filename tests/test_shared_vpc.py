"""Clusters that take their subnets, their zone or their key from other accounts."""

import json
import shutil
from functools import partial

import pytest
from bed import account, hosted
from bed.account import allow, deny, policy
from bed.cli import CALLER, EXAMPLES
from bed.hosted import LINK, run
from test_export import TOOLS

EXAMPLE, OWNER = EXAMPLES / "shared-vpc", "444455556666"
ZONE_ROLE, ENDPOINT_ROLE = (f"arn:aws:iam::{OWNER}:role/{name}" for name in ("dns-writer", "endpoint-maker"))
CONFIG = (EXAMPLE / "install-config.yaml", EXAMPLE / "secrets.yaml")


def denials(result):
    return {(each["actor"], each["layer"]) for each in result.findings("call-denied")}


def network_account(cli, *scps, trusted="arn:aws:iam::111122223333:root"):
    snapshot = json.loads((EXAMPLE / "network-account.json").read_text())
    snapshot["principals"][0]["trust"]["Statement"][0]["Principal"]["AWS"] = trusted
    snapshot["organization"]["scps"] = [{"level": "r-1", "policies": [{"name": "network", "document": policy(allow(), *scps)}]}]
    return cli.file("network.json", snapshot | {"endpoints": {}})


def test_the_example_goes_from_refused_to_allowed_by_request_alone(cli):
    shutil.copytree(EXAMPLE, cli.folder / "cluster")
    layers = {layer for _, layer in denials(cli.json("check", "cluster", code=1))}
    assert layers == {"trust policy", "endpoint policy", "key policy"}
    assert cli.json("request", "cluster", "--out", "out", "--strict").json["ownSteps"] == []
    run(["git", "-C", cli.folder, "apply", "out/guardrails.patch"], cli.env)
    assert cli.json("check", "cluster", "--strict").json["verdict"] == "allowed"


def test_the_zones_role_is_under_its_own_accounts_scps_and_not_the_clusters(cli):
    own, records = (*CONFIG, EXAMPLE / "cluster-account.json"), deny("route53:ChangeResourceRecordSets")
    assert denials(cli.json("check", *own, network_account(cli), "--scp", cli.file("scp.json", policy(records)))) == set()
    result = cli.json("check", *own, network_account(cli, records), code=1)
    assert denials(result) == {("installer", "SCP"), ("ingress-operator", "SCP")}
    assert all(each["account"] == OWNER and ZONE_ROLE in " ".join(each["notes"]) for each in result.findings("call-denied"))
    assert denials(cli.json("check", *own, network_account(cli, trusted=CALLER), code=1)) == {("ingress-operator", "trust policy")}


def test_without_its_snapshot_the_role_is_listed_as_not_judged(cli):
    left_out = [each["what"] for each in cli.json("check", *CONFIG, "--caller", CALLER).json["coverage"] if not each["judged"]]
    assert len([each for each in left_out if ZONE_ROLE in each]) == 2


def test_a_shared_subnet_is_authorised_under_its_owner(cli):
    def under(owner, *more):
        launch = deny("ec2:RunInstances", "arn:aws:ec2:*:*:subnet/*", Condition={"StringNotEquals": {"aws:ResourceAccount": owner}})
        result = cli.json("check", *CONFIG, *more, "--caller", CALLER, "--scp", cli.file("scp.json", policy(launch)), code=None)
        return {each["rule"] for each in result.json["findings"] if each.get("layer") == "SCP"}

    known = EXAMPLE / "cluster-account.json"
    assert (under(OWNER, known), under("111122223333", known), under(OWNER)) == (set(), {"call-denied"}, {"call-unknown"})


def shared(zone="Z1", **more):
    roles = {"ingressARN": ZONE_ROLE, "controlPlaneARN": ENDPOINT_ROLE}
    return hosted.cluster(sharedVPC={"rolesRef": roles, "localZoneID": zone}, **more)


def test_a_hosted_clusters_endpoint_and_names_are_made_as_the_owners_roles(cli):
    document = cli.file("hosted.json", shared())
    calls = cli.json("forecast", document).json["calls"]
    roles = {each["action"]: each["role"] for each in calls if each["actor"] == "control-plane-operator"}
    assert [roles[each] for each in ("ec2:CreateVpcEndpoint", "route53:ChangeResourceRecordSets", "sts:AssumeRole")] == [
        ENDPOINT_ROLE,
        ZONE_ROLE,
        None,
    ]
    assert "additionalAllowedPrincipals" in cli.json("check", document, code=1).findings("principal-invalid")[0]["help"]
    scp = cli.file("scp.json", policy(deny("ec2:CreateVpcEndpoint")))
    cli("check", cli.file("hosted.json", shared(additionalAllowedPrincipals=[ENDPOINT_ROLE])), "--scp", scp, "--strict")


@pytest.fixture
def owner(aws):
    """Gives clients in the account that owns the VPC."""
    session = aws.client("sts").assume_role(RoleArn=ZONE_ROLE, RoleSessionName="arranger")["Credentials"]
    return partial(aws.client, credentials=(session["AccessKeyId"], session["SecretAccessKey"], session["SessionToken"]))


def test_apply_and_destroy_act_in_the_owners_account_as_its_roles(aws, cli, owner):
    def subnet(ec2):
        vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        return vpc, ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24", AvailabilityZone="us-east-1a")["Subnet"]["SubnetId"]

    def state():
        records = owner("route53").list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
        endpoints = [each for each in owner("ec2").describe_vpc_endpoints()["VpcEndpoints"] if each["State"] != "deleted"]
        return (
            [each["Name"] for each in records if each["Type"] == "CNAME"],
            len(endpoints),
            len(owner("ec2").describe_security_groups()["SecurityGroups"]),
        )

    aws.client("elbv2").create_load_balancer(Name="orders-api", Type="network", Subnets=[subnet(aws.client("ec2"))[1]])
    hosted.brought_roles(aws)
    vpc, theirs = subnet(owner("ec2"))
    local = {"Name": "orders.hypershift.local", "CallerReference": "1", "VPC": {"VPCRegion": "us-east-1", "VPCId": vpc}}
    zone = owner("route53").create_hosted_zone(**local, HostedZoneConfig={"PrivateZone": True})["HostedZone"]["Id"].split("/")[-1]
    inputs = (
        cli.file("hosted.json", shared(zone, cloudProviderConfig={"vpc": vpc})),
        cli.variant(LINK, "subnet-0123456789abcdef0", theirs),
    )
    before = state()
    least = json.dumps(cli("policy", *inputs).json)
    assert ENDPOINT_ROLE in least and 'ec2:CreateVpcEndpoint"' not in least
    cli("apply", *inputs, "--yes")
    assert (
        state() == (["api.orders.hypershift.local."], 1, before[2] + 1) and not aws.client("ec2").describe_vpc_endpoints()["VpcEndpoints"]
    )
    assert ENDPOINT_ROLE in aws.sent("ModifyVpcEndpointServicePermissions")[0]["AddAllowedPrincipals"]
    assert cli.json("apply", *inputs, "--yes").actions == []
    cli("destroy", *inputs, "--yes")
    assert state() == before and not aws.sent("DeleteHostedZone")


def test_each_export_makes_the_owners_part_in_the_owners_account(cli):
    inputs = (cli.file("hosted.json", shared()), LINK, "--out", "out")
    for form in ("terraform", "cloudformation", "script"):
        cli("export", *inputs, "--to", form)
    out = cli.folder / "out"
    command, env = hosted.tofu(out, cli.env)
    run([*command, "validate", "-no-color"], env)
    run([TOOLS / "cfn-lint", *out.glob("*template.json")], cli.env)
    assert (out / "main.tf").read_text().count("assume_role {") == 2 and "provider = aws.shared_" in (out / "main.tf").read_text()
    assert 'AWS::EC2::VPCEndpoint"' in (out / f"account-{OWNER}-template.json").read_text()
    [line] = [each for each in (out / "apply.sh").read_text().splitlines() if " create-vpc-endpoint " in each]
    assert "$SHARED_PROFILE_2" in line


def test_a_boundary_of_another_account_is_an_error(cli):
    settings = {
        "apiVersion": "tightship/v1",
        "kind": "Settings",
        "roles": {"permissionsBoundary": account.BOUNDARY.replace("111122223333", OWNER)},
    }
    result = cli.json("check", EXAMPLES / "ready", cli.file("s.json", settings), "--caller", CALLER, code=1)
    assert OWNER in result.findings("brought-missing")[0]["message"]


def test_the_account_of_the_zones_role_is_not_taken_for_the_clusters(cli):
    result = cli.json("check", *CONFIG, network_account(cli, trusted=f"arn:aws:iam::{OWNER}:root"), code=1)
    assert denials(result) == {("ingress-operator", "trust policy")} and not result.findings("secret-unusable")
