"""Small cases that are easy to get wrong. Each is model-labelled from the source that it names.

A case is a folder `faults/KIND/NAME` with its inputs and a `case.yaml`:

    why:    what is right, and the source that says so
    args:   the command line, run in a copy of the folder with `--format json` added
    exit:   the exit codes that are right
    shows:  patterns that must each be met by one finding (or by stderr, when the exit code is above 1)
    never:  patterns that no finding may meet

A pattern is a list of regular expressions, all searched in the text of one finding: its severity, its rule and its JSON.
"""

import json
import re
import shutil

import pytest
import yaml
from bed.cli import ROOT

FAULTS = ROOT / "tests" / "faults"
CASES = sorted(case.parent.relative_to(FAULTS).as_posix() for case in FAULTS.rglob("case.yaml"))
# pytest would skip a test that has no parameters.
assert CASES, f"no case in {FAULTS}"


def meeting(pattern, texts):
    return [text for text in texts if all(re.search(part, text) for part in pattern)]


@pytest.mark.parametrize("name", CASES)
def test_the_case_gets_the_right_answer(cli, name):
    case = yaml.safe_load((FAULTS / name / "case.yaml").read_bytes())
    assert {"why", "args", "exit"} <= set(case) <= {"why", "args", "exit", "shows", "never"}
    shutil.copytree(FAULTS / name, cli.folder, dirs_exist_ok=True)
    # A case's region is in its inputs.
    del cli.env["AWS_REGION"]
    result = cli.json(*case["args"], code=None)
    report = f"{case['why']}\n{result.out}{result.err}"
    assert result.code in case["exit"], report
    findings = result.json.get("findings", []) if result.out.strip() else []
    texts = [f"{each['severity']} {each['rule']} {json.dumps(each, ensure_ascii=False)}" for each in findings]
    said = [*texts, result.err] if result.code > 1 else texts
    for pattern in case.get("shows", []):
        assert meeting(pattern, said), f"nothing shows {pattern}: {report}"
    for pattern in case.get("never", []):
        assert not meeting(pattern, texts), f"a finding shows {pattern}: {case['why']}"
