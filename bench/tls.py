"""`tls probe` beside sslyze, on a real kube-apiserver."""

import json
import re
import subprocess
import sys
from pathlib import Path

from measure import BED, TIGHTSHIP, measure


def run(scratch: Path) -> None:
    from bed.tls_servers import serving

    peer = BED / "sslyze"
    if not (peer / "bin" / "sslyze").exists():
        subprocess.run([sys.executable, "-m", "venv", peer], check=True)
        subprocess.run([peer / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check", "sslyze==6.3.1"], check=True)
    with serving(scratch, [], []) as (_, address):
        ours = measure("tightship tls probe", [TIGHTSHIP, "tls", "probe", address, "--format", "json"])
        theirs = measure("sslyze", [peer / "bin" / "sslyze", "--tlsv1", "--tlsv1_1", "--tlsv1_2", "--tlsv1_3", address])
    found = {suite for suites in json.loads(ours.output)["endpoints"][0]["versions"].values() for suite in suites}
    same = found == set(re.findall(r"^ +(TLS_\w+) +\d+", theirs.output, re.MULTILINE))
    print(f"  CPU time: 1/{theirs.cpu / ours.cpu:.0f} of the peer's; {len(found)} suites, {'the same' if same else 'DIFFERENT'}")
