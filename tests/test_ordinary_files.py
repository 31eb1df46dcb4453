"""Files as people and other programs really leave them, and input past the limits."""

import gzip
import json
import os
import resource
import shutil
import subprocess

import pytest
from bed.account import deny, policy
from bed.cli import BINARY, CALLER, EXAMPLES
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

MANAGED, TRAIL = EXAMPLES / "install-config-managed.yaml", EXAMPLES / "cloudtrail-tag-after-create.json"
DENIAL = f"User: {CALLER} is not authorized to perform: ec2:CreateVpc with an explicit deny in a service control policy\n"


@pytest.mark.parametrize(
    "statement", [deny("ec2:CreateVpc ec2:RunInstances"), deny("ec2:*", "arn:aws:ec2:*:*:vpc/* arn:aws:ec2:*:*:subnet/*")]
)
def test_a_list_that_powershell_flattened_is_refused(cli, statement):
    assert "scp.json:1" in cli("check", MANAGED, "--scp", cli.file("scp.json", policy(statement)), code=2).text


def test_a_snapshot_that_powershell_flattened_is_refused(cli):
    snapshot = json.loads((EXAMPLES / "gcp/snapshot.json").read_text())
    snapshot["reads"] = {key: {"found": "@{version=1}"} for key in snapshot["reads"]}
    assert "-Depth" in cli("check", EXAMPLES / "gcp/install-config.yaml", cli.file("s.json", snapshot), code=2).text


@pytest.mark.parametrize(
    ("name", "old"),
    [("private-cluster/install/metadata.json", "x7k2p"), ("private-cluster/stream.json", "ami-0"), ("infrastructure.yaml", "-1")],
)
def test_two_inputs_must_agree(cli, name, old):
    source = EXAMPLES / name
    inputs = ("plan", "--offline", EXAMPLES / "private-cluster/install-config.yaml", source)
    assert "invalid-input" not in cli(*inputs, cli.variant(source), code=None).text
    text = cli(*inputs, cli.variant(source, old, old[:-1] + "2"), code=2).text
    assert "in another input" in text or "other AMIs" in text


