"""`check` on the README's example, beside starting Python and doing nothing."""

import sys
from pathlib import Path

from measure import ROOT, TIGHTSHIP, measure


def run(scratch: Path) -> None:
    ours = measure("tightship check", [TIGHTSHIP, "check", ROOT / "examples" / "locked-down"], runs=21, codes=[1])
    peer = measure("python -c pass", [sys.executable, "-c", "pass"], runs=21)
    print(f"  wall time: {ours.wall * 1000:.0f} ms, {ours.wall / peer.wall:.1f} times the peer's")
