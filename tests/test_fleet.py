"""Several clusters and accounts in one run."""

import json
import random
import shutil

import pytest
import yaml
from bed.account import deny, policy
from bed.cli import EXAMPLES, GUARDRAILS, USER

LONDON = policy(deny("ec2:*", Condition={"StringNotEquals": {"aws:RequestedRegion": "eu-west-2"}}))
ROUTER = EXAMPLES / "service-router.yaml"


def cluster(cli, name, region="eu-west-2", folder=None, **aws):
    config = {"apiVersion": "v1", "baseDomain": "example.com", "metadata": {"name": name}, "platform": {"aws": {"region": region, **aws}}}
    return cli.file(f"{folder or name}/{name}.yaml", yaml.dump(config))


def refused(result):
    return {finding["cluster"] for finding in result.findings("call-denied")}


def test_a_region_lock_refuses_one_cluster_alone(cli):
    paths, scp = [cluster(cli, "ledger"), cluster(cli, "payments", "us-east-2")], cli.file("scp.json", LONDON)
    for order in (paths, paths[::-1]):
        assert refused(cli.json("check", *order, "--scp", scp, "--caller", USER, code=1)) == {"payments"}


def test_each_cluster_is_judged_by_the_snapshot_in_its_folder(cli):
    for name, account, statements in (("ledger", "111122223333", LONDON), ("payments", "444455556666", None)):
        cluster(cli, name, "us-east-2")
        text = (EXAMPLES / "locked-down/account.json").read_text().replace("111122223333", account)
        snapshot = json.loads(text)
        allow_all = {"name": "all", "document": policy({"Effect": "Allow", "Action": "*", "Resource": "*"})}
        own = [{"name": "regions", "document": statements}] if statements else []
        snapshot["organization"]["scps"] = [{"level": "root", "policies": [allow_all, *own]}]
        cli.file(f"{name}/account.json", snapshot)
    findings = cli.json("check", "ledger", "payments", code=1).findings("call-denied")
    assert {(each["cluster"], each["account"]) for each in findings if each["policy"] == "regions"} == {("ledger", "111122223333")}


@pytest.mark.parametrize(
    ("place", "owners"), [("fleet", {"ledger", "payments"}), ("fleet/ledger", {"ledger"}), ("fleet/ledger/x", {"ledger"})]
)
def test_a_document_belongs_to_the_cluster_in_its_folder_or_to_all_below(cli, place, owners):
    for name in ("ledger", "payments"):
        cluster(cli, name, folder=f"fleet/{name}")
    cli.file(f"{place}/router.yaml", ROUTER.read_text().replace("team=payments", "mine=yes"))
    calls = cli.json("forecast", "fleet").json["calls"]
    assert {call["cluster"] for call in calls if "aws:RequestTag/mine" in call["context"]} == owners


def test_a_service_between_two_clusters_is_refused(cli):
    cluster(cli, "ledger", folder="both"), cluster(cli, "payments", folder="both")
    shutil.copy(ROUTER, cli.folder / "both")
    assert "could belong to any of `ledger`, `payments`" in cli("check", "both", code=2).text


@pytest.mark.parametrize("seed", range(12))
def test_the_same_inputs_in_any_order_give_the_same_report(cli, seed):
    chance, paths = random.Random(seed), []
    for name in chance.sample(["ledger", "payments", "search"], chance.randint(1, 3)):
        tags = chance.choice([{}, {"userTags": {"cost-center": "1"}}])
        paths.append(cluster(cli, name, chance.choice(["eu-west-2", "us-east-2"]), **tags))
        for extra in chance.sample([ROUTER, EXAMPLES / "settings.yaml", EXAMPLES / "locked-down/account.json"], chance.randint(0, 3)):
            paths.append(shutil.copy(extra, cli.folder / name))
    others = [EXAMPLES / "azure/install-config.yaml", EXAMPLES / "gcp/install-config.yaml", *sorted(EXAMPLES.glob("rbac-*"))]
    arguments = [[path] for path in paths + chance.sample(others, 2)]
    arguments += [["--scp", path] for path in chance.sample(sorted(GUARDRAILS.glob("scp-*.json")), 3)]
    for command in (["check"], ["check", "--format", "json"], ["forecast", "--format", "json"], ["plan", "--offline"]):
        results = []
        for _ in range(3):
            chance.shuffle(arguments)
            results.append(cli(*command, *(word for each in arguments for word in each), "--caller", USER, code=None))
        assert command[0] == "plan" or results[0].code in (0, 1), results[0].text
        assert results[0] == results[1] == results[2]
