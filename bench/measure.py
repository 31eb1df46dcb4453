"""Times whole commands."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BED = ROOT / ".testbed"
TIGHTSHIP = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release" / "tightship"


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.wall:8.3f} s wall {self.cpu:8.3f} s CPU {self.megabytes:6.0f} MB"


def once(command: Sequence[str | Path], env: Mapping[str, str] | None, cwd: Path | None, codes: Sequence[int], reads: bool = True) -> Cost:
    started = time.perf_counter()
    stdout = subprocess.PIPE if reads else subprocess.DEVNULL
    with subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL, env=env, cwd=cwd, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in codes:
        raise SystemExit(f"{command} ended with {process.returncode}\n{output[-2000:]}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def measure(
    name: str,
    command: Sequence[str | Path],
    runs: int = 5,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    codes: Sequence[int] = (0,),
    before: Callable[[], object] = lambda: None,
) -> Cost:
    """Prints and returns the median of several runs."""
    costs = []
    for _ in range(runs):
        before()
        costs.append(once(command, env, cwd, codes))
    wall, cpu, megabytes = (statistics.median(getattr(cost, part) for cost in costs) for part in ("wall", "cpu", "megabytes"))
    median = Cost(wall, cpu, megabytes, costs[-1].output)
    print(f"  {name:34}{median}", flush=True)
    return median
