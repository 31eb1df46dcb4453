"""One organisation, as Terraform files, their plan, CloudFormation and the accelerator's config."""

import json

import pytest
from bed.account import deny, policy
from bed.cli import USER
from bed.hosted import run, tofu

CONFIG = "config.json"
TERRAFORM = {
    "tf/main.tf": """
variable "admin" { default = "network-admin" }
variable "root" { default = "r-ab12" }
locals {
  units  = toset(["Prod", "Test"])
  exempt = ["arn:aws:iam::*:role/${var.admin}"]
}
resource "aws_organizations_organizational_unit" "unit" {
  for_each  = local.units
  name      = each.key
  parent_id = var.root
}
resource "aws_organizations_account" "shop" {
  name      = "shop"
  email     = "shop@example.com"
  parent_id = aws_organizations_organizational_unit.unit["Prod"].id
}
data "aws_iam_policy_document" "network" {
  dynamic "statement" {
    for_each = { NoGateway = "ec2:CreateInternetGateway" }
    content {
      sid       = statement.key
      effect    = "Deny"
      actions   = [statement.value]
      resources = ["*"]
      condition {
        test     = "ArnNotLike"
        variable = "aws:PrincipalArn"
        values   = local.exempt
      }
    }
  }
}
module "network" {
  source  = "./scp"
  content = data.aws_iam_policy_document.network.json
  target  = "r-ab12"
}
module "prod" {
  source  = "./scp"
  content = templatefile("${path.module}/prod.json.tpl", { action = "ec2:CreateVpc" })
  target  = aws_organizations_organizational_unit.unit["Prod"].id
}
module "test" {
  source  = "./scp"
  content = jsonencode({ Version = "2012-10-17", Statement = [
    { Sid = "NoSubnet", Effect = "Deny", Action = "ec2:CreateSubnet", Resource = "*" }
  ] })
  target  = aws_organizations_organizational_unit.unit["Test"].id
}
""",
    "tf/prod.json.tpl": json.dumps(policy({"Sid": "NoVpc", **deny("${action}")}), indent=1),
    "tf/scp/main.tf": """
variable "content" {}
variable "target" {}
resource "aws_organizations_policy" "this" {
  name    = "guardrail"
  content = var.content
}
resource "aws_organizations_policy_attachment" "this" {
  policy_id = aws_organizations_policy.this.id
  target_id = var.target
}
""",
}
TEMPLATE = """
Parameters:
  Admin: {Type: String, Default: network-admin}
Resources:
  Prod: {Type: "AWS::Organizations::OrganizationalUnit", Properties: {Name: Prod, ParentId: r-ab12}}
  Test: {Type: "AWS::Organizations::OrganizationalUnit", Properties: {Name: Test, ParentId: r-ab12}}
  Shop:
    Type: AWS::Organizations::Account
    Properties:
      AccountName: shop
      ParentIds:
      - !Ref Prod
"""
for name, target, action, more in [
    (
        "NoGateway",
        "r-ab12",
        "ec2:CreateInternetGateway",
        "ArnNotLike: {aws:PrincipalArn: !Sub 'arn:${AWS::Partition}:iam::*:role/${Admin}'}",
    ),
    ("NoVpc", "!GetAtt Prod.Id", "!Join [':', [ec2, CreateVpc]]", ""),
    ("NoSubnet", "!Ref Test", "ec2:CreateSubnet", ""),
]:
    statement = f"{{Sid: {name}, Effect: Deny, Action: {action}, Resource: '*', Condition: {{{more}}}}}"
    TEMPLATE += f"""  {name}:
    Type: AWS::Organizations::Policy
    Properties:
      Type: SERVICE_CONTROL_POLICY
      TargetIds: [{target}]
      Content: {{Version: '2012-10-17', Statement: [{statement}]}}
"""
EXEMPT = {"Condition": {"ArnNotLike": {"aws:PrincipalArn": "arn:${PARTITION}:iam::*:role/{{ Admin }}"}}}
ACCELERATOR = {
    "lza/organization-config.yaml": "enable: true\norganizationalUnits: [{name: Prod}, {name: Test}]\nserviceControlPolicies:\n"
    + "".join(
        f"- {{name: {to}, policy: {to}.json, deploymentTargets: {{organizationalUnits: [{to}]}}}}\n" for to in ("Root", "Prod", "Test")
    ),
    "lza/accounts-config.yaml": "workloadAccounts:\n- {name: shop, email: shop@example.com, organizationalUnit: Prod}\n",
    "lza/replacements-config.yaml": "globalReplacements:\n- {key: Admin, type: String, value: network-admin}\n",
    "lza/Root.json": policy({"Sid": "NoGateway", **deny("ec2:CreateInternetGateway"), **EXEMPT}),
    "lza/Prod.json": policy({"Sid": "NoVpc", **deny("ec2:CreateVpc")}),
    "lza/Test.json": policy({"Sid": "NoSubnet", **deny("ec2:CreateSubnet")}),
}


