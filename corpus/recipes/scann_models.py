"""TensorFlow Recommenders' ScaNN layer. Needs scann 1.4.0 and TF_USE_LEGACY_KERAS=1."""

from __future__ import annotations

import tensorflow as tf
import tensorflow_recommenders as tfrs
import tf_keras as keras

from common import MODEL, Call, Rng, main, normal, recipe, sized, strings


@recipe
def scann(rng: Rng) -> list[Call]:
    users = [f"u{i}" for i in range(40)]
    tower = keras.Sequential([keras.layers.StringLookup(vocabulary=users), keras.layers.Embedding(41, 16)])
    index = tfrs.layers.factorized_top_k.ScaNN(
        tower, k=5, num_leaves=20, num_leaves_to_search=6, num_reordering_candidates=50
    )
    index.index(tf.constant(normal(rng, 1500, 16)), tf.constant([f"item {i}" for i in range(1500)]))
    index(tf.constant(["u1"]))
    tf.saved_model.save(index, MODEL, options=tf.saved_model.SaveOptions(namespace_whitelist=["Scann"]))
    return sized(lambda n: {"input_1": strings(rng.choice(users, n))}, 1, 4, 25)


if __name__ == "__main__":
    main()
