"""Runs the benchmarks named on the command line, or all of them."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

BENCHMARKS = ["iam", "check", "hosted", "rbac", "tls", "audit", "controller", "fleet", "growth"]

names = sys.argv[1:] or BENCHMARKS
for name in names:
    if name not in BENCHMARKS:
        raise SystemExit(f"the benchmarks are: {' '.join(BENCHMARKS)}")
    if len(names) > 1:
        # A command's peak memory is never less than its parent's, so one benchmark's imports must not stay for the next.
        subprocess.run([sys.executable, __file__, name], check=True)
        continue
    module = importlib.import_module(name)
    print(f"{name}: {module.__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        module.run(Path(scratch))
