#!/usr/bin/env python3
"""Run clang-tidy over a build folder's sources, skipping those that passed before and have not changed.

The sources of a folder are checked together, as the units of cmake/units.cmake list them.

With a commit, only the folders in which a C++ file differs from it are checked.

usage: tidy.py BUILD_FOLDER [COMMIT]
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "plateau" / "tidy"
# The build's warning flags are GCC's. One SIMD target is enough, since all share their source.
TIDY = ["clang-tidy-16", "--quiet", "--extra-arg=-w", "--extra-arg=-DHWY_COMPILE_ONLY_STATIC"]


def flags_of(entry: dict[str, str]) -> list[str]:
    """The compiler and its flags."""
    words = shlex.split(entry["command"])
    return words[: words.index("-o")]


def fingerprint(entry: dict[str, str]) -> str:
    """Covers the settings, the source and every header of the project that it includes."""
    listing = [*flags_of(entry), "-MM", entry["file"]]
    rule = subprocess.run(listing, cwd=entry["directory"], capture_output=True, text=True, check=True).stdout
    digest = hashlib.sha256(" ".join(TIDY).encode() + (ROOT / ".clang-tidy").read_bytes())
    for name in shlex.split(rule.partition(":")[2].replace("\\\n", " ")):
        digest.update(Path(entry["directory"], name).read_bytes())
    return digest.hexdigest()


def check(entry: dict[str, str]) -> bool:
    stamp = PASSED / fingerprint(entry)
    if stamp.exists():
        return True
    command = [*TIDY, f"--config-file={ROOT}/.clang-tidy", entry["file"], "--", *flags_of(entry)[1:]]
    done = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def changed_folders(commit: str) -> set[Path]:
    def git(*arguments: str) -> list[str]:
        command = ["git", *arguments, "--", "*.cc", "*.h"]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()

    names = git("diff", "--name-only", commit) + git("ls-files", "--others", "--exclude-standard")
    return {(ROOT / name).parent for name in names}


def what_to_check(build: Path, folders: set[Path] | None) -> list[dict[str, str]]:
    """Each unit, with the flags of its sources, and then each source of the project that is in no unit."""

    def is_wanted(source: str) -> bool:
        return folders is None or Path(source).parent in folders

    entries = {entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_text())}
    single = {name: entry for name, entry in entries.items() if not Path(name).is_relative_to(build)}
    units = []
    for unit in (build / "units/list").read_text().splitlines():
        members = [str(ROOT / name) for name in re.findall(r'#include "(.+)"', Path(unit).read_text())]
        if is_wanted(members[0]):
            units.append({**(entries.get(unit) or entries[members[0]]), "file": unit})
        for member in members:
            single.pop(member, None)
    return units + [entry for name, entry in single.items() if is_wanted(name)]


def main(build: str, commit: str | None = None) -> int:
    folders = changed_folders(commit) if commit else None
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, what_to_check(Path(build).resolve(), folders)))
    print(f"clang-tidy: findings in {results.count(False)} of {len(results)} files")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
