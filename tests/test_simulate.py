"""`simulate` against the answers of reference programs."""

import json

import pytest
from bed.account import allow, policy
from bed.cli import CALLER, ROOT, USER

CASES = ROOT / "tests" / "cases"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_iam_agrees_with_every_case(cli):
    cases = lines((CASES / "iam.jsonl").read_text())
    answers = lines(cli("simulate", "iam", CASES / "iam.jsonl").out)
    assert [(each["id"], each["decision"]) for each in answers] == [(each["id"], each["expect"]["decision"]) for each in cases]


def decision(cli, request, **policies):
    return cli("simulate", "iam", "-", stdin=json.dumps({"id": 1, "request": request, **policies})).json["decision"]


def test_a_grant_to_everyone_reaches_a_user_past_a_boundary_that_is_silent(cli):
    queue = "arn:aws:sqs:eu-west-2:111122223333:orders"
    request = {"principal": USER, "action": "sqs:SendMessage", "resource": queue, "resourceAccount": "111122223333"}
    grant = policy(allow("sqs:SendMessage", queue, Principal="*"))
    assert decision(cli, request, identity=[], boundary=policy(allow("ec2:Describe*")), resourcePolicy=grant) in ("allowed", "unknown")


@pytest.mark.parametrize(
    ("action", "resource"),
    [
        ("iam:CreatePolicyVersion", "arn:aws:iam::aws:policy/ReadOnlyAccess"),
        ("iam:PutRolePolicy", "arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/eu-west-2/AWSReservedSSO_Admin_0123"),
    ],
)
def test_what_aws_keeps_is_told_by_its_arn_alone(cli, action, resource):
    assert decision(cli, {"principal": CALLER, "action": action, "resource": resource}, identity=[policy(allow())]) != "allowed"


def test_bad_lines_are_all_named_and_the_rest_answered(cli):
    good = (CASES / "iam.jsonl").read_text().splitlines()[0]
    result = cli("simulate", "iam", "-", stdin="\n".join(["{oops", good, good.replace("StringEquals", "StringEqual")]), code=2)
    assert len(lines(result.out)) == 1
    assert "<stdin>:1:" in result.err and "<stdin>:3:" in result.err and "did you mean `StringEquals`" in result.err


def test_rbac_agrees_with_every_case(cli):
    cases = lines((CASES / "rbac.jsonl").read_text())
    assert lines(cli("simulate", "rbac", CASES / "rbac.jsonl").out) == [{"id": each["id"], **each["expect"]} for each in cases]
