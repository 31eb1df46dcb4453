"""`simulate iam` beside iam-simulate, on 20,000 questions."""

import json
from pathlib import Path

from measure import BED, ROOT, TIGHTSHIP, measure


def run(scratch: Path) -> None:
    peer = BED / "iam-simulate"
    questions = scratch / "questions.jsonl"
    questions.write_text((ROOT / "tests" / "cases" / "iam.jsonl").read_text() * 25)
    ours = measure("tightship simulate iam", [TIGHTSHIP, "simulate", "iam", questions])
    theirs = measure("iam-simulate", [BED / "programs/bin/node", peer / "iam_peer.mjs", questions], runs=1)
    decisions = [json.loads(line)["decision"].lower()[:7] for line in ours.output.splitlines()]
    agreed = sum(mine == other.lower()[:7] for mine, other in zip(decisions, theirs.output.split(), strict=True))
    print(f"  CPU time: 1/{theirs.cpu / ours.cpu:.0f} of the peer's; {agreed} of {len(decisions)} answers agree")
