"""Keras 3's `model.export` on the JAX backend, which writes XlaCallModule. Needs jax 0.5 and KERAS_BACKEND=jax."""

from __future__ import annotations

import jax
import keras
import numpy as np
from keras import layers

from common import MODEL, Call, Feed, Rng, jiggle, main, normal, padded_ids, recipe, sized

# Or the model would hold the full path of each source file that it was traced through.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")


def export(rng: Rng, model: keras.Model) -> None:
    assert keras.backend.backend() == "jax", "set KERAS_BACKEND=jax"
    jiggle(rng, model.trainable_weights)
    model.export(MODEL, verbose=False)


@recipe
def keras_jax_tabular(rng: Rng) -> list[Call]:
    keras.utils.set_random_seed(1)
    dense, shop = keras.Input((10,), name="numbers"), keras.Input((), dtype="int32", name="shop")
    x = layers.Concatenate()([layers.BatchNormalization()(dense), layers.Embedding(60, 8)(shop)])
    x = layers.Dense(16, "relu")(layers.Dropout(0.1)(layers.Dense(32, "relu")(x)))
    export(rng, keras.Model({"numbers": dense, "shop": shop}, {"click": layers.Dense(1, "sigmoid")(x)}))

    def sample(n: int) -> Feed:
        return {"numbers": normal(rng, n, 10), "shop": rng.randint(0, 60, n).astype(np.int32)}

    return [*sized(sample, 1, 5, 64), Call("id_out_of_range", sample(3) | {"shop": np.int32([60, -1, 7])})]


@recipe
def keras_jax_vision(rng: Rng) -> list[Call]:
    keras.utils.set_random_seed(2)
    stack = [layers.Rescaling(1 / 255), layers.Conv2D(8, 3, padding="same"), layers.BatchNormalization(), layers.ReLU()]
    stack += [layers.MaxPooling2D(), layers.Conv2D(16, 3, strides=2, activation="relu")]
    stack += [layers.GlobalAveragePooling2D(), layers.Dense(10, "softmax")]
    export(rng, keras.Sequential([keras.Input((20, 20, 3), name="image"), *stack]))
    return sized(lambda n: {"image": rng.uniform(0, 255, (n, 20, 20, 3)).astype(np.float32)}, 1, 2, 5)


@recipe
def keras_jax_sequence(rng: Rng) -> list[Call]:
    keras.utils.set_random_seed(3)
    ids = keras.Input((12,), dtype="int32", name="ids")
    x = layers.Embedding(70, 16, mask_zero=True)(ids)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))
    export(rng, keras.Model(ids, layers.Dense(3)(layers.LSTM(12)(x))))
    return sized(lambda n: {"ids": padded_ids(rng, n, 12, 70)}, 1, 4, 19)


if __name__ == "__main__":
    main()
