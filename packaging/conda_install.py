#!/usr/bin/env python3
"""usage: conda_install.py PLATFORM FOLDER PACKAGE...

Installs packages of conda-forge into a new folder, as for a host with glibc 2.17 of any architecture.
"""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(platform: str, folder: Path, packages: list[str]) -> None:
    host = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in {"__glibc": "2.17", "__linux": "3.10", "__unix": "0"}.items()
    ]
    platforms = [rattler.Platform(name) for name in {platform, "noarch"}]
    records = await rattler.solve(["conda-forge"], packages, platforms=platforms, virtual_packages=host)
    await rattler.install(records, folder.resolve(), platform=rattler.Platform(platform), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
