"""The transformations of tf.data, in each version of their ops."""
# ruff: noqa: B023  # `reads` calls each lambda at once, within its turn of the loop.

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from oracle import Oracle
from oracle.pipelines import (
    LONG,
    LONGS,
    Dataset,
    both,
    failing,
    function,
    growing,
    layout,
    long,
    reads,
    source,
    stage,
    unrewritten,
    v1,
    variant,
)

experimental = tf.data.experimental
numbers = Dataset.range


def _applied(op: str, body: Callable[..., Any], dataset: Any, spec: Any = LONG, /, **arguments: Any) -> Any:
    return stage(op, dataset, spec, f=function(body, tf.int64), other_arguments=[], **arguments)


def maps(o: Oracle) -> None:
    reads(o, "nested", 3, lambda: numbers(2).map(lambda x: {"a": (x, x), "b": tf.as_string(x), "c": [1.5, 2]}))
    reads(o, "errors", 5, lambda: failing(4, 1, 2))
    for calls in (2, -1, 0):
        reads(o, f"{calls} calls", 5, lambda: failing(4, 1).map(lambda x: -x, calls))
    reads(o, "parallel V1", 3, lambda: _applied("ParallelMapDataset", tf.negative, numbers(2), num_parallel_calls=2))
    reads(o, "scan", 6, lambda: failing(5, 2).scan((long(1), ""), lambda s, x: ((s[0] + x, s[1] + "é" * 9), s)))
    reads(
        o,
        "ExperimentalScanDataset",
        4,
        lambda: stage(
            "ExperimentalScanDataset",
            numbers(3),
            initial_state=[long(5)],
            other_arguments=[],
            f=function(lambda s, x: (s + x, s * x), tf.int64, tf.int64),
        ),
    )


def selections(o: Oracle) -> None:
    for count in (-1, 0, 2, 9):
        reads(o, f"take {count}", 4, lambda: numbers(3).take(count))
        reads(o, f"skip {count}", 4, lambda: numbers(3).skip(count))
        reads(o, f"endless {count}", 1, lambda: numbers(3).repeat().skip(abs(count)).take(count))
        reads(
            o,
            f"assert {count}",
            4,
            lambda: numbers(2).filter(lambda _: True).apply(experimental.assert_cardinality(count)),
        )
    reads(o, "take with errors", 5, lambda: failing(6, 1).take(3))
    reads(o, "skip with errors", 4, lambda: failing(6, 1).skip(2))
    for shards, index in ((3, 0), (3, 2), (9, 8), (0, 0), (2, 2), (2, -1)):
        reads(o, f"shard {index} of {shards}", 4, lambda: numbers(7).shard(shards, index))
    reads(o, "shard with errors", 5, lambda: failing(9, 1, 5).shard(2, 0))
    for size in (2, 3, 7):
        reads(
            o,
            f"non-empty shards of {size}",
            3,
            lambda: stage("ShardDataset", numbers(size), num_shards=3, index=1, require_non_empty=True),
        )
    reads(o, "filter", 5, lambda: failing(7, 3).filter(lambda x: x % 2 == 0))
    reads(o, "take_while", 5, lambda: numbers(9).take_while(lambda x: x != 3))
    small: dict[str, Any] = {"other_arguments": []}
    for op, more in (("ParallelFilterDataset", {"num_parallel_calls": 2}), ("ExperimentalTakeWhileDataset", {})):
        reads(
            o,
            op,
            3,
            lambda: unrewritten(stage(op, numbers(5), predicate=function(lambda x: x < 2, tf.int64), **small, **more)),
        )
    reads(
        o,
        "not a scalar",
        1,
        lambda: stage(
            "FilterDataset", numbers(5), predicate=function(lambda x: tf.stack([x, x]) > 0, tf.int64), **small
        ),
    )
    reads(o, "unique", 5, lambda: Dataset.from_tensor_slices(["a", "", "a", "é" * 20, "", "é" * 20]).unique())
    reads(o, "unique vectors", 5, lambda: growing(3).repeat(2).unique())
    reads(o, "ExperimentalUniqueDataset", 3, lambda: stage("ExperimentalUniqueDataset", numbers(2).repeat(2)))
    for op in both("IgnoreErrorsDataset"):
        reads(o, op, 3, lambda: stage(op, failing(5, 0, 2, 4)))


