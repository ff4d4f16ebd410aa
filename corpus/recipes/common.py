"""What the recipe scripts share. Runs on TensorFlow 1.14 (Python 3.7) and on TensorFlow 2.

A recipe is a function that takes a seeded generator, exports a SavedModel to MODEL in the current
folder and returns the calls to record. Every script is run as `SCRIPT OUTDIR [NAME...]`.

TensorFlow 1 cannot record, so it leaves the calls beside each model; `common.py OUTDIR` under
TensorFlow 2 then turns them into cases.json.
"""

from __future__ import annotations

import os
import pickle
import shutil
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any, Callable, Dict, List, Sequence

import numpy as np
import tensorflow as tf

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from record import Call as Call  # noqa: E402
from record import record  # noqa: E402


class Rng(np.random.RandomState):
    """The seeded generator that a recipe is given."""


Feed = Dict[str, Any]
Sampler = Callable[[int], Feed]  # batch size -> inputs
Recipe = Callable[[Rng], List[Call]]

MODEL = "model"
PENDING = "calls.pickle"
RECIPES: dict[str, Recipe] = {}
WORDS = (
    "the a of and to in is it not very good bad great poor cheap fast slow red blue green shoes "
    "phone book film music price quality delivery return love hate size fits broke works café naïve 東京"
).split()


def recipe(function: Recipe) -> Recipe:
    RECIPES[function.__name__] = function
    return function


def normal(rng: Rng, *shape: int, scale: float = 1.0) -> np.ndarray:
    return rng.normal(0, scale, shape).astype(np.float32)


def pick(rng: Rng, choices: Sequence[str], *shape: int) -> np.ndarray:
    return rng.choice(choices, shape).astype(object)


def strings(values: Any) -> np.ndarray:
    return np.array(values, dtype=object)


def sentences(rng: Rng, count: int, longest: int = 9) -> np.ndarray:
    return strings([" ".join(rng.choice(WORDS, rng.randint(1, longest + 1))) for _ in range(count)])


def padded_ids(rng: Rng, count: int, length: int, vocabulary: int) -> np.ndarray:
    """Rows of ids from 1 up, each filled with zeros after a random length."""
    keep = np.arange(length) < rng.randint(1 + length // 3, length + 1, (count, 1))
    return (rng.randint(1, vocabulary, (count, length)) * keep).astype(np.int32)


def write_lines(name: str, lines: Sequence[str]) -> str:
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def fill_feature(feature: Any, value: Any) -> None:
    items = np.atleast_1d(value).tolist()
    if not items:
        feature.SetInParent()
    elif isinstance(items[0], (str, bytes)):
        feature.bytes_list.value.extend(map(tf.compat.as_bytes, items))
    else:
        (feature.float_list if isinstance(items[0], float) else feature.int64_list).value.extend(items)


def uniform(rng: Rng, high: float, *shape: int) -> np.ndarray:
    return rng.uniform(0, high, shape).astype(np.float32)


def example(**values: Any) -> bytes:
    """A serialized tf.Example."""
    message = tf.train.Example()
    for key, value in values.items():
        fill_feature(message.features.feature[key], value)
    return message.SerializeToString(deterministic=True)


def batches(sample: Sampler, size: int, empty: bool = True) -> list[Call]:
    """The usual calls: one row, `size` rows and no rows."""
    return sized(sample, 1, size) + [Call("empty", sample(0))] * empty


def sized(sample: Sampler, *sizes: int, tolerance: float | None = None) -> list[Call]:
    """A call for each batch size."""
    return [Call(f"b{size}", sample(size), tolerance=tolerance) for size in sizes]


def start_keras(rng: Rng, keras: Any) -> None:
    """Restart the layer numbering of Keras (2 or 3) and seed its initialisers."""
    keras.backend.clear_session()
    keras.utils.set_random_seed(int(rng.randint(2**31 - 1)))


def jiggle(rng: Rng, weights: Sequence[Any]) -> None:
    """Move float weights off their initial zeros and ones, so that a dropped bias or scale shows."""
    for weight in weights:
        if "float" in str(getattr(weight, "dtype", "")) and hasattr(weight, "assign"):
            value = np.asarray(weight.numpy())
            weight.assign((value + rng.normal(0, 0.08, value.shape)).astype(value.dtype))


def randomise(rng: Rng, model: Any) -> None:
    """Replace the zeros and ones that Keras (2 or 3) starts from, and widen its tiny embeddings."""
    for weight in model.trainable_weights + model.non_trainable_weights:
        if not hasattr(weight, "assign"):  # a lookup layer's vocabulary
            continue
        role, shape = weight.name.split("/")[-1].split(":")[0], tuple(weight.shape)
        if role in ("gamma", "moving_variance"):
            value = rng.uniform(0.7, 1.3, shape)
        elif role in ("bias", "beta", "moving_mean", "alpha"):
            value = rng.normal(0, 0.2, shape)
        elif role == "embeddings":
            value = rng.normal(0, 0.6, shape)
        else:
            continue
        weight.assign(value.astype(weight.numpy().dtype))


def save_keras(keras: Any, model: Any) -> None:
    """In the way of the given version of Keras."""
    if keras.__name__ == "tf_keras":
        model.save(MODEL, save_format="tf")
    else:
        model.export(MODEL, verbose=False)


def refuse_local_paths(model: Path) -> None:
    """JAX writes the source file of each op into a model unless it is told not to."""
    graph = next(model.glob("saved_model.pb*")).read_bytes()
    for path in (Path(tf.__file__).parents[1], Path(__file__).resolve().parent):
        if bytes(path) in graph:
            sys.exit(f"The model names {path}, a folder of this machine.")


def build(name: str, folder: Path) -> list[Call]:
    """Export in a scratch folder that is then removed, so that the graph holds only relative paths."""
    seed, home = zlib.crc32(name.encode()) >> 1, Path.cwd()
    if not tf.__version__.startswith("1."):
        tf.random.set_seed(seed)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        try:
            calls = RECIPES[name](Rng(seed))
            refuse_local_paths(Path(MODEL))
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(MODEL, folder / "model")
        finally:
            os.chdir(home)
    return calls


def main() -> None:
    script = Path(sys.argv[0]).name
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(RECIPES):
        sys.exit(f"usage: {script} OUTDIR [NAME...]\nnames: {' '.join(RECIPES)}")
    for name in sys.argv[2:] or RECIPES:
        folder, origin = Path(sys.argv[1]).resolve() / name, f"recipes/{script}, {name}"
        calls = build(name, folder)
        if tf.__version__.startswith("1."):
            (folder / PENDING).write_bytes(pickle.dumps((calls, origin)))
        else:
            record(folder, calls, origin)
        print("made", name, flush=True)


def record_pending(root: Path) -> None:
    for pending in sorted(root.glob(f"*/{PENDING}")):
        record(pending.parent, *pickle.loads(pending.read_bytes()))
        pending.unlink()
        print("recorded", pending.parent.name, flush=True)


if __name__ == "__main__":
    record_pending(Path(sys.argv[1]).resolve())
