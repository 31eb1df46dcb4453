"""Runs the benchmarks named on the command line, or all of them."""

import importlib
import sys
import tempfile
from pathlib import Path

BENCHMARKS = ["iam", "check", "hosted", "rbac", "tls", "audit", "controller"]

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        raise SystemExit(f"the benchmarks are: {' '.join(BENCHMARKS)}")
    module = importlib.import_module(name)
    print(f"{name}: {module.__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        module.run(Path(scratch))
