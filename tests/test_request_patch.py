"""`request`'s patch, in each kind of file that a guardrail is kept in."""

import json

import pytest
import yaml
from bed.account import deny, policy
from bed.cli import CALLER, EXAMPLES
from bed.hosted import run

ZONES = ["route53:CreateHostedZone", "route53:DisableHostedZoneDNSSEC"]
DOCUMENT = policy(deny("sqs:*", Sid="First"), deny(ZONES, Sid="Zones"), deny("sns:*", Sid="Last"))
PRETTY = json.dumps(DOCUMENT, indent=4) + "\n"
ATTACHED = """
resource "aws_organizations_policy_attachment" "it" {
  policy_id = aws_organizations_policy.it.id
  target_id = "r-ab12"
}
"""


def terraform(content, before=""):
    return f'# kept\n{before}resource "aws_organizations_policy" "it" {{\n  name    = "it"\n  content = {content}\n}}\n{ATTACHED}'


def template(content):
    head = "# kept\nResources:\n  It:\n    Type: AWS::Organizations::Policy\n    Properties:\n      Type: SERVICE_CONTROL_POLICY\n"
    return f"{head}      TargetIds: [r-ab12]\n      Content:{content}"


def indented(text):
    return "\n" + "".join(f"        {line}\n" for line in text.splitlines())


ADMIN = {"ArnNotLike": {"aws:PrincipalArn": "arn:${PARTITION}:iam::*:role/admin"}}
BLOCK = f"""data "aws_iam_policy_document" "it" {{
  statement {{
    sid       = "Zones" # kept too
    effect    = "Deny"
    actions   = {json.dumps(ZONES)}
    resources = ["*"]
  }}
}}
"""
OBJECT = f'jsonencode({{\n    Statement = [\n      {{ Effect = "Deny", Action = {json.dumps(ZONES)}, Resource = "*" }},\n    ]\n  }})'
PROPERTIES = {"Type": "SERVICE_CONTROL_POLICY", "TargetIds": ["r-ab12"], "Content": json.dumps(DOCUMENT)}
FORMS = {
    "json": {"scp.json": PRETTY},
    "minified": {"scp.json": json.dumps(DOCUMENT, separators=(",", ":"))},
    "windows": {"scp.json": "\ufeff" + json.dumps(DOCUMENT, indent="\t").replace("\n", "\r\n")},
    "one statement": {"scp.json": json.dumps({"Statement": deny(ZONES)}, indent=2)},
    "described": {
        "a b.json": json.dumps({"Policy": {"PolicySummary": {"Name": "it", "Type": "SERVICE_CONTROL_POLICY"}, "Content": PRETTY}})
    },
    "cloudformation": {"t.yaml": template(indented(yaml.dump(DOCUMENT)))},
    "cloudformation text": {"t.yaml": template(" !Sub |" + indented(PRETTY))},
    "cloudformation json": {"t.json": json.dumps({"Resources": {"It": {"Type": "AWS::Organizations::Policy", "Properties": PROPERTIES}}})},
    "accelerator": {
        "organization-config.yaml": "enable: true\norganizationalUnits: []\nserviceControlPolicies:\n"
        "- {name: it, policy: scps/it.json, deploymentTargets: {organizationalUnits: [Root]}}\n",
        "scps/it.json": json.dumps(policy(deny(ZONES, Sid="Zones", Condition=ADMIN)), indent=2),
    },
    "terraform block": {"main.tf": terraform("data.aws_iam_policy_document.it.json", BLOCK)},
    "terraform object": {"main.tf": terraform(OBJECT)},
    "terraform heredoc": {"main.tf": terraform(f"<<EOF\n{PRETTY}EOF")},
    "terraform file": {"main.tf": terraform('file("${path.module}/it.json")'), "it.json": PRETTY},
}


def arrange(cli, files):
    """Writes the files into a repository, and returns the arguments that give them."""
    for name, text in files.items():
        cli.file(f"org/policies/{name}", text)
    run(["git", "init", "-q", cli.folder / "org"], cli.env)
    return (EXAMPLES / "ready", "--caller", CALLER, *["--scp"] * ("scp.json" in files), "org/policies")


