"""Compare the REST throughput of two builds, on one row of a model.

usage: compare_builds.py OLD_BUILD_FOLDER NEW_BUILD_FOLDER BENCHMARK_MODEL_FOLDER
"""

from __future__ import annotations

import sys
from pathlib import Path

from cases import request_of
from running_server import RunningServer
from wrk import Target, compare


def main(old_build: Path, new_build: Path, model: Path) -> None:
    path, route, body = str(model / "model"), "/v1/models/default:predict", request_of(model, 1)
    with RunningServer(old_build, path) as old, RunningServer(new_build, path) as new:
        print(f"old and new: {compare(Target(old, route, body), Target(new, route, body), rounds=21)}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
