"""Benchmark models of the kinds that Keras's examples teach, with random weights.

Needs TensorFlow 2.19, tf_keras and Keras 3; downloads nothing.

usage: example_models.py OUTDIR [NAME...]
"""

from __future__ import annotations

import keras
import numpy as np
import tensorflow as tf
from keras import KerasTensor, layers, ops

from common import MODEL, Call, Feed, Rng, Sampler, main, normal, randomise, recipe
from everyday_models import begin3, calls

RELU = {"activation": "relu", "kernel_initializer": "he_normal"}


def export(rng: Rng, model: keras.Model, sample: Sampler, batch: int) -> list[Call]:
    """Batch norms take their statistics from sample rows, so that deep stacks neither saturate nor vanish."""
    randomise(rng, model)
    norms = [layer for layer in model.layers if isinstance(layer, layers.BatchNormalization)]
    for norm in norms:
        norm.momentum = 0.0
    if norms:
        (rows,) = sample(4 * batch).values()
        model(rows, training=True)
    model.export(MODEL, verbose=False)
    return calls(sample, batch)


def varied(rng: Rng, name: str, *shape: int) -> Sampler:
    """Each row has a level and a spread of its own, or pooling would give every row the same answer."""

    def sample(n: int) -> Feed:
        per_channel = (n, *[1] * (len(shape) - 1), shape[-1])
        rows = normal(rng, n, *shape) * rng.uniform(0.6, 1.4, per_channel) + normal(rng, *per_channel, scale=0.4)
        return {name: rows.astype(np.float32)}

    return sample


def norm_relu(x: KerasTensor) -> KerasTensor:
    return layers.ReLU()(layers.BatchNormalization()(x))


class Patches(layers.Layer):
    """Cuts square images into a sequence of flat tiles."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def call(self, images: tf.Tensor) -> tf.Tensor:
        tiles = ops.image.extract_patches(images, self.side)
        return ops.reshape(tiles, (-1, tiles.shape[1] * tiles.shape[2], tiles.shape[3]))


class Positions(layers.Layer):
    """Adds a learnt vector to each place of a sequence."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.table = layers.Embedding(*shape[1:])
        self.table.build()

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return x + self.table(ops.arange(x.shape[1]))


@recipe
def separable_unet(rng: Rng) -> list[Call]:
    """Three classes for every pixel."""
    begin3(rng)
    image = keras.Input((160, 160, 3), name="image")
    x = norm_relu(layers.Conv2D(32, 3, 2, "same")(image))
    for channels in (64, 128, 256):
        y = x
        for _ in range(2):
            y = layers.BatchNormalization()(layers.SeparableConv2D(channels, 3, padding="same")(layers.ReLU()(y)))
        x = layers.MaxPooling2D(3, 2, "same")(y) + layers.Conv2D(channels, 1, 2)(x)
    for channels in (256, 128, 64, 32):
        y = x
        for _ in range(2):
            y = layers.BatchNormalization()(layers.Conv2DTranspose(channels, 3, padding="same")(layers.ReLU()(y)))
        x = layers.UpSampling2D()(y) + layers.Conv2D(channels, 1)(layers.UpSampling2D()(x))
    gentle = keras.initializers.VarianceScaling(0.05)
    mask = layers.Conv2D(3, 3, padding="same", activation="softmax", kernel_initializer=gentle)(x)
    return export(rng, keras.Model(image, mask), varied(rng, "image", 160, 160, 3), 2)


@recipe
def vision_transformer(rng: Rng) -> list[Call]:
    """Eight layers of width 64 over 144 patches of an enlarged image."""
    begin3(rng)
    image = keras.Input((32, 32, 3), name="image")
    x = Positions()(layers.Dense(64)(Patches(6)(layers.Resizing(72, 72)(image))))
    for _ in range(8):
        y = layers.LayerNormalization(epsilon=1e-6)(x)
        sharp = keras.initializers.RandomNormal(stddev=0.1)  # The default leaves attention almost uniform.
        x = x + layers.MultiHeadAttention(4, 64, kernel_initializer=sharp)(y, y)
        x = x + layers.Dense(64, "gelu")(layers.Dense(128, "gelu")(layers.LayerNormalization(epsilon=1e-6)(x)))
    x = layers.Flatten()(layers.LayerNormalization(epsilon=1e-6)(x))
    logits = layers.Dense(100)(layers.Dense(1024, "gelu")(layers.Dense(2048, "gelu")(x)))
    return export(rng, keras.Model(image, logits), varied(rng, "image", 32, 32, 3), 4)


