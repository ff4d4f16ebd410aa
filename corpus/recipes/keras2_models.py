"""Models saved by Keras 2. Needs TensorFlow 2.19 and tf_keras.

usage: keras2_models.py OUTDIR [NAME...]
"""

from __future__ import annotations

import numpy as np
import tensorflow as tf
import tf_keras as keras
from tf_keras import layers

import networks
from common import (
    MODEL,
    WORDS,
    Call,
    Feed,
    Rng,
    batches,
    main,
    normal,
    padded_ids,
    pick,
    randomise,
    recipe,
    sentences,
    strings,
    write_lines,
)
from networks import begin, mlp, save


@recipe
def multi_task_ranker(rng: Rng) -> list[Call]:
    model, sample = networks.multi_task_ranker(rng, features=40, ids=10, width=32, experts=3, dim=8)
    save(rng, model)
    by_name = {f"serving_default_{key}:0": value for key, value in sample(5).items()}
    edges = sample(3)
    edges["num_00"][:] = [[np.nan], [np.inf], [-1e30]]
    edges["id_00"] = np.array([[0.0], [2.9], [-0.5]])
    return [
        *batches(sample, 37),
        Call("tensor_names", by_name, None, ["StatefulPartitionedCall:0", "StatefulPartitionedCall:1"]),
        Call("id_out_of_range", {**sample(2), "id_03": [[1], [1e6]]}, fails=True),
        Call("edges_one_output", edges, fetches=["purchase"]),
    ]


@recipe
def tabnet_regression(rng: Rng) -> list[Call]:
    model, sample = networks.tabnet(rng, features=12, width=8, steps=3)
    save(rng, model)
    return [
        *batches(sample, 33),
        Call("zeros_and_large", {"features": [[0.0] * 12, normal(rng, 12, scale=20)]}),
    ]


@recipe
def dlrm_small(rng: Rng) -> list[Call]:
    model, sample = networks.dlrm(rng, tables=8, rows=200, dim=8, bottom=[32], top=[32, 16])
    save(rng, model)
    return [
        *batches(sample, 32),
        Call("negative_id", {**sample(1), "sparse_ids": [[0, 1, 2, -1, 4, 5, 6, 7]]}, fails=True),
        Call("first_and_last_rows", {"dense_features": np.zeros((2, 13)), "sparse_ids": [[0] * 8, [199] * 8]}),
    ]


@recipe
def dcn_trained(rng: Rng) -> list[Call]:
    """Deep and cross, saved after a few steps with its optimiser's slots and its metrics."""
    begin(rng)
    ids, numbers = keras.Input((5,), dtype="int64", name="ids"), keras.Input((7,), name="numbers")
    first = x = layers.Concatenate()([layers.Flatten()(layers.Embedding(997, 5)(ids % 997)), numbers])
    for _ in range(3):
        x = first * layers.Dense(32)(layers.Dense(8, use_bias=False)(x)) + x
    deep = layers.PReLU()(layers.BatchNormalization()(layers.Dense(24)(first)))
    model = keras.Model([ids, numbers], layers.Dense(1, "sigmoid", name="ctr")(tf.concat([x * 0.3, deep], 1)))

    def sample(n: int) -> Feed:
        return {"ids": rng.randint(0, 2**62, (n, 5), np.int64), "numbers": normal(rng, n, 7)}

    model.compile("adam", "binary_crossentropy", ["AUC"])
    model.fit(sample(64), rng.randint(0, 2, 64), verbose=0)
    save(rng, model)
    return [*batches(sample, 29), Call("extreme_ids", {**sample(1), "ids": [[-(2**63), 2**63 - 1, -1, 0, 997]]})]


