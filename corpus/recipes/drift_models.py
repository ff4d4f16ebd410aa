"""The models that tools/drift puts under load. Needs TensorFlow 2.

usage: drift_models.py OUTDIR [NAME...]
"""

from __future__ import annotations

import numpy as np
import tensorflow.compat.v1 as tf

from common import Call, Rng, main, normal
from graphs import graph_recipe, serve


def dense(rng: Rng, x: tf.Tensor, units: int) -> tf.Tensor:
    fan_in = int(x.shape[-1])
    weights = tf.Variable(normal(rng, fan_in, units, scale=fan_in**-0.5))
    return tf.tanh(x @ weights + tf.Variable(normal(rng, units, scale=0.1)))


@graph_recipe
def optional_features(rng: Rng) -> list[Call]:
    """40 features that each have a default, and 24 heads: callers choose what to feed and fetch."""
    default = np.zeros((1, 4), "float32")
    inputs = {f"f{i:02}": tf.placeholder_with_default(default, [None, 4], f"f{i:02}") for i in range(40)}
    trunk = dense(rng, dense(rng, tf.concat(list(inputs.values()), 1), 128), 64)
    serve(inputs, {f"head{i:02}": dense(rng, trunk, 1) for i in range(24)})
    # Half of the features equal their default, so leaving any of those out changes no answer.
    return [Call("b1", {key: normal(rng, 1, 4) if i < 20 else default for i, key in enumerate(inputs)})]


@graph_recipe
def wide_activations(rng: Rng) -> list[Call]:
    """Small rows that fan out to wide layers, so that scratch memory follows the batch size."""
    x = tf.placeholder(tf.float32, [None, 8], "x")
    hidden = dense(rng, x, 1024)
    serve({"x": x}, {"y": dense(rng, hidden * tf.nn.softmax(hidden), 4)})
    return [Call("b1", {"x": normal(rng, 1, 8)})]


@graph_recipe
def word_lookup(rng: Rng) -> list[Call]:
    """Long strings in and out, and an id that can be out of range."""
    text, ids = tf.placeholder(tf.string, [None], "text"), tf.placeholder(tf.int64, [None], "ids")
    table = tf.Variable(normal(rng, 100, 8))
    words = tf.gather(table, tf.strings.to_hash_bucket_fast(text, 100))
    outputs = {
        "score": dense(rng, dense(rng, words, 64) + dense(rng, tf.gather(table, ids), 64), 1),
        "echo": text + text,
    }
    serve({"text": text, "ids": ids}, outputs)
    texts = ["a long enough string to live on the heap " * 8] * 8
    return [
        Call("b8", {"text": texts, "ids": range(8)}),
        Call("bad_id", {"text": texts, "ids": [1000] * 8}, fails=True),
    ]


@graph_recipe
def iterator(rng: Rng) -> list[Call]:
    """An initializable iterator whose functions capture a fed tensor."""
    rows, shift = tf.placeholder(tf.float32, [None, 16], "rows"), tf.placeholder(tf.float32, [], "shift")
    dataset = (
        tf.data.Dataset.from_tensor_slices(rows)
        .map(lambda row: row + shift)
        .filter(lambda row: tf.reduce_sum(row) > -100)
        .flat_map(lambda row: tf.data.Dataset.from_tensors(row).repeat(2))
        .batch(4)
        .prefetch(1)
    )
    cursor = tf.data.make_initializable_iterator(dataset)
    y = dense(rng, cursor.get_next(), 4)
    serve({"rows": rows, "shift": shift}, {"y": y})
    feeds = {rows.name: normal(rng, 32, 16), shift.name: 0.5}
    return [
        Call("init", feeds, signature=None, targets=[cursor.initializer.name]),
        Call("next", {}, signature=None, fetches=[y.name]),
    ]


if __name__ == "__main__":
    main()
