"""`check`: the forecast of other programs' calls."""

import json

import pytest
import yaml
from bed import account
from bed.account import allow, deny, policy
from bed.cli import CALLER, EXAMPLES, GUARDRAILS, ROOT, USER

BYO, MANAGED, ROUTER = (EXAMPLES / name for name in ("install-config-byo.yaml", "install-config-managed.yaml", "service-router.yaml"))
UPSTREAM = json.loads((ROOT / "tests" / "cases" / "installer-permissions.json").read_text())
IMDS = {"defaultMachinePlatform": {"metadataService": {"authentication": "Required"}}}
SUBNETS = {"vpc": {"subnets": [{"id": "subnet-0a"}, {"id": "subnet-0b"}]}}
ROLES = {"defaultMachinePlatform": {"iamRole": "nodes"}}
TAGGED = {"userTags": {"cost-center": "1"}, "propagateUserTags": True}
PLAINTEXT = {
    "apiVersion": "storage.k8s.io/v1",
    "kind": "StorageClass",
    "metadata": {"name": "plain"},
    "provisioner": "ebs.csi.aws.com",
    "parameters": {"encrypted": "false"},
}


def config(cli, aws=None, more=(), **top):
    document = {
        "apiVersion": "v1",
        "baseDomain": "example.com",
        "metadata": {"name": "demo"},
        "platform": {"aws": {"region": "us-east-1", **(aws or {})}},
        **top,
    }
    return cli.file("install-config.yaml", yaml.dump_all([document, *more]))


def check(cli, *args, caller=USER):
    result = cli.json("check", *args, "--caller", caller, code=None)
    assert result.code == int(any(each["severity"] == "error" for each in result.json["findings"])), result.out
    return result


def denials(result):
    return {(each["actor"], each["sid"], *each["actions"]) for each in result.findings("call-denied")}


def under(cli, *statements):
    return "--scp", cli.file("scp.json", policy(*statements))


@pytest.mark.parametrize(
    ("guardrail", "refused", "expected", "passing"),
    [
        ("no-create-role-except-admin", {}, {("installer", "OnlyTheIamTeamCreatesRoles", "iam:CreateRole")}, ROLES),
        (
            "role-boundary-and-path",
            {},
            {("installer", sid, "iam:CreateRole") for sid in ("RoleMustCarryPlatformBoundary", "RoleMustLiveUnderPlatformPath")},
            {"defaultMachinePlatform": {"iamProfile": "nodes"}},
        ),
        (
            "no-internet-gateway",
            {},
            {
                ("installer", "NobodyMakesAnInternetGateway", "ec2:CreateInternetGateway"),
                ("installer", "NobodyAttachesAnInternetGateway", "ec2:AttachInternetGateway"),
            },
            SUBNETS,
        ),
        ("require-imdsv2", {}, {("installer", "LaunchOnlyWithMetadataTokens", "ec2:RunInstances")}, IMDS),
        (
            "require-tag-on-create",
            {"userTags": {"cost-center": "1"}},
            {
                ("cloud-controller", "SecurityGroupNeedsCostCenter", "ec2:CreateSecurityGroup"),
                ("cloud-controller", "LoadBalancerNeedsCostCenter", "elasticloadbalancing:CreateLoadBalancer"),
            },
            TAGGED,
        ),
        # Cluster API tags each machine again after launching it, so no config passes.
        ("create-tags-only-on-create", {}, {("installer", "NoEc2TaggingAfterCreation", "ec2:CreateTags")}, None),
        # This one does not spare the tagging API, which two programs call in us-east-1.
        (
            "region-allow-list",
            {"region": "eu-west-2"},
            {(actor, "StayInLondonOrIreland", "tag:GetResources") for actor in ("installer", "ingress-operator")},
            None,
        ),
    ],
)
def test_each_guardrail_refuses_for_the_right_reason(cli, guardrail, refused, expected, passing):
    scp = ("--scp", GUARDRAILS / f"scp-{guardrail}.json")
    assert denials(check(cli, config(cli, refused), *scp)) == expected
    if passing:
        assert check(cli, config(cli, passing), *scp).json["findings"] == []


def test_volumes_are_encrypted_unless_a_storage_class_says_otherwise(cli):
    scp = ("--scp", GUARDRAILS / "scp-require-encrypted-volumes.json")
    assert check(cli, config(cli), *scp).json["findings"] == []
    assert denials(check(cli, config(cli, more=[PLAINTEXT]), *scp)) == {
        ("storage-operator", "NoPlaintextVolumeOnItsOwn", "ec2:CreateVolume")
    }


