"""`impact`: only what a change newly refuses or clears, in one cluster or a fleet."""

import json
import random
import shutil
import subprocess

import pytest
import yaml
from bed import browser
from bed.account import allow, deny, policy
from bed.cli import BINARY, EXAMPLES, GUARDRAILS
from bed.operator import service
from bed.running import ACCOUNT, machine_set, objects, request, save, scp

FLEET = EXAMPLES / "fleet"
REGIONS = ["eu-west-1", "eu-west-2", "us-east-2", "us-west-2", "ap-south-1"]
MACHINE_API = ("openshift-machine-api-aws", "openshift-machine-api", "aws-cloud-credentials")


def snapshot(account, *scps, **more):
    levels = [{"level": "ou-1", "policies": [{"name": "all", "document": policy(allow())}, *scps]}]
    return {"apiVersion": "tightship/v1", "kind": "Snapshot", "account": account, "organization": {"id": "o-1", "scps": levels}} | more


def broken(result):
    return {each["cluster"] for each in result.findings("call-denied")}


def test_among_fifty_an_scp_on_one_region_names_just_its_clusters_and_no_old_refusal(cli):
    old = {"name": "old", "document": policy(deny("ec2:CreateVolume", Sid="Old"))}
    for number in range(50):
        account = str(100000000000 + number)
        save(cli, objects(f"c{number}", REGIONS[number % 5], account), f"fleet/clusters/c{number}.yaml")
        cli.file(f"fleet/accounts/{account}.json", snapshot(account, *[old] * (number % 2)))
    change = scp(cli, "*", Sid="Leave", Condition={"StringEquals": {"aws:RequestedRegion": "ap-south-1"}})
    theirs = {f"c{number}" for number in range(4, 50, 5)}
    result = cli.json("impact", "fleet", "--add-scp", change, code=1)
    assert {(each["cluster"], each["sid"]) for each in result.json["findings"]} == {(name, "Leave") for name in theirs}
    volumes = {each["cluster"] for each in result.json["findings"] if "ec2:CreateVolume" in each["actions"]}
    assert volumes == {name for name in theirs if int(name[1:]) % 2 == 0} and result.json["cleared"] == []
    assert cli.json("impact", "fleet", "--with", change, code=1).json == result.json
    text = cli("impact", "fleet", "--add-scp", change, code=1).text
    assert text.count("error[") == 1 and all(f"`{name}`" in text for name in theirs) and "breaks 10 of 50 clusters" in text


def test_it_is_the_difference_between_two_checks(cli):
    def refused(findings):
        return {(it["cluster"], it["actor"], action) for it in findings if it["rule"] == "call-denied" for action in it["actions"]}

    dice = random.Random(24)
    actions = sorted({each["action"] for each in cli.json("forecast", FLEET / "clusters").json["calls"]})
    for _ in range(12):
        regions = [{"StringEquals": {"aws:RequestedRegion": dice.sample(["us-east-1", "eu-west-2"], dice.randint(1, 2))}} for _ in "ab"]
        old, new = (scp(cli, dice.sample(actions, 25), name=f"{it}/scp.json", Condition=at) for it, at in zip("ab", regions, strict=True))
        before, after = (refused(cli.json("check", FLEET / "clusters", "--scp", it, code=None).json["findings"]) for it in (old, new))
        report = cli.json("impact", FLEET / "clusters", "--scp", old, "--with", new, code=int(bool(after - before))).json
        assert (refused(report["findings"]), refused(report["cleared"])) == (after - before, before - after)


def test_a_policy_is_replaced_only_where_it_is_attached(cli):
    for name, account, unit in [("a", ACCOUNT, "prod"), ("b", "444455556666", "test")]:
        save(cli, objects(name, account=account), f"fleet/{name}/cluster.yaml")
        cli.file(f"fleet/{name}/account.json", snapshot(account, {"name": unit, "document": policy(deny("sqs:*"))}))
    assert broken(cli.json("impact", "fleet", "--with", scp(cli, "ec2:CreateVolume", name="prod.json"), code=1)) == {"a"}
    assert broken(cli.json("impact", "fleet", "--with", scp(cli, "ec2:CreateVolume", name="fleet/new.json"), code=1)) == {"a", "b"}