@recipe
def din_attention(rng: Rng) -> list[Call]:
    """Deep interest network: the candidate attends over a padded history of any length."""
    begin(rng)
    item = keras.Input((), dtype="int64", name="item")
    history = keras.Input((None,), dtype="int64", name="history")
    length = keras.Input((), dtype="int32", name="length")
    table = layers.Embedding(300, 12)
    query, keys, steps = table(item), table(history), tf.shape(history)[1]
    queries = tf.tile(query[:, tf.newaxis], [1, steps, 1])
    scores = layers.Dense(1)(mlp(tf.concat([queries, keys, queries - keys, queries * keys], -1), [24, 12], "tanh"))
    weights = tf.nn.softmax(tf.where(tf.sequence_mask(length, steps), tf.squeeze(scores, -1), -(2.0**32)))
    interest = tf.squeeze(tf.matmul(weights[:, tf.newaxis], keys), 1)
    x = layers.Dense(24)(tf.concat([interest, query, interest * query], 1))
    gate = tf.sigmoid(layers.BatchNormalization(center=False, scale=False)(x))
    click = layers.Dense(1, "sigmoid", name="click")(gate * x + 0.25 * (1 - gate) * x)
    save(rng, keras.Model([item, history, length], [click, layers.Activation("linear", name="weights")(weights)]))

    def sample(n: int, steps: int = 20) -> Feed:
        seen = padded_ids(rng, n, steps, 300)
        return {"item": rng.randint(1, 300, n), "history": seen, "length": (seen > 0).sum(1)}

    return [
        *batches(sample, 16),
        Call("long_history", sample(2, 150)),
        Call("new_user", {"item": [7, 8], "history": [[0, 0, 0], [5, 0, 0]], "length": [0, 1]}),
        Call("zero_width_history", {"item": [7], "history": np.zeros((1, 0)), "length": [0]}),
    ]


@recipe
def two_tower_retrieval(rng: Rng) -> list[Call]:
    """A query tower, scored by brute force against stored item vectors; `k` is an input."""
    begin(rng)
    users = [f"user_{i}" for i in range(100)]
    user, context = keras.Input((), dtype="string", name="user"), keras.Input((4,), name="context")
    x = tf.concat([layers.Embedding(101, 16)(layers.StringLookup(vocabulary=users)(user)), context], 1)
    index = tf.Module()
    index.tower = keras.Model([user, context], tf.math.l2_normalize(layers.Dense(16)(mlp(x, [32])), 1))
    index.items, index.titles = tf.Variable(normal(rng, 1000, 16)), tf.Variable([f"title №{i}" for i in range(1000)])
    randomise(rng, index.tower)
    specs = [tf.TensorSpec([None], tf.string), tf.TensorSpec([None, 4])]

    @tf.function(input_signature=specs)
    def embed(user: tf.Tensor, context: tf.Tensor) -> Feed:
        return {"vector": index.tower([user, context])}

    @tf.function(input_signature=[*specs, tf.TensorSpec([], tf.int32)])
    def search(user: tf.Tensor, context: tf.Tensor, k: tf.Tensor) -> Feed:
        scores, rows = tf.math.top_k(tf.matmul(embed(user, context)["vector"], index.items, transpose_b=True), k)
        return {"scores": scores, "rows": rows, "titles": tf.gather(index.titles, rows)}

    def sample(n: int) -> Feed:
        return {"user": pick(rng, users, n), "context": normal(rng, n, 4), "k": 10}

    tf.saved_model.save(index, MODEL, {"serving_default": search, "embed": embed})
    return [
        *batches(sample, 8),
        Call("embed_unknown", {"user": strings(["", "用户", "user_3"]), "context": normal(rng, 3, 4)}, "embed"),
        Call("k_too_large", {**sample(1), "k": 1001}, fails=True),
        Call("k_zero", {**sample(2), "k": 0}),
    ]


