"""`check` on 50,000 RBAC objects in 5,000 namespaces and on a tenth of that, beside libyaml only reading them."""

import json
import sys
from pathlib import Path

import yaml
from measure import TIGHTSHIP, measure

READ = "import sys, yaml; sum(1 for _ in yaml.load_all(open(sys.argv[1]), yaml.CSafeLoader))"


def write(path: Path, namespaces: int) -> None:
    """In each namespace an operator, and four roles that it writes and binds. In one of a hundred it lacks a rule."""
    from bed.kube import WRITER, binding, role, rule

    reads = [rule("pods configmaps secrets", "get list watch"), rule("deployments", "get update", "apps")]
    objects = [role("operator", "NS", WRITER, *reads), binding("operator", "NS", "operator-NS")]
    objects += [each for name in "abcd" for each in (role(name, "NS", *reads, by="operator-NS"), binding(name, "NS", name, "operator-NS"))]
    text = yaml.dump_all(json.loads(json.dumps(objects)), explicit_start=True)
    with path.open("w") as file:
        for number in range(namespaces):
            file.write((text.replace("- watch", "- patch", 1) if number % 100 == 0 else text).replace("NS", f"team-{number}"))


def run(scratch: Path) -> None:
    costs = []
    for namespaces in (500, 5000):
        write(scratch / "rbac.yaml", namespaces)
        command = [str(TIGHTSHIP), "check", str(scratch / "rbac.yaml"), "--as", "admin", "--as-group", "system:masters", "--format", "json"]
        costs.append(measure(f"tightship, {namespaces * 10} objects", command, runs=3, codes=[1]))
    peer = measure("PyYAML with libyaml, 50000 objects", [sys.executable, "-c", READ, scratch / "rbac.yaml"], runs=1)
    print(f"  CPU time: {costs[1].cpu / costs[0].cpu:.1f} times for ten times the objects; 1/{peer.cpu / costs[1].cpu:.1f} of the peer's")