def test_an_organisations_files_replace_the_old_ones_with_their_attachments(cli):
    def template(folder, target):
        properties = {
            "Name": "volumes",
            "Type": "SERVICE_CONTROL_POLICY",
            "TargetIds": [target],
            "Content": policy(deny("ec2:CreateVolume")),
        }
        return cli.file(f"{folder}/scps.json", {"Resources": {"P": {"Type": "AWS::Organizations::Policy", "Properties": properties}}})

    result = cli.json("impact", FLEET / "clusters", template("old", ACCOUNT), "--with", template("new", "444455556666"), code=1)
    assert (broken(result), {each["cluster"] for each in result.json["cleared"]}) == ({"search"}, {"ledger"})


def test_a_new_object_is_refused_although_an_old_one_is_too(cli):
    guardrail, optional = GUARDRAILS / "scp-require-imdsv2.json", {"metadataServiceOptions": {"authentication": "Optional"}}
    base = [save(cli, [*objects(), machine_set("old", **optional)], "fleet/a.yaml"), save(cli, objects("b"), "fleet/b.yaml")]
    change = save(cli, [machine_set("new", **optional), machine_set("old")], "change.yaml")
    report = cli.json("impact", *base, "--scp", guardrail, "--with", change, code=1).json
    told = [[(each["cluster"], each["objects"], each["effects"]) for each in report[part]] for part in ("findings", "cleared")]
    effects = ["cannot launch a worker, or replace one that fails"]
    assert told == [[("ledger", ["MachineSet/new"], effects)], [("ledger", ["MachineSet/old"], effects)]]


def test_an_rcp_and_a_cluster_still_to_be_installed(cli):
    rcp = cli.file("rcp.json", policy(deny("s3:PutObject", Principal="*")))
    assert broken(cli.json("impact", FLEET / "clusters", "--add-rcp", rcp, code=1)) == {"ledger", "search"}
    [finding] = cli.json("impact", EXAMPLES / "ready", "--add-scp", scp(cli, "ec2:CreateSecurityGroup"), code=1).json["findings"][:1]
    assert (finding["actor"], finding["phases"]) == ("installer", ["install"])


def test_an_upgrade_gives_the_difference_for_each_role(cli):
    cluster = save(cli, [*objects(), request(*MACHINE_API, "ec2:*", "elasticloadbalancing:*", "iam:PassRole", "sqs:ListQueues")])
    new = request(*MACHINE_API, "ec2:*", "elasticloadbalancing:*", "iam:PassRole", "ssm:GetParameter", "sns:Publish")
    upgrade = ("--to-release", "4.19", "--with", save(cli, [new], "4.19/requests.yaml"))
    arn = f"arn:aws:iam::{ACCOUNT}:role/ledger-machine-api"
    difference = {
        "cluster": "ledger",
        "actor": "machine-api",
        "role": arn,
        "adds": ["sns:Publish", "ssm:GetParameter"],
        "drops": ["sqs:ListQueues"],
    }
    blind = cli.json("impact", cluster, *upgrade).json
    assert blind["roles"] == [difference | {"lacks": None}] and blind["verdict"] == "unknown"
    held = [{"name": "own", "document": policy(allow(["ec2:*", "elasticloadbalancing:*", "iam:*", "sqs:*", "sns:*"]))}]
    account = cli.file("account.json", snapshot(ACCOUNT, principals=[{"arn": arn, "policies": held}]))
    seeing = cli.json("impact", cluster, account, *upgrade, code=1)
    assert seeing.json["roles"] == [difference | {"lacks": ["ssm:GetParameter"]}]
    assert [each["actions"] for each in seeing.findings("call-denied")] == [["ssm:GetParameter"]]
    another = save(cli, [request("backup", "backup", "credentials", "s3:PutObject")], "backup.yaml")
    assert "no role is there" in cli.json("impact", cluster, "--with", another, code=1).findings("brought-missing")[0]["message"]


@pytest.mark.parametrize(
    ("without", "change", "word"),
    [
        (["ClusterVersion"], ["--to-release", "4.21"], "which release"),
        ([], ["--to-release", "4.21"], "new release's CredentialsRequests"),
        ([], ["--with", EXAMPLES / "rbac-pki-role.yaml"], "only calls"),
    ],
)
def test_a_change_that_cannot_be_judged_is_never_allowed(cli, without, change, word):
    result = cli.json("impact", save(cli, objects(without=without)), *change)
    assert result.json["verdict"] == "unknown" and word in result.out


