"""Functions with `jit_compile=True`, where XLA's answers are not those of TensorFlow's kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from oracle import Oracle, array

_RAW = tf.raw_ops
_SHAPES = ([], [3, 5], [3, 4, 2])


def _compiled(o: Oracle, name: str, function: Callable[..., Any], *values: Any) -> None:
    with o.graph(name) as g:
        inputs = [g.input(value, np.shape(value)) for value in values]
        g.run(*tf.nest.flatten(tf.function(lambda *x: function(*x), jit_compile=True, autograph=False)(*inputs)))


def _in_shapes(draw: Callable[..., Any], seed: Any) -> list[Any]:
    return [draw(shape=shape, seed=seed) for shape in _SHAPES]


def seeds(o: Oracle) -> None:
    for seed in (array([3, 7], "int32"), array([-3, 7], "int32"), array([2**40 + 1, -(2**35) - 9], "int64")):
        _compiled(o, f"key of {seed}", lambda s: list(_RAW.StatelessRandomGetKeyCounterAlg(seed=s)), seed)
        _compiled(o, f"old form of {seed}", lambda s: _RAW.StatelessRandomNormal(shape=[3], seed=s), seed)


def distributions(o: Oracle) -> None:
    seed, r = array([5, 11], "int32"), tf.random
    floats = ("float32", "float64", "bfloat16", "float16")
    for alg in ("auto_select", "threefry"):
        draws = {f"uniform {t}": partial(r.stateless_uniform, dtype=t) for t in floats}
        draws |= {f"normal {t}": partial(r.stateless_normal, dtype=t) for t in floats}
        draws |= {f"truncated {t}": partial(r.stateless_truncated_normal, dtype=t) for t in floats[:3]}
        draws |= {t: partial(r.stateless_uniform, minval=-4, maxval=999, dtype=t) for t in ("int32", "int64")}
        draws["bits"] = partial(r.stateless_uniform, minval=None, dtype="uint32")
        for name, draw in draws.items():
            _compiled(o, f"{name} {alg}", partial(_in_shapes, partial(draw, alg=alg)), seed)
    _compiled(o, "dropout", lambda s: tf.nn.experimental.stateless_dropout(tf.ones((3, 5)), 0.4, s), seed)
    for dtype in floats[:2]:
        logits = o.rand(dtype, (3, 6), -1, 1)
        _compiled(o, f"classes {dtype}", lambda x, s: [r.stateless_categorical(x, n, s) for n in (1, 5)], logits, seed)


def generators(o: Oracle) -> None:
    for alg in ("philox", "threefry"):
        with o.graph(f"generator {alg}") as g:
            generator = tf.random.Generator.from_seed(7, alg=alg)
            drawn = tf.function(partial(generator.normal, (2, 3)), jit_compile=True, autograph=False)()
            g.run(generator.state.initializer)
            g.run(drawn)
            g.run(drawn)


def casts(o: Oracle) -> None:
    targets = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
    for dtype in ("float16", "bfloat16", "float32", "float64"):
        values = array([np.nan, np.inf, -np.inf, 6e4, -6e4, 300, -1.5, 2.5], dtype)
        _compiled(o, f"cast {dtype}", lambda x: [tf.cast(x, target) for target in targets], values)


def indices(o: Oracle) -> None:
    table, rows = o.rand("float32", (3, 4)), o.rand("float32", (3,))
    ids = array([[-1, 9], [2, 1], [3, -7]], "int32")
    _compiled(o, "gather", lambda t, i: [tf.gather(t, i), tf.gather(t, i, axis=-1)], table, ids)
    _compiled(o, "gather in batches", lambda t, i: tf.gather(t, i, batch_dims=1), table, ids)
    _compiled(o, "gather_nd", tf.gather_nd, table, ids)
    _compiled(o, "one_hot", lambda i: tf.one_hot(i, 3), ids)
    _compiled(o, "scatter_nd", lambda i, u: tf.scatter_nd(i, u, (3, 4)), ids, rows)
    for scatter in (tf.tensor_scatter_nd_update, tf.tensor_scatter_nd_add, tf.tensor_scatter_nd_max):
        _compiled(o, scatter.__name__, scatter, table, ids, rows)
    _compiled(o, "segments", lambda t, i: tf.math.unsorted_segment_sum(t, i[:, 0], 3), table, ids)


def checks(o: Oracle) -> None:
    def checked(x: Any) -> Any:
        with tf.control_dependencies([tf.debugging.Assert(x[0] > 0, [x])]):
            return tf.debugging.check_numerics(x, "x") + 1

    _compiled(o, "checks", checked, array([-1, np.inf], "float32"))
