"""KMS keys: their policies, from each kind of file, and what else makes one unusable."""

import json

import pytest
import yaml
from bed import hosted
from bed.account import allow, deny, policy
from bed.cli import CALLER, EXAMPLES

OWN, CENTRAL = "111122223333", "777788889999"
KEY = f"arn:aws:kms:eu-west-2:{OWN}:key/1234abcd-12ab-34cd-56ef-1234567890ab"
FAR = KEY.replace(OWN, CENTRAL)
MACHINES = {"installer", "machine-api", "storage-operator"}


def to(*names, action="kms:*", **more):
    return allow(action, Principal={"AWS": list(names)}, **more)


def root(account=OWN):
    return f"arn:aws:iam::{account}:root"


DEFAULT, ADMINS = policy(to(root())), policy(to(f"arn:aws:iam::{OWN}:role/key-admin", Sid="Admins"))


def cluster(cli, key=KEY):
    config = cli.variant(EXAMPLES / "ready/install-config.yaml", "m6i.xlarge", f"m6i.xlarge\n      rootVolume: {{kmsKeyARN: '{key}'}}")
    return config, EXAMPLES / "ready/secrets.yaml", "--caller", CALLER


def refused(result, rule="call-denied"):
    return {each["actor"] for each in result.findings(rule) if each["layer"] == "key policy"}


def check(cli, document, key=KEY, more=(), code=None):
    return cli.json("check", *cluster(cli, key), "--key-policy", f"{key}={cli.file('key.json', document)}", *more, code=code)


def test_a_policy_for_its_admins_alone_refuses_the_machines_and_the_default_does_not(cli):
    assert refused(check(cli, ADMINS, code=1)) == MACHINES
    assert check(cli, DEFAULT, more=["--strict"], code=0).json["verdict"] == "allowed"


def test_without_a_caller_the_default_policy_is_taken_to_be_the_clusters_accounts(cli):
    report = cli.json("check", *cluster(cli)[:1], "--key-policy", f"{KEY}={cli.file('key.json', DEFAULT)}")
    assert not report.findings("call-unknown") and OWN in " ".join(report.json["assumptions"])


@pytest.mark.parametrize(
    ("condition", "actors"),
    [
        ({"StringEquals": {"kms:ViaService": "ec2.eu-west-2.amazonaws.com", "kms:CallerAccount": OWN}}, set()),
        ({"StringEquals": {"kms:ViaService": "s3.eu-west-2.amazonaws.com"}}, MACHINES),
        ({"BoolIfExists": {"kms:GrantIsForAWSResource": "true"}}, set()),
        ({"BoolIfExists": {"kms:GrantIsForAWSResource": "false"}}, MACHINES),
        ({"StringLikeIfExists": {"kms:EncryptionContext:aws:ebs:id": "vol-*"}}, set()),
        ({"StringLike": {"kms:EncryptionContext:aws:ebs:id": "snap-*"}}, MACHINES),
    ],
)
def test_the_service_the_grant_and_the_context_are_judged(cli, condition, actors):
    result = check(cli, policy(to(root(), Condition=condition)))
    assert (refused(result), refused(result, "call-unknown")) == (actors, set())


def test_an_instance_decrypts_by_its_grant_so_only_a_deny_stops_it(cli):
    outsiders = deny(
        "kms:Decrypt", Principal="*", Condition={"ArnNotLike": {"aws:PrincipalArn": [CALLER, "arn:aws:iam::*:role/platform/*"]}}
    )
    assert refused(check(cli, policy(to(root()), outsiders), code=1)) == {"instance-role"}


def test_across_accounts_both_sides_must_allow(cli):
    assert refused(check(cli, policy(to(root(CENTRAL))), FAR, code=1)) == MACHINES
    named = policy(to(root(CENTRAL)), to(CALLER, root()))
    check(cli, named, FAR, ["--strict"], code=0)
    own = ["--policy", cli.file("own.json", policy({"Effect": "Allow", "NotAction": "kms:*", "Resource": "*"}))]
    assert [each["layer"] for each in check(cli, named, FAR, own, code=1).findings("call-denied")] == ["identity policy"]
    # Within one account, a key's policy that names the principal is enough.
    check(cli, named, KEY, own, code=0)


def test_another_accounts_key_is_unknown_without_its_policy_and_ones_own_is_listed(cli):
    far = cli.json("check", *cluster(cli, FAR))
    assert refused(far, "call-unknown") == MACHINES and "--key-policy" in far.findings("call-unknown")[0]["help"]
    own = cli.json("check", *cluster(cli), "--strict").json["coverage"]
    assert [each["judged"] for each in own if KEY in each["what"]] == [False]


def test_a_role_that_nothing_names_may_be_one_that_the_policy_does(cli):
    result = cli.json("check", cluster(cli)[0], "--caller", CALLER, "--key-policy", f"{KEY}={cli.file('k.json', ADMINS)}", code=1)
    assert (refused(result), refused(result, "call-unknown")) == ({"installer"}, MACHINES - {"installer"})


