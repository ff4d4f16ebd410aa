"""TF Ranking's exported signatures, which take ExampleListWithContext. Needs TF_USE_LEGACY_KERAS=1."""

from __future__ import annotations

import importlib
import sys
import types
from pathlib import Path
from typing import Any

import tensorflow as tf
from wire_format import fields

from common import MODEL, Call, Feed, Rng, example, jiggle, main, normal, recipe, sized, strings


def ranking_module(name: str) -> Any:
    """A Keras part of TF Ranking. Its `__init__` files are skipped: they import Estimator, which TensorFlow removed."""
    tf.estimator = types.SimpleNamespace(export=types.SimpleNamespace(ServingInputReceiver=None), ModeKeys=None)
    for package in ("tensorflow_ranking", "tensorflow_ranking.python", "tensorflow_ranking.python.keras"):
        if package not in sys.modules:
            sys.modules[package] = types.ModuleType(package)
            sys.modules[package].__path__ = [str(Path(tf.__file__).parents[1] / package.replace(".", "/"))]
    return importlib.import_module(f"tensorflow_ranking.python.keras.{name}")


@recipe
def ranking(rng: Rng) -> list[Call]:
    models = ranking_module("model")
    context = {"query": tf.io.FixedLenFeature((2,), tf.float32, [0.0] * 2)}
    features = {"document": tf.io.FixedLenFeature((3,), tf.float32, [0.0] * 3)}
    scorer = models.DNNScorer(hidden_layer_dims=[8], output_units=1, activation=tf.nn.relu)
    inputs = models.FeatureSpecInputCreator(context, features)
    model = models.ModelBuilder(inputs, models.PreprocessorWithSpec(), scorer, "mask").build()
    jiggle(rng, model.trainable_weights)
    model.save(MODEL, signatures=ranking_module("saved_model").Signatures(model, context, features, "mask")("predict"))

    def one() -> bytes:
        documents = [example(document=normal(rng, 3)) for _ in range(rng.randint(1, 7))]
        return fields(1, *documents) + fields(2, example(query=normal(rng, 2)))

    def sample(n: int) -> Feed:
        return {"inputs": strings([one() for _ in range(n)])}

    return [*sized(sample, 1, 4, 12), Call("no_documents", {"inputs": strings([one(), b""])})]


if __name__ == "__main__":
    main()
