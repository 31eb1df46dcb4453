"""SARIF, as a code scanner takes it."""

import json
import re

import jsonschema
import pytest
from bed.account import deny, policy
from bed.cli import CALLER, EXAMPLES, GUARDRAILS, ROOT

SCHEMA = ROOT / ".testbed/sarif/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
SILENCE = {"apiVersion": "tightship/v1", "kind": "Settings", "silence": [{"rule": "call-denied", "reason": "agreed"}]}


@pytest.mark.parametrize(
    "args",
    [
        ("check", EXAMPLES / "install-config-managed.yaml", "--scp", GUARDRAILS),
        ("check", EXAMPLES / "locked-down", "silence.json"),
        ("check", EXAMPLES / "rbac-pki-role.yaml", "--as", "nobody"),
        ("check", "absent {0}.yaml"),
        ("plan", "--offline", EXAMPLES / "locked-down"),
        ("audit", EXAMPLES / "cloudtrail-tag-after-create.json"),
    ],
    ids=["denials", "silenced", "rbac", "bad input", "plan", "audit"],
)
def test_it_is_valid_and_each_rule_has_its_help(cli, args):
    cli.file("silence.json", SILENCE)
    log = cli(*args, "--format", "sarif", code=None).json
    jsonschema.Draft7Validator(json.loads(SCHEMA.read_text())).validate(log)
    [run] = log["runs"]
    prints = [each["partialFingerprints"]["tightship/v1"] for each in run["results"]]
    assert len(set(prints)) == len(prints) > 0
    for rule in run["tool"]["driver"]["rules"]:
        assert re.match("Error|Warning|Note", rule["help"]["text"]) and not re.search(r"\]\(|^#", rule["help"]["markdown"], re.M)


def test_a_fingerprint_outlasts_moved_lines_and_another_release(cli):
    def prints(comment, release, sid="Network"):
        cli.file("config.yaml", comment + (EXAMPLES / "install-config-managed.yaml").read_text())
        cli.file("scp.json", policy(deny("ec2:Create*", Sid=sid)))
        args = ("config.yaml", "--scp", "scp.json", "--caller", CALLER, "--release", release, "--format", "sarif")
        [run] = cli("check", *args, code=1).json["runs"]
        return [each["partialFingerprints"] for each in run["results"] if each["properties"].get("actor") == "installer"][0]

    assert prints("", "4.20") == prints("# moved\n\n", "4.15") != prints("", "4.20", sid="Other")
