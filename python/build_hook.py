"""Hatchling's hook, which puts the extension and the command into the wheel. docs/python.md lists its variables."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROGRAMS = {"c++": "g++", "cmake": "cmake", "ninja": "ninja-build", "pkg-config": "pkg-config"}
# tools/build-static-libraries would install these, which is not for pip to do.
FOR_STATIC_LIBRARIES = ["dpkg-dev", "make", "perl", "python3-six", "unicode-data"]
ONLY_FOR_TESTS = {"libgmock-dev", "libgtest-dev", "libsimdjson-dev"}


def needed_libraries(root: Path) -> list[str]:
    names = (root / "tools/packages.txt").read_text().split()
    return [name for name in names if name.endswith("-dev") and name not in ONLY_FOR_TESTS]


def is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ", package]
    return "installed" in subprocess.run(query, capture_output=True, text=True).stdout.split()


def missing_packages(root: Path) -> list[str]:
    """By their names in Debian. Elsewhere only the build can tell which libraries are missing."""
    missing = [package for program, package in PROGRAMS.items() if not shutil.which(program)]
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        missing.append("python3-dev")
    if shutil.which("dpkg-query"):
        missing += [package for package in needed_libraries(root) + FOR_STATIC_LIBRARIES if not is_installed(package)]
    return missing


def compile_into(build: str, root: Path) -> None:
    own_flags = shlex.split(os.environ.get("CMAKE_ARGS", ""))
    # Whoever gives flags may have a compiler or libraries that no package brought.
    if not own_flags and (missing := missing_packages(root)):
        sys.exit(f"Plateau needs more system packages to build. On Debian: apt-get install {' '.join(missing)}")
    flags = ["-DPLATEAU_BUILD_PYTHON=ON", "-DPLATEAU_BUILD_TESTS=OFF", f"-DPLATEAU_PYTHON={sys.executable}", *own_flags]
    try:
        subprocess.run(["cmake", "-G", "Ninja", "-S", root, "-B", build, *flags], check=True)
        subprocess.run(["cmake", "--build", build, "--target", "plateau_wheel_contents"], check=True)
    except subprocess.CalledProcessError:
        libraries = " ".join(needed_libraries(root))
        sys.exit(f"Plateau did not build. It needs CMake 3.25, GCC 12, and what Debian 12 calls: {libraries}")


class NativeParts(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("Plateau has no editable install, since the package needs its extension beside it. Leave out -e.")
        self.cleanup = ExitStack()
        staged = self.cleanup.enter_context(tempfile.TemporaryDirectory())
        build = os.environ.get("PLATEAU_WHEEL_FROM")
        if not build:
            # As deep in the checkout as `build`, so that ccache knows the objects.
            build = self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="build-", dir=self.root))
            compile_into(build, Path(self.root))
        subprocess.run(["cmake", "--install", build, "--component", "wheel", "--strip", "--prefix", staged], check=True)
        if not Path(staged, "_native.abi3.so").is_file():
            sys.exit(f"{build} has no extension. Configure it with -DPLATEAU_BUILD_PYTHON=ON.")
        platform = os.environ.get("PLATEAU_WHEEL_PLATFORM") or sysconfig.get_platform().replace("-", "_")
        build_data.update(pure_python=False, tag=f"cp310-abi3-{platform}")
        build_data["force_include"][staged] = "plateau_runtime"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.cleanup.close()
