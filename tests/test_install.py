"""What a new user meets first: the archive, `init`, the schema, the hook, the CI recipe and the terminal."""

import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import tarfile

import jsonschema
import pytest
import yaml
from bed import account
from bed.account import deny, policy
from bed.cli import BINARY, CALLER, EXAMPLES, GUARDRAILS, ROOT
from bed.front import Faults
from test_docs import PAGES, blocks, follow_the_tutorial

MANAGED, LOCKED = EXAMPLES / "install-config-managed.yaml", EXAMPLES / "locked-down"
SCHEMA = json.loads((ROOT / "schema/settings.json").read_text())


def test_the_archive_runs_outside_the_checkout(cli):
    script = [ROOT / "scripts/release", cli.folder]
    path = subprocess.run(script, env={**cli.env, "BINARY": str(BINARY), "GZIP": "-1"}, capture_output=True, text=True, check=True).stdout
    with tarfile.open(path.strip()) as archive:
        archive.extractall(cli.folder / "x", filter="data")
    [top] = (cli.folder / "x").iterdir()
    done = subprocess.run([top / "bin/tightship", "check", "examples/locked-down"], cwd=top, env=cli.env, capture_output=True, text=True)
    assert done.returncode == 1 and "SecurityGroupNeedsCostCenter" in done.stdout
    (cli.folder / "empty").mkdir()
    follow_the_tutorial(top / "docs/tutorial.md", cli.folder / "empty", cli.env | {"PATH": f"{top / 'bin'}:{os.environ['PATH']}"})
    assert "\\-\\-scp" in (top / "share/man/man1/tightship-check.1").read_text() and "Apache" in (top / "LICENSE").read_text()
    complete = "source share/bash-completion/completions/tightship; COMP_WORDS=(tightship che); COMP_CWORD=1; _tightship tightship che"
    assert subprocess.check_output(["bash", "-c", complete + "; echo $COMPREPLY"], cwd=top, text=True) == "check\n"


def test_init_writes_settings_that_pass_the_guardrails_and_replaces_nothing(cli):
    assert "`cost-center`" in cli("init", "--scp", GUARDRAILS).text
    written = (cli.folder / "settings.yaml").read_text()
    settings = yaml.safe_load(written)
    assert settings["roles"] == {"path": "/platform/", "permissionsBoundary": account.BOUNDARY} and list(settings["tags"]) == [
        "cost-center"
    ]
    cli("plan", "--offline", MANAGED, "settings.yaml", "--scp", GUARDRAILS / "scp-role-boundary-and-path.json", "--caller", CALLER)
    assert "exists" in cli("init", code=2).text and (cli.folder / "settings.yaml").read_text() == written


def test_init_takes_what_is_required_and_not_what_is_forbidden(cli):
    statements = [
        deny("ec2:CreateVpc", Condition={"StringNotEquals": {"aws:RequestTag/team": "a: 'b'"}}),
        deny("ec2:CreateVpc", Condition={"StringEquals": {"aws:RequestTag/stage": "prod"}}),
        deny("iam:CreateRole", "arn:aws:iam::*:role/security/*"),
    ]
    settings = yaml.safe_load(cli("init", "--scp", cli.file("scp.json", policy(*statements)), "--out", "-").out)
    assert (settings["roles"], settings["tags"]) == (None, {"team": "a: 'b'"})


def absent(key):
    return {"Null": {key: "true"}}


@pytest.mark.parametrize(
    ("statement", "line"),
    [
        ({"NotResource": ["arn:aws:iam::*:role/aws-reserved/*", "arn:aws:iam::*:role/teams/*"]}, "path: /teams/"),
        ({"NotResource": "arn:aws:iam::${aws:PrincipalAccount}:role/app/*"}, "path: /app/"),
        ({"NotResource": "arn:aws:iam::*:role/teams/*/app-*"}, "path: /teams/openshift/"),
        ({"NotResource": "arn:aws:iam::*:role/*-corp"}, 'name: "{cluster}-{role}-corp"'),
        ({"Action": "iam:CreateInstanceProfile", "NotResource": "arn:aws:iam::*:instance-profile/app/*"}, "path: /app/"),
        ({"Condition": {"ForAllValues:StringNotEquals": {"aws:TagKeys": ["Owner"]}}}, "Owner: CHANGE-ME"),
        ({"Condition": {"StringNotEquals": {"iam:PermissionsBoundary": "arn:aws:iam::${aws:PrincipalAccount}:policy/b"}}}, ":policy/b"),
        ({"Condition": absent("iam:PermissionsBoundary")}, "require `permissionsBoundary`"),
        ({"Action": "ec2:CreateNatGateway", "Resource": "arn:aws:ec2:*:*:natgateway/*", "Condition": absent("aws:RequestTag/O")}, "O: CH"),
        ({"Action": "ec2:RunInstances", "Condition": absent("aws:RequestTag/Owner")}, "no Settings were found"),
        ({}, "no Settings were found"),
    ],
)
def test_init_meets_a_requirement_or_says_that_it_cannot(cli, statement, line):
    whole = {"Effect": "Deny", "Action": "iam:CreateRole", **({} if "NotResource" in statement else {"Resource": "*"}), **statement}
    result = cli("init", "--scp", cli.file("scp.json", policy(whole)), "--out", "-")
    assert line in result.text and ("no Settings" in result.text) == ("no Settings" in line)
    text = cli("plan", "--offline", MANAGED, cli.file("s.yaml", result.out)).text
    assert ("yet to be filled in" in text) == ("CHANGE-ME" in result.out)


