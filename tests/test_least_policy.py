"""`policy`: every plan is allowed under its own least policy, and nothing can be taken out of it."""

import copy
import json
import random

import pytest
import yaml
from bed import account
from bed.account import BOUNDARY, INFRA
from bed.cli import CALLER, EXAMPLES
from bed.strict import Refusal
from test_load_balancers import AS_NLB, BYO, PREFIX, ROUTER


def random_inputs(rng):
    def maybe(**fields):
        return {key: value for key, value in fields.items() if rng.random() < 0.5}

    def pool(name):
        return {"name": name, "platform": {"aws": rng.choice([{}, {"iamRole": f"corp-demo-{name}"}, {"iamProfile": "given"}])}}

    aws = {"region": rng.choice(["us-east-1", "eu-west-2"]), **maybe(userTags={"a b": "c"}, propagateUserTags=True, subnets=["subnet-1"])}
    config = {
        "baseDomain": "example.com",
        "metadata": {"name": "demo"},
        "platform": {"aws": aws},
        "controlPlane": pool("master"),
        "compute": [pool("worker")],
    }
    roles = maybe(name="corp-{cluster}-{role}", path="/platform/", permissionsBoundary=BOUNDARY)
    documents = [config, {"apiVersion": "tightship/v1", "kind": "Settings", "roles": roles}]
    for number in range(rng.randrange(3)):
        annotations = maybe(
            **{
                "type": "nlb",
                "internal": "true",
                "cross-zone-load-balancing-enabled": "true",
                "security-groups": "sg-1",
                "ssl-cert": "arn:aws:acm:::x",
                "ssl-negotiation-policy": "p",
                "proxy-protocol": "*",
            }
        )
        metadata = {
            "name": f"s{number}",
            "annotations": {PREFIX + key: value for key, value in annotations.items()},
            **maybe(uid=f"{number}-f"),
        }
        ports = [{"port": port, **maybe(nodePort=30000 + port)} for port in rng.sample(range(1, 999), rng.randint(1, 3))]
        documents.append({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"type": "LoadBalancer", "ports": ports}})
    return documents


def actions_of(policy):
    return {
        action
        for part in (policy if isinstance(policy, list) else [policy])
        for statement in part["Statement"]
        for action in statement["Action"]
    }


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("goal", ["apply", "destroy"])
def test_the_policy_is_enough_and_no_more(cli, seed, goal):
    inputs = (cli.file("in.yaml", yaml.dump_all(random_inputs(random.Random(seed)))), "--caller", CALLER)
    plan = ("plan", "--offline", *["--destroy"] * (goal == "destroy"), *inputs, "--policy", "policy.json")
    printed = cli("policy", "--for", goal, *inputs)
    if not printed.out:
        assert cli.json(*plan[:-2]).actions == []
        return
    policy = printed.json
    assert len("".join(json.dumps(policy).split())) <= 6144
    cli.file("policy.json", policy)
    proved = cli.json(*plan)
    assert {step["verdict"] for step in proved.json["steps"]} <= {"allowed"} and not proved.findings("call-unknown")
    for action in actions_of(policy):
        less = copy.deepcopy(policy)
        less["Statement"] = [{**each, "Action": kept} for each in less["Statement"] if (kept := [a for a in each["Action"] if a != action])]
        cli.file("policy.json", less)
        result = cli.json(*plan, code=None)
        assert any(action in each["actions"] for each in result.findings("call-denied")), action


def test_the_policy_is_scoped(cli):
    text = cli("policy", EXAMPLES / "install-config-managed.yaml", ROUTER, EXAMPLES / "settings.yaml").out
    for key in ("aws:RequestTag/", "aws:ResourceTag/", "ec2:CreateAction", "iam:PermissionsBoundary", "iam:PassedToService"):
        assert key in text
    on_everything = [each["Action"] for each in json.loads(text)["Statement"] if each["Resource"] == "*"]
    assert all(":Describe" in action for actions in on_everything for action in actions)


@pytest.mark.parametrize("kind", [(), AS_NLB], ids=["classic", "nlb"])
def test_the_offline_policy_covers_what_is_really_sent(aws, cli, kind):
    account.brought_roles(aws)
    account.network(aws)
    inputs = (
        cli.variant(BYO, "      iamRole: corp-payments-master-role\n", ""),
        cli.variant(ROUTER, *kind),
        "--infra-id",
        INFRA,
        "--caller",
        CALLER,
    )
    for command in ("apply", "apply", "destroy"):
        policy = cli("policy", "--for", command, "--with-proof", *inputs).json
        allowed = actions_of(policy) | {"sts:GetCallerIdentity"}

        def refuse(request, allowed=allowed):
            if request.action not in allowed:
                raise Refusal("AccessDenied", status=403)

        aws.faults.refuse = refuse
        result = cli.json(command, *inputs, "--policy", cli.file("policy.json", policy), "--yes")
        assert {step["verdict"] for step in result.json["steps"]} <= {"allowed"}
    assert not [request for request in aws.requests if request.refused == "AccessDenied"]
