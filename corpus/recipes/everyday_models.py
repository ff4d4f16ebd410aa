"""Benchmark models of the sizes that people commonly train, with random weights.

Needs TensorFlow 2.19, tf_keras and Keras 3; downloads nothing.

usage: everyday_models.py OUTDIR [NAME...]
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import keras as keras3
import tensorflow as tf
import tf_keras as keras
from keras import layers as layers3
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tf_keras import layers
from tf_keras.src.layers.rnn.legacy_cells import LSTMCell

import graphs
import networks
from common import (
    MODEL,
    Call,
    Feed,
    Rng,
    Sampler,
    main,
    normal,
    padded_ids,
    randomise,
    recipe,
    sized,
    start_keras,
)
from graphs import graph_recipe, v1


def calls(sample: Sampler, batch: int, tolerance: float | None = None) -> list[Call]:
    """A half-precision model's `tolerance` is about twice TensorFlow's distance from its float32 twin."""
    return sized(sample, 1, batch, tolerance=tolerance)


def save_stack(rng: Rng, source: tf.Tensor, stack: Sequence[layers.Layer], traces: bool = True) -> None:
    networks.save(rng, keras.Sequential([source, *stack]), traces)


def begin3(rng: Rng, policy: str = "float32") -> None:
    """Restart Keras 3's layer numbering, seed its initialisers and choose its precision."""
    start_keras(rng, keras3)
    keras3.mixed_precision.set_global_policy(policy)


def export3(rng: Rng, model: keras3.Model, int8: bool = False) -> None:
    randomise(rng, model)
    if int8:
        model.quantize("int8")
    model.export(MODEL, verbose=False)


@contextmanager
def tf1_loops() -> Iterator[None]:
    """Loops are built from Enter, Merge, Switch and TensorArrayV3, as TensorFlow 1 built them."""
    v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


@recipe
def digits_cnn(rng: Rng) -> list[Call]:
    networks.begin(rng)
    stack = [layers.Conv2D(32, 5, padding="same", activation="relu"), layers.MaxPooling2D()]
    stack += [layers.Conv2D(64, 5, padding="same", activation="relu"), layers.MaxPooling2D()]
    stack += [layers.Conv2D(128, 3, activation="relu"), layers.Flatten(), layers.Dropout(0.4)]
    stack += [layers.Dense(128, "relu"), layers.Dense(10, "softmax", name="classes")]
    save_stack(rng, keras.Input((28, 28, 1), name="image"), stack)
    return calls(lambda n: {"image": normal(rng, n, 28, 28, 1, scale=3)}, 32)


@recipe
def photo_cnn(rng: Rng) -> list[Call]:
    """Large images and few channels."""
    begin3(rng)
    stack = [keras3.Input((180, 180, 3), name="image"), layers3.Rescaling(1 / 255)]
    for channels in (16, 32, 64):
        stack += [layers3.Conv2D(channels, 3, padding="same", activation="relu"), layers3.MaxPooling2D()]
    export3(rng, keras3.Sequential([*stack, layers3.Flatten(), layers3.Dense(128, "relu"), layers3.Dense(5)]))
    return calls(lambda n: {"image": rng.randint(0, 256, (n, 180, 180, 3))}, 8)


@recipe
def text_conv1d(rng: Rng) -> list[Call]:
    networks.begin(rng)
    stack = [layers.Embedding(8000, 60), layers.Conv1D(200, 3, activation="relu"), layers.GlobalMaxPooling1D()]
    stack += [layers.Dense(200, "relu"), layers.Dense(1, "sigmoid", name="score")]
    save_stack(rng, keras.Input((350,), dtype="int32", name="tokens"), stack)
    return calls(lambda n: {"tokens": padded_ids(rng, n, 350, 8000)}, 32)


@recipe
def stacked_lstm(rng: Rng) -> list[Call]:
    networks.begin(rng)
    stack = [layers.LSTM(200, return_sequences=True), layers.Dropout(0.2), layers.LSTM(100), layers.Dense(4)]
    save_stack(rng, keras.Input((60, 6), name="series"), stack, traces=False)
    return calls(lambda n: {"series": normal(rng, n, 60, 6, scale=2)}, 32)


