"""A HostedCluster's IAM beside OpenTofu on its export, with 100 ms added to each call."""

import json
import os
import subprocess
from pathlib import Path

from measure import TIGHTSHIP, measure


def run(scratch: Path) -> None:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    from bed.cli import environment
    from bed.front import Front
    from bed.hosted import cluster, tofu

    front, source, export = Front(), scratch / "cluster.json", scratch / "export"
    source.write_text(json.dumps(cluster(brought=False)))
    env = environment(scratch, front.url)
    subprocess.run([TIGHTSHIP, "export", source, "--to", "terraform", "--out", export], env=env, check=True, capture_output=True)
    peer, peer_env = tofu(export, env)

    def empty() -> None:
        front.reset()
        front.faults.delay = 0.1
        (export / "terraform.tfstate").unlink(missing_ok=True)

    walls = []
    ours: list[str | Path] = [TIGHTSHIP, "apply", source, "--yes"]
    theirs: list[str | Path] = [*peer, "apply", "-auto-approve"]
    for name, command, environ in (("tightship", ours, env), ("OpenTofu", theirs, peer_env)):
        fresh = measure(f"{name}, empty account", command, runs=3, env=environ, before=empty)
        idle = measure(f"{name}, nothing to do", command, runs=3, env=environ)
        print(f"  at most {front.most_in_flight} calls in flight")
        walls.append((fresh.wall, idle.wall))
    empty_ratio, idle_ratio = (slow / fast for fast, slow in zip(*walls, strict=True))
    print(f"  wall time: {empty_ratio:.1f} times as fast in an empty account, {idle_ratio:.1f} with nothing to do")
