"""Models written by Keras 3's `model.export`. Needs TensorFlow 2.19 and Keras 3.

usage: keras3_models.py OUTDIR [NAME...]
"""

from __future__ import annotations

import keras
import numpy as np
from keras import layers, ops

from common import (
    MODEL,
    WORDS,
    Call,
    Feed,
    Rng,
    batches,
    main,
    normal,
    padded_ids,
    pick,
    randomise,
    recipe,
    sentences,
    start_keras,
    strings,
)


def export(rng: Rng, model: keras.Model) -> None:
    randomise(rng, model)
    model.export(MODEL, verbose=False)


@recipe
def keras3_mlp(rng: Rng) -> list[Call]:
    start_keras(rng, keras)
    stack = [layers.Dense(48, "relu"), layers.BatchNormalization(), layers.Dropout(0.3), layers.Dense(24, "gelu")]
    stack += [layers.LayerNormalization(), layers.Dense(4, "softmax")]
    export(rng, keras.Sequential([keras.Input((20,), name="features"), *stack]))
    return [
        *batches(lambda n: {"features": normal(rng, n, 20)}, 64),
        Call("serve_endpoint", {"features": normal(rng, 3, 20)}, "serve"),
    ]


@recipe
def keras3_preprocessing(rng: Rng) -> list[Call]:
    start_keras(rng, keras)
    cities = ["oslo", "lima", "são paulo", "北京", "cairo"]
    kinds = {"city": "string", "shop": "string", "review": "string", "weekday": "int64", "price": "float32"}
    raw = {name: keras.Input((1,), dtype=dtype, name=name) for name, dtype in kinds.items()}
    words = layers.TextVectorization(vocabulary=WORDS, output_sequence_length=8)(raw["review"])
    parts = [
        layers.StringLookup(vocabulary=cities, output_mode="one_hot")(raw["city"]),
        layers.IntegerLookup(vocabulary=list(range(1, 8)), output_mode="multi_hot")(raw["weekday"]),
        layers.Embedding(32, 6)(layers.Hashing(32)(raw["shop"])),
        layers.HashedCrossing(20, output_mode="one_hot")((raw["city"], raw["shop"])),
        layers.CategoryEncoding(4, "count")(layers.Discretization([5.0, 20.0, 50.0])(raw["price"])),
        layers.Normalization(mean=30.0, variance=400.0)(raw["price"]),
        layers.GlobalAveragePooling1D()(layers.Embedding(len(WORDS) + 2, 8)(words)),
    ]
    x = layers.Concatenate()([layers.Flatten()(part) for part in parts])
    export(rng, keras.Model(raw, {"rating": layers.Dense(1)(layers.Dense(24, "silu")(x)), "encoded": x}))

    def sample(n: int) -> Feed:
        return {
            "city": pick(rng, cities, n, 1),
            "shop": pick(rng, [f"shop-{i}" for i in range(99)], n, 1),
            "review": sentences(rng, n).reshape(n, 1),
            "weekday": rng.randint(1, 8, (n, 1)),
            "price": rng.uniform(0, 80, (n, 1)),
        }

    odd = strings([[""], ["Zürich, GREAT!"], ["🙂"]])
    edges = {"city": odd, "shop": odd, "review": odd, "weekday": [[0], [-1], [99]], "price": [[5.0], [-1.0], [50.0]]}
    return [*batches(sample, 16), Call("edges", edges)]


@recipe
def keras3_sequence(rng: Rng) -> list[Call]:
    """Next-item prediction: a masked LSTM, then causal self-attention."""
    start_keras(rng, keras)
    items = keras.Input((12,), dtype="int32", name="items")
    x = layers.LSTM(16, return_sequences=True)(layers.Embedding(120, 16, mask_zero=True)(items))
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x, use_causal_mask=True))
    export(rng, keras.Model(items, ops.log_softmax(layers.Dense(120)(layers.GlobalAveragePooling1D()(x)))))
    return [
        *batches(lambda n: {"items": padded_ids(rng, n, 12, 120)}, 5),
        Call("negative_id_wraps", {"items": [[3, -1, *np.zeros(10)]]}),
        Call("id_out_of_range", {"items": [[120] * 12]}, fails=True),
    ]


if __name__ == "__main__":
    main()