@recipe
def bidirectional_gru(rng: Rng) -> list[Call]:
    """A tag for every token."""
    begin3(rng)
    stack = [keras3.Input((50,), dtype="int32", name="tokens"), layers3.Embedding(10_000, 100)]
    stack += [layers3.Bidirectional(layers3.GRU(128, return_sequences=True)), layers3.Dense(17, "softmax")]
    export3(rng, keras3.Sequential(stack))
    return calls(lambda n: {"tokens": padded_ids(rng, n, 50, 10_000)}, 32)


@graph_recipe
def tf1_lstm_loop(rng: Rng) -> list[Call]:
    """`dynamic_rnn` over rows of different lengths."""
    tokens, lengths = v1.placeholder(tf.int32, [None, None], "tokens"), v1.placeholder(tf.int32, [None], "lengths")
    with tf1_loops(), v1.variable_scope("encoder", initializer=graphs.noise(rng, 0.06), use_resource=False):
        x = tf.nn.embedding_lookup(v1.get_variable("table", initializer=normal(rng, 4000, 128)), tokens)
        cell = LSTMCell(256)
        _, state = v1.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32)
        classes = tf.nn.softmax(graphs.dense(rng, state.h, 12, "out"))
    shift = cell.weights[1].assign(normal(rng, 4 * 256, scale=0.2))
    graphs.serve({"tokens": tokens, "lengths": lengths}, {"classes": classes}, before=[shift])

    def sample(n: int) -> Feed:
        ids = padded_ids(rng, n, 40, 4000)
        return {"tokens": ids, "lengths": (ids > 0).sum(1)}

    return calls(sample, 32)


@recipe
def dense_vae(rng: Rng) -> list[Call]:
    """The caller brings the noise, so that answers repeat."""
    networks.begin(rng)
    features, noise = keras.Input((600,), name="features"), keras.Input((20,), name="noise")
    hidden = networks.mlp(features, [400, 200, 100])
    mean, log_variance = layers.Dense(20, name="mean")(hidden), layers.Dense(20)(hidden)
    hidden = networks.mlp(mean + tf.exp(0.5 * log_variance) * noise, [100, 200, 400])
    networks.save(rng, keras.Model([features, noise], [mean, layers.Dense(600, "sigmoid", name="rebuilt")(hidden)]))
    return calls(lambda n: {"features": normal(rng, n, 600), "noise": normal(rng, n, 20)}, 32)


@recipe
def bag_of_words(rng: Rng) -> list[Call]:
    """A batch brings 2.2 MiB of input, and little arithmetic."""
    networks.begin(rng)
    stack = [layers.Dense(48, "relu"), layers.Dropout(0.3), layers.Dense(48, "relu")]
    save_stack(rng, keras.Input((18_000,), name="counts"), [*stack, layers.Dense(1, "sigmoid", name="score")])
    return calls(lambda n: {"counts": rng.poisson(0.02, (n, 18_000))}, 32)


@recipe
def image_generator(rng: Rng) -> list[Call]:
    """Transposed convolutions. A batch returns 1.5 MiB."""
    networks.begin(rng)
    stack = [layers.Dense(8 * 8 * 128, "relu"), layers.Reshape((8, 8, 128))]
    for channels in (64, 32):
        stack += [layers.Conv2DTranspose(channels, 4, 2, "same", use_bias=False, kernel_initializer="he_normal")]
        stack += [layers.BatchNormalization(), layers.LeakyReLU(0.2)]
    stack += [layers.Conv2DTranspose(3, 4, 2, "same", activation="tanh", name="image")]
    save_stack(rng, keras.Input((100,), name="noise"), stack)
    return calls(lambda n: {"noise": normal(rng, n, 100, scale=3)}, 32)


@recipe
def frozen_scorer(rng: Rng) -> list[Call]:
    """Freezing turns the weights into constants, and leaves the output a control edge from every read of one."""
    networks.begin(rng)
    stack = [keras.Input((30,)), layers.BatchNormalization()]
    for width in (256, 128, 64, 32, 32, 32):
        stack += [layers.Dense(width, "elu"), layers.BatchNormalization()]
    model = keras.Sequential([*stack, layers.Dense(1, "sigmoid")])
    randomise(rng, model)
    function = tf.function(lambda features: model(features)).get_concrete_function(tf.TensorSpec((None, 30)))
    frozen = convert_variables_to_constants_v2(function)
    with tf.Graph().as_default():
        ends = [frozen.inputs[0].name, frozen.outputs[0].name]
        features, score = tf.import_graph_def(frozen.graph.as_graph_def(), return_elements=ends, name="")
        graphs.serve({"features": features}, {"score": score})
    return calls(lambda n: {"features": normal(rng, n, 30)}, 32)