def test_what_was_not_judged_before_is_coverage_and_no_change_is_bad_usage(cli):
    cluster = save(cli, [*objects(), {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "a"}}])
    report = cli.json("impact", cluster, "--add-scp", scp(cli, "sqs:*"), "--strict").json
    assert (report["findings"], report["verdict"]) == ([], "unknown") and "NodePool" in json.dumps(report["coverage"])
    assert "--add-scp" in cli("impact", cluster, code=2).text


def test_the_page_has_clusters_against_changes_and_keeps_a_sid_as_text(cli):
    change = scp(cli, "ec2:CreateVolume", Sid="<script>x</script>", Condition={"StringEquals": {"aws:RequestedRegion": "us-east-1"}})
    page = cli("impact", FLEET / "clusters", "--add-scp", change, "--format", "html", code=1).out
    assert '<th scope="row">search</th><td class="error"><div>cannot make a volume</div>' in page
    assert '<th scope="row">ledger</th><td class="none">no change</td>' in page and "<script>" not in page
    assert browser.layout(cli, cli.file("page.html", page), 390)["spilt"] == []


@pytest.mark.parametrize(("proposed", "code"), [("proposed", 1), ("scps", 0)])
def test_the_workflows_script_comments_and_fails_with_the_verdict(cli, proposed, code):
    step = yaml.safe_load((EXAMPLES / "ci/scp-pull-request.yaml").read_text())["jobs"]["impact"]["steps"][-1]
    shutil.copytree(FLEET, cli.folder / "before")
    shutil.copytree(FLEET / proposed, cli.folder / "after/scps")
    cli.file("bin/gh", '#!/bin/sh\ncp "$5" posted\n').chmod(0o755)
    env = cli.env | {"PATH": f"{cli.folder / 'bin'}:{BINARY.parent}:/usr/bin:/bin", "PULL_REQUEST": "1"}
    assert subprocess.run(["bash", "-ec", step["run"]], cwd=cli.folder, env=env, check=False).returncode == code
    assert f"\n    The change breaks {code} of 2 clusters.\n" in (cli.folder / "posted").read_text()


def test_a_router_that_is_to_be_made_anew_is_judged_beside_its_old_service(cli):
    def router(scope):
        strategy = {"type": "LoadBalancerService", "loadBalancer": {"scope": scope}}
        head = {"apiVersion": "operator.openshift.io/v1", "kind": "IngressController", "metadata": {"name": "default"}}
        return head | {"spec": {"endpointPublishingStrategy": strategy}}

    made = service("router-default", ours=False, internal="true")
    made["metadata"]["namespace"] = "openshift-ingress"
    public = scp(cli, "elasticloadbalancing:Create*", Condition={"StringEquals": {"elasticloadbalancing:Scheme": "internet-facing"}})
    base, change = save(cli, [*objects(), router("Internal"), made]), save(cli, [router("External")], "router.yaml")
    assert broken(cli.json("impact", base, "--scp", public, "--with", change, code=1)) == {"ledger"}


def test_a_registry_that_is_turned_on_makes_its_bucket(cli):
    head = {"apiVersion": "imageregistry.operator.openshift.io/v1", "kind": "Config", "metadata": {"name": "cluster"}}
    off, on = (head | {"spec": {"managementState": state}} for state in ("Removed", "Managed"))
    base, change = save(cli, [*objects(), off]), save(cli, [on], "registry.yaml")
    assert broken(cli.json("impact", base, "--scp", scp(cli, "s3:CreateBucket"), "--with", change, code=1)) == {"ledger"}


@pytest.mark.parametrize(("status", "verdict"), [({"providerStatus": {"user": "ledger-k4v9z-x"}}, "denied"), ({}, "unknown")])
def test_a_new_request_needs_a_user_where_the_old_ones_show_that_they_are_minted(cli, status, verdict):
    old = request(*MACHINE_API, "*")
    base = save(cli, [*objects(without=["Secret", "CloudCredential"]), old | {"status": status}])
    change = save(cli, [old, request("backup", "backup", "credentials", "s3:PutObject")], "requests.yaml")
    assert cli.json("impact", base, "--scp", scp(cli, "iam:CreateUser"), "--with", change, code=None).json["verdict"] == verdict


def test_a_service_of_another_controller_keeps_the_verdict_unknown(cli):
    other = service("db", spec={"loadBalancerClass": "service.k8s.aws/nlb"})
    report = cli.json("impact", save(cli, [*objects(), other]), "--add-scp", scp(cli, "sqs:*")).json
    assert report["verdict"] == "unknown" and "db" in json.dumps(report["coverage"])
