"""Roles and instance profiles from an install-config."""

import json

import pytest
import yaml
from bed import account
from bed.account import BOUNDARY, INFRA, allow, deny, iam_state, policy
from bed.cli import CALLER, EXAMPLES, GUARDRAILS
from bed.strict import Refusal

BYO, MANAGED, SETTINGS = (EXAMPLES / name for name in ("install-config-byo.yaml", "install-config-managed.yaml", "settings.yaml"))
PAYMENTS = (BYO, "--infra-id", INFRA)


def test_brought_roles_get_profiles_and_are_never_changed(aws, cli):
    account.brought_roles(aws)
    before = iam_state(aws)
    cli("apply", *PAYMENTS, "--yes")
    after = iam_state(aws)
    assert after["roles"] == before["roles"]
    assert {name: each["roles"] for name, each in after["profiles"].items()} == {
        f"{INFRA}-{pool}-profile": [f"corp-payments-{pool}-role"] for pool in ("master", "worker")
    }
    assert after["profiles"][f"{INFRA}-master-profile"]["tags"] == {
        "cost-center": "4711",
        "managed": "true",
        "team": "payments",
        "tightship:cluster": INFRA,
        "tightship:domain": "payments.example.com",
    }
    assert cli.json("apply", *PAYMENTS, "--yes").actions == []
    cli("destroy", *PAYMENTS, "--yes")
    assert iam_state(aws) == before


def test_a_guardrail_stops_apply_before_any_write_until_settings_meet_it(aws, cli):
    account.boundary(aws)
    guarded = ("--caller", CALLER, "--scp", GUARDRAILS / "scp-role-boundary-and-path.json", "--yes")
    denials = cli.json("apply", MANAGED, *guarded, code=1).findings("call-denied")
    assert {each["sid"] for each in denials} == {"RoleMustCarryPlatformBoundary", "RoleMustLiveUnderPlatformPath"}
    assert {(each["line"], *each["actions"]) for each in denials} == {(8, "iam:CreateRole")}
    assert aws.writes() == []
    cli("apply", MANAGED, SETTINGS, *guarded)
    roles = iam_state(aws)["roles"]
    assert {name: (each["path"], each["boundary"]) for name, each in roles.items()} == {
        f"corp-ledger-{pool}-role": ("/platform/", BOUNDARY) for pool in ("master", "worker")
    }
    assert "kubernetes.io" not in json.dumps(roles)


@pytest.mark.parametrize(
    ("worker", "rule"),
    [
        (None, "brought-missing"),
        ({"trust": account.trusting("lambda.amazonaws.com")}, "role-trust"),
        ({"statements": [allow("ec2:DescribeInstances")]}, "role-permissions"),
        ({"PermissionsBoundary": BOUNDARY}, "role-permissions"),
    ],
)
def test_an_unfit_brought_role_is_refused(aws, cli, worker, rule):
    account.boundary(aws, allow(), deny("ec2:DescribeRegions"))
    account.role(aws, "corp-payments-master-role")
    if worker:
        account.role(aws, "corp-payments-worker-role", **worker)
    assert [each["line"] for each in cli.json("apply", *PAYMENTS, "--yes", code=1).findings(rule)] == [11]
    assert aws.writes() == []


def test_brought_roles_must_meet_the_settings(aws, cli):
    account.boundary(aws)
    account.role(aws, "corp-payments-master-role", Path="/platform/nodes/", PermissionsBoundary=BOUNDARY)
    account.role(aws, "workers")
    config = cli.variant(BYO, "corp-payments-worker-role", "workers")
    breaches = cli.json("plan", config, SETTINGS, "--infra-id", INFRA, code=1).findings("role-convention")
    assert [each["line"] for each in breaches] == [11, 11, 11]


def test_the_amended_config_names_profiles_and_keeps_comments(aws, cli):
    account.brought_roles(aws)
    result = cli("apply", *PAYMENTS, "--yes", "--out", "out", "--verbose")
    out = cli.folder / "out" / "install-config.yaml"
    assert out.stat().st_mode & 0o777 == 0o600
    expected = BYO.read_text()
    for pool in ("master", "worker"):
        expected = expected.replace(f"iamRole: corp-payments-{pool}-role", f"iamProfile: {INFRA}-{pool}-profile")
    assert out.read_text() == expected
    assert "bm90OnJlYWw" not in result.text
    assert cli.json("apply", out, "--infra-id", INFRA, "--yes").actions == []
    assert len(cli.json("destroy", out, "--infra-id", INFRA, "--yes").findings("left-behind")) == 2


def test_a_default_role_reaches_pools_that_the_config_leaves_out(aws, cli):
    account.role(aws, "nodes")
    account.role(aws, "boot")
    config = {
        "baseDomain": "example.com",
        "metadata": {"name": "tiny"},
        "platform": {"aws": {"region": "us-east-1", "defaultMachinePlatform": {"iamRole": "nodes"}}},
    }
    settings = {"apiVersion": "tightship/v1", "kind": "Settings", "roles": {"bootstrap": "boot"}}
    cli("apply", cli.file("both.yaml", yaml.dump_all([settings, config])), "--yes", "--out", "out")
    assert {name: each["roles"] for name, each in iam_state(aws)["profiles"].items()} == {
        "tiny-master-profile": ["nodes"],
        "tiny-worker-profile": ["nodes"],
        "tiny-bootstrap-profile": ["boot"],
    }
    amended = yaml.safe_load((cli.folder / "out" / "install-config.yaml").read_text())
    assert amended["controlPlane"]["platform"]["aws"] == {"iamProfile": "tiny-master-profile"}
    assert amended["compute"] == [{"name": "worker", "platform": {"aws": {"iamProfile": "tiny-worker-profile"}}}]
    assert "iamRole" not in str(amended)


