"""An op that TensorFlow 2.3 runs, and that fails in 2.19 whatever its inputs."""

import tensorflow as tf

from oracle import Oracle
from oracle.pipelines import LONG_ELEMENTS, read_then_delete

ANSWERED_BY = "2.3"
OPS = tf.raw_ops


def seed_generator(o: Oracle) -> None:
    with o.graph() as g:
        seeds = OPS.AnonymousSeedGenerator(seed=1, seed2=2, reshuffle=True)
        numbers = OPS.RangeDataset(start=0, stop=9, step=1, **LONG_ELEMENTS)
        shuffled = OPS.ShuffleDatasetV2(
            input_dataset=numbers, buffer_size=4, seed_generator=seeds.handle, **LONG_ELEMENTS
        )
        g.run(read_then_delete(shuffled, 18, lambda: OPS.DeleteSeedGenerator(**seeds._asdict())))
