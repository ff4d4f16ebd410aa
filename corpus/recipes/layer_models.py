"""The layers of Keras, a model for each family. Keras 2 and Keras 3 turn the same layers into different graphs."""

from collections.abc import Callable
from typing import Any

import keras as keras3
import numpy as np
import tf_keras as keras2

from common import (
    RECIPES,
    WORDS,
    Call,
    Recipe,
    Rng,
    Sampler,
    main,
    normal,
    padded_ids,
    pick,
    randomise,
    save_keras,
    sentences,
    sized,
    start_keras,
    uniform,
)


class Sketch:
    """A functional model in the making, which knows how to draw its inputs."""

    def __init__(self, rng: Rng, keras: Any) -> None:
        self.rng = rng
        self.keras = keras
        self.inputs: dict[str, Any] = {}
        self.samplers: dict[str, Callable[[int], Any]] = {}

    def input(self, name: str, sample: Callable[[int], Any]) -> Any:
        example = sample(1)
        dtype = "string" if example.dtype == object else example.dtype.name
        self.inputs[name] = self.keras.Input(example.shape[1:], dtype=dtype, name=name)
        self.samplers[name] = sample
        return self.inputs[name]

    def floats(self, name: str, *shape: int) -> Any:
        return self.input(name, lambda n: normal(self.rng, n, *shape))

    def sampler(self) -> Sampler:
        return lambda n: {name: sample(n) for name, sample in self.samplers.items()}


Family = Callable[[Sketch, Any], list[Any]]  # Takes `keras.layers`, and returns the outputs.


def as_recipe(family: Family, keras: Any) -> Recipe:
    def export(rng: Rng) -> list[Call]:
        start_keras(rng, keras)
        sketch = Sketch(rng, keras)
        outputs = {f"output_{i}": output for i, output in enumerate(family(sketch, keras.layers))}
        model = keras.Model(sketch.inputs, outputs)
        randomise(rng, model)
        save_keras(keras, model)
        return sized(sketch.sampler(), 1, 5)

    return export


def in_both_versions(family: Family) -> Family:
    for version, keras in ((2, keras2), (3, keras3)):
        RECIPES[f"keras{version}_{family.__name__}"] = as_recipe(family, keras)
    return family


@in_both_versions
def convolution(s: Sketch, layers: Any) -> list[Any]:
    line, image, volume = s.floats("line", 13, 4), s.floats("image", 9, 8, 4), s.floats("volume", 5, 4, 6, 2)
    return [
        layers.Conv1D(5, 3, padding="causal", dilation_rate=2, activation="relu")(line),
        layers.SeparableConv1D(5, 3, strides=2, depth_multiplier=2)(line),
        layers.DepthwiseConv1D(4, padding="same")(line),
        layers.Conv1DTranspose(3, 4, strides=3, padding="same")(line),
        layers.Conv2D(7, (3, 2), strides=(2, 1), padding="same", activation="swish")(image),
        layers.Conv2D(3, 3, dilation_rate=2)(image),
        layers.SeparableConv2D(6, 3, dilation_rate=2, padding="same")(image),
        layers.DepthwiseConv2D(3, strides=2, depth_multiplier=3)(image),
        layers.Conv2DTranspose(2, 3, strides=2, output_padding=1)(image),
        layers.Conv3D(3, 2, strides=(1, 2, 2), padding="same", activation="tanh")(volume),
        layers.Conv3DTranspose(2, 3, strides=2)(volume),
    ]


@in_both_versions
def pooling(s: Sketch, layers: Any) -> list[Any]:
    outputs = []
    for rank, shape in enumerate([(11, 3), (7, 8, 3), (4, 5, 6, 2)], 1):
        x = s.floats(f"rank_{rank}", *shape)
        for kind in ("Max", "Average"):
            local, overall = (getattr(layers, f"{scope}{kind}Pooling{rank}D") for scope in ("", "Global"))
            outputs += [local(2)(x), local(3, strides=2, padding="same")(x), overall(keepdims=rank == 2)(x)]
    return outputs


