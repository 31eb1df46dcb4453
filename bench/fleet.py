"""`impact` on 50 and 500 running clusters, each in an account and an OU, beside `check` on one of them."""

import json
from pathlib import Path
from typing import Any

from measure import ROOT, TIGHTSHIP, measure

EXAMPLES = ROOT / "examples"
REGIONS = ["eu-west-2", "eu-west-1", "us-east-1", "us-east-2", "ap-south-1"]
ALL = {"name": "FullAWSAccess", "document": {"Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}}


def level(name: str, guardrail: str) -> dict[str, Any]:
    document = json.loads((EXAMPLES / "guardrails" / f"{guardrail}.json").read_text())
    return {"level": name, "policies": [ALL, {"name": guardrail, "document": document}]}


def write(folder: Path, size: int) -> Path:
    template = (EXAMPLES / "fleet/clusters/ledger.yaml").read_text()
    units = ["scp-require-imdsv2", "scp-require-encrypted-volumes", "scp-no-create-role-except-admin"]
    for number in range(size):
        name, account = f"c{number:03}", str(100000000000 + number)
        (folder / name).mkdir(parents=True)
        text = template.replace("ledger", name).replace("111122223333", account).replace("eu-west-2", REGIONS[number % len(REGIONS)])
        (folder / name / "cluster.yaml").write_text(text)
        scps = [level("r-root", "scp-no-internet-gateway"), level(f"ou-{number % len(units)}", units[number % len(units)])]
        snapshot = {"apiVersion": "tightship/v1", "kind": "Snapshot", "account": account, "organization": {"id": "o-1", "scps": scps}}
        (folder / name / "account.json").write_text(json.dumps(snapshot))
    return folder


def run(scratch: Path) -> None:
    # Under this name, `--with` has it replace the policy at the root.
    change = scratch / "scp-no-internet-gateway.json"
    condition = {"StringEquals": {"aws:RequestedRegion": REGIONS[-1]}}
    change.write_text(
        json.dumps({"Statement": [{"Sid": "Leave", "Effect": "Deny", "Action": "*", "Resource": "*", "Condition": condition}]})
    )
    fleets = {size: write(scratch / str(size), size) for size in (50, 500)}
    one = measure("check, 1 cluster", [TIGHTSHIP, "check", fleets[50] / "c000", "--scp", change], runs=21)
    for flag in ("--add-scp", "--with"):
        few, many = (measure(f"impact {flag}, {size}", [TIGHTSHIP, "impact", at, flag, change], codes=[1]) for size, at in fleets.items())
        if "breaks 100 of 500 clusters" not in many.output:
            raise SystemExit(many.output[-2000:])
        for name, peer in (("one check", one), ("50 clusters", few)):
            print(
                f"  500 clusters against {name}: {many.wall / peer.wall:.1f} times the wall time, {many.cpu / peer.cpu:.1f} times the CPU"
            )