def combinations(o: Oracle) -> None:
    reads(o, "zip", 4, lambda: Dataset.zip((numbers(9).repeat(), {"a": growing(3), "b": numbers(4).enumerate()})))
    reads(o, "zip with errors", 6, lambda: Dataset.zip((failing(5, 1), failing(5, 1, 3), numbers(9))))
    reads(o, "zip of unknown", 1, lambda: Dataset.zip((numbers(2), numbers(5).filter(lambda x: x > 1))))
    reads(o, "concatenate", 6, lambda: numbers(0).concatenate(failing(3, 2)).concatenate(numbers(5, 7)))
    reads(o, "concatenate endless", 3, lambda: numbers(1).concatenate(numbers(1).repeat()))
    for count in (-1, 0, 2):
        reads(o, f"repeat {count}", 6, lambda: failing(2, 0).repeat(count))
        reads(o, f"repeat nothing {count}", 2, lambda: numbers(2).filter(lambda x: x > 5).repeat(count))
    for stop in (False, True):
        reads(
            o,
            f"choose, stop={stop}",
            7,
            lambda: Dataset.choose_from_datasets([numbers(1), numbers(10, 14)], numbers(2).repeat(), stop),
        )
        reads(
            o,
            f"sample, stop={stop}",
            9,
            lambda: Dataset.sample_from_datasets([numbers(2), numbers(10, 16)], [0.4, 0.6], 7, stop),
        )
    reads(o, "choose from endless", 2, lambda: Dataset.choose_from_datasets([numbers(1).repeat()], numbers(2)))
    reads(
        o,
        "Experimental",
        4,
        lambda: source(
            "ExperimentalDirectedInterleaveDataset",
            LONG,
            selector_input_dataset=variant(numbers(3)),
            data_input_datasets=[variant(numbers(4, 6)), variant(numbers(7, 9))],
            **layout(LONG),
        ),
    )


def interleaves(o: Oracle) -> None:
    def run_of(x: Any) -> Any:
        return numbers(10 * x, 10 * x + (x * 3) % 5)

    reads(o, "flat_map", 9, lambda: failing(4, 2).flat_map(run_of))
    for cycle, block in ((1, 1), (2, 1), (3, 2), (9, 3), (2, 0)):
        for calls in (None, 1, -1):
            reads(
                o, f"{cycle} by {block}, {calls} calls", 14, lambda: numbers(7).interleave(run_of, cycle, block, calls)
            )
    for calls in (None, 2):
        reads(
            o,
            f"inner errors, {calls} calls",
            13,
            lambda: numbers(3).interleave(lambda x: failing(4, 1).map(lambda y: y + 10 * x), 2, 2, calls),
        )
        for block in (1, 2):
            reads(
                o,
                f"outer errors by {block}, {calls} calls",
                16,
                lambda: failing(8, 2).interleave(run_of, 2, block, calls),
            )
    reads(o, "automatic length", 3, lambda: numbers(1, 3).interleave(run_of, num_parallel_calls=1))
    reads(o, "too many calls", 0, lambda: numbers(3).interleave(run_of, 2, 1, 3))
    buffers = {"buffer_output_elements": 2, "prefetch_input_elements": 1}
    versions: list[tuple[str, dict[str, Any]]] = [
        *((op, {"sloppy": False, **buffers}) for op in both("ParallelInterleaveDataset")),
        ("LegacyParallelInterleaveDatasetV2", {"deterministic": "true", **buffers}),
        ("ParallelInterleaveDatasetV2", {"num_parallel_calls": 2}),
        ("ParallelInterleaveDatasetV3", {"num_parallel_calls": 2}),
    ]
    for op, more in versions:
        reads(
            o,
            op,
            14,
            lambda: _applied(op, lambda x: variant(run_of(x)), numbers(7), cycle_length=3, block_length=2, **more),
        )


