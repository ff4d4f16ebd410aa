"""`jit_compile=True`, where XLA's answers are not those of TensorFlow's own kernels."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from common import MODEL, Call, Rng, main, normal, recipe, sized


@recipe
def jit_ids(rng: Rng) -> list[Call]:
    """XLA clamps an id that is out of range."""
    module = tf.Module()
    module.table = tf.Variable(normal(rng, 20, 6))

    @tf.function(input_signature=[tf.TensorSpec((None, 3), tf.int32, name="ids")], jit_compile=True)
    def score(ids: tf.Tensor) -> dict[str, tf.Tensor]:
        pooled = tf.reduce_mean(tf.gather(module.table, ids), axis=1)
        return {"pooled": pooled, "best": tf.math.top_k(pooled, 2).indices}

    tf.saved_model.save(module, MODEL, signatures=score)
    calls = sized(lambda n: {"ids": rng.randint(0, 20, (n, 3)).astype(np.int32)}, 1, 12)
    return [*calls, Call("id_out_of_range", {"ids": np.int32([[0, 20, 3], [-1, 5, 99]])})]


@recipe
def jit_seeded(rng: Rng) -> list[Call]:
    """A decoder of seeded normal noise. XLA draws other numbers from a seed."""
    module = tf.Module()
    module.kernel = tf.Variable(normal(rng, 4, 6))
    specs = [tf.TensorSpec((None, 4), name="mean"), tf.TensorSpec((2,), tf.int32, name="seed")]

    @tf.function(input_signature=specs, jit_compile=True)
    def decode(mean: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"sample": tf.tanh((mean + tf.random.stateless_normal(tf.shape(mean), seed)) @ module.kernel)}

    tf.saved_model.save(module, MODEL, signatures=decode)
    return sized(lambda n: {"mean": normal(rng, n, 4), "seed": np.int32([n, 7])}, 1, 3, 20)


if __name__ == "__main__":
    main()
