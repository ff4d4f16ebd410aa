#!/usr/bin/env python3
"""Write pipelines.pb, the graph that the tests of this folder run. Needs TensorFlow."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

Dataset = tf.data.Dataset
raw = tf.raw_ops
v1 = tf.compat.v1
SCALAR = {"output_types": [tf.int64], "output_shapes": [[]]}
LONG = tf.TensorSpec([], tf.int64)
to_variant, from_variant = tf.data.experimental.to_variant, tf.data.experimental.from_variant


def iterator(name: str) -> Any:
    """Of int64 scalars. It adds NAME/next and NAME/handle."""
    result = v1.data.Iterator.from_structure(tf.int64, [], shared_name=name)
    tf.identity(result.get_next(), f"{name}/next")
    tf.identity(result.string_handle(), f"{name}/handle")
    return result


def pipeline(name: str, dataset: Any, into: Any = None) -> None:
    """Adds NAME/init too."""
    tf.group((into or iterator(name)).make_initializer(dataset), name=f"{name}/init")


def total(dataset: Any, name: str) -> Any:
    return tf.identity(dataset.reduce(tf.constant(0, tf.int64), tf.add), name)


def chain(length: Any, link: Callable[[Any], Any]) -> Any:
    """Applies `link` to a dataset, `length` times at run time."""

    @tf.function(autograph=False)
    def loop(length: Any) -> Any:
        start = (tf.constant(0, tf.int64), Dataset.range(3))
        return tf.while_loop(lambda i, _: i < length, lambda i, dataset: (i + 1, link(dataset)), start)[1]

    return loop(length)


def through_optional(dataset: Any) -> Any:
    return Dataset.from_tensors(tf.experimental.Optional.from_value(dataset)).flat_map(lambda o: o.get_value())


def through_iterator(dataset: Any) -> Any:
    inner = iter(dataset)
    return Dataset.range(3).map(lambda _: inner.get_next())


def anonymous_iterators(n: Any) -> None:
    handle = raw.AnonymousIteratorV3(**SCALAR)
    tf.identity(raw.IteratorToStringHandle(resource_handle=handle), "anonymous/handle")
    own = Dataset.range(n).map(lambda _: raw.IteratorGetNext(iterator=handle, **SCALAR)[0])
    tf.group(raw.MakeIterator(dataset=to_variant(own), iterator=handle), name="anonymous/holds_itself")


def retired_ops(n: Any) -> None:
    """Those that only earlier versions of TensorFlow can run."""
    kept = to_variant(Dataset.range(2, n).map(tf.square))
    seeds, cache = raw.AnonymousRandomSeedGenerator(seed=1, seed2=2), raw.AnonymousMemoryCache()
    shuffled = raw.ShuffleDatasetV2(input_dataset=kept, buffer_size=9, seed_generator=seeds.handle, **SCALAR)
    cached = raw.CacheDatasetV2(input_dataset=shuffled, filename="", cache=cache.handle, **SCALAR)
    with tf.control_dependencies([total(from_variant(cached, LONG), "retired/total")]):
        unused = raw.AnonymousSeedGenerator(seed=1, seed2=2, reshuffle=True)
        deletions = [
            raw.DeleteRandomSeedGenerator(**seeds._asdict()),
            raw.DeleteSeedGenerator(**unused._asdict()),
            raw.DeleteMemoryCache(**cache._asdict()),
        ]
    tf.group(deletions, name="retired/delete")


def build() -> None:
    n, text = v1.placeholder(tf.int64, [], "n"), v1.placeholder(tf.string, [], "text")
    scoring = (
        Dataset.range(100)
        .map(lambda x: x + n)
        .filter(lambda x: x >= 0)
        .flat_map(lambda x: Dataset.from_tensors(x).repeat(2))
    )
    pipeline("scoring", scoring.batch(4).map(tf.reduce_sum).prefetch(1))
    pipeline("counting", Dataset.range(n).map(tf.identity))
    pipeline("endless", Dataset.range(1).repeat().filter(lambda x: x >= n).ignore_errors())
    pipeline(
        "buffered", Dataset.range(n).map(lambda x: tf.fill([1024], x)).shuffle(n, 1).ignore_errors().map(tf.reduce_max)
    )
    pipeline("records", tf.data.TFRecordDataset(text).map(lambda record: tf.size(record, tf.int64)))
    pipeline("missing", tf.data.TextLineDataset([text, text]).ignore_errors().map(lambda line: tf.size(line, tf.int64)))
    varied = Dataset.range(6).shuffle(4, 1).cache().repeat(2).window(3).interleave(lambda window: window, 2)
    pipeline("varied", varied.group_by_window(lambda x: x % 2, lambda _, window: window.batch(2), 2).unbatch().unique())

    # Each reads the other, after a pause in which another thread can start on that one.
    left, right = iterator("left"), iterator("right")
    paused = from_variant(
        raw.SleepDataset(input_dataset=to_variant(Dataset.range(99)), sleep_microseconds=n, **SCALAR), LONG
    )
    pipeline("left", paused.map(lambda _: right.get_next()), left)
    pipeline("right", paused.map(lambda _: left.get_next()), right)

    tf.identity(v1.data.make_one_shot_iterator(Dataset.range(9).map(lambda x: x * x)).get_next(), "one_shot/next")
    tf.identity(v1.data.Iterator.from_string_handle(text, tf.int64, []).get_next(), "by_handle/next")
    links = {"stages": lambda dataset: dataset.skip(0), "optionals": through_optional, "iterators": through_iterator}
    for name, link in links.items():
        total(chain(n, link), f"chain/{name}")
    anonymous_iterators(n)
    retired_ops(n)


if __name__ == "__main__":
    with tf.Graph().as_default() as graph:
        build()
    graph_def = graph.as_graph_def()
    graph_def.ClearField("debug_info")
    Path(__file__).with_name("pipelines.pb").write_bytes(graph_def.SerializeToString(deterministic=True))