def batches(o: Oracle) -> None:
    for size, drop in ((2, False), (2, True), (9, False), (9, True), (0, False)):
        for calls in (None, 2):
            reads(o, f"{size}, drop={drop}, {calls} calls", 4, lambda: numbers(5).batch(size, drop, calls))
    reads(o, "V1", 3, lambda: unrewritten(stage("BatchDataset", numbers(3), LONGS, batch_size=2)))
    reads(o, "shapes differ", 3, lambda: growing(3).batch(2))
    reads(o, "errors", 4, lambda: failing(8, 1).batch(3))
    reads(o, "errors in parallel", 4, lambda: failing(8, 1).batch(3, num_parallel_calls=2))
    reads(o, "errors after a map", 4, lambda: failing(8, 1).map(tf.negative).batch(3))
    reads(o, "errors after a prefetch", 4, lambda: failing(8, 1).map(tf.negative).prefetch(1).batch(3))
    for op in both("MapAndBatchDataset"):
        for drop in (False, True):
            reads(
                o,
                f"{op}, drop={drop}",
                4,
                lambda: _applied(
                    op, tf.negative, failing(8, 4), LONGS, batch_size=3, num_parallel_calls=1, drop_remainder=drop
                ),
            )
    reads(o, "ragged_batch", 3, lambda: growing(5).ragged_batch(3))


def padded_batches(o: Oracle) -> None:
    def tables() -> Any:
        return numbers(5).map(lambda x: (x, tf.fill([x % 3, 3 - x % 2], tf.as_string(x, width=30))))

    reads(o, "to the largest", 3, lambda: tables().padded_batch(3))
    reads(o, "to a size", 3, lambda: tables().padded_batch(2, ([], [None, 4]), (long(0), "pad"), True))
    reads(o, "too small", 3, lambda: growing(5).padded_batch(2, [2], long(-1)))
    rows = tf.TensorSpec([None, None], tf.int64)
    reads(
        o,
        "V1",
        3,
        lambda: unrewritten(
            source(
                "PaddedBatchDataset",
                rows,
                input_dataset=variant(growing(3)),
                batch_size=2,
                padded_shapes=[long([-1])],
                padding_values=[long(9)],
                output_shapes=[rows.shape],
            )
        ),
    )
    reads(o, "sparse_batch", 3, lambda: tables().map(lambda _, table: table).sparse_batch(3, [None, 4]))
    reads(o, "sparse_batch too small", 2, lambda: growing(4).sparse_batch(2, [2]))
    reads(o, "sparse_batch of another rank", 1, lambda: growing(4).sparse_batch(2, [2, 2]))
    reads(
        o,
        "Experimental",
        2,
        lambda: source(
            "ExperimentalDenseToSparseBatchDataset",
            tf.SparseTensorSpec([None, 4], tf.int64),
            input_dataset=variant(growing(4)),
            batch_size=3,
            row_shape=[4],
            output_types=[tf.variant],
            output_shapes=[None],
        ),
    )


def rebatches(o: Oracle) -> None:
    reads(o, "unbatch", 5, lambda: growing(3).map(lambda x: (x, tf.as_string(x))).unbatch())
    reads(o, "unbatch whole batches", 1, lambda: numbers(5).batch(2, True).unbatch())
    reads(o, "unbatch unequal", 1, lambda: Dataset.zip((growing(3).skip(1), growing(4).skip(2))).unbatch())
    reads(o, "Experimental", 4, lambda: stage("ExperimentalUnbatchDataset", growing(3), LONG))
    for op in both("RebatchDataset"):
        reads(o, op, 7, lambda: stage(op, numbers(5).batch(4), num_replicas=3))
    for sizes in (3, [2, 0, 5], [1, 9]):
        for drop in (False, True):
            reads(o, f"to {sizes}, drop={drop}", 5, lambda: numbers(16).batch(2).batch(3).rebatch(sizes, drop))


