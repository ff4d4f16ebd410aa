#!/usr/bin/env python3
"""Run the oracle's cases in TensorFlow and record its answers."""

from __future__ import annotations

import argparse
import faulthandler
import importlib
import inspect
import multiprocessing
import os
import shutil
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RECORDINGS = ROOT / "tests/oracle/recordings"
MODULES = sorted(path.stem for path in (ROOT / "tools/oracle/cases").glob("[a-z]*.py"))


def keep_recording(name: str, folder: Path, need: str) -> None:
    print(f"{name}: left as it is, since it needs {need}")
    if folder != RECORDINGS:
        shutil.copy(RECORDINGS / f"{name}.pb.gz", folder)


def record_module(name: str, seed: int, folder: Path, verbose: bool) -> None:
    import numpy as np
    import tensorflow as tf

    from oracle import Oracle
    from oracle.other_tensorflow import OtherTensorFlow
    from oracle.recording import Recording

    faulthandler.enable(all_threads=True)  # If TensorFlow crashes, the stack shows the line of the case.
    module = importlib.import_module(f"oracle.cases.{name}")
    if not tf.__version__.startswith(getattr(module, "TENSORFLOW", "")):
        return keep_recording(name, folder, f"TensorFlow {module.TENSORFLOW}")
    if version := getattr(module, "ANSWERED_BY", None):
        variable = f"TF_PYTHON_{version.replace('.', '_')}"
        if variable not in os.environ:
            return keep_recording(name, folder, f"{variable}, a Python with TensorFlow {version}")
        recording = Recording(verbose, OtherTensorFlow(os.environ[variable], version, onednn=False).ask)
    elif getattr(module, "ONEDNN", False):
        recording = Recording(verbose, OtherTensorFlow(sys.executable, tf.__version__, onednn=True).ask)
    else:
        recording = Recording(verbose)
    for group, function in list(vars(module).items()):
        if inspect.isfunction(function) and function.__module__ == module.__name__ and not group.startswith("_"):
            # A stream for each function, so that editing one leaves the others' values alone.
            function(Oracle(recording, group, np.random.default_rng([seed, zlib.crc32(group.encode())])))
    path = folder / f"{name}.pb.gz"
    recording.write(path)
    print(f"{name}: {path.stat().st_size // 1024} KiB, {recording.summary()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="modules of tools/oracle/cases; by default all")
    parser.add_argument("--seed", type=int, default=0, help="the committed recordings have seed 0")
    parser.add_argument("--out", type=Path, default=RECORDINGS, metavar="DIR")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each error that TensorFlow gives")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)

    os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", CUDA_VISIBLE_DEVICES="")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.path[0] = str(ROOT / "tools")
    importlib.import_module("oracle")  # Loads TensorFlow once, for all the children.

    # A process for each module: a crash loses only that one, and TensorFlow's name counters start afresh.
    broken = []
    for name in arguments.names or MODULES:
        child = multiprocessing.get_context("fork").Process(
            target=record_module, args=(name, arguments.seed, arguments.out.resolve(), arguments.verbose)
        )
        child.start()
        child.join()
        if child.exitcode != 0:
            broken.append(name)
    if broken:
        sys.exit(f"not recorded: {', '.join(broken)}")


if __name__ == "__main__":
    main()
