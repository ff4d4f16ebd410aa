#!/usr/bin/env python3
"""usage: fetch_sysroot.py ARCHITECTURE FOLDER

Puts glibc 2.17, as conda-forge packs it from CentOS 7, into a folder to link against and to run tests under.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler

PACKAGES = {
    "x86_64": "sysroot_linux-64 ==2.17 h0157908_18",
    "aarch64": "sysroot_linux-aarch64 ==2.17 h68829e0_18",
}


async def fetch(architecture: str, folder: Path) -> None:
    records = await rattler.solve(["conda-forge"], [PACKAGES[architecture]], platforms=["noarch"])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as prefix:
        await rattler.install(records, prefix, show_progress=False)
        Path(prefix, f"{architecture}-conda-linux-gnu", "sysroot").rename(folder)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], Path(sys.argv[2])))