def windows(o: Oracle) -> None:
    def windowed(dataset: Any, *arguments: Any) -> Any:
        return dataset.window(*arguments).map(lambda window: window.batch(99).get_single_element())

    for size, shift, stride in ((3, 3, 1), (3, 1, 2), (2, 4, 1), (9, 2, 1), (0, 1, 1), (1, 0, 1)):
        for drop in (False, True):
            name = f"{size}, {shift}, {stride}, drop={drop}"
            reads(o, name, 8, lambda: windowed(numbers(7), size, shift, stride, drop))
            reads(
                o,
                f"sliding {name}",
                8,
                lambda: stage(
                    "SlidingWindowDataset",
                    numbers(7),
                    LONGS,
                    window_size=size,
                    window_shift=shift,
                    window_stride=stride,
                    drop_remainder=drop,
                ),
            )
        reads(o, f"errors {size}, {shift}, {stride}", 8, lambda: windowed(failing(7, 3), size, shift, stride))
    reads(
        o,
        "components",
        4,
        lambda: Dataset.zip((numbers(3), growing(3))).window(2).flat_map(lambda a, b: Dataset.zip((b, a))),
    )
    reads(
        o,
        "Experimental",
        3,
        lambda: stage(
            "ExperimentalSlidingWindowDataset", numbers(3), LONGS, window_size=2, window_shift=1, window_stride=1
        ),
    )


def groups(o: Oracle) -> None:
    def key(x: Any) -> Any:
        return 1 - x % 3

    reads(
        o,
        "windows",
        7,
        lambda: failing(11, 4).group_by_window(
            key, lambda k, w: w.batch(9).map(lambda b: (k, b)), window_size_func=lambda k: k + 2
        ),
    )
    reads(o, "a size of 0", 1, lambda: numbers(3).group_by_window(key, lambda _, window: window, 0))
    reads(o, "endless", 3, lambda: numbers(3).repeat().group_by_window(key, lambda _, window: window, 2))
    reads(o, "buckets", 5, lambda: growing(7).bucket_by_sequence_length(tf.size, [2, 5], [3, 2, 4]))
    reducer = experimental.Reducer(tf.as_string, lambda text, x: text + tf.as_string(x), lambda text: (text, 1))
    reads(o, "reducer", 5, lambda: failing(8, 2).apply(experimental.group_by_reducer(key, reducer)))
    twins: dict[str, Callable[[], Any]] = {
        "ExperimentalGroupByWindowDataset": lambda: numbers(5).group_by_window(key, lambda _, window: window, 2),
        "GroupByReducerDataset": lambda: numbers(5).apply(experimental.group_by_reducer(key, reducer)),
    }
    for op, build in twins.items():
        reads(o, op, 6, lambda: _renamed(op, build()))


def _renamed(op: str, dataset: Any) -> Any:
    """The dataset's last node as another op with the same arguments."""
    node = variant(dataset).op
    attrs = {name: value for name, value in node.node_def.attr.items() if name != "metadata"}
    twin = node.graph.create_op(op, list(node.inputs), [tf.variant], attrs=attrs)
    return experimental.from_variant(twin.outputs[0], dataset.element_spec)


