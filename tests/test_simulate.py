"""`simulate` against the answers of reference programs."""

import json

from bed.cli import ROOT

CASES = ROOT / "tests" / "cases"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_iam_agrees_with_every_case(cli):
    cases = lines((CASES / "iam.jsonl").read_text())
    answers = lines(cli("simulate", "iam", CASES / "iam.jsonl").out)
    assert [(each["id"], each["decision"]) for each in answers] == [(each["id"], each["expect"]["decision"]) for each in cases]


def test_bad_lines_are_all_named_and_the_rest_answered(cli):
    good = (CASES / "iam.jsonl").read_text().splitlines()[0]
    result = cli("simulate", "iam", "-", stdin="\n".join(["{oops", good, good.replace("StringEquals", "StringEqual")]), code=2)
    assert len(lines(result.out)) == 1
    assert "<stdin>:1:" in result.err and "<stdin>:3:" in result.err and "did you mean `StringEquals`" in result.err


def test_rbac_agrees_with_every_case(cli):
    cases = lines((CASES / "rbac.jsonl").read_text())
    assert lines(cli("simulate", "rbac", CASES / "rbac.jsonl").out) == [{"id": each["id"], **each["expect"]} for each in cases]