@in_both_versions
def recurrent(s: Sketch, layers: Any) -> list[Any]:
    words = layers.Embedding(30, 6, mask_zero=True)(s.input("ids", lambda n: padded_ids(s.rng, n, 7, 30)))
    series = s.floats("series", 5, 3)
    encoded, *state = layers.LSTM(4, return_state=True)(words)
    return [
        encoded,
        layers.LSTM(4, return_sequences=True)(series, initial_state=state),
        layers.Bidirectional(layers.GRU(5, return_sequences=True), merge_mode="sum")(words),
        layers.GRU(3, reset_after=False, go_backwards=True, unroll=True)(series),
        layers.SimpleRNN(4, activation="relu")(layers.Masking()(series)),
        layers.RNN([layers.LSTMCell(3), layers.GRUCell(2)])(series),
        layers.TimeDistributed(layers.Dense(2))(series),
    ]


@in_both_versions
def convolutional_lstm(s: Sketch, layers: Any) -> list[Any]:
    return [
        layers.ConvLSTM1D(3, 2, return_sequences=True)(s.floats("lines", 3, 6, 2)),
        layers.ConvLSTM2D(2, 3, padding="same", strides=2)(s.floats("video", 3, 5, 6, 2)),
        layers.ConvLSTM3D(2, 2)(s.floats("volumes", 2, 3, 4, 3, 1)),
    ]


@in_both_versions
def attention(s: Sketch, layers: Any) -> list[Any]:
    words = layers.Embedding(30, 8, mask_zero=True)(s.input("ids", lambda n: padded_ids(s.rng, n, 6, 30)))
    memory, grid = s.floats("memory", 4, 8), s.floats("grid", 3, 4, 6)
    outputs = [
        layers.MultiHeadAttention(2, 4)(words, words, use_causal_mask=True),
        layers.MultiHeadAttention(3, 2, value_dim=5, output_shape=7)(memory, words),
        layers.MultiHeadAttention(2, 3, attention_axes=(1, 2))(grid, grid),
        layers.Attention(use_scale=True)([memory, words]),
        layers.Attention(score_mode="concat")([memory, memory], use_causal_mask=True),
        layers.AdditiveAttention()([words, memory]),
        layers.EinsumDense("abc,cde->abde", (4, 2, 3), bias_axes="de")(memory),
    ]
    if s.keras is keras3:
        outputs.append(layers.GroupQueryAttention(4, 4, 2)(memory, memory))
    return outputs


@in_both_versions
def normalization(s: Sketch, layers: Any) -> list[Any]:
    row, image = s.floats("row", 12), s.floats("image", 4, 5, 6)
    outputs = [
        layers.BatchNormalization()(layers.Dense(7)(row)),
        layers.BatchNormalization(scale=False)(layers.Conv2D(4, 1)(image)),
        layers.BatchNormalization(axis=1)(image),
        layers.LayerNormalization()(row),
        layers.LayerNormalization(axis=(1, 2), center=False)(image),
        layers.GroupNormalization(3)(image),
        layers.UnitNormalization()(row),
        layers.Normalization(mean=normal(s.rng, 12), variance=0.5 + uniform(s.rng, 2, 12))(row),
    ]
    if s.keras is keras3:
        outputs += [layers.RMSNormalization()(row), layers.SpectralNormalization(layers.Dense(3))(row)]
    return outputs


@in_both_versions
def activations(s: Sketch, layers: Any) -> list[Any]:
    x = layers.Rescaling(3.0)(s.floats("x", 3, 10))
    names = "elu exponential gelu hard_sigmoid mish selu sigmoid softmax softplus softsign swish tanh".split()
    if s.keras is keras3:
        names += "celu glu hard_shrink hard_silu hard_tanh log_sigmoid log_softmax relu6 soft_shrink".split()
        names += "sparse_plus sparsemax squareplus tanh_shrink".split()
    stack = [layers.Activation(name) for name in names]
    stack += [layers.PReLU(shared_axes=[1]), layers.LeakyReLU(0.1), layers.ELU(0.5), layers.ReLU(4.0, 0.1, 0.5)]
    stack += [layers.Softmax(axis=1), layers.Dropout(0.5), layers.GaussianNoise(1.0), layers.SpatialDropout1D(0.5)]
    return [layer(x) for layer in stack]


