"""tf.data iterators that the caller drives, in graphs built with tf.compat.v1. Needs TensorFlow 2.19.

usage: data_models.py OUTDIR [NAME...]
"""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from common import WORDS, Call, Feed, Rng, example, main, normal, sentences, strings, write_lines
from graphs import dense, drain, graph_recipe, named, run_op, save, v1

Dataset = tf.data.Dataset


def initializable(dataset: tf.data.Dataset, name: str = "init") -> Any:
    iterator = v1.data.make_initializable_iterator(dataset)
    tf.group(iterator.initializer, name=name)
    return iterator.get_next()


def asset(name: str) -> tf.Variable:
    """An asset's real path is fed only while loading, so the main op keeps it in a local variable."""
    path = tf.constant(name)
    v1.add_to_collection(v1.GraphKeys.ASSET_FILEPATHS, path)
    return v1.Variable(path, trainable=False, collections=[v1.GraphKeys.LOCAL_VARIABLES])


@graph_recipe
def data_slices_minimal(rng: Rng) -> list[Call]:
    """The least a JVM caller does: slices of fed tensors, batched."""
    x, label = v1.placeholder(tf.float32, [None, 3], "x"), v1.placeholder(tf.int64, [None], "label")
    rows, labels = initializable(Dataset.from_tensor_slices((x, label)).batch(4))
    fetches = named(y=dense(rng, rows, 2, "out"), labels=labels)
    save({})

    def feed(rows: int, labels: int) -> Feed:
        return {"x:0": normal(rng, rows, 3), "label:0": rng.randint(0, 99, labels)}

    return [
        run_op("init", "init", feed(10, 10)),
        *drain("first", fetches, 3),
        Call("lengths_disagree", feed(3, 2), None, targets=["init"], fails=True),
        run_op("init_again", "init", feed(1, 1)),
        *drain("second", fetches, 1),
    ]


@graph_recipe
def data_text_pipeline(rng: Rng) -> list[Call]:
    """A map that captures a table, a variable and a fed tensor; then filter, zip and padded_batch."""
    text, longest = v1.placeholder(tf.string, [None], "text"), v1.placeholder(tf.int32, [], "longest")
    ids = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(WORDS, tf.range(2, len(WORDS) + 2)), 1)
    table = v1.get_variable("table", initializer=normal(rng, len(WORDS) + 2, 4))

    def encode(line: tf.Tensor) -> Feed:
        words = tf.strings.split(line)[:longest]
        tokens = ids.lookup(words)
        return {"words": words, "tokens": tokens, "vector": tf.reduce_sum(tf.gather(table, tokens), 0)}

    lines = tf.strings.lower(
        text
    )  # a copy: TensorFlow's iterator would go on reading strings that the caller has freed
    rows = Dataset.zip((Dataset.range(1000), Dataset.from_tensor_slices(lines).map(encode, tf.data.AUTOTUNE)))
    rows = rows.filter(lambda _, row: tf.size(row["tokens"]) > 0)
    padding = (tf.constant(0, tf.int64), {"words": "<pad>", "tokens": -1, "vector": 0.0})
    line, batch = initializable(rows.padded_batch(3, padding_values=padding).prefetch(tf.data.AUTOTUNE))
    fetches = named(line=line, words=batch["words"], tokens=batch["tokens"], y=dense(rng, batch["vector"], 2, "out"))
    save({}, v1.tables_initializer())
    return [
        run_op("init", "init", {"text:0": strings(["", "東京 ☃ good", " ", *sentences(rng, 6)]), "longest:0": 6}),
        *drain("first", fetches, 3),
        run_op("init_again", "init", {"text:0": sentences(rng, 3), "longest:0": 2}),
        *drain("second", fetches, 1),
        run_op("init_all_filtered", "init", {"text:0": strings(["", ""]), "longest:0": 2}),
        *drain("nothing", fetches, 0),
    ]