@recipe
def keras2_preprocessing(rng: Rng) -> list[Call]:
    begin(rng)
    countries, devices = ["se", "us", "de", "br", "日本", "côte d'ivoire"], ["ios", "android", "web", "tv"]
    kinds = {
        "country": (1, "string"),
        "device": (1, "string"),
        "tags": (3, "string"),
        "plan": (1, "int64"),
        "account": (1, "int64"),
        "age": (1, "float32"),
        "usage": (4, "float32"),
    }
    raw = {name: keras.Input((k,), dtype=dtype, name=name) for name, (k, dtype) in kinds.items()}
    scale = layers.Normalization()
    scale.adapt(normal(rng, 64, 4, scale=30) + 100)
    ids = {
        "country": layers.StringLookup(vocabulary=write_lines("countries.txt", countries), num_oov_indices=3)(
            raw["country"]
        ),
        "plan": layers.IntegerLookup(vocabulary=[10, 20, 30, -5, 2**40], mask_token=0, num_oov_indices=2)(raw["plan"]),
        "account": layers.Hashing(16)(raw["account"]),
        "device": layers.Hashing(16, salt=[133, 137], mask_value="")(raw["device"]),
        "cross": layers.HashedCrossing(16)((raw["country"], raw["plan"])),
        "age": layers.Discretization([18.0, 25.0, 35.0, 50.0, 65.0])(raw["age"]),
    }
    encoded = [layers.CategoryEncoding(16, "one_hot")(i) for i in ids.values()]
    encoded.append(layers.CategoryEncoding(8, "count")(layers.Hashing(8)(raw["tags"])))
    encoded.append(layers.StringLookup(vocabulary=WORDS, output_mode="multi_hot")(raw["tags"]))
    scores = layers.Dense(3, "softmax")(mlp(tf.concat([*encoded, scale(raw["usage"])], 1), [32]))
    label = layers.StringLookup(vocabulary=["stay", "upgrade", "churn"], invert=True)(tf.argmax(scores, 1) + 1)
    save(rng, keras.Model(raw, {"scores": scores, "label": label, "ids": tf.concat(list(ids.values()), 1)}))

    def sample(n: int) -> Feed:
        return {
            "country": pick(rng, countries, n, 1),
            "device": pick(rng, devices, n, 1),
            "tags": pick(rng, WORDS, n, 3),
            "plan": rng.choice([10, 20, 30, 2**40], (n, 1)),
            "account": rng.randint(0, 10**12, (n, 1), np.int64),
            "age": rng.uniform(13, 80, (n, 1)),
            "usage": normal(rng, n, 4, scale=30) + 100,
        }

    edges = {
        "country": strings([[""], ["SE"], ["ελλάδα"], [b"\xff\x00\xfe"], ["[UNK]"]]),
        "device": strings([[""], ["x" * 17], ["y" * 33], ["z" * 65], ["long " * 80]]),
        "tags": strings(
            [
                ["", "", ""],
                ["café", "café", "??"],
                ["a" * 20, "b" * 40, "c" * 70],
                ["d" * 130, "e" * 300, "f"],
                ["a", "a", "a"],
            ]
        ),
        "plan": [[0], [-1], [-5], [-(2**63)], [7]],
        "account": [[0], [-1], [2**63 - 1], [-(2**63)], [42]],
        "age": [[18.0], [-np.inf], [np.inf], [np.nan], [65.0]],
    }
    return [*batches(sample, 24), Call("edges", {**sample(5), **edges})]


@recipe
def text_vectorization(rng: Rng) -> list[Call]:
    begin(rng)
    text = keras.Input((1,), dtype="string", name="text")
    tokenise = layers.TextVectorization(max_tokens=36, output_sequence_length=12)
    weigh = layers.TextVectorization(max_tokens=120, ngrams=2, output_mode="tf_idf")
    for layer in (tokenise, weigh):
        layer.adapt(sentences(rng, 200))
    tokens = tokenise(text)
    x = layers.GlobalMaxPooling1D()(layers.Conv1D(16, 3, activation="relu")(layers.Embedding(36, 12)(tokens)))
    sentiment = layers.Dense(1, "sigmoid")(tf.concat([x, mlp(weigh(text), [16], "tanh")], 1))
    save(rng, keras.Model(text, {"sentiment": sentiment, "tokens": tokens}))
    edges = [
        "",
        "  \t\n ",
        "The PHONE, is... (very) good!!",
        "CAFÉ café 東京 🙂",
        "zzz qqq",
        "good " * 40,
        "it's\u00a0bad\x00",
    ]
    return [
        *batches(lambda n: {"text": sentences(rng, n).reshape(n, 1)}, 12),
        Call("edges", {"text": strings(edges).reshape(-1, 1)}),
        Call("only_empty_string", {"text": strings([[""]])}),
    ]


@recipe
def bilstm_tagger(rng: Rng) -> list[Call]:
    begin(rng)
    tokens = keras.Input((None,), dtype="int32", name="tokens")
    x = layers.Bidirectional(layers.LSTM(16, return_sequences=True))(layers.Embedding(200, 12, mask_zero=True)(tokens))
    save(rng, keras.Model(tokens, {"tags": layers.TimeDistributed(layers.Dense(5, "softmax"))(x)}), traces=False)
    return [
        *batches(lambda n: {"tokens": padded_ids(rng, n, 11, 200)}, 9),
        Call("holes_in_mask", {"tokens": [[0, 0, 0, 0], [0, 0, 5, 6], [7, 0, 0, 8]]}),
        Call("id_out_of_range", {"tokens": [[1, 200]]}, fails=True),
        Call("long", {"tokens": padded_ids(rng, 1, 200, 200)}),
    ]