def test_every_key_of_a_pem_file_is_published_however_its_lines_end(cli):
    form = (serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    keys = b"".join(rsa.generate_private_key(65537, 2048).public_key().public_bytes(*form) for _ in range(2))
    for content in (keys, keys.replace(b"\n", b"\r"), keys.replace(b"\n", b"\n  ")):
        inputs = (EXAMPLES / "credentials-requests.yaml", MANAGED, cli.file("k.pub", content))
        assert cli.json("plan", "--offline", *inputs).out.count("kty") == 2


def test_what_is_not_read_in_a_folder_is_named(cli):
    cli.file("in/install-config.yaml", MANAGED.read_text())
    cli.file("in/settings.yaml", "# nothing yet\n")
    (cli.folder / "in/README.md").symlink_to("gone")
    text = cli("plan", "--offline", "in").text
    assert "`in/settings.yaml`, which holds no document" in text and "`in/README.md`" in text
    (cli.folder / "in/scp.json").symlink_to("gone")
    assert "cannot read `in/scp.json`" in cli("plan", "--offline", "in", code=2).text


def test_explain_reads_a_folders_logs_in_any_encoding_and_needs_one(cli):
    cli.file("d/notes.md", DENIAL)
    assert "no log" in cli("explain", "d", code=2).text
    cli.file("d/.openshift_install.log", b"caf\xe9\n" + DENIAL.encode())
    cli.file("d/a.log.1", DENIAL.encode("utf-16"))
    cli.file("d/b.txt", DENIAL.encode("utf-16-le"))
    result = cli.json("explain", "d", code=1)
    assert result.findings("call-was-denied")[0]["count"] == 3 and "notes.md" in result.text
    assert "no question" in cli("simulate", "iam", cli.file("q.jsonl", "\n"), code=2).text


def test_audit_names_a_skipped_file_and_a_record_without_its_name(cli):
    shutil.copy(TRAIL, cli.file("t/event_history.csv", "").with_name("a.json"))
    assert "event_history.csv" in cli("audit", "t", code=1).text
    assert "no `eventName`" in cli("audit", cli.file("b.json", TRAIL.read_text().replace('"eventName"', '"name"', 1)), code=3).text


def test_an_inventory_may_end_its_lines_with_carriage_returns(cli):
    text = "[nodes]\nn a=1\n[nodes:vars]\nb=2\n"
    assert cli("inventory", cli.file("hosts", text.replace("\n", "\r"))).out == cli("inventory", cli.file("hosts", text)).out


def test_a_link_to_nothing_among_a_groups_variables_is_passed_over(cli):
    cli.file("group_vars/nodes/a.yml", "a: 1\n").with_name("b.yml").symlink_to("gone")
    assert cli("inventory", cli.file("hosts", "[nodes]\nn\n")).json["hostvars"] == {"n": {"a": 1}}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")
def test_a_fix_by_root_leaves_the_file_with_its_owner(cli):
    path = cli.variant(MANAGED, "    propagateUserTags: true\n", "")
    os.chown(path, 1234, 1235)
    path.chmod(0o600)
    cli("check", "--fix", path)
    after = path.stat()
    assert "propagateUserTags: true" in path.read_text()
    assert (after.st_uid, after.st_gid, after.st_mode & 0o777) == (1234, 1235, 0o600)


def members(block, times):
    return gzip.compress(block) * times


def sparse(path):
    with open(path, "wb") as file:
        file.truncate(300 << 20)


ALIASES = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(30))
PAST_THE_LIMITS = {
    "size": ("check", "a.yaml", None),
    "nesting in YAML": ("check", "a.yaml", lambda: "a: " + "[" * 100_000),
    "nesting in JSON": ("check", "a.json", lambda: '{"a":' * 100_000),
    "values": ("check", "a.json", lambda: '{"samples":[' + "1," * 30_000_000 + "1]}"),
    "aliases": ("check", "a.yaml", lambda: ALIASES),
    "hosts": ("inventory", "hosts", lambda: "[nodes]\nn[0:999]x[0:999]y[0:999]\n"),
    "groups": ("inventory", "hosts", lambda: "".join(f"[g{n}:children]\ng{n + 1}\n" for n in range(200)) + "[g200]\nn\n"),
    "a host's variables": ("inventory", "hosts", lambda: f"[nodes]\nn[1:19999] a={'x' * 120_000}\n"),
    "a group's variables": ("inventory", "hosts", lambda: f"[nodes]\nn[1:19999]\n[nodes:vars]\na={'x' * 120_000}\n"),
    "a pattern": ("init --scp", "a.json", lambda: json.dumps(policy(deny("ec2:*" + "a?" * 20_000)))),
    "a document": ("audit", "a.json.gz", lambda: members(b"x" * (1 << 20), 3000)),
    "lines": ("audit", "a.json.gz", lambda: members(b"\n" * (1 << 20), 300)),
    "records": ("audit", "a.json.gz", lambda: members(b'{"Records":[', 1) + members(b"{}," * 100_000, 100)),
}


@pytest.mark.parametrize("case", PAST_THE_LIMITS)
def test_input_past_a_limit_is_refused_under_a_memory_cap(cli, case):
    command, name, content = PAST_THE_LIMITS[case]
    cli.file(name, content()) if content else sparse(cli.folder / name)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    done = subprocess.run([BINARY, *command.split(), name], env=cli.env, cwd=cli.folder, capture_output=True, preexec_fn=cap, timeout=120)
    assert done.returncode in (2, 3) and b"limit" in done.stdout + done.stderr, done


def test_many_wildcards_do_not_multiply(cli):
    request = {"principal": CALLER, "action": "s3:GetObject", "resource": "arn:aws:s3:::b/" + "a" * 1000}
    question = {"id": 1, "request": request, "identity": [policy(deny("*", "arn:aws:s3:::b/" + "*a" * 500 + "b"))]}
    assert cli("simulate", "iam", cli.file("q.jsonl", question)).json["decision"] == "implicitDeny"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\nkind: Settings\n```\n", "fence of Markdown"),
        ("roles:\n\tpath: /a/\n", "a tab cannot indent"),
        ('// our SCP\n{\n "Version": "2012-10-17"\n}\n', "begin with `//`"),
        ("kind:\u00a0Settings\nroles: {}\n", "no-break space"),
        ('{"VpcEndpoints": [{"VpcEndpointId": "e", "ServiceName": "com.amazonaws.us-east-1.s3", "PolicyDocument": "none"}]}', "plain text"),
    ],
)
def test_a_file_that_was_pasted_badly_is_refused_with_the_cause(cli, text, cause):
    assert cause in cli("check", cli.file("pasted.yaml", text), code=2).text