def self_attention(x: tf.Tensor, penalty: tf.Tensor, heads: int) -> tf.Tensor:
    """Spelt with matrix products and transposes, as converted checkpoints spell it."""
    _, length, width = x.shape
    query, key, value = (
        tf.transpose(tf.reshape(layers.Dense(width)(x), (-1, length, heads, width // heads)), (0, 2, 1, 3))
        for _ in range(3)
    )
    weights = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) / (width // heads) ** 0.5 + penalty)
    return layers.Dense(width)(tf.reshape(tf.transpose(tf.matmul(weights, value), (0, 2, 1, 3)), (-1, length, width)))


@recipe
def sentence_encoder(rng: Rng) -> list[Call]:
    """Six layers of width 384 over 128 tokens; the mean of the tokens, at unit length."""
    networks.begin(rng)
    ids, mask = (keras.Input((128,), dtype="int32", name=name) for name in ("input_ids", "attention_mask"))
    present = tf.cast(mask, tf.float32)
    penalty = (1 - present[:, tf.newaxis, tf.newaxis, :]) * -1e4
    x = layers.Embedding(4000, 384)(ids) + normal(rng, 1, 128, 384, scale=0.3)
    x = layers.LayerNormalization(epsilon=1e-12)(x)
    for _ in range(6):
        x = layers.LayerNormalization(epsilon=1e-12)(x + self_attention(x, penalty, heads=12))
        x = layers.LayerNormalization(epsilon=1e-12)(x + layers.Dense(384)(layers.Dense(1536, "gelu")(x)))
    mean = tf.reduce_sum(x * present[:, :, tf.newaxis], 1) / tf.reduce_sum(present, 1, keepdims=True)
    networks.save(rng, keras.Model([ids, mask], tf.math.l2_normalize(mean, 1)), traces=False)

    def sample(n: int) -> Feed:
        tokens = padded_ids(rng, n, 128, 4000)
        return {"input_ids": tokens, "attention_mask": tokens > 0}

    return calls(sample, 2)


@recipe
def int8_classifier(rng: Rng) -> list[Call]:
    begin3(rng)
    stack = [keras3.Input((16,), dtype="int32", name="ids"), layers3.Embedding(5000, 32)]
    stack += [layers3.EinsumDense("btd,dh->bth", (16, 48), "relu", bias_axes="h"), layers3.Flatten()]
    stack += [layers3.Dense(256, "relu"), layers3.Dense(128, "relu"), layers3.Dense(10)]
    export3(rng, keras3.Sequential(stack), int8=True)
    return calls(lambda n: {"ids": padded_ids(rng, n, 16, 5000)}, 64)


@recipe
def float16_cnn(rng: Rng) -> list[Call]:
    begin3(rng, "mixed_float16")
    stack = [keras3.Input((32, 32, 3), name="image"), layers3.Conv2D(16, 3), layers3.BatchNormalization()]
    stack += [layers3.ReLU(), layers3.DepthwiseConv2D(3, activation="silu"), layers3.MaxPooling2D()]
    stack += [layers3.Conv2D(32, 3, activation="relu"), layers3.MaxPooling2D(), layers3.Flatten()]
    stack += [layers3.Dense(64, "relu"), layers3.Dense(10), layers3.Activation("softmax", dtype="float32")]
    export3(rng, keras3.Sequential(stack))
    return calls(lambda n: {"image": normal(rng, n, 32, 32, 3, scale=8)}, 16, tolerance=0.004)


@recipe
def bfloat16_encoder(rng: Rng) -> list[Call]:
    begin3(rng, "mixed_bfloat16")
    tokens = keras3.Input((32,), dtype="int32", name="tokens")
    x = layers3.Embedding(2000, 64)(tokens)
    for _ in range(2):
        x = layers3.LayerNormalization()(x + layers3.MultiHeadAttention(4, 16)(x, x))
        x = layers3.LayerNormalization()(x + layers3.Dense(64)(layers3.Dense(256, "gelu")(x)))
    logits = layers3.Dense(8)(layers3.GlobalAveragePooling1D()(x))
    export3(rng, keras3.Model(tokens, layers3.Activation("softmax", dtype="float32")(logits)))
    return calls(lambda n: {"tokens": padded_ids(rng, n, 32, 2000)}, 16, tolerance=0.055)


if __name__ == "__main__":
    main()
