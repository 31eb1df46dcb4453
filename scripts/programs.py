#!/usr/bin/env python3
"""Install the programs that the tests run, from conda-forge, into the folder given."""

import asyncio
import os
import sys
from pathlib import Path

import rattler

PACKAGES = [
    "opentofu",
    "terraform-provider-aws",
    "terraform-provider-azurerm",
    "terraform-provider-google",
    "kubernetes-server 1.34.*",
    "kubernetes-client 1.34.*",
    "etcd",
    "kustomize",
    "openssl",
    "curl",
    "nodejs 22.*",
]


async def install(prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]).resolve()))
    # rattler has no way to stop its threads, and one that is still handing back the result crashes
    # an interpreter that shuts down under it. Everything is on disk by now, so skip the shutdown.
    os._exit(0)
