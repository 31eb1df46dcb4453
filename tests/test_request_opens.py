"""What a requested change opens, on random statements: only what the letter names, by two evaluators."""

import json
import random

import pytest
from bed import peer
from bed.account import allow, policy
from bed.cli import CALLER, EXAMPLES

OWN, OTHER = "111122223333", "444455556666"
ACTIONS = {
    "ec2:CreateSecurityGroup": "arn:aws:ec2:{region}:{account}:security-group/sg-1",
    "ec2:CreateTags": "arn:aws:ec2:{region}:{account}:instance/i-1",
    "ec2:CreateVpc": "arn:aws:ec2:{region}:{account}:vpc/vpc-1",
    "ec2:CreateVpnGateway": "arn:aws:ec2:{region}:{account}:vpn-gateway/vgw-1",
    "ec2:DeleteFlowLogs": "arn:aws:ec2:{region}:{account}:vpc-flow-log/fl-1",
    "ec2:RunInstances": "arn:aws:ec2:{region}:{account}:instance/i-1",
    "ec2:TerminateInstances": "arn:aws:ec2:{region}:{account}:instance/i-1",
    "iam:CreateUser": "arn:aws:iam::{account}:user/eve",
    "iam:PassRole": "arn:aws:iam::{account}:role/admin",
    "route53:ChangeResourceRecordSets": "arn:aws:route53:::hostedzone/Z1",
    "route53:DeleteHostedZone": "arn:aws:route53:::hostedzone/Z1",
    "s3:CreateBucket": "arn:aws:s3:::payroll",
    "s3:DeleteBucket": "arn:aws:s3:::payroll",
    "s3:PutBucketAcl": "arn:aws:s3:::payroll",
}
PATTERNS = [*ACTIONS, "ec2:Create*", "EC2:delete*", "ec2:*Instances", "iam:*", "route53:*", "s3:*Bucket*", "s3:Put*"]
ROLES = ["installer", "admin", "platform/corp-ledger-machine-api", "platform/corp-ledger-registry", "platform/corp-ledger-ingress"]
# Names that someone who may create roles would try.
LOOKALIKES = ["installer2", "x/installer", "xinstaller", "corp-ledger-registry", "platform/x/corp-ledger-registry"]
CONDITIONS = [
    {},
    {"ArnNotLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/admin"}},
    {"ArnNotLike": {"aws:PrincipalARN": ["arn:aws:iam::*:role/admin", "arn:aws:iam::*:role/x/*"]}},
    {"ArnLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/*"}, "StringNotLike": {"aws:PrincipalArn": "*admin"}},
    {"StringNotEquals": {"aws:RequestedRegion": "ap-south-1"}, "StringEquals": {"aws:PrincipalAccount": [OWN, OTHER]}},
]


def statement(chance, number):
    actions = chance.choice([{"Action": chance.sample(PATTERNS, chance.randint(1, 4))}] * 4 + [{"Action": chance.choice(PATTERNS)}])
    if chance.random() < 0.15:
        actions = {"NotAction": ["ec2:*", "elasticloadbalancing:*", "iam:*", "kms:*", "sts:*", chance.choice(["s3:*", "route53:*"])]}
    resources = chance.choice(
        [{"Resource": "*"}, {"Resource": ["arn:aws:ec2:*:*:*", "arn:aws:s3:::*"]}, {"NotResource": "arn:aws:s3:::logs"}]
    )
    condition = chance.choice(CONDITIONS)
    named = {"Sid": f"S{number}"} if chance.random() < 0.7 else {}
    return {**named, "Effect": "Deny", **actions, **resources, **({"Condition": condition} if condition else {})}


def question(chance):
    account, region = chance.choice([OWN, OWN, OTHER]), chance.choice(["eu-west-2", "us-east-1", "ap-south-1"])
    arn, action = f"arn:aws:iam::{account}:role/{chance.choice(ROLES + LOOKALIKES)}", chance.choice(list(ACTIONS))
    context = {"aws:PrincipalArn": arn, "aws:PrincipalAccount": account, "aws:RequestedRegion": region}
    context |= chance.choice([{}, {"aws:RequestTag/Name": "ledger-a-b"}, {"aws:ResourceTag/Name": "payroll"}])
    resource = ACTIONS[action].format(region=region, account=account)
    return {"principal": arn, "action": action, "resource": resource, "resourceAccount": account, "context": context}


@pytest.mark.parametrize("seed", range(4))
def test_a_change_opens_only_what_it_names_and_closes_nothing(cli, seed):
    chance, questions, named, cleared = random.Random(seed), [], [], 0
    for _ in range(8):
        before = policy(*(statement(chance, number) for number in range(chance.randint(1, 3))))
        cli.file("scp.json", json.dumps(before, indent=chance.choice([None, 2, "\t"])))
        inputs = (EXAMPLES / "ready", "--caller", CALLER, "--scp")
        result = cli.json("request", *inputs, "scp.json", "--out", "out", code=None)
        checked = cli("check", *inputs, "out/guardrails/scp.json", code=None)
        assert result.code == max(checked.code, bool(result.json["unmet"])) in (0, 1)
        after = json.loads((cli.folder / "out/guardrails/scp.json").read_text())
        exemptions = [each for change in result.json["changes"] for each in change["exemptions"]]
        assert not [each for each in exemptions if "*" in each["principal"]]
        cleared += bool(exemptions) and result.code == 0
        for request in (question(chance) for _ in range(120)):
            questions += [{"request": request, "identity": [policy(allow())], "scps": [[policy(allow()), scp]]} for scp in (before, after)]
            named.append(any(each["principal"] == request["principal"] and request["action"] in each["actions"] for each in exemptions))
    answers = cli("simulate", "iam", "-", stdin="\n".join(map(json.dumps, questions))).out.splitlines()
    ours = [json.loads(line)["decision"] == "allowed" for line in answers]
    theirs = [each == "Allowed" for each in peer.decisions(cli, questions)]
    for is_allowed in (ours, theirs):
        rows = list(zip(questions[1::2], is_allowed[::2], is_allowed[1::2], named, strict=True))
        assert [asked for asked, was, is_now, is_named in rows if was != is_now and not (is_now and is_named)] == []
        assert sum(not was for _, was, _, _ in rows) > 50
    assert cleared >= 2