@pytest.mark.parametrize("form", FORMS)
def test_git_applies_the_patch_and_the_check_then_passes(cli, form):
    inputs = arrange(cli, FORMS[form])
    cli("check", *inputs, code=1)
    [change] = cli.json("request", *inputs, "--out", "out").json["changes"]
    run(["git", "-C", cli.folder / "org", "apply", cli.folder / "out/guardrails.patch"], cli.env)
    cli("check", *inputs)
    for name, old in FORMS[form].items():
        new = (cli.folder / "org/policies" / name).read_bytes()
        assert new == (cli.folder / "out/guardrails" / name).read_bytes()
        kept = [each for each in ("\ufeff", "# kept\n", "# kept too", "${PARTITION}", "!Sub |") if each in old]
        assert all(each.encode() in new for each in kept) and new.count(b"\r\n") == new.count(b"\n") * ("\r\n" in old)
    removed = [line for line in (cli.folder / "out/guardrails.patch").read_text().splitlines() if line.startswith("-") and line[1] != "-"]
    assert (
        change["patched"]
        and len(removed) <= (8 if form == "one statement" else 5)
        and "DisableHostedZoneDNSSEC" in json.dumps(change["after"][0])
    )


def test_terraform_that_is_not_literal_gets_the_statements_and_the_line(cli):
    built = OBJECT.replace(json.dumps(ZONES), "local.actions")
    inputs = arrange(cli, {"main.tf": terraform(built, f"locals {{ actions = {json.dumps(ZONES)} }}\n")})
    report = cli.json("request", *inputs, "--out", "out", code=1).json
    [change] = report["changes"]
    assert report["suffices"] and not change["patched"] and change["file"].endswith("main.tf") and change["line"] in range(3, 9)
    assert "must be made there by hand" in (cli.folder / "out/request.md").read_text()


def test_a_state_is_neither_copied_nor_quoted(cli):
    def resource(kind, **values):
        return {"mode": "managed", "type": kind, "name": "it", "instances": [{"attributes": values}]}

    resources = [
        resource("aws_organizations_policy", id="p-1", name="it", type="SERVICE_CONTROL_POLICY", content=PRETTY),
        resource("aws_organizations_policy_attachment", policy_id="p-1", target_id="r-ab12"),
        resource("aws_db_instance", password="hunter2hunter2"),
    ]
    state = cli.file("terraform.tfstate", {"version": 4, "terraform_version": "1.9.0", "lineage": "a", "resources": resources})
    result = cli("request", EXAMPLES / "ready", state, "--caller", CALLER, "--out", "out", code=1)
    written = [path.read_text() for path in (cli.folder / "out").rglob("*") if path.is_file()]
    assert "neither copied nor changed" in result.text and len(written) == 3 and not [each for each in written if "hunter2" in each]


def test_utf_16_is_changed_in_its_copy_alone(cli):
    scp = cli.file("scp.json", PRETTY.encode("utf-16"))
    inputs = (EXAMPLES / "ready", "--caller", CALLER, "--scp")
    assert "only the copy is changed" in cli("request", *inputs, scp, "--out", "out").text
    assert "ZonesPart1" in (cli.folder / "out/guardrails/scp.json").read_text("utf-16")
    cli("check", *inputs, "out/guardrails")


def test_a_name_cannot_forge_a_line_of_the_letter_or_hide_in_the_patch(cli):
    sid = "No\nFORGED\n===\n- item\u202e\u009b"
    statements = [{"Sid": sid, "Effect": "Deny", "Action": "ec2:CreateInternetGateway", "Resource": "*"}]
    scp = cli.file("scp.json", {"Version": "2012-10-17", "Statement": statements})
    config = EXAMPLES / "locked-down/install-config.yaml"
    for out, caller in (("asked", ["--caller", CALLER]), ("unnamed", [])):
        said = cli("request", config, "--scp", scp, "--out", out, *caller, code=None).out
        texts = [said, *(path.read_text() for path in (cli.folder / out).rglob("*") if path.is_file())]
        assert "FORGED" in said and not any("\u202e" in text or "\u009b" in text or "<br>FORGED" in text for text in texts)
        assert not any(line.strip().startswith(("FORGED", "===")) for text in texts for line in text.split("\n"))