def test_etcd_and_the_registry_use_their_keys_in_their_own_ways(cli):
    document, key = hosted.cluster(), KEY.replace("eu-west-2", "us-east-1")
    kms = {"region": "us-east-1", "activeKey": {"arn": key}, "auth": {"awsKms": f"arn:aws:iam::{OWN}:role/etcd"}}
    document["spec"]["secretEncryption"] = {"type": "kms", "kms": {"provider": "AWS", "aws": kms}}
    registry = {"apiVersion": "imageregistry.operator.openshift.io/v1", "kind": "Config", "metadata": {"name": "cluster"}}
    inputs = cli.file("in.json", [document, registry | {"spec": {"storage": {"s3": {"encrypt": True, "keyID": key}}}}])
    for service, actors in [("ec2", {"kms-provider", "registry-operator"}), ("s3", {"kms-provider"})]:
        through = policy(to(root(), Condition={"StringEquals": {"kms:ViaService": f"{service}.us-east-1.amazonaws.com"}}))
        assert refused(cli.json("check", inputs, "--key-policy", f"{key}={cli.file('k.json', through)}", code=1)) == actors


TERRAFORM = """data "aws_caller_identity" "own" {}
resource "aws_kms_key" "ebs" {
  policy = jsonencode({ Statement = [
    { Effect = "Allow", Action = "kms:*", Resource = "*",
      Principal = { AWS = "arn:aws:iam::${data.aws_caller_identity.own.account_id}:WHO" } },
  ] })
}
resource "aws_kms_alias" "ebs" {
  name          = "alias/ebs"
  target_key_id = aws_kms_key.ebs.key_id
}
"""
TEMPLATE = """Resources:
  Key:
    Type: AWS::KMS::Key
    Properties:
      KeyPolicy:
        Statement:
        - {Effect: Allow, Action: "kms:*", Resource: "*", Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:WHO"}}
  Alias: {Type: "AWS::KMS::Alias", Properties: {AliasName: alias/ebs, TargetKeyId: !Ref Key}}
"""
TEXT = json.dumps(policy(to(f"arn:aws:iam::{OWN}:WHO")))
STATE = {"mode": "managed", "type": "aws_kms_key", "name": "ebs", "instances": [{"attributes": {"arn": KEY, "policy": TEXT}}]}
ALIAS = f"arn:aws:kms:eu-west-2:{OWN}:alias/ebs"


@pytest.mark.parametrize(
    ("name", "text", "key", "is_flagged"),
    [
        ("tf/main.tf", TERRAFORM, ALIAS, False),
        ("tf/main.tf", TERRAFORM, KEY, True),
        ("template.yaml", TEMPLATE, ALIAS, False),
        ("template.yaml", TEMPLATE, KEY, True),
        ("terraform.tfstate", json.dumps({"terraform_version": "1.9.0", "resources": [STATE]}), KEY, False),
        ("get-key-policy.json", json.dumps({"Policy": TEXT, "PolicyName": "default"}), KEY, True),
        ("windows.json", "\ufeff" + TEXT.replace(",", ",\r\n"), "alias/ebs", True),
    ],
    ids=["tf by alias", "tf by flag", "template by alias", "template by flag", "state", "cli", "alias"],
)
def test_each_form_of_a_keys_policy_gives_the_same_verdict(cli, name, text, key, is_flagged):
    for who, actors in [("root", set()), ("role/key-admin", MACHINES)]:
        path = cli.file(name, text.replace("WHO", who))
        result = cli.json(
            "check", *cluster(cli, key), *(["--key-policy", f"{key}={path}"] if is_flagged else [path]), code=int(bool(actors))
        )
        assert refused(result) == actors and not result.findings("call-unknown") and not result.findings("not-judged")


def test_a_policy_that_meets_no_key_is_not_passed_over(cli):
    assert (
        "key policy"
        in cli.json("check", *cluster(cli), "--key-policy", f"{FAR}={cli.file('k.json', DEFAULT)}").findings("not-judged")[0]["message"]
    )
    untied = cli.json("check", *cluster(cli), cli.file("tf/main.tf", TERRAFORM.replace("WHO", "root")))
    assert "--key-policy" in untied.findings("not-judged")[0]["help"]
    assert "needs a `Principal`" in cli("check", *cluster(cli), "--key-policy", f"{KEY}={cli.file('k.json', policy(allow()))}", code=2).text


@pytest.mark.parametrize(
    ("described", "says"), [({"KeyState": "PendingDeletion"}, "`PendingDeletion`"), ({"KeySpec": "RSA_2048"}, "`RSA_2048`")]
)
def test_a_key_that_is_not_enabled_or_not_symmetric_is_an_error(cli, described, says):
    [finding] = cli.json("check", *cluster(cli), cli.file("k.json", {"KeyMetadata": {"Arn": KEY, **described}}), code=1).findings(
        "key-unusable"
    )
    assert says in finding["message"]