def test_the_schema_takes_every_example(cli):
    shown = [each for page in PAGES for each in blocks(page, "yaml")]
    texts = [*shown, *(path.read_text() for path in EXAMPLES.rglob("settings*.yaml")), cli("init", "--out", "-").out]
    assert len(shown) >= 3
    for text in texts:
        jsonschema.validate(yaml.safe_load(text), SCHEMA)


def maps(schema, wrap):
    """Each map of the schema: its keys, and how to put a value in its place."""
    if "properties" in schema:
        yield list(schema["properties"]), wrap
    for key, inner in schema.get("properties", {}).items():
        yield from maps(inner, lambda value, key=key: wrap({key: value}))
    if "items" in schema:
        yield from maps(schema["items"], lambda value: wrap([value]))


def test_the_schema_and_the_reader_know_the_same_keys(cli):
    for keys, wrap in maps(SCHEMA, lambda value: {"apiVersion": "tightship/v1", "kind": "Settings", **value}):
        document = wrap({"zzzzzz": 1})
        assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(document)
        findings = cli.json("check", MANAGED, cli.file("s.json", document), code=2).json["findings"]
        [advice] = [each["help"] for each in findings if "zzzzzz" in each["message"]]
        assert sorted(advice.split("`")[1::2]) == sorted(keys)


def test_the_hook_and_the_recipe_run(cli):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    shutil.copytree(LOCKED, cli.folder / "cluster")
    assert "call-denied" in cli(*hook["entry"].split()[1:], *hook["args"], code=1).text
    shutil.copytree(GUARDRAILS, cli.folder / "guardrails")
    *_, check, upload = yaml.safe_load((EXAMPLES / "ci/github-actions.yaml").read_text())["jobs"]["check"]["steps"]
    _, *words, _, saved = shlex.split(check["run"])
    assert saved == upload["with"]["sarif_file"] and cli(*words, code=1).json["runs"][0]["results"]


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_says_no(cli, env, coloured):
    ours, theirs = pty.openpty()
    with subprocess.Popen([BINARY, "check", LOCKED], env={**cli.env, "TERM": "xterm", **env}, stdout=theirs) as process:
        assert (b"\x1b[" in os.read(ours, 200)) == coloured
        process.kill()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("args", [("completions", "bash"), ("policy", MANAGED), ("plan", "--offline", MANAGED, "--format", "html")])
def test_a_closed_pipe_is_no_failure_and_a_full_disk_is_named(cli, args):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([BINARY, *args], env=cli.env, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 0 and "pipe" not in done.stderr.lower()
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, *args], env=cli.env, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3 and "cannot write the output" in done.stderr


def test_ctrl_c_says_what_was_done_and_a_second_run_finishes(aws, cli):
    # A second signal would end it at once.
    signals = [signal.SIGINT]

    def interrupt(request):
        if request.operation == "CreateRole" and signals:
            cli.process.send_signal(signals.pop())

    aws.faults = Faults(drop=interrupt, delay=0.1)
    result = cli.json("apply", MANAGED, "--yes", code=130)
    assert {step["status"] for step in result.json["steps"]} == {"done", "not run"}
    aws.faults = Faults()
    cli("apply", MANAGED, "--yes")
    assert [len(each["roles"]) for each in account.iam_state(aws)["profiles"].values()] == [1, 1]


def test_the_test_bed_names_all_that_it_cannot_install(cli):
    (cli.folder / "bin").mkdir()
    for program in ("bash", "dirname", "id", "git"):
        (cli.folder / "bin" / program).symlink_to(shutil.which(program))
    done = subprocess.run([ROOT / "scripts/testbed"], env={"PATH": str(cli.folder / "bin")}, capture_output=True, text=True)
    named = [line.split(",")[0].strip() for line in done.stderr.splitlines()[1:]]
    assert (done.returncode, named) == (1, ["cargo", "cc", "tar", "gzip", "python3", "chromium"])
