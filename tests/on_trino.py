"""The SQL of `audit --athena` on Trino, which is Athena's engine. docs/reference/audit.md says how to run this; CI does not."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from bed.athena import Athena
from bed.cli import EXAMPLES, GUARDRAILS, ROOT
from bed.records import RECORDS, deliver, record
from bed.trino import Trino

SCP = GUARDRAILS / "scp-create-tags-only-on-create.json"
ROLE = "arn:aws:iam::111122223333:role/clusters/demo-ingress"
TAGS = {"items": [{"key": "team", "value": "it's"}]}


def varied():
    """What the generated archive lacks: other accounts, regions, services, principals and errors, and duplicates."""
    elsewhere = {"recipientAccountId": "444455556666", "awsRegion": "eu-west-2", "eventTime": "2025-05-01T00:00:00Z"}
    denial = "User: arn:aws:sts::111122223333:assumed-role/m/{} is not authorized to perform: s3:CreateBucket with an explicit deny in a {}"
    template = {"launchTemplate": {"launchTemplateId": "lt-1", "launchTemplateName": "t", "latestVersionNumber": 1}}
    records = [
        *RECORDS,
        record("ec2:CreateVolume", {"size": 1}, {"volumeId": "vol-1"}, **elsewhere),
        record("ec2:CreateTags", {"resourcesSet": {"items": [{"resourceId": "vol-1"}]}, "tagSet": TAGS}, **elsewhere),
        record("ec2:CreateLaunchTemplate", {"CreateLaunchTemplateRequest": {}}, {"CreateLaunchTemplateResponse": template}),
        record(
            "ec2:RunInstances", {"launchTemplate": {"launchTemplateId": "lt-1"}}, {"instancesSet": {"items": [{"instanceId": "i-1"}]}}, 1
        ),
        record("ec2:CreateTags", {"resourcesSet": {"items": [{"resourceId": "i-1"}]}, "tagSet": TAGS}, second=2),
        record("iam:CreateRole", {"roleName": "stray"}, {"role": {"arn": "arn:aws:iam::111122223333:role/stray", "path": "/"}}),
        record("kms:Decrypt", None, resources=[{"ARN": "arn:aws:kms:us-east-1:111122223333:key/1"}]),
        record("kms:Decrypt", None, userIdentity={"type": "AWSService", "invokedBy": "ec2.amazonaws.com"}),
        record("sts:GetCallerIdentity", None, userIdentity={"type": "IAMUser", "arn": "arn:aws:iam::111122223333:user/it's"}),
        record("ec2:ModifyVpcEndpointServicePermissions", {"AddAllowedPrincipals": {"content": ROLE}}, errorCode="Client.InvalidPrincipal"),
        record("glacier:ListVaults", {}),
    ]
    for session, policy in [("a", "service control policy"), ("b", "service control policy"), ("c", "permissions boundary")]:
        records.append(
            record("s3:CreateBucket", {"bucketName": "b"}, errorCode="AccessDenied", errorMessage=denial.format(session, policy))
        )
    return records + records[::2]


@pytest.fixture(scope="module")
def trino(tmp_path_factory):
    server = Trino(Path(os.environ["TRINO"]), tmp_path_factory.mktemp("trino"))
    try:
        archives = tmp_path_factory.mktemp("archives")
        subprocess.run([sys.executable, ROOT / "bench" / "make_trail.py", archives / "generated", "300000"], check=True)
        deliver(archives / "varied", varied())
        server.wait()
        for table in ("generated", "varied"):
            server.load(table, archives / table)
        yield server, archives
    finally:
        server.process.kill()


def outcome(result):
    """The file or the table that a record came from is all that may differ."""
    assert result.code in (0, 1), result.text
    lines = json.dumps([result.code, result.json["summary"], result.json["findings"]], indent=0)
    return re.sub(r'[^\s"]+\.json\.gz|trails\.\w+|result\.csv', "the trail", lines).splitlines()


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("generated", []),
        ("generated", ["--scp", SCP]),
        ("generated", ["--since", "2026-05-31T12:00:00Z", "--until", "2026-05-31T18:00:00Z"]),
        ("generated", ["--caller", ROLE, "--scp", SCP]),
        ("generated", ["--cluster", "demo-x7k2p", "--principal", "worker"]),
        ("varied", [EXAMPLES / "settings.yaml"]),
        ("varied", ["--scp", SCP]),
        ("varied", ["--scp", GUARDRAILS / "scp-region-allow-list.json"]),
        ("varied", ["--account", "444455556666", "--region", "eu-west-2"]),
        ("varied", ["--principal", "it's"]),
        ("varied", ["--cluster", "') OR true --"]),
    ],
)
def test_the_findings_are_those_of_a_local_audit(trino, aws, cli, table, flags):
    server, archives = trino
    aws.athena = Athena(server.run)
    remote, local = (cli.json("audit", *source, *flags, code=None) for source in (["--athena", f"trails.{table}"], [archives / table]))
    assert outcome(remote) == outcome(local)


def test_a_date_leaves_partitions_unread(trino, aws, cli):
    aws.athena = Athena(trino[0].run)
    whole, last = (cli.json("audit", "--athena", "trails.generated", *flags, code=1) for flags in ([], ["--since", "2026-06-01T02:00:00Z"]))
    assert 0 < last.json["athena"]["scannedBytes"] < whole.json["athena"]["scannedBytes"] / 2


def test_the_printed_querys_result_is_read_like_a_trail(trino, cli):
    server, archives = trino
    with (cli.folder / "result.csv").open("w", newline="") as result:
        csv.writer(result, quoting=csv.QUOTE_ALL).writerows(server.run(cli("audit", "--print-sql", "trails.varied").out)[0])
    for flags in ([], ["--scp", SCP]):
        assert outcome(cli.json("audit", "result.csv", *flags, code=1)) == outcome(cli.json("audit", archives / "varied", *flags, code=1))
