"""Copy the C headers of this Python and its NumPy into one folder.

usage: copy_headers.py FOLDER
"""

import shutil
import sys
import sysconfig
from pathlib import Path

import numpy


def main(folder: str) -> None:
    python = Path(sysconfig.get_path("include"))
    if not (python / "Python.h").is_file():
        sys.exit(f"{python} has no Python.h. On Debian: apt-get install python3-dev")
    if sys.version_info < (3, 10) or numpy.__version__.startswith("1."):  # noqa: UP036
        sys.exit("The extension is built with the headers of Python 3.10 and NumPy 2, or of later ones.")
    # The copies keep their times, so configuring again compiles nothing.
    for headers in (python, numpy.get_include()):
        shutil.copytree(headers, folder, dirs_exist_ok=True)
    # Debian's pyconfig.h only includes the real one, from a folder for each architecture.
    real = python.parent / (sysconfig.get_config_var("MULTIARCH") or "") / python.name / "pyconfig.h"
    if real.is_file():
        shutil.copy2(real, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