def shuffles(o: Oracle) -> None:
    for size in (1, 3, 99, -2, 0):
        reads(o, f"buffer of {size}", 1, lambda: numbers(20).shuffle(size, 7).batch(99))
    for again in (False, True):
        reads(o, f"repeated, {again}", 1, lambda: numbers(6).shuffle(4, 1, again).repeat(4).batch(99))
        reads(o, f"batched and repeated, {again}", 7, lambda: numbers(6).shuffle(9, 0, again).batch(3).repeat())
        reads(o, f"random, {again}", 1, lambda: Dataset.random(4, again).take(5).repeat(2).batch(99))
    reads(o, "errors", 7, lambda: failing(6, 4).shuffle(3, 2))
    reads(o, "unseeded", 1, lambda: numbers(50).shuffle(50).batch(50).map(tf.sort))
    seeds = {"seed": 3, "seed2": -4}
    for count in (2, -1, 0):
        reads(
            o,
            f"fused {count}",
            2,
            lambda: stage("ShuffleAndRepeatDataset", numbers(5), buffer_size=7, count=count, **seeds).batch(12),
        )
    for op, more in (("ShuffleAndRepeatDatasetV2", {"count": 2}), ("ShuffleDatasetV3", {})):
        reads(
            o,
            op,
            1,
            lambda: stage(
                op, numbers(5), buffer_size=3, seed_generator=tf.raw_ops.DummySeedGenerator(), **seeds, **more
            )
            .repeat(2)
            .batch(99),
        )
    for op in both("RandomDataset"):
        reads(o, op, 2, lambda: unrewritten(source(op, LONG, **seeds, **layout(LONG)).batch(5)))
    reads(o, "sampling", 1, lambda: stage("SamplingDataset", numbers(30), rate=0.3, **seeds).repeat(2).batch(99))
    reads(
        o,
        "rejection_resample",
        1,
        lambda: numbers(40)
        .rejection_resample(lambda x: tf.cast(x % 4 > 0, tf.int32), [0.3, 0.7], [0.4, 0.6], 3)
        .batch(99),
    )


def passes_over_one_dataset(o: Oracle) -> None:
    def twice(dataset: Any) -> Any:
        first = next(iter(dataset))
        with tf.control_dependencies([first]):
            return first, next(iter(dataset))

    for name, body in {
        "shuffle": lambda: twice(numbers(6).shuffle(6, 5).batch(99)),
        "shuffle and repeat": lambda: twice(numbers(6).shuffle(6, 5).repeat(2).batch(99)),
        "shuffle, batch and repeat": lambda: twice(numbers(6).shuffle(6, 5).batch(6).repeat(2).batch(99)),
        "cache": lambda: twice(numbers(6).shuffle(6, 5).cache().batch(99)),
        "cache, partly read": lambda: twice(unrewritten(numbers(6).shuffle(6, 5).cache().batch(3))),
    }.items():
        with o.graph(name) as g:
            results = tf.function(body, autograph=False)()
            g.run(results)
            g.run(results)


def anonymous_resources(o: Oracle) -> None:
    def shuffled(again: bool) -> Any:
        generator = tf.raw_ops.AnonymousSeedGenerator(seed=1, seed2=2, reshuffle=again).handle
        return stage("ShuffleDatasetV2", numbers(6), buffer_size=4, seed_generator=generator)

    def cached() -> Any:
        return stage(
            "CacheDatasetV2", numbers(6).shuffle(6, 1), filename="", cache=tf.raw_ops.AnonymousMemoryCache().handle
        )

    for name, build in {
        "seeds": lambda: shuffled(True),
        "fixed seeds": lambda: shuffled(False),
        "cache": cached,
    }.items():
        with o.graph(name) as g:
            g.run(build().repeat(2).batch(99).get_single_element())


def caches(o: Oracle) -> None:
    reads(o, "in memory", 1, lambda: numbers(5).shuffle(5, 1).cache().repeat(3).batch(99))
    reads(o, "errors", 6, lambda: failing(3, 1).cache().repeat(2))
    with o.graph("named, and initialised again", files={}) as g:
        count = v1.placeholder(tf.int64, [])
        iterator = v1.data.make_initializable_iterator(numbers(count).cache("./cache").batch(99))
        for size in (3, 5):
            g.run(iterator.initializer, feeds={count: size})
            g.run(iterator.get_next())


