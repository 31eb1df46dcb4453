"""What the benchmarks' generated inputs have in common."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Document = dict[str, Any]
Command = list[str | Path]
CONFIG = {"apiVersion": "v1", "baseDomain": "example.com", "metadata": {"name": "shop"}, "platform": {"aws": {"region": "us-east-1"}}}


def write(name: str, documents: Iterable[Document], between: str = "\n---\n") -> str:
    with Path(name).open("w") as file:
        file.writelines(json.dumps(each) + between for each in documents)
    return name