@recipe
def conv_mixer(rng: Rng) -> list[Call]:
    """Eight blocks of width 256, with 5 by 5 depthwise kernels."""
    begin3(rng)
    image = keras.Input((32, 32, 3), name="image")
    x = layers.BatchNormalization()(layers.Conv2D(256, 2, 2, activation="gelu")(image))
    for _ in range(8):
        x = x + layers.BatchNormalization()(layers.DepthwiseConv2D(5, padding="same", activation="gelu")(x))
        x = layers.BatchNormalization()(layers.Conv2D(256, 1, activation="gelu")(x))
    classes = layers.Dense(10, "softmax")(layers.GlobalAveragePooling2D()(x))
    return export(rng, keras.Model(image, classes), varied(rng, "image", 32, 32, 3), 4)


@recipe
def mlp_mixer(rng: Rng) -> list[Call]:
    """Four blocks that mix 64 patches, then 256 channels."""
    begin3(rng)
    image = keras.Input((64, 64, 3), name="image")
    x = layers.Dense(256)(Patches(8)(image))
    for _ in range(4):
        across = layers.Permute((2, 1))(layers.LayerNormalization(epsilon=1e-6)(x))
        x = x + layers.Permute((2, 1))(layers.Dense(64)(layers.Dense(64, "gelu")(across)))
        x = x + layers.Dense(256)(layers.Dense(256, "gelu")(layers.LayerNormalization(epsilon=1e-6)(x)))
    logits = layers.Dense(100)(layers.GlobalAveragePooling1D()(x))
    return export(rng, keras.Model(image, logits), varied(rng, "image", 64, 64, 3), 8)


@recipe
def scan_cnn3d(rng: Rng) -> list[Call]:
    begin3(rng)
    x = volume = keras.Input((32, 32, 16, 1), name="volume")
    for channels in (64, 64, 128, 256):
        x = layers.BatchNormalization()(layers.MaxPooling3D()(layers.Conv3D(channels, 3, padding="same", **RELU)(x)))
    findings = layers.Dense(4, "sigmoid")(layers.Dense(512, "relu")(layers.GlobalAveragePooling3D()(x)))
    return export(rng, keras.Model(volume, findings), varied(rng, "volume", 32, 32, 16, 1), 2)


@recipe
def next_frame_conv_lstm(rng: Rng) -> list[Call]:
    begin3(rng)
    x = frames = keras.Input((8, 32, 32, 1), name="frames")
    for side in (5, 3, 1):
        x = layers.ConvLSTM2D(16, side, padding="same", activation="relu", return_sequences=True)(x)
        x = layers.BatchNormalization()(x)
    following = layers.Conv3D(1, 3, padding="same", activation="sigmoid", kernel_initializer="lecun_normal")(x)
    return export(rng, keras.Model(frames, following), varied(rng, "frames", 8, 32, 32, 1), 2)


@recipe
def series_fcn(rng: Rng) -> list[Call]:
    begin3(rng)
    x = series = keras.Input((500, 1), name="series")
    for _ in range(3):
        x = norm_relu(layers.Conv1D(64, 3, padding="same")(x))
    classes = layers.Dense(2, "softmax")(layers.GlobalAveragePooling1D()(x))
    return export(rng, keras.Model(series, classes), varied(rng, "series", 500, 1), 32)


@recipe
def series_autoencoder(rng: Rng) -> list[Call]:
    begin3(rng)
    stack = [keras.Input((288, 1), name="series")]
    stack += [layers.Conv1D(channels, 7, 2, "same", **RELU) for channels in (32, 16)]
    stack += [layers.Conv1DTranspose(channels, 7, 2, "same", **RELU) for channels in (16, 32)]
    stack += [layers.Conv1DTranspose(1, 7, padding="same")]
    return export(rng, keras.Sequential(stack), varied(rng, "series", 288, 1), 32)


def summarise_points(x: KerasTensor) -> KerasTensor:
    x = layers.GlobalMaxPooling1D()(per_point(x, 32, 64, 512))
    for width in (256, 128):
        x = norm_relu(layers.Dense(width)(x))
    return x


def per_point(x: KerasTensor, *widths: int) -> KerasTensor:
    for width in widths:
        x = norm_relu(layers.Conv1D(width, 1)(x))
    return x


