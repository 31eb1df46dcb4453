"""iam-simulate, as a second opinion on a policy."""

import json
import subprocess

from .cli import ROOT


def decisions(cli, questions):
    """Its decision on each question, which has the form that `simulate iam` takes."""
    path = cli.file("questions.jsonl", "\n".join(map(json.dumps, questions)))
    command = [ROOT / ".testbed/programs/bin/node", ROOT / ".testbed/iam-simulate/iam_peer.mjs", path]
    return subprocess.run(command, env=cli.env, capture_output=True, text=True, check=True).stdout.split()