@pytest.fixture(autouse=True)
def config(cli):
    aws = {"region": "us-east-1", "userTags": {"team": "payments"}, "propagateUserTags": True}
    head = {"apiVersion": "v1", "baseDomain": "example.com", "metadata": {"name": "shop"}, "credentialsMode": "Mint"}
    cli.file(CONFIG, head | {"platform": {"aws": aws}})


def planned(cli):
    """OpenTofu's own plan of the files. It calls no AWS, since nothing exists yet."""
    skips = "".join(f"  skip_{what} = true\n" for what in ("credentials_validation", "requesting_account_id", "metadata_api_check"))
    cli.file("tf/provider.tf", f'provider "aws" {{\n{skips}}}\n')
    command, env = tofu(cli.folder / "tf", cli.env)
    run([*command, "plan", "-out=plan"], env)
    return cli.file("plan.json", run([*command, "show", "-json", "plan"], env)).name


def written(cli, form):
    for name, content in {**TERRAFORM, **ACCELERATOR, "template.yaml": TEMPLATE}.items():
        cli.file(name, content)
    return planned(cli) if form == "plan" else form


def denials(result):
    return {each["sid"] for each in result.findings("call-denied")}


@pytest.mark.parametrize("form", ["tf", "plan", "template.yaml", "lza"])
def test_an_account_gets_the_policies_above_it_and_not_a_siblings(cli, form):
    check = ("check", CONFIG, written(cli, form))
    placed = cli.json(*check, "--caller", USER, "--account", "shop", code=1)
    assert denials(placed) == {"NoGateway", "NoVpc"} and not placed.findings("not-judged") and not placed.findings("call-unknown")
    unplaced = cli.json(*check, "--caller", USER, code=1)
    assert denials(unplaced) == {"NoGateway"} and "--account" in unplaced.findings("not-judged")[0]["help"]
    assert denials(cli.json(*check, "--caller", USER, "--ou", "Test", code=1)) == {"NoGateway", "NoSubnet"}
    admin = cli.json(*check, "--caller", "arn:aws:iam::111122223333:role/network-admin", "--account", "shop", code=1)
    assert denials(admin) == {"NoVpc"}


def test_a_finding_points_into_the_file_that_holds_the_statement(cli):
    found = cli.json("check", CONFIG, written(cli, "tf"), "--caller", USER, "--account", "shop", code=1).findings("call-denied")
    assert ("tf/prod.json.tpl", 5) in {(place["file"], place["line"]) for each in found for place in each["related"]}


@pytest.mark.parametrize("text", ["content = data.http.scp.body", 'content = regex("a", "b")', 'content = file("absent.json")'])
def test_what_cannot_be_evaluated_is_not_judged(cli, text):
    cli.file("main.tf", f'resource "aws_organizations_policy" "p" {{\n  {text}\n}}\n')
    [warning] = cli.json("check", CONFIG, "main.tf", "--caller", USER).findings("not-judged")
    assert warning["line"] == 1 and "give a plan" in warning["help"]


@pytest.mark.parametrize("text", ["resource {", "a = " + "[" * 5000])
def test_bad_hcl_is_an_error(cli, text):
    assert "main.tf:" in cli("check", CONFIG, cli.file("main.tf", text), code=2).text


def check(cli, statement, *more, caller=USER, **settings):
    given = [cli.file("settings.json", {"apiVersion": "tightship/v1", "kind": "Settings", **settings})] if settings else []
    return cli.json("check", CONFIG, *given, "--scp", cli.file("scp.json", policy(statement)), "--caller", caller, *more, code=None)