def align_points(x: KerasTensor) -> KerasTensor:
    """Multiplies each cloud by a matrix near the identity, which is predicted from that cloud."""
    width = x.shape[-1]
    change = layers.Dense(width**2, kernel_initializer=keras.initializers.VarianceScaling(0.01))(summarise_points(x))
    matrix = layers.Reshape((width, width))(change + np.eye(width, dtype=np.float32).reshape(1, -1))
    return layers.Dot((2, 1))([x, matrix])


@recipe
def point_net(rng: Rng) -> list[Call]:
    begin3(rng)
    points = keras.Input((2048, 3), name="points")
    x = summarise_points(align_points(per_point(align_points(points), 32, 32)))
    return export(rng, keras.Model(points, layers.Dense(10, "softmax")(x)), varied(rng, "points", 2048, 3), 4)


@recipe
def subpixel_upscaler(rng: Rng) -> list[Call]:
    """Triples the sides of a brightness plane of any size."""
    begin3(rng)
    stack = [keras.Input((None, None, 1), name="image")]
    stack += [layers.Conv2D(channels, side, padding="same", **RELU) for channels, side in ((64, 5), (64, 3), (32, 3))]
    stack += [layers.Conv2D(9, 3, padding="same")]
    stack += [layers.Lambda(lambda x: tf.nn.depth_to_space(x, 3), output_shape=(None, None, 1))]
    return export(rng, keras.Sequential(stack), varied(rng, "image", 100, 100, 1), 2)


class MessagePassing(layers.Layer):
    """Updates every node from the sum of what its neighbours send."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.send, self.update = layers.Dense(width, "gelu"), layers.Dense(width, "gelu")

    def call(self, nodes: tf.Tensor, edges: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
        messages = self.send(tf.concat([tf.gather(nodes, ends[:, 0]), edges], 1))
        received = tf.math.unsorted_segment_sum(messages, ends[:, 1], tf.shape(nodes)[0])
        return nodes + self.update(tf.concat([nodes, received], 1))


@recipe
def molecule_gnn(rng: Rng) -> list[Call]:
    """A batch is one graph whose parts are the molecules; `owners` gives each atom's molecule."""
    begin3(rng)
    atoms, bonds = keras.Input((29,), name="atoms"), keras.Input((7,), name="bonds")
    ends, owners = keras.Input((2,), dtype="int32", name="ends"), keras.Input((), dtype="int32", name="owners")
    x = layers.Dense(64)(atoms)
    for _ in range(4):
        x = layers.LayerNormalization()(MessagePassing(64)(x, bonds, ends))
    x = layers.Lambda(lambda pair: tf.math.segment_mean(*pair), output_shape=(64,))([x, owners])
    properties = layers.Dense(12)(layers.Dense(512, "relu")(x))

    def sample(n: int) -> Feed:
        sizes = rng.randint(12, 40, n)
        firsts = np.cumsum(sizes) - sizes
        links = [
            (first + atom, first + rng.randint(max(0, atom - 3), atom))
            for first, size in zip(firsts, sizes, strict=True)
            for atom in range(1, size)
        ]
        pairs = np.reshape(links, (-1, 2))
        return {
            "atoms": normal(rng, sizes.sum(), 29),
            "bonds": np.tile(normal(rng, len(pairs), 7), (2, 1)),
            "ends": np.concatenate([pairs, pairs[:, ::-1]]),
            "owners": np.repeat(np.arange(n), sizes),
        }

    return export(rng, keras.Model([atoms, bonds, ends, owners], properties), sample, 32)


@recipe
def wave_net(rng: Rng) -> list[Call]:
    """Eight gated causal convolutions, each dilated twice as far as the last."""
    begin3(rng)
    signal = keras.Input((1024, 1), name="signal")
    x, skips = layers.Conv1D(32, 2, padding="causal", kernel_initializer="lecun_normal")(signal), []
    for level in range(8):
        value, gate = (
            layers.Conv1D(32, 2, padding="causal", dilation_rate=2**level, activation=activation)(x)
            for activation in ("tanh", "sigmoid")
        )
        gated = value * gate
        skips.append(layers.Conv1D(64, 1)(gated))
        x = x + layers.Conv1D(32, 1)(gated)
    forecast = layers.Conv1D(1, 1)(layers.Conv1D(64, 1, **RELU)(layers.ReLU()(layers.Add()(skips))))
    return export(rng, keras.Model(signal, forecast), varied(rng, "signal", 1024, 1), 8)


if __name__ == "__main__":
    main()