@pytest.mark.parametrize("mode", ["Mint", "Passthrough", "Manual"])
def test_a_region_lock_that_spares_global_services_lets_that_region_install(cli, mode):
    lock = {
        "Effect": "Deny",
        "NotAction": ["iam:*", "route53:*", "sts:*", "tag:*"],
        "Resource": "*",
        "Condition": {"StringNotEquals": {"aws:RequestedRegion": "eu-west-2"}},
    }
    findings = check(cli, config(cli, {"region": "eu-west-2"}, credentialsMode=mode), *under(cli, lock)).json["findings"]
    assert [each["rule"] for each in findings] == ["not-judged"] * (mode == "Manual")
    refused = check(cli, config(cli, credentialsMode=mode), *under(cli, lock)).findings("call-denied")
    assert len({each["actor"] for each in refused}) == len(refused) >= 7
    assert "eu-west-2" in refused[0]["help"] and refused[0]["phases"] == ["destroy", "install"]


def test_the_release_decides_whether_the_cloud_controller_tags_afterwards(cli):
    scp = ("--scp", GUARDRAILS / "scp-create-tags-only-on-create.json")
    assert denials(check(cli, BYO, *scp, "--release", "4.10")) == {
        (actor, "NoEc2TaggingAfterCreation", "ec2:CreateTags") for actor in ("cloud-controller", "installer")
    }
    assert denials(check(cli, BYO, *scp, "--release", "4.12")) == set()


def test_a_source_address_gives_unknown_but_for_the_calls_that_have_none(cli):
    result = check(cli, MANAGED, *under(cli, deny(Condition={"NotIpAddress": {"aws:SourceIp": "192.0.2.0/24"}})))
    assert {each[0] for each in denials(result)} == {"bootstrap-machine", "registry-operator"}, "those that pass the S3 endpoint"
    assert all("aws:SourceIp" in str(each["notes"]) for each in result.findings("call-unknown"))
    summary = result.json["summary"]
    assert summary["unknown"] + summary["tolerated"] + summary["denied"] == summary["calls"] - 1, "all but the sign-in, which no SCP binds"


def test_a_deny_that_no_request_can_satisfy_is_named_as_such(cli):
    scp = under(cli, deny("ec2:CreateSecurityGroup", Condition={"Null": {"aws:RequestTag/cost-center": "true"}}))
    findings = check(cli, config(cli, TAGGED), *scp).findings("call-denied")
    assert findings and all(
        each["unsatisfiable"] and "no request can satisfy" in str(each["notes"]) and ":vpc/" in each["help"] for each in findings
    )


@pytest.mark.parametrize(
    ("statement", "aws", "top", "actors"),
    [
        (
            deny("ec2:RunInstances", "arn:aws:ec2:*:*:instance/*", Condition={"StringNotLike": {"ec2:InstanceType": "m6i.*"}}),
            {},
            {"compute": [{"name": "worker", "platform": {"aws": {"type": "c5.large"}}}]},
            {"machine-api"},
        ),
        (deny("ec2:RunInstances", Condition={"Bool": {"ec2:AssociatePublicIpAddress": "true"}}), {}, {}, {"installer"}),
        (deny("ec2:RunInstances", Condition={"Bool": {"ec2:AssociatePublicIpAddress": "true"}}), {}, {"publish": "Internal"}, set()),
        (
            deny("ec2:RunInstances", "arn:aws:ec2:*:*:network-interface/*", Condition={"Null": {"aws:RequestTag/cost-center": "true"}}),
            TAGGED,
            {},
            {"machine-api"},
        ),
        (deny("iam:CreateUser"), {}, {"credentialsMode": "Mint"}, {"credentials-operator"}),
        (deny("iam:CreateUser"), {}, {}, set()),
        (deny("iam:CreateUser"), {}, {"credentialsMode": "Manual"}, set()),
        (deny("iam:TagRole"), ROLES, {}, {"installer"}),
        (deny("ec2:CreateTags", "arn:aws:ec2:*:*:subnet/subnet-0a"), SUBNETS, {}, {"installer"}),
        (deny("iam:PassRole", "arn:aws:iam::*:role/demo-*-worker-role"), {}, {}, {"installer", "machine-api"}),
        (
            deny("kms:CreateGrant", "arn:aws:kms:*:*:key/k"),
            {"defaultMachinePlatform": {"rootVolume": {"kmsKeyARN": "arn:aws:kms:us-east-1:111122223333:key/k"}}},
            {},
            {"installer", "machine-api", "storage-operator"},
        ),
        (deny(["rds:*", "ec2:CreateVpnGateway"]), {}, {}, set()),
    ],
)
def test_calls_get_their_keys_from_the_config(cli, statement, aws, top, actors):
    result = check(cli, config(cli, aws, **top), *under(cli, statement))
    assert {actor for actor, *_ in denials(result)} == actors and not result.findings("call-unknown")