@recipe
def gru_streaming(rng: Rng) -> list[Call]:
    """Two masked GRUs whose state the caller carries from one request to the next."""
    begin(rng)
    events, state = keras.Input((None, 6), name="events"), keras.Input((16,), name="state")
    x = layers.GRU(12, return_sequences=True, reset_after=False)(layers.Masking()(events))
    x, after = layers.GRU(16, return_state=True, dropout=0.1)(x, initial_state=state)
    save(rng, keras.Model([events, state], {"forecast": layers.Dense(3)(x), "next_state": after}), traces=False)

    def sample(n: int, steps: int = 10) -> Feed:
        present = padded_ids(rng, n, steps, 2)[..., np.newaxis]
        return {"events": normal(rng, n, steps, 6) * present, "state": normal(rng, n, 16, scale=0.5)}

    return [
        *batches(sample, 7),
        Call("one_step", sample(2, 1)),
        Call("batches_disagree", {**sample(3), "state": normal(rng, 2, 16)}, fails=True),
    ]


@recipe
def transformer_encoder(rng: Rng) -> list[Call]:
    model, sample = networks.transformer(rng, vocabulary=300, length=16, hidden=32, heads=4, depth=2)
    save(rng, model)
    return [*batches(sample, 6), Call("segment_out_of_range", {**sample(1), "segment_ids": [[2] * 16]}, fails=True)]


@recipe
def cnn_segmenter(rng: Rng) -> list[Call]:
    """A small U-Net over uint8 images of any size."""
    begin(rng)
    image = keras.Input((None, None, 3), dtype="uint8", name="image")
    x = layers.Rescaling(1 / 32, -4)(layers.Resizing(32, 32)(tf.cast(image, tf.float32)))
    skip = layers.ReLU(6.0)(layers.BatchNormalization()(layers.Conv2D(8, 3, 2, "same", use_bias=False)(x)))
    x = layers.DepthwiseConv2D(3, 2, depth_multiplier=2)(layers.ZeroPadding2D(((0, 1), (0, 1)))(skip))
    x = layers.Conv2D(16, 3, padding="same", dilation_rate=2, activation="relu")(layers.BatchNormalization()(x))
    x = x * layers.Conv2D(16, 1, activation="sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(x))
    x = layers.Conv2DTranspose(8, 3, 2, "same", activation="elu")(layers.UpSampling2D()(layers.MaxPooling2D()(x)))
    x = layers.Concatenate()([x, layers.AveragePooling2D(3, 1, "same")(skip)])
    save(rng, keras.Model(image, layers.Conv2D(3, 1, activation="softmax", name="mask")(x)))

    def sample(n: int, height: int = 32, width: int = 32) -> Feed:
        return {"image": rng.randint(0, 256, (n, height, width, 3))}

    return [
        *batches(sample, 3),
        Call("shrunk", sample(1, 57, 41)),
        Call("enlarged", sample(1, 5, 1)),
        Call("no_pixels", sample(1, 0, 4), fails=True),
    ]


@recipe
def float64_pricing(rng: Rng) -> list[Call]:
    begin(rng)
    quote = keras.Input((9,), dtype="float64", name="quote")
    x = layers.BatchNormalization(dtype="float64")(layers.Dense(24, "tanh", dtype="float64")(quote))
    x = layers.Dense(16, "selu", dtype="float64")(x)
    mean, spread = layers.Dense(1, dtype="float64")(x), layers.Dense(1, "softplus", dtype="float64")(x)
    outputs = {
        "price": tf.exp(mean + tf.square(spread) / 2),
        "in_the_money": (1 + tf.math.erf(mean / spread / 2**0.5)) / 2,
    }
    save(rng, keras.Model(quote, outputs))
    return [
        *batches(lambda n: {"quote": rng.normal(size=(n, 9))}, 21),
        Call("nan_row", {"quote": [[np.nan] * 9, [1e-310] * 9, [1e12] * 9]}),
    ]


@recipe
def float16_mixed(rng: Rng) -> list[Call]:
    """Half precision in and out: float16 weights in the table, float32 weights cast on each use after it."""
    begin(rng)
    mixed = keras.mixed_precision.Policy("mixed_float16")
    numbers, item = keras.Input((10,), dtype="float16", name="numbers"), keras.Input((), dtype="int32", name="item")
    x = tf.concat([numbers, layers.Embedding(50, 6, dtype="float16")(item)], 1)
    x = layers.BatchNormalization(dtype=mixed)(layers.Dense(32, "relu", dtype=mixed)(x))
    vector = layers.Dense(8, "tanh", dtype=mixed, name="vector")(x)
    save(rng, keras.Model([numbers, item], [vector, layers.Dense(4, "softmax", dtype=mixed, name="classes")(vector)]))
    return batches(lambda n: {"numbers": normal(rng, n, 10), "item": rng.randint(0, 50, n)}, 19)


if __name__ == "__main__":
    main()
