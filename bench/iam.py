"""`simulate iam` beside iam-simulate, on 2,000 questions of which no two are the same."""

import itertools
import json
from pathlib import Path

from measure import BED, ROOT, TIGHTSHIP, measure

QUESTIONS = 2000


def write_questions(path: Path) -> None:
    """The recorded cases, again and again, each time in an account of its own."""
    cases = itertools.cycle((ROOT / "tests" / "cases" / "iam.jsonl").read_text().splitlines())
    lines = [case.replace("111122223333", f"7{number:011}") for number, case in zip(range(QUESTIONS), cases, strict=False)]
    if len(set(lines)) < QUESTIONS:
        raise SystemExit("some questions are the same")
    path.write_text("\n".join(lines) + "\n")


def run(scratch: Path) -> None:
    peer = BED / "iam-simulate"
    questions = scratch / "questions.jsonl"
    write_questions(questions)
    ours = measure("tightship simulate iam", [TIGHTSHIP, "simulate", "iam", questions], runs=21)
    theirs = measure("iam-simulate", [BED / "programs/bin/node", peer / "iam_peer.mjs", questions], runs=3)
    decisions = [json.loads(line)["decision"].lower()[:7] for line in ours.output.splitlines()]
    agreed = sum(mine == other.lower()[:7] for mine, other in zip(decisions, theirs.output.split(), strict=True))
    print(f"  CPU time: 1/{theirs.cpu / ours.cpu:.0f} of the peer's; {agreed} of {len(decisions)} answers agree")
