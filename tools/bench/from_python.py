"""Prints the tables of "From Python" in docs/performance.md: the package beside TensorFlow's and ONNX Runtime's.

usage: from_python.py CACHE FOLDER...

The runtimes take turns on one core, and a ratio is the median over the rounds, so that other work slows all alike.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import plateau_runtime
import tensorflow as tf
from instruction_set import cap_peers
from peers import Arrays, Predict, check_answer, onnx_runtime, reason, to_array
from tables import number, print_table
from tfc import read_cases

CALL_ROUNDS = 21
TURN_SECONDS = 0.05
START_ROUNDS = 3

# The clock starts before any import, so both pay for NumPy.
START = """
import sys, time
start = time.perf_counter()
import numpy, {module}
model = {module}.{load}(sys.argv[1])
results = model.signatures["serving_default"](**numpy.load(sys.argv[2]))
answers = [result.numpy() for result in results.values()]
print(time.perf_counter() - start)
"""
STARTS = [
    START.format(module="plateau_runtime", load="load"),
    START.format(module="tensorflow", load="saved_model.load"),
]


def plateau(model: Path) -> Predict:
    signature = plateau_runtime.load(model).signatures["serving_default"]
    return lambda inputs: signature(**inputs)


def tensorflow(model: Path) -> Predict:
    loaded = tf.saved_model.load(str(model))  # A signature alone would not keep the variables alive.
    return lambda inputs: {key: out.numpy() for key, out in loaded.signatures["serving_default"](**inputs).items()}


def time_calls(predict: Predict, inputs: Arrays) -> float:
    predict(inputs)  # The last turn emptied the caches.
    times: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < end or len(times) < 3:
        predict(inputs)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def time_start(script: str, model: Path, inputs: Path) -> float:
    done = subprocess.run([sys.executable, "-c", script, model, inputs], capture_output=True, text=True, check=True)
    return float(done.stdout.splitlines()[-1]) * 1e3


def race(turns: list[Callable[[], float]], rounds: int) -> list[str]:
    """The first one's median time, and then for each other one its own and its ratio to the first."""
    ours, *others = np.array([[turn() for turn in turns] for _ in range(rounds)]).T
    cells = [number(np.median(ours))]
    for theirs in others:
        cells += [number(np.median(theirs)), f"{np.median(theirs / ours):.2f}x"]
    return cells


def main(caches: Path, folders: list[Path]) -> None:
    cap_peers()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    latencies, starts, gaps = [], [], []
    for folder in folders:
        print(f"timing {folder.name} from Python", file=sys.stderr)
        model, cache = folder / "model", caches / folder.name
        cache.mkdir(parents=True, exist_ok=True)
        case = next(case for case in read_cases(folder)["cases"] if case["name"] == "b1")
        inputs = {name: to_array(entry) for name, entry in case["inputs"].items()}
        runtimes = [plateau(model), tensorflow(model)]
        for predict in runtimes:
            check_answer(predict(inputs), case)
        try:
            onnx = onnx_runtime(model, cache)
            check_answer(onnx(inputs), case)
            runtimes.append(onnx)
        except Exception as error:  # Its errors have no common base.
            gaps.append(f"- ONNX Runtime, {folder.name}: {reason(error)}")
        cells = race([partial(time_calls, predict, inputs) for predict in runtimes], CALL_ROUNDS)
        latencies.append([folder.name, *cells, *["-"] * (5 - len(cells))])

        np.savez(saved := cache / "b1.npz", **inputs)
        starts.append([folder.name, *race([partial(time_start, each, model, saved) for each in STARTS], START_ROUNDS)])
    print_table(["Model", "Plateau", "TensorFlow", "Ratio", "ONNX Runtime", "Ratio"], latencies)
    print(*gaps, sep="\n", end="\n\n")
    print_table(["Model", "Import and first answer, ms", "TensorFlow", "Ratio"], starts)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [Path(folder) for folder in sys.argv[2:]])
