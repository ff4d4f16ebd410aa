"""Trains 300 boosted trees and a random forest of 300 deep ones, exports them, and records TensorFlow's answers.

usage: forest_models.py FOLDER
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import ydf

sys.path.append(str(Path(__file__).resolve().parents[1]))
from record import Call, record

NUMBERS = 20
CATEGORIES = (5, 10, 20, 45)


def table(rng: Any, rows: int) -> tuple[dict[str, Any], Any]:
    """Features of which a few values are missing, and a noisy label that depends on all of them."""
    numbers = rng.standard_normal((NUMBERS, rows)).astype(np.float32)
    codes = [rng.integers(0, size, rows) for size in CATEGORIES]
    score = np.sin(2 * numbers).sum(0) + (numbers[::2] * numbers[1::2]).sum(0) + sum(code % 3 - 1 for code in codes)
    numbers[rng.random(numbers.shape) < 0.02] = np.nan
    features = {f"number{i}": column for i, column in enumerate(numbers)}
    features |= {f"category{i}": np.char.add("value", code.astype(str)) for i, code in enumerate(codes)}
    return features, score + rng.standard_normal(rows) > 0


def main(root: Path) -> None:
    rng = np.random.default_rng(0)
    features, label = table(rng, 20_000)
    batches = {f"b{rows}": table(rng, rows)[0] for rows in (1, 1000)}
    learners = {
        "boosted_300": ydf.GradientBoostedTreesLearner(label="label", num_trees=300, early_stopping="NONE"),
        "deep_300": ydf.RandomForestLearner(label="label", num_trees=300, compute_oob_performances=False),
    }
    for name, learner in learners.items():
        folder = root / name
        shutil.rmtree(folder, ignore_errors=True)
        model = learner.train(features | {"label": label}, verbose=0)
        model.to_tensorflow_saved_model(str(folder / "model"), mode="tf")
        np.savez(folder / "b1000.npz", **batches["b1000"])
        calls = [
            Call(case, {key: x.astype(object) if x.dtype.kind == "U" else x for key, x in batch.items()})
            for case, batch in batches.items()
        ]
        record(folder, calls, __file__)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
