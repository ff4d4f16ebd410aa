"""Exports an MLP, a transformer and a CNN from Keras on one backend, and records TensorFlow's answers.

usage: KERAS_BACKEND=jax|tensorflow jax_models.py FOLDER
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

import keras
import numpy as np
from keras import layers

sys.path.append(str(Path(__file__).resolve().parents[1]))
from record import Call, record

VOCABULARY = 1000


def mlp() -> keras.Model:
    hidden = [layers.Dense(width, "relu") for width in (256, 128, 64)]
    return keras.Sequential([keras.Input((64,), name="x"), *hidden, layers.Dense(1, "sigmoid")])


def transformer() -> keras.Model:
    ids = keras.Input((64,), dtype="int32", name="x")
    x = layers.Embedding(VOCABULARY, 128)(ids)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 32)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(128)(layers.Dense(512, "gelu")(x)))
    return keras.Model(ids, layers.Dense(4, "softmax")(layers.GlobalAveragePooling1D()(x)))


def cnn() -> keras.Model:
    stack = [keras.Input((64, 64, 3), name="x")]
    for filters in (16, 32, 64):
        stack += [layers.Conv2D(filters, 3, padding="same"), layers.BatchNormalization(), layers.ReLU()]
        stack += [layers.MaxPooling2D()]
    stack += [layers.SeparableConv2D(128, 3, padding="same", activation="relu"), layers.GlobalAveragePooling2D()]
    return keras.Sequential([*stack, layers.Dense(10, "softmax")])


def main(root: Path) -> None:
    rng = np.random.default_rng(0)
    for make, large in ((mlp, 256), (transformer, 8), (cnn, 8)):
        keras.utils.set_random_seed(0)
        model, folder = make(), root / make.__name__
        model.set_weights([w + rng.normal(0, 0.02, w.shape) for w in model.get_weights()])
        shutil.rmtree(folder, ignore_errors=True)
        model.export(str(folder / "model"), verbose=False)
        x = model.inputs[0]
        high = VOCABULARY if x.dtype == "int32" else 1
        calls = [Call(f"b{n}", {"x": rng.uniform(0, high, (n, *x.shape[1:])).astype(x.dtype)}) for n in (1, large)]
        record(folder, calls, __file__)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
