"""Keras 2 networks that are built small for the corpus and at full size for the benchmarks.

Needs TensorFlow 2.19 and tf_keras. Each builder returns a model and a sampler of its inputs.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
import tf_keras as keras
from tf_keras import layers

from common import MODEL, Feed, Rng, Sampler, normal, padded_ids, pick, randomise, start_keras

Network = tuple[keras.Model, Sampler]


def begin(rng: Rng) -> None:
    start_keras(rng, keras)


def save(rng: Rng, model: keras.Model, traces: bool = True) -> None:
    """Without `traces`, only the serving function is kept: a traced recurrent layer takes megabytes."""
    randomise(rng, model)
    specs = [tf.TensorSpec(x.shape, x.dtype, name) for x, name in zip(model.inputs, model.input_names, strict=False)]
    serve = tf.function(lambda *inputs: model(list(inputs), training=False), input_signature=specs)
    model.save(MODEL, save_traces=traces, signatures=None if traces else serve)


def mlp(x: tf.Tensor, widths: Sequence[int], activation: str = "relu") -> tf.Tensor:
    for width in widths:
        x = layers.Dense(width, activation)(x)
    return x


def multi_task_ranker(rng: Rng, features: int, ids: int, width: int, experts: int, dim: int) -> Network:
    """A mixture of experts with a gate a task. Every input is float32, the ids too."""
    begin(rng)
    sizes = {f"id_{i:02}": int(rng.choice([3, 12, 30])) * width for i in range(ids)}
    widths = {f"num_{i:02}": int(rng.choice([1, 1, 1, 1, 2, 4, 8])) for i in range(features - ids - 1)}
    shapes = {**dict.fromkeys(sizes, 1), **widths, "recent_items": 10}
    inputs = {name: keras.Input((k,), name=name) for name, k in shapes.items()}
    parts = [layers.Flatten()(layers.Embedding(n, dim)(tf.cast(inputs[name], tf.int32))) for name, n in sizes.items()]
    recent = layers.Embedding(10 * width, dim)(tf.cast(inputs["recent_items"], tf.int64))
    numbers = layers.Concatenate()([inputs[name] for name in widths])
    numbers = tf.where(tf.math.is_nan(numbers), 0.0, numbers)
    numbers = tf.sign(numbers) * tf.math.log1p(tf.abs(tf.clip_by_value(numbers, -1e3, 1e3)))
    x = layers.Concatenate()([*parts, tf.reduce_mean(recent, 1), layers.BatchNormalization()(numbers)])
    x = layers.Dropout(0.2)(x)
    opinions = tf.stack([mlp(x, [width, width // 2]) for _ in range(experts)], 1)
    outputs = {}
    for task in ("click", "purchase"):
        gate = layers.Dense(experts, "softmax")(x)
        mixed = tf.reduce_sum(opinions * tf.expand_dims(gate, -1), 1)
        outputs[task] = layers.Dense(1, "sigmoid", name=task)(mlp(mixed, [width // 4], "swish"))

    def sample(n: int) -> Feed:
        feed = {name: rng.randint(0, size, (n, 1)) for name, size in sizes.items()}
        feed.update({name: normal(rng, n, k, scale=3) for name, k in widths.items()})
        return {**feed, "recent_items": rng.randint(0, 10 * width, (n, 10))}

    return keras.Model(inputs, outputs), sample


class Sparsemax(layers.Layer):
    def call(self, logits: tf.Tensor) -> tf.Tensor:
        count = tf.shape(logits)[-1]
        ordered = tf.nn.top_k(logits, count).values
        sums = tf.cumsum(ordered, -1)
        ranks = tf.range(1, tf.cast(count, tf.float32) + 1)
        support = tf.reduce_sum(tf.cast(1 + ranks * ordered > sums, tf.int32), -1)
        last = tf.stack([tf.range(tf.shape(logits)[0]), tf.maximum(support, 1) - 1], 1)
        threshold = (tf.gather_nd(sums, last) - 1) / tf.cast(support, tf.float32)
        return tf.maximum(logits - threshold[:, tf.newaxis], 0.0)


def tabnet(rng: Rng, features: int, width: int, steps: int) -> Network:
    """TabNet regression: two shared and two private GLU blocks a step, and a sparsemax mask."""
    begin(rng)
    shared = [layers.Dense(4 * width, use_bias=False) for _ in range(2)]

    def transform(x: tf.Tensor) -> tf.Tensor:
        for i, dense in enumerate([*shared, *(layers.Dense(4 * width, use_bias=False) for _ in range(2))]):
            y = layers.BatchNormalization()(dense(x))
            y = y[:, : 2 * width] * tf.sigmoid(y[:, 2 * width :])
            x = (x + y) * 0.5**0.5 if i else y
        return x

    inputs = keras.Input((features,), name="features")
    x = layers.BatchNormalization()(inputs)
    hidden, prior, decisions = transform(x), tf.ones_like(x), []
    for _ in range(steps):
        logits = layers.BatchNormalization()(layers.Dense(features, use_bias=False)(hidden[:, width:]))
        mask = Sparsemax()(logits * prior)
        prior = prior * (1.5 - mask)
        hidden = transform(mask * x * 4)
        decisions.append(tf.nn.relu(hidden[:, :width]))
    prediction = layers.Dense(1, name="prediction")(layers.Add()(decisions))
    return keras.Model(inputs, prediction), lambda n: {"features": normal(rng, n, features, scale=2)}


def dlrm(rng: Rng, tables: int, rows: int, dim: int, bottom: Sequence[int], top: Sequence[int]) -> Network:
    begin(rng)
    dense = keras.Input((13,), name="dense_features")
    sparse = keras.Input((tables,), dtype="int64", name="sparse_ids")
    vectors = [layers.Embedding(rows, dim)(column) for column in tf.unstack(sparse, axis=1)]
    summary = mlp(tf.math.log(dense + 1), [*bottom, dim])
    stacked = tf.stack([summary, *vectors], 1)
    products = tf.reshape(tf.matmul(stacked, stacked, transpose_b=True), [-1, (tables + 1) ** 2])
    pairs = tf.gather(products, np.flatnonzero(np.tri(tables + 1, k=-1)).tolist(), axis=1)
    click = layers.Dense(1, "sigmoid", name="click")(mlp(tf.concat([summary, pairs], 1), top))
    return keras.Model([dense, sparse], click), lambda n: {
        "dense_features": rng.exponential(5, (n, 13)),
        "sparse_ids": rng.randint(0, rows, (n, tables)),
    }


def transformer(rng: Rng, vocabulary: int, length: int, hidden: int, heads: int, depth: int) -> Network:
    """A BERT-shaped encoder with a pooled vector and a classifier."""
    begin(rng)
    inputs = [keras.Input((length,), dtype="int32", name=name) for name in ("input_ids", "input_mask", "segment_ids")]
    ids, mask, segments = inputs
    positions = tf.cumsum(tf.ones_like(ids), 1, exclusive=True)
    tables = ((vocabulary, ids), (2, segments), (length, positions))
    x = layers.LayerNormalization(epsilon=1e-12)(layers.Add()([layers.Embedding(n, hidden)(i) for n, i in tables]))
    visible = mask[:, tf.newaxis, :]
    for _ in range(depth):
        attended = layers.MultiHeadAttention(heads, hidden // heads)(x, x, attention_mask=visible)
        x = layers.LayerNormalization(epsilon=1e-12)(x + attended)
        x = layers.LayerNormalization(epsilon=1e-12)(x + layers.Dense(hidden)(layers.Dense(4 * hidden, "gelu")(x)))
    pooled = layers.Dense(hidden, "tanh", name="pooled")(x[:, 0])
    model = keras.Model(inputs, [pooled, layers.Dense(3, name="logits")(pooled)])
    for weight in model.weights:  # Keras' fan for these rank-3 kernels leaves attention almost uniform
        if "attention" in weight.name and "kernel" in weight.name:
            weight.assign(normal(rng, *weight.shape, scale=hidden**-0.5))

    def sample(n: int) -> Feed:
        tokens = padded_ids(rng, n, length, vocabulary)
        return {
            "input_ids": tokens,
            "input_mask": tokens > 0,
            "segment_ids": (np.arange(length) > length // 3) & (tokens > 0),
        }

    return model, sample


def wide_deep_strings(rng: Rng, lookups: int, hashes: int, terms: int, widths: Sequence[int]) -> Network:
    """Raw strings in: vocabulary lookups, hashed ids and crosses feed a linear and a deep part."""
    begin(rng)
    vocabularies = {f"category_{i}": [f"c{i}_value_{j}" for j in range(terms)] for i in range(lookups)}
    keys = [f"key_{i}" for i in range(hashes)]
    texts = {name: keras.Input((1,), dtype="string", name=name) for name in [*vocabularies, *keys]}
    numbers = keras.Input((10,), name="numbers")
    ids = [(terms + 1, layers.StringLookup(vocabulary=words)(texts[name])) for name, words in vocabularies.items()]
    ids += [(4 * terms, layers.Hashing(4 * terms)(texts[name])) for name in keys]
    crosses = [
        (4 * terms, layers.HashedCrossing(4 * terms)((texts[a], texts[b])))
        for a, b in zip(vocabularies, keys, strict=False)
    ]
    wide = layers.Flatten()(layers.Average()([layers.Embedding(n, 1)(i) for n, i in ids + crosses]))
    scaled = layers.Normalization(mean=normal(rng, 10), variance=rng.uniform(0.5, 2, 10))(numbers)
    deep = layers.Concatenate()([*(layers.Flatten()(layers.Embedding(n, 16)(i)) for n, i in ids), scaled])
    score = layers.Activation("sigmoid", name="score")(wide + layers.Dense(1)(mlp(deep, widths)))

    def sample(n: int) -> Feed:
        feed = {name: pick(rng, words + ["unseen"] * (terms // 10), n, 1) for name, words in vocabularies.items()}
        feed.update({name: pick(rng, [f"{name}-{j:012x}" for j in range(500)], n, 1) for name in keys})
        return {**feed, "numbers": normal(rng, n, 10)}

    return keras.Model({**texts, "numbers": numbers}, score), sample
