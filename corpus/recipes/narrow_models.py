"""Keras 3 under the two mixed-precision policies, and quantised to float8."""

from __future__ import annotations

import keras
from keras import layers

from common import MODEL, Call, Rng, jiggle, main, normal, padded_ids, recipe, sized


def encoder(policy: str, tolerance: float) -> list[Call]:
    """`tolerance` is about twice TensorFlow's distance from the same network in float32."""
    rng = Rng(5)
    keras.backend.clear_session()
    keras.utils.set_random_seed(5)
    keras.mixed_precision.set_global_policy(policy)
    ids = keras.Input((24,), dtype="int32", name="ids")
    x = layers.Embedding(100, 48)(ids)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 12)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(48)(layers.Dense(96, "gelu")(x)))
    logits = layers.Dense(8)(layers.GlobalAveragePooling1D()(x))
    model = keras.Model(ids, layers.Activation("softmax", dtype="float32")(logits))
    keras.mixed_precision.set_global_policy("float32")
    jiggle(rng, model.trainable_weights)
    model.export(MODEL, verbose=False)
    return sized(lambda n: {"ids": padded_ids(rng, n, 24, 100)}, 1, 8, 100, tolerance=tolerance)


@recipe
def mixed_float16(rng: Rng) -> list[Call]:
    return encoder("mixed_float16", tolerance=0.007)


@recipe
def mixed_bfloat16(rng: Rng) -> list[Call]:
    return encoder("mixed_bfloat16", tolerance=0.08)


@recipe
def float8(rng: Rng) -> list[Call]:
    keras.utils.set_random_seed(int(rng.randint(1 << 30)))
    stack = [keras.layers.Dense(24, "relu"), keras.layers.Dense(4)]
    model = keras.Sequential([keras.Input((10,), name="x"), *stack])
    jiggle(rng, model.trainable_weights)
    model.quantize("float8")
    model.export(MODEL, verbose=False)
    calls = sized(lambda n: {"x": normal(rng, n, 10)}, 1, 12)
    return [*calls, Call("saturated", {"x": normal(rng, 2, 10, scale=1000)})]


if __name__ == "__main__":
    main()