@graph_recipe
def data_flat_map_interleave(rng: Rng) -> list[Call]:
    counts, epochs = v1.placeholder(tf.int64, [None], "counts"), v1.placeholder(tf.int64, [], "epochs")
    values = v1.placeholder(tf.float32, [None], "values")
    ids = Dataset.from_tensor_slices(counts).interleave(
        lambda n: Dataset.range(n).map(lambda i: 10 * n + i), cycle_length=3, block_length=2
    )
    ids = ids.flat_map(lambda i: Dataset.from_tensors(i).repeat(1 + i % 2))
    pairs = ids.map(lambda i: (i, tf.gather(values, i % 10))).repeat(epochs).skip(1).take(26)
    key, value = initializable(pairs.batch(6, drop_remainder=True))
    fetches = named(key=key, value=value)
    save({})
    return [
        run_op("init", "init", {"counts:0": [3, 0, 5, 1, 4], "epochs:0": 1, "values:0": normal(rng, 5)}),
        *drain("first", fetches, 2),
        run_op("init_bad_index", "init", {"counts:0": [9], "epochs:0": 1, "values:0": normal(rng, 2)}),
        Call("error_inside_map", {}, None, fetches, fails=True),
        run_op("init_forever", "init", {"counts:0": [2, 3], "epochs:0": -1, "values:0": normal(rng, 3)}),
        *drain("forever", fetches, 4),
    ]


@graph_recipe
def data_seeded_shuffle(rng: Rng) -> list[Call]:
    """The order is TensorFlow's own for these seeds: one shuffle differs in each epoch, one does not."""
    count = v1.placeholder(tf.int64, [], "count")
    fresh = Dataset.range(count).shuffle(5, seed=42).repeat(2)
    fixed = Dataset.range(count).shuffle(100, seed=7, reshuffle_each_iteration=False).repeat(2)
    first, second = initializable(Dataset.zip((fresh, fixed)).batch(count))
    fetches = named(fresh=first, fixed=second)
    save({})
    return [
        run_op("init", "init", {"count:0": 12}),
        *drain("epoch", fetches, 2),
        run_op("init_again", "init", {"count:0": 12}),
        *drain("again", fetches, 2),
    ]


@graph_recipe
def data_reinitializable(rng: Rng) -> list[Call]:
    """One iterator, pointed at either of two datasets."""
    iterator = v1.data.Iterator.from_structure((tf.float32, tf.string), ([None, 3], [None]))
    stored = Dataset.from_tensor_slices((normal(rng, 5, 3), WORDS[-5:])).cache().repeat(2).batch(4)
    fed = (
        Dataset.from_tensor_slices(v1.placeholder(tf.float32, [None, 3], "x"))
        .enumerate(7)
        .map(lambda i, row: (row, tf.as_string(i)))
    )
    iterator.make_initializer(stored, name="use_stored")
    iterator.make_initializer(fed.concatenate(stored.unbatch().take(1)).batch(2), name="use_fed")
    rows, keys = iterator.get_next()
    fetches = named(y=tf.nn.softmax(dense(rng, rows, 3, "out")), keys=keys)
    save({})
    return [
        Call("before_init", {}, None, fetches, fails=True),
        run_op("use_stored", "use_stored"),
        Call("stored_abandoned", {}, None, fetches),
        run_op("use_fed", "use_fed", {"x:0": normal(rng, 3, 3)}),
        *drain("fed", fetches, 2),
        run_op("use_stored_again", "use_stored"),
        *drain("stored", fetches, 3),
    ]


@graph_recipe
def data_file_assets(rng: Rng) -> list[Call]:
    """Two iterators over assets: Examples in a TFRecord file, and a CSV file with a header."""
    with tf.io.TFRecordWriter("items.tfrecord") as writer:
        for i in range(7):
            writer.write(example(id=i * 11, vector=rng.randn(3), tags=rng.choice(WORDS, i % 3)))
    write_lines("prices.csv", ["name,price", *(f"{word},{rng.uniform(1, 99):.2f}" for word in WORDS[-4:]), "unpriced,"])
    schema = {
        "id": tf.io.FixedLenFeature([], tf.int64),
        "vector": tf.io.FixedLenFeature([3], tf.float32),
        "tags": tf.io.VarLenFeature(tf.string),
    }
    item = initializable(
        tf.data.TFRecordDataset(asset("items.tfrecord")).batch(3).map(lambda r: tf.io.parse_example(r, schema)),
        "init_items",
    )
    lines = (
        tf.data.TextLineDataset(asset("prices.csv")).skip(1).map(lambda line: tuple(tf.io.decode_csv(line, ["", -1.0])))
    )
    name, price = initializable(lines.batch(4), "init_prices")
    items = named(id=item["id"], y=dense(rng, item["vector"], 2, "out"), tags=tf.sparse.to_dense(item["tags"]))
    prices = named(name=name, price=price)
    save({}, v1.local_variables_initializer())
    return [
        Call("init_both", {}, None, targets=["init_items", "init_prices"]),
        Call("both", {}, None, items + prices),
        *drain("items", items, 2),
        *drain("prices", prices, 1),
        run_op("init_items_again", "init_items"),
        Call("items_again", {}, None, items),
    ]


if __name__ == "__main__":
    main()