def test_a_key_in_another_region_is_an_error(cli):
    assert (
        "root volumes"
        in cli.json("check", *cluster(cli, KEY.replace("eu-west-2", "eu-west-1")), code=1).findings("key-unusable")[0]["message"]
    )
    head = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "safe"}, "provisioner": "ebs.csi.aws.com"}
    far = cli.file("class.yaml", yaml.dump(head | {"parameters": {"kmsKeyId": KEY.replace("eu-west-2", "eu-west-1")}}))
    assert "`eu-west-1`" in cli.json("check", *cluster(cli), far, code=1).findings("key-unusable")[0]["message"]


@pytest.mark.parametrize("key", [KEY, FAR])
def test_the_printed_statements_and_the_requested_ones_each_suffice(cli, key):
    printed = cli("policy", "--for", "key", *cluster(cli, key)).json["Statement"]
    assert len(printed) == 3 and all("kms:ViaService" in json.dumps(each) and "aws:PrincipalArn" in json.dumps(each) for each in printed)
    check(cli, policy(*ADMINS["Statement"], *printed), key, ["--strict"], code=0)
    wrapped = cli.file("wrapped.json", {"Policy": json.dumps(ADMINS)})
    cli("request", *cluster(cli, key), "--key-policy", f"{key}={wrapped}", "--out", "out")
    cli("check", *cluster(cli, key), "--key-policy", f"{key}=out/guardrails/wrapped.json")


@pytest.mark.parametrize(
    ("operator", "key", "value"), [("NotIpAddress", "aws:SourceIp", "192.0.2.10"), ("StringNotEquals", "aws:SourceVpce", "vpce-1")]
)
def test_the_users_own_network_is_not_the_one_that_ec2_calls_kms_from(cli, operator, key, value):
    facts = [cli.file("facts.yaml", {"apiVersion": "tightship/v1", "kind": "Settings", "facts": [{"key": key, "value": value}]})]
    outside = {operator: {key: value}}
    for condition, actors in [(outside, MACHINES), (outside | {"Bool": {"aws:ViaAWSService": "false"}}, set())]:
        document = policy(to(root()), deny("kms:GenerateDataKey*", Principal="*", Condition=condition))
        assert refused(check(cli, document, more=facts)) == actors


def test_a_terraform_policy_reaches_a_key_that_was_made_elsewhere(cli):
    text = f'resource "aws_kms_key_policy" "k" {{\n key_id = "{KEY.split("/")[1]}"\n policy = jsonencode({json.dumps(ADMINS)})\n}}\n'
    assert refused(cli.json("check", *cluster(cli), cli.file("tf/main.tf", text), code=1)) == MACHINES


@pytest.mark.parametrize(
    ("kind", "body"),
    [("aws_ebs_default_kms_key", f'key_arn = "{KEY}"'), ("aws_vpc_endpoint_policy", 'vpc_endpoint_id = "vpce-1"\n policy = "{}"')],
)
def test_a_terraform_resource_that_cannot_be_placed_is_named(cli, kind, body):
    result = cli.json("check", *cluster(cli), cli.file("tf/main.tf", f'resource "{kind}" "it" {{\n {body}\n}}\n'))
    assert result.json["verdict"] == "unknown" and f"{kind}.it" in result.findings("not-judged")[0]["message"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tf/main.tf", 'resource "aws_kms_key" "k" {\n is_enabled = false\n}\n'),
        ("tf/main.tf", 'resource "aws_kms_key" "k" {\n customer_master_key_spec = "RSA_2048"\n}\n'),
        ("template.yaml", "Resources: {Key: {Type: 'AWS::KMS::Key', Properties: {Enabled: false}}}"),
        ("template.yaml", "Resources: {Key: {Type: 'AWS::KMS::Key', Properties: {KeySpec: RSA_2048}}}"),
    ],
)
def test_a_key_that_its_own_file_makes_unusable_is_an_error(cli, name, text):
    assert cli.json("check", *cluster(cli), "--key-policy", f"{KEY}={cli.file(name, text)}", code=1).findings("key-unusable")


@pytest.mark.parametrize(("key", "actors"), [(KEY, set()), (FAR, MACHINES)])
def test_a_key_without_a_policy_has_the_default_one(cli, key, actors):
    module = cli.file("tf/main.tf", 'resource "aws_kms_key" "k" {}\n')
    assert refused(cli.json("check", *cluster(cli, key), "--key-policy", f"{key}={module}", code=int(bool(actors)))) == actors


def test_a_flag_names_a_key_by_a_listed_alias_and_only_once(cli):
    aliases = cli.file("aliases.json", {"Aliases": [{"AliasArn": ALIAS, "TargetKeyId": KEY.split("/")[1]}]})
    flag = ["--key-policy", f"alias/ebs={cli.file('admins.json', ADMINS)}"]
    assert refused(cli.json("check", *cluster(cli), aliases, *flag, code=1)) == MACHINES
    twice = cli.json("check", *cluster(cli), *flag, "--key-policy", f"alias/ebs={cli.file('default.json', DEFAULT)}", code=2)
    assert "two policies" in twice.json["findings"][0]["message"]