@pytest.mark.parametrize(("template", "cause"), [("x" * 60 + "-{role}", "IAM takes 64"), ("{cluster}-node", "two roles would be named")])
def test_bad_names_are_caught_at_plan_time(cli, template, cause):
    settings = cli.variant(SETTINGS, "corp-{cluster}-{role}-role", template)
    assert cause in cli("plan", "--offline", MANAGED, settings, code=1).text


def test_what_is_not_ours_is_neither_changed_nor_deleted(aws, cli):
    account.role(aws, "ledger-master-role")
    before = iam_state(aws)
    assert cli.json("apply", MANAGED, "--yes", code=1).findings("not-ours")
    cli("destroy", MANAGED, "--yes")
    assert iam_state(aws) == before and aws.writes() == []


def test_a_cluster_of_the_same_name_in_another_domain_is_refused(aws, cli):
    cli("apply", MANAGED, "--yes")
    other, before = cli.variant(MANAGED, "baseDomain: example.com", "baseDomain: example.org"), iam_state(aws)
    for command in ("apply", "destroy"):
        assert "ledger.example.com" in cli(command, other, "--yes", code=1).text
    assert iam_state(aws) == before


def test_what_was_made_before_the_infra_id_was_known_is_found_afterwards(aws, cli):
    cli("apply", MANAGED, "--yes")
    metadata = cli.file("metadata.json", {"clusterName": "ledger", "infraID": "ledger-a1b2c"})
    assert cli.json("apply", MANAGED, metadata, "--yes").actions == []
    cli("destroy", MANAGED, metadata, "--yes")
    assert iam_state(aws) == {"roles": {}, "profiles": {}, "providers": {}}


def test_drift_is_corrected_and_foreign_tags_stay(aws, cli):
    account.boundary(aws)
    cli("apply", MANAGED, SETTINGS, "--yes")
    iam, name = aws.client("iam"), "corp-ledger-worker-role"
    iam.tag_role(RoleName=name, Tags=[{"Key": "audited", "Value": "yes"}])
    before = iam_state(aws)
    iam.untag_role(RoleName=name, TagKeys=["team"])
    iam.delete_role_permissions_boundary(RoleName=name)
    iam.update_assume_role_policy(RoleName=name, PolicyDocument=json.dumps(account.trusting("lambda.amazonaws.com")))
    iam.put_role_policy(RoleName=name, PolicyName="ledger-worker-policy", PolicyDocument=json.dumps(policy(allow())))
    iam.remove_role_from_instance_profile(InstanceProfileName="ledger-worker-profile", RoleName=name)
    cli("apply", MANAGED, SETTINGS, "--yes")
    assert iam_state(aws) == before


def test_destroy_refuses_an_identity_that_a_machine_uses(aws, cli):
    cli("apply", MANAGED, "--yes")
    aws.client("ec2").run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1, IamInstanceProfile={"Name": "ledger-worker-profile"})
    before = iam_state(aws)
    assert cli.json("destroy", MANAGED, "--yes", code=1).findings("in-use")
    assert iam_state(aws) == before


def test_apply_asks_first(aws, cli):
    assert "--yes" in cli("apply", MANAGED, code=2).text
    cli("apply", MANAGED, stdin="n\n", code=3)
    assert aws.writes() == []
    cli("apply", MANAGED, stdin="y\n")
    assert len(aws.writes()) == 8


def test_the_callers_policies_are_read_from_the_account(aws, cli):
    account.boundary(aws, allow(), deny("iam:PassRole", Sid="NoPassing"))
    account.role(aws, "installer", PermissionsBoundary=BOUNDARY)
    result = cli.json("plan", MANAGED, "--caller", CALLER, code=1)
    assert {step["action"] for step in result.json["steps"] if step["verdict"] != "allowed"} == {"iam:AddRoleToInstanceProfile"}
    assert [(each["sid"], each["actions"]) for each in result.findings("call-denied")] == [("NoPassing", ["iam:PassRole"])]
    assert result.findings("caller-mismatch")


def test_what_cannot_be_read_gives_unknown(aws, cli):
    def refuse(request):
        if request.service == "organizations":
            raise Refusal("AccessDeniedException")

    assert {step["verdict"] for step in cli.json("plan", MANAGED).json["steps"]} == {"unknown"}
    account.role(aws, "installer")
    aws.faults.refuse = refuse
    assert {step["verdict"] for step in cli.json("plan", MANAGED, "--caller", CALLER).json["steps"]} == {"unknown"}
    cli("apply", MANAGED, "--yes", "--strict", code=1)
    assert aws.writes() == []


def test_a_caller_in_another_account_is_refused(aws, cli):
    assert "444455556666" in cli("apply", MANAGED, "--yes", "--caller", "arn:aws:iam::444455556666:role/x", code=2).text
    assert aws.writes() == []


def test_destroy_without_the_infra_id_says_what_stays(aws, cli):
    cli("apply", MANAGED, "--infra-id", "ledger-a1b2c", "--yes")
    assert "--infra-id ledger-a1b2c" in cli.json("destroy", MANAGED, "--yes").findings("left-behind")[0]["help"]


def test_a_name_without_the_cluster_in_it_is_destroyed_once_the_infra_id_is_known(aws, cli):
    settings = cli.file("s.yaml", {"apiVersion": "tightship/v1", "kind": "Settings", "roles": {"name": "corp-{role}"}})
    cli("apply", MANAGED, settings, "--yes")
    cli("destroy", MANAGED, settings, "--infra-id", "ledger-a1b2c", "--yes")
    assert iam_state(aws)["roles"] == {}