@in_both_versions
def merging(s: Sketch, layers: Any) -> list[Any]:
    a, b, row = s.floats("a", 3, 4), s.floats("b", 3, 4), s.floats("row", 4)
    merges = [layers.Add, layers.Average, layers.Multiply, layers.Maximum, layers.Minimum]
    return [
        *(merge()([a, b, row]) for merge in merges),
        layers.Subtract()([a, b]),
        layers.Concatenate(axis=1)([a, b]),
        layers.Dot(axes=1)([a, b]),
        layers.Dot(axes=(2, 1), normalize=True)([a, row]),
    ]


@in_both_versions
def reshaping(s: Sketch, layers: Any) -> list[Any]:
    line, image, volume = s.floats("line", 6, 2), s.floats("image", 5, 6, 2), s.floats("volume", 3, 4, 3, 1)
    outputs = [layers.Permute((3, 1, 2))(image), layers.Reshape((-1, 4))(image)]
    outputs.append(layers.RepeatVector(2)(layers.Flatten()(line)))
    for rank, x in enumerate((line, image, volume), 1):
        for kind, amount in (("Cropping", 1), ("ZeroPadding", 1), ("UpSampling", 2)):
            outputs.append(getattr(layers, f"{kind}{rank}D")(amount)(x))
    return outputs + [layers.UpSampling2D((2, 3), interpolation=how)(image) for how in ("bilinear", "bicubic")]


@in_both_versions
def feature_preprocessing(s: Sketch, layers: Any) -> list[Any]:
    text = s.input("text", lambda n: sentences(s.rng, n).reshape(n, 1))
    tags = s.input("tags", lambda n: pick(s.rng, WORDS, n, 3))
    codes = s.input("codes", lambda n: s.rng.randint(0, 12, (n, 1)))
    words = sorted({word.lower() for word in WORDS})
    weights = 1 + uniform(s.rng, 2, len(words))
    return [
        layers.TextVectorization(vocabulary=words, output_mode="tf_idf", idf_weights=weights)(text),
        layers.TextVectorization(vocabulary=[*words, "very good"], ngrams=2, output_mode="count")(text),
        layers.TextVectorization(vocabulary=list("aeiost東"), split="character", output_sequence_length=12)(text),
        layers.StringLookup(vocabulary=words[:9], num_oov_indices=3, mask_token="a" * 2)(tags),
        layers.StringLookup(vocabulary=words[:9], invert=True)(codes),
        layers.IntegerLookup(vocabulary=[7, 3, 5], num_oov_indices=2, output_mode="one_hot")(codes),
        layers.Hashing(17, salt=[3, 4], output_mode="multi_hot")(tags),
        layers.Hashing(5)(codes),
        layers.HashedCrossing(11)((text, codes)),
        layers.CategoryEncoding(12, "count")(codes),
        layers.Discretization([-1.0, 0.0, 0.5])(s.floats("amounts", 4)),
    ]


@in_both_versions
def image_preprocessing(s: Sketch, layers: Any) -> list[Any]:
    image = layers.Rescaling(1 / 255)(s.input("image", lambda n: uniform(s.rng, 255, n, 12, 15, 3).astype(np.uint8)))
    methods = ("bilinear", "nearest", "bicubic", "lanczos3", "lanczos5")
    augmentations = [
        layers.RandomFlip(),
        layers.RandomRotation(0.2),
        layers.RandomZoom(0.2),
        layers.RandomContrast(0.3),
    ]
    return [
        *(layers.Resizing(7, 18, method)(image) for method in methods),
        layers.Resizing(8, 6, crop_to_aspect_ratio=True)(image),
        layers.CenterCrop(5, 8)(image),
        layers.CenterCrop(16, 14)(image),
        s.keras.Sequential(augmentations)(image, training=False),
    ]


if __name__ == "__main__":
    main()
