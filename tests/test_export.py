"""`export`: another team's tools leave the same state as `apply`."""

import json
import re
import sys
from pathlib import Path

import pytest
from bed import account, hosted
from bed.account import iam_state
from bed.hosted import HOSTED, LINK, REQUESTS, cluster, run
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from test_hosted import LINKED, arrange_link, link_state
from test_load_balancers import AS_NLB, BYO, PREFIX, ROUTER

TOOLS = Path(sys.executable).parent
DESCRIPTION = 'It\'s "{role}": ${x} $${y} %{z} $(touch pwned) `id` \\n'


@pytest.fixture
def inputs(cli):
    settings = {
        "apiVersion": "tightship/v1",
        "kind": "Settings",
        "tags": {"owner": "the platform team"},
        "roles": {"path": "/platform/", "description": DESCRIPTION},
    }
    return cli.file("in.json", [cluster(brought=False, additionalAllowedPrincipals=[]), settings])


def run_script(cli, **variables):
    run(["bash", cli.folder / "out" / "apply.sh"], {**cli.env, "PATH": f"{TOOLS}:{cli.env['PATH']}", **variables})


def run_tofu(cli, *args):
    command, env = hosted.tofu(cli.folder / "out", cli.env)
    run([*command, *args, "-no-color"], env)


@pytest.mark.parametrize("form", ["terraform", "script"])
def test_an_export_leaves_what_apply_would_and_then_counts_as_brought(aws, cli, inputs, form):
    cli("apply", inputs, "--yes")
    expected = iam_state(aws)
    assert expected["roles"]["orders-x7k2p-worker-role"]["description"] == DESCRIPTION.replace("{role}", "worker")
    cli("destroy", inputs, "--yes")
    aws.requests.clear()
    assert cli.json("export", inputs, "--to", form, "--out", "out").json["findings"] == [] and aws.requests == []
    assert "# Because the kubelet looks up its own machine" in next((cli.folder / "out").iterdir()).read_text()
    run_script(cli) if form == "script" else run_tofu(cli, "apply", "-auto-approve")
    exported = iam_state(aws)
    for thing in (thing for kind in expected.values() for thing in kind.values()):
        thing["tags"]["tightship:exported"] = "true"
    assert exported == expected
    assert cli.json("check", "--live", inputs).json["summary"]["denied"] == 0
    assert cli.json("apply", inputs, "--yes", "--out", "amended").actions == []
    cli("destroy", inputs, "--yes")
    assert iam_state(aws) == exported
    aws.client("iam").delete_role_policy(RoleName="orders-x7k2p-node-pool", PolicyName="orders-x7k2p-node-pool")
    assert cli.json("check", "--live", inputs, code=1).findings("role-permissions")


def test_the_script_makes_a_private_link(aws, cli):
    inputs = (*arrange_link(aws, cli)[:2], "--only", "AWSEndpointService/kube-apiserver-private")
    subnets = aws.client("ec2").describe_subnets(Filters=[{"Name": "tag-key", "Values": ["kubernetes.io/role/internal-elb"]}])["Subnets"]
    link = cli.variant(LINK, "subnet-0123456789abcdef0", "\n  - ".join(each["SubnetId"] for each in subnets))
    cli("export", cli.variant(HOSTED, "vpc-0123456789abcdef0", subnets[0]["VpcId"]), link, *inputs[2:], "--to", "script", "--out", "out")
    run_script(cli, ARN_LOAD_BALANCER_ORDERS_API=aws.client("elbv2").describe_load_balancers()["LoadBalancers"][0]["LoadBalancerArn"])
    assert link_state(aws).items() >= LINKED.items()
    assert cli.json("destroy", *inputs, "--yes").actions == []


def test_the_script_takes_the_network_from_variables(aws, cli):
    network = account.network(aws)
    cli("export", BYO, ROUTER, "--infra-id", account.INFRA, "--only", "Service/router-default", "--to", "script", "--out", "out")
    run_script(
        cli,
        CLUSTER_VPC=network["vpc"],
        SUBNETS_ONE_ZONE=" ".join(network["public"]),
        NODES=" ".join(network["nodes"]),
        NODES_SECURITY_GROUP=network["group"],
    )
    [made] = account.state(aws)["classic"]
    assert len(made["Instances"]) == len(made["Subnets"]) == 2


def export_with_groups(cli, names, form):
    service = cli.variant(ROUTER, AS_NLB[0], f"{PREFIX}security-groups: {names}")
    cli("export", BYO, service, "--infra-id", account.INFRA, "--only", "Service/router-default", "--to", form, "--out", "out")


def test_groups_with_like_names_each_get_a_parameter(cli):
    export_with_groups(cli, "web,web-a", "cloudformation")
    template = json.loads((cli.folder / "out/template.json").read_text())
    [groups] = [each["Properties"]["SecurityGroups"] for each in template["Resources"].values() if each["Type"].endswith("::LoadBalancer")]
    assert len({each["Ref"] for each in groups} & set(template["Parameters"])) == 2


def test_the_script_runs_with_a_group_whose_name_begins_with_a_digit(aws, cli):
    network = account.network(aws)
    group = aws.client("ec2").create_security_group(GroupName="443-from-office", Description="office", VpcId=network["vpc"])["GroupId"]
    export_with_groups(cli, "443-from-office", "script")
    [variable] = set(re.findall(r"\$\{(\w*443_FROM_OFFICE\w*)", (cli.folder / "out/apply.sh").read_text()))
    run_script(cli, SUBNETS_ONE_ZONE=" ".join(network["public"]), NODES=" ".join(network["nodes"]), **{variable: group})
    assert [each["SecurityGroups"] for each in aws.sent("CreateLoadBalancer")] == [[group]]


def test_every_kind_of_resource_is_valid_or_named_as_left_out(cli, inputs):
    key = (
        rsa.generate_private_key(65537, 2048)
        .public_key()
        .public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    )
    nlb = cli.file("nlb.yaml", cli.variant(ROUTER, *AS_NLB, "router-default", "second", "5f0c", "6f0c").read_text())
    jobs = {"hosted": (inputs, LINK, "--management-profile", "m"), "classic": (BYO, ROUTER, nlb, REQUESTS, cli.file("key.pub", key))}
    for name, job in jobs.items():
        omitted = cli.json("export", *job, "--to", "cloudformation", "--out", name).findings("export-incomplete")
        assert ("s3:PutObject" in json.dumps(omitted)) == (name == "classic")
        cli("export", *job, "--to", "terraform", "--out", name)
        command, env = hosted.tofu(cli.folder / name, cli.env)
        run([*command, "validate", "-no-color"], env)
    run([TOOLS / "cfn-lint", *cli.folder.glob("*/*template.json")], cli.env)
