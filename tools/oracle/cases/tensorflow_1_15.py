"""Ops that TensorFlow 1.15 runs, and that fail in 2.19 whatever their inputs."""

import tensorflow as tf

from oracle import Oracle
from oracle.pipelines import LONG_ELEMENTS, read_then_delete

ANSWERED_BY = "1.15"
OPS = tf.raw_ops


def first_top_k(o: Oracle) -> None:
    for dtype in ("float32", "float64", "int32", "int64"):
        for shape, k in (((7,), 3), ((3, 7), 1), ((2, 3, 5), 5), ((3, 4), 0), ((3,), 4)):
            o.op("TopK", o.rand(dtype, shape), k=k)


def seed_generator(o: Oracle) -> None:
    with o.graph() as g:
        seeds = OPS.AnonymousRandomSeedGenerator(seed=1, seed2=2)
        numbers = OPS.RangeDataset(start=0, stop=9, step=1, **LONG_ELEMENTS)
        shuffled = OPS.ShuffleDatasetV2(
            input_dataset=numbers, buffer_size=4, seed_generator=seeds.handle, **LONG_ELEMENTS
        )
        g.run(read_then_delete(shuffled, 18, lambda: OPS.DeleteRandomSeedGenerator(**seeds._asdict())))


def memory_cache(o: Oracle) -> None:
    with o.graph() as g:
        cache = OPS.AnonymousMemoryCache()
        numbers = OPS.RangeDataset(start=0, stop=5, step=1, **LONG_ELEMENTS)
        cached = OPS.CacheDatasetV2(input_dataset=numbers, filename="", cache=cache.handle, **LONG_ELEMENTS)
        g.run(read_then_delete(cached, 10, lambda: OPS.DeleteMemoryCache(**cache._asdict())))
