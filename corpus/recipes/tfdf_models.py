"""TensorFlow Decision Forests 1.12 through Keras 2's `model.save`."""

from __future__ import annotations

import numpy as np
import tensorflow as tf
import tensorflow_decision_forests as tfdf
import tf_keras as keras

from common import MODEL, Call, Feed, Rng, main, normal, recipe, sized, strings


def birds(rng: Rng, n: int) -> Feed:
    mass = rng.normal(4000, 700, n).astype(np.float32)
    mass[rng.rand(n) < 0.1] = np.nan
    return {
        "mass": mass,
        "year": rng.randint(2015, 2021, n),
        "island": strings(rng.choice(["north", "south", "reef", ""], n)),
    }


@recipe
def tfdf_trees(rng: Rng) -> list[Call]:
    """A random forest with three classes."""
    rows = birds(rng, 500)
    score = np.nan_to_num(rows["mass"], nan=3000) + 600 * (rows["island"] == "reef") + 90 * (rows["year"] - 2018)
    label = np.digitize(score + rng.normal(0, 250, 500), (3700, 4500))
    model = tfdf.keras.RandomForestModel(num_trees=20, verbose=0)
    model.fit(tf.data.Dataset.from_tensor_slices((rows, label)).batch(250), verbose=0)
    model.save(MODEL)
    odd = {"mass": np.float32([np.nan, -1]), "year": np.int64([0, 9999]), "island": strings(["", "moon"])}
    return [*sized(lambda n: birds(rng, n), 1, 8, 120), Call("missing_and_unseen", odd)]


@recipe
def tfdf_stacked(rng: Rng) -> list[Call]:
    """A network's hidden layer feeds boosted trees, and the two predictions are averaged."""
    features = keras.Input((6,), name="features")
    hidden = keras.layers.Dense(8, "relu")(features)
    head = keras.layers.Dense(1, "sigmoid")(hidden)
    trees = tfdf.keras.GradientBoostedTreesModel(preprocessing=keras.Model(features, hidden), num_trees=25, verbose=0)
    x = normal(rng, 600, 6)
    trees.fit(
        tf.data.Dataset.from_tensor_slices((x, (x[:, 0] + x[:, 1] * x[:, 2] > 0).astype(int))).batch(200), verbose=0
    )
    keras.Model(features, keras.layers.Average(name="risk")([head, trees(features)])).save(MODEL)
    return sized(lambda n: {"features": normal(rng, n, 6)}, 1, 5, 90)


if __name__ == "__main__":
    main()