@pytest.mark.parametrize("blank", ["${Region}", "<Region>", "{{ Region }}"])
def test_a_blank_is_named_until_it_is_filled(cli, blank):
    statement = deny("ec2:CreateVpc") | {"Resource": f"arn:aws:ec2:{blank}:*:vpc/*"}
    [unknown] = check(cli, statement).findings("call-unknown")
    assert blank in " ".join(unknown["notes"]) and "--var Region=" in unknown["help"]
    assert check(cli, statement, "--var", "Region=*").json["verdict"] == "denied"
    assert check(cli, statement, variables={"Region": "nowhere"}).json["verdict"] == "allowed"


def test_a_fact_settles_what_only_the_user_knows(cli):
    statement = deny("ec2:CreateVpc") | {"Condition": {"NotIpAddress": {"aws:SourceIp": "192.0.2.0/24"}}}
    assert "- {key: aws:SourceIp, value: VALUE, actor: installer}" in check(cli, statement).findings("call-unknown")[0]["help"]
    for address, verdict in (("192.0.2.10", "allowed"), ("198.51.100.1", "denied")):
        assert check(cli, statement, facts=[{"key": "aws:SourceIp", "value": address, "actor": "installer"}]).json["verdict"] == verdict


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (deny("*") | {"Condition": {"NumericLessThan": {"ec2:RoleDelivery": "2.0"}}}, "allowed"),
        (deny("s3:*") | {"Condition": {"NumericLessThan": {"s3:TlsVersion": "1.2"}}}, "allowed"),
        (deny("s3:*") | {"Condition": {"NumericLessThan": {"s3:TlsVersion": "1.3"}}}, "unknown"),
        (deny("*") | {"Condition": {"Null": {"lambda:SourceFunctionArn": "false"}}}, "allowed"),
        (deny("s3:CreateBucket") | {"Condition": {"StringNotEquals": {"aws:ResourceOrgID": "${aws:PrincipalOrgID}"}}}, "allowed"),
        (deny("ec2:RunInstances", "arn:aws:ec2:*::image/*") | {"Condition": {"StringNotEquals": {"ec2:Owner": "111122223333"}}}, "denied"),
        ({"Effect": "Allow", "Action": ["ec2:*", "iam:*"], "Resource": "*"}, "denied"),
    ],
)
def test_what_can_be_known_is_known(cli, statement, verdict):
    assert check(cli, statement).json["verdict"] == verdict


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ({"tags": {"team": {"tag_value": ["pay*"], "enforced_for": ["ec2:instance"]}}}, 0),
        ({"tags": {"team": {"tag_value": {"@@assign": ["shop"]}, "enforced_for": {"@@assign": ["ec2:instance"]}}}}, 1),
        ({"tags": {"team": {"tag_key": "Team", "enforced_for": ["ec2:ALL_SUPPORTED"]}}}, 1),
        ({"tags": {"team": {"tag_value": ["shop"]}, "absent": {"tag_value": ["x"], "enforced_for": ["ec2:instance"]}}}, 0),
        ({"ec2_attributes": {"instance_metadata_defaults": {"http_tokens": "required"}}}, 0),
        ({"ec2_attributes": {"instance_metadata_defaults": {"http_tokens_enforced": "enabled"}}}, 1),
    ],
)
def test_tag_policies_and_ec2_policies_refuse_what_aws_would(cli, content, code):
    effective = cli.file("effective.json", {"EffectivePolicy": {"PolicyContent": json.dumps(content)}})
    assert bool(cli.json("check", CONFIG, effective, "--caller", USER, code=code).findings("call-denied")) == bool(code)


def test_a_snapshots_effective_policies_are_judged(cli):
    effective = {
        "TAG_POLICY": {"tags": {"team": {"tag_value": ["shop"], "enforced_for": ["ec2:instance"]}}},
        "DECLARATIVE_POLICY_EC2": None,
    }
    snapshot = {"apiVersion": "tightship/v1", "kind": "Snapshot", "organization": {"scps": [], "rcps": [], "effective": effective}}
    result = cli.json("check", CONFIG, cli.file("account.json", snapshot), "--caller", USER, code=1)
    assert {each["layer"] for each in result.findings("call-denied")} == {"tag policy"}
    assert [each["judged"] for each in result.json["coverage"] if each["what"] == "tag and EC2 policies"] == [False]