def test_a_given_service_is_forecast_with_its_own_tags(cli):
    service = cli.variant(ROUTER, "cost-center=4711,", "")
    findings = check(cli, BYO, service, "--scp", GUARDRAILS / "scp-require-tag-on-create.json").findings("call-denied")
    assert [(each["file"], each["line"]) for each in findings] == [(str(service), 7)] * 2


@pytest.mark.parametrize("example", UPSTREAM["examples"])
def test_the_installers_policy_has_upstreams_actions_and_passes_the_forecast(cli, example):
    path = EXAMPLES / example.removeprefix("inputs/")
    listed = {action.lower() for group in UPSTREAM["examples"][example]["groups"] for action in UPSTREAM["groups"][group]["actions"]}
    printed = cli("policy", "--for", "installer", path).json
    statements = [statement for each in (printed if isinstance(printed, list) else [printed]) for statement in each["Statement"]]
    actions = {action.lower() for statement in statements for action in statement["Action"]}
    assert listed <= actions and {each.split(":")[0] for each in actions - listed} <= {"iam", "elasticloadbalancing", "servicequotas"}
    result = check(cli, path, "--policy", cli.file("policy.json", printed))
    assert result.json["summary"]["denied"] == result.json["summary"]["unknown"] == 0
    less = cli.variant(cli.folder / "policy.json", '"ec2:CreateVpc"', '"ec2:DescribeVpcs"')
    assert denials(check(cli, path, "--policy", less)) == {("installer", None, "ec2:CreateVpc")}


def test_the_summary_says_what_was_not_checked(cli):
    text = cli("check", MANAGED).text
    assert "SCPs were not checked" in text and "own policies were not checked" in text and "were recorded from the real programs" in text


def test_the_readme_example_names_each_way_out(cli):
    text = cli("check", EXAMPLES / "locked-down", code=1).text
    for advice in ("platform.aws.vpc.subnets", "roles.permissionsBoundary", "tightship apply", "propagateUserTags: true"):
        assert advice in text


@pytest.mark.parametrize(
    ("aws", "top", "rule"),
    [
        ({"userTags": {"kubernetes.io/x": "y"}, "propagateUserTags": True}, {}, "tag-invalid"),
        ({"userTags": {"a": "b;c"}, "propagateUserTags": True}, {}, "tag-invalid"),
        ({"userTags": {f"k{n}": "v" for n in range(26)}, "propagateUserTags": True}, {}, "tag-invalid"),
        ({"userTags": {"a": "b"}}, {}, "tags-not-propagated"),
        ({"defaultMachinePlatform": {"iamRole": "arn:aws:iam::111122223333:role/a/b"}}, {}, "role-field-invalid"),
        ({"defaultMachinePlatform": {"iamRole": "a", "iamProfile": "b"}}, {}, "role-field-invalid"),
        ({}, {"controlPlane": {"platform": {"aws": {"iamRole": "a"}}}}, "roles-partly-brought"),
        ({"usertags": {}}, {}, "field-unknown"),
    ],
)
def test_static_rules(cli, aws, top, rule):
    assert [each["rule"] for each in check(cli, config(cli, aws, **top)).json["findings"]] == [rule]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_fix_makes_safe_edits_and_keeps_the_rest(cli, encoding):
    before = (
        "# ours\r\nbaseDomain: example.com\r\nmetadata: {name: demo}\r\nplatform:\r\n  aws:\r\n    region: us-east-1 # near\r\n"
        "    userTags: {a: b}\r\n    defaultMachinePlatform:\r\n      iamRol: arn:aws:iam::111122223333:role/a/nodes # given\r\n"
    )
    path = cli.file("install-config.yaml", before.encode(encoding))
    assert cli.json("check", path, "--fix", "--scp", GUARDRAILS / "scp-require-imdsv2.json").json["findings"] == []
    after = before.replace("iamRol: arn:aws:iam::111122223333:role/a/nodes", "iamRole: nodes")
    after += "      metadataService:\r\n        authentication: Required\r\n    propagateUserTags: true\r\n"
    assert path.read_bytes() == after.encode(encoding)


