"""`snapshot`, in its two halves, and `check --live`."""

import json

import pytest
from bed import account
from bed.account import allow, policy
from bed.cli import CALLER, EXAMPLES
from bed.front import ACCOUNT
from bed.strict import Refusal

BYO = EXAMPLES / "install-config-byo.yaml"


@pytest.fixture
def member(aws):
    """A member account, in a unit whose only SCP allows everything but Route 53."""
    organizations = aws.client("organizations")
    organizations.create_organization()
    root = organizations.list_roots()["Roots"][0]["Id"]
    unit = organizations.create_organizational_unit(ParentId=root, Name="workloads")["OrganizationalUnit"]["Id"]
    member = organizations.create_account(AccountName="m", Email="m@example.com")["CreateAccountStatus"]["AccountId"]
    organizations.move_account(AccountId=member, SourceParentId=root, DestinationParentId=unit)
    content = json.dumps(policy({"Effect": "Allow", "NotAction": "route53:*", "Resource": "*"}))
    made = organizations.create_policy(Name="no-dns", Description="", Type="SERVICE_CONTROL_POLICY", Content=content)
    organizations.attach_policy(PolicyId=made["Policy"]["PolicySummary"]["Id"], TargetId=unit)
    organizations.detach_policy(PolicyId="p-FullAWSAccess", TargetId=unit)
    return member, unit


def refuse_organizations(request):
    if request.service == "organizations":
        raise Refusal("AccessDeniedException")


def test_the_two_halves_together_name_the_level_that_lacks_an_allow(aws, cli, member):
    member, unit = member
    account.role(aws, "installer")
    account.brought_roles(aws)
    theirs = cli.file("organization.json", cli("snapshot", "--account", member).out)
    aws.faults.refuse = refuse_organizations
    taken = cli("snapshot", BYO, "--caller", CALLER)
    assert f"snapshot --account {ACCOUNT}" in taken.text and len(taken.json["principals"]) == 3
    assert aws.writes() == []
    ours = cli.file("account.json", taken.out.replace(ACCOUNT, member))
    alone = cli.json("check", BYO, ours, code=1).json["summary"]
    assert alone["unknown"] + alone["tolerated"] == alone["calls"]
    denials = cli.json("check", BYO, ours, theirs, code=1).findings("call-denied")
    assert {(each["actor"], each["level"], each["sid"]) for each in denials} == {
        ("installer", unit, None),
        ("ingress-operator", unit, None),
    }
    assert all(action.startswith("route53:") for each in denials for action in each["actions"])


def test_the_accounts_tag_policy_is_read_and_judged(aws, cli, member):
    (member, unit), organizations = member, aws.client("organizations")
    rule = {"tag_value": ["1000", "2000"], "enforced_for": ["ec2:instance", "ec2:volume"]}
    content = json.dumps({"tags": {"cost-center": {key: {"@@assign": value} for key, value in rule.items()}}})
    made = organizations.create_policy(Name="company", Description="", Type="TAG_POLICY", Content=content)
    organizations.attach_policy(PolicyId=made["Policy"]["PolicySummary"]["Id"], TargetId=unit)
    aws.defaults.effective["TAG_POLICY"] = {"tags": {"cost-center": rule}}
    taken = cli.file("organization.json", cli("snapshot", "--account", member).out)
    assert aws.sent("DescribeEffectivePolicy") == [{"PolicyType": "TAG_POLICY", "TargetId": member}]
    denials = cli.json("check", EXAMPLES / "install-config-managed.yaml", taken, code=1).findings("call-denied")
    assert any(each["layer"] == "tag policy" and "ec2:RunInstances" in each["actions"] for each in denials)


def test_check_live_reads_the_callers_and_the_brought_roles_policies(aws, cli):
    account.boundary(aws, allow("ec2:*"))
    account.role(aws, "installer")
    account.role(aws, "corp-payments-worker-role")
    account.role(aws, "corp-payments-master-role", PermissionsBoundary=account.BOUNDARY)
    result = cli.json("check", "--live", BYO, "--caller", CALLER, code=1)
    assert [(each["actor"], each["layer"]) for each in result.findings("call-denied")] == [("cloud-controller", "permissions boundary")]
    assert result.findings("role-permissions") and aws.writes() == []


def test_a_users_groups_count(aws, cli):
    iam = aws.client("iam")
    user = iam.create_user(UserName="ci")["User"]["Arn"]
    iam.create_group(GroupName="builders")
    iam.add_user_to_group(GroupName="builders", UserName="ci")
    held = iam.create_policy(PolicyName="all", PolicyDocument=json.dumps(policy(allow())))["Policy"]["Arn"]
    iam.attach_group_policy(GroupName="builders", PolicyArn=held)
    steps = cli.json("plan", EXAMPLES / "install-config-managed.yaml", "--caller", user).json["steps"]
    assert {step["verdict"] for step in steps} == {"allowed"}
