"""Prints the table of forests in docs/performance.md: Plateau beside TensorFlow and YDF's own engine, on one core.

usage: compare_forests.py PLATEAU_LIBRARY TENSORFLOW_LIBRARY MODELS
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

import numpy as np
import ydf
from racing import race
from tables import number, print_table

ROUNDS = 9


def time_engine(folder: Path, rows: int) -> float:
    """Microseconds for a batch. YDF reports a mean, which noise only raises, so it is given the best of its rounds."""
    model = ydf.load_model(str(folder / "model/assets"))
    batch = {name: column[:rows] for name, column in np.load(folder / "b1000.npz").items()}
    rounds = [model.benchmark(batch, 0.1, 0.05, batch_size=rows, num_threads=1) for _ in range(ROUNDS)]
    return float(min(result.duration_per_example for result in rounds)) * rows * 1e6


def main(ours: str, theirs: str, models: Path) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # The core that `race` takes.
    ydf.verbose(0)
    lines = []
    for folder in sorted(path.parent for path in models.glob("*/cases.json")):
        for case, (plateau, tensorflow) in race(ours, theirs, folder).microseconds.items():
            line = [folder.name, case, number(plateau)]
            for peer in (tensorflow, time_engine(folder, int(case[1:]))):
                line += [number(peer), f"{peer / plateau:.2f}x"]
            lines.append(line)
    print_table(["Model", "Case", "Plateau", "TensorFlow", "Ratio", "YDF", "Ratio"], lines)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