def test_a_rule_is_silenced_only_with_a_reason(cli):
    def settings(**silence):
        return {"apiVersion": "tightship/v1", "kind": "Settings", "silence": [{"rule": "tags-not-propagated", **silence}]}

    result = cli.json("check", config(cli, {"userTags": {"a": "b"}}, [settings(reason="billed elsewhere")]), "--strict")
    assert result.json["findings"] == [] and result.json["silenced"][0]["reason"] == "billed elsewhere"
    assert "`reason` is missing" in cli("check", config(cli, more=[settings()]), code=2).text


def test_sarif_places_each_result(cli):
    [run] = cli("check", EXAMPLES / "locked-down", "--format", "sarif", code=1).json["runs"]
    assert run["results"]
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].endswith("/install-config.yaml")


def test_nothing_recognised_is_never_green(cli):
    assert "does not read `Pod`" in cli("check", cli.file("x.yaml", "kind: Pod\n"), code=2).text


def test_authorization_details_and_described_policies_are_inputs(aws, cli):
    account.role(aws, "installer", [allow(), deny("ec2:CreateVpc", Sid="NoVpc")])
    account.role(aws, "corp-payments-master-role", [allow(), deny("ec2:CreateSecurityGroup", Sid="NoGroups")])
    details = cli.file("details.json", json.dumps(aws.client("iam").get_account_authorization_details(), default=str))
    content = json.dumps(policy(deny("s3:PutBucketPolicy", Sid="NoBucketPolicy")))
    described = cli.file("scp.json", {"Policy": {"PolicySummary": {"Name": "s3", "Type": "SERVICE_CONTROL_POLICY"}, "Content": content}})
    result = check(cli, BYO, details, described, caller=CALLER)
    assert {each[:2] for each in denials(result)} == {
        ("installer", "NoVpc"),
        ("installer", "NoBucketPolicy"),
        ("cloud-controller", "NoGroups"),
    }
    assert "corp-payments-worker-role" in result.findings("brought-missing")[0]["message"]


@pytest.mark.parametrize("key", ["pullsecret", "pull_secret", "pulSecrt"])
def test_a_misspelt_pull_secret_is_not_shown(cli, key):
    text = cli("check", cli.variant(MANAGED, "pullSecret", key)).text
    assert "field-unknown" in text and "bm90OnJlYWw" not in text


def test_no_guardrail_is_passed_over_in_silence(cli):
    cli.file("scps/a.json", policy(deny("rds:*")))
    cli.file("scps/b.policy", policy(deny()))
    assert "b.policy" in cli("check", MANAGED, "--scp", "scps", "--strict", code=1).text
    assert "is empty" in cli("check", MANAGED, cli.file("snapshot.json", ""), code=2).text
    stale = cli.file("stale.json", {"apiVersion": "tightship/v1", "kind": "Snapshot", "organization": {"scps": []}})
    assert len(cli.json("check", stale, EXAMPLES / "locked-down", code=1).findings("call-denied")) == 3


def test_an_rcp_can_refuse_the_operators_sign_in(cli):
    rcp = cli.file("rcp.json", policy(deny("sts:AssumeRoleWithWebIdentity", Principal="*")))
    assert denials(check(cli, MANAGED, "--rcp", rcp)) == {("token-exchange", None, "sts:AssumeRoleWithWebIdentity")}


def test_past_the_limit_on_trials_a_finding_says_that_its_remedy_was_not_tried(cli):
    statements = [deny("ec2:CreateVpc", Condition={"Null": {f"aws:RequestTag/key-{n}": "true"}}) for n in range(130)]
    scp = cli.file("scp.json", {"Version": "2012-10-17", "Statement": statements})
    findings = cli.json("check", EXAMPLES / "install-config-managed.yaml", "--scp", scp, code=1).findings("call-denied")
    untried = [any("were tried before" in note for note in each["notes"]) for each in findings]
    assert len(findings) == 130 and untried[-1] and not untried[0]
    assert "userTags" in findings[0]["help"] and "userTags" not in findings[-1]["help"]
