#!/usr/bin/env python3
"""Install the programs that the tests run, from conda-forge, into the folder given."""

import asyncio
import sys
from pathlib import Path

import rattler

PACKAGES = [
    "opentofu",
    "terraform-provider-aws",
    "terraform-provider-azurerm",
    "terraform-provider-google",
    "kubernetes-server 1.34.*",
    "etcd",
    "kustomize",
    "openssl",
    "curl",
]


async def install(prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]).resolve()))