def snapshots(o: Oracle) -> None:
    def joined(shards: Any) -> Any:
        return shards.flat_map(lambda shard: shard)

    def interleaved(shards: Any) -> Any:
        return shards.interleave(lambda shard: shard, cycle_length=2)

    def sharded(reader: Any) -> Any:
        return numbers(7).snapshot("./snapshot", shard_func=lambda x: x * 7 % 5 - 1, reader_func=reader)

    reads(o, "one pass", 4, lambda: numbers(3).snapshot("./snapshot"), {})
    reads(o, "version 1", 7, lambda: stage("SnapshotDataset", numbers(3), path="./snapshot").repeat(2), {})
    reads(o, "shuffled once", 1, lambda: numbers(5).shuffle(5, 1).snapshot("./snapshot").repeat(3).batch(99), {})
    for reader in [joined, interleaved]:
        reads(o, reader.__name__, 1, lambda: sharded(reader).repeat(2).batch(99), {})
    with o.graph("initialised again", files={}) as g:
        iterator = v1.data.make_initializable_iterator(sharded(joined).batch(99))
        for _ in range(2):
            g.run(iterator.initializer)
            g.run(iterator.get_next())


def wrappers(o: Oracle) -> None:
    def texts(*values: str) -> Any:
        return tf.constant(values, tf.string, [len(values)])

    for size in (2, 0, -1, -2):
        reads(o, f"prefetch {size}", 4, lambda: failing(3, 1).prefetch(size))
    options = tf.data.Options()
    options.deterministic = True
    reads(o, "options", 3, lambda: numbers(2).with_options(options))
    optimizations = ("optimizations_enabled", "optimizations_disabled", "optimizations_default")
    table: dict[tuple[str, ...], Callable[[], dict[str, Any]]] = {
        ("ModelDataset", "FinalizeDataset", *both("NonSerializableDataset")): dict,
        ("OptimizeDataset",): lambda: {"optimizations": texts("noop_elimination")},
        ("OptimizeDatasetV2",): lambda: dict.fromkeys(optimizations, texts()),
        ("RewriteDataset",): lambda: {"rewrite_name": "noop_elimination"},
        (*both("LatencyStatsDataset"), *both("BytesProducedStatsDataset")): lambda: {"tag": "tag"},
        both("MaxIntraOpParallelismDataset"): lambda: {"max_intra_op_parallelism": 1},
        both("PrivateThreadPoolDataset"): lambda: {"num_threads": 1},
        both("AutoShardDataset"): lambda: {"num_workers": 1, "index": 0},
        both("SleepDataset"): lambda: {"sleep_microseconds": 10},
    }
    for ops, arguments in table.items():
        for op in ops:
            reads(o, op, 3, lambda: stage(op, numbers(2), **arguments()))
    for op, pool in zip(both("ThreadPoolDataset"), both("ThreadPoolHandle"), strict=True):
        reads(
            o,
            op,
            3,
            lambda: stage(op, numbers(2), thread_pool=getattr(tf.raw_ops, pool)(num_threads=1, display_name="pool")),
        )
    reads(
        o,
        "wrapped",
        3,
        lambda: source(
            "UnwrapDatasetVariant", LONG, input_handle=tf.raw_ops.WrapDatasetVariant(input_handle=variant(numbers(2)))
        ),
    )
    for op in both("ChooseFastestDataset"):
        reads(
            o,
            op,
            4,
            lambda: source(
                op, LONG, input_datasets=[variant(numbers(3)), variant(numbers(3))], num_experiments=1, **layout(LONG)
            ),
        )

    def branches() -> Any:
        doubled = function(lambda data: variant(experimental.from_variant(data, LONG).map(lambda x: 2 * x)), tf.variant)
        return stage(
            "ChooseFastestBranchDataset",
            numbers(5),
            ratio_numerator=1,
            ratio_denominator=1,
            other_arguments=[],
            num_elements_per_branch=1,
            branches=[doubled, doubled],
            other_arguments_lengths=[0, 0],
        )

    reads(o, "branches", 6, branches)
