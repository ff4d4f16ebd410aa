"""Functions with `jit_compile=True`, where XLA's answers are not those of TensorFlow's kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from oracle import Oracle, array

_RAW = tf.raw_ops
_SHAPES: tuple[list[int], ...] = ([], [3, 5], [3, 4, 2])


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


def _awkward(dtype: str) -> Any:
    n, inf = np.nan, np.inf
    rows = [[1, n, 3, 3, n], [n, 1, 2, 2, 0], [-0.0, 0, -0.0, 0, -1], [n] * 5, [-inf] * 5, [-n, 1, n, -inf, inf]]
    return array(rows, dtype)


def extremes(o: Oracle) -> None:
    for dtype in ("float32", "float64", "float16"):
        x = _awkward(dtype)
        _compiled(o, f"top k {dtype}", lambda x: [tf.math.top_k(x, k, sorted=k != 3) for k in (0, 1, 3, 5)], x)
        _compiled(o, f"places {dtype}", lambda x: [f(x, a) for f in (tf.argmax, tf.argmin) for a in (0, -1)], x)
        _compiled(o, f"max {dtype}", lambda x: [tf.reduce_max(x, a) for a in (0, 1, None)], x)
        _compiled(o, f"min {dtype}", lambda x: [tf.reduce_min(x, 1), tf.reduce_min(x[:, :1], 1)], x)
    _compiled(o, "top k of integers", lambda x: tf.math.top_k(x, 3, sorted=False), array([1, 3, 2, 3, 3, 9], "int32"))
    for reduce in (tf.math.unsorted_segment_max, tf.math.unsorted_segment_min):
        _compiled(o, reduce.__name__, partial(reduce, num_segments=3), _awkward("float32")[:4], [0, 0, 1, 1])


def limits(o: Oracle) -> None:
    x, y = array([np.nan, 1, np.nan, 9, -3], "float32"), array([1, np.nan, np.nan, 2, 2], "float32")
    # Each is compiled alone, since XLA takes maximum(x, y) and maximum(y, x) for the same.
    functions: dict[str, Callable[..., Any]] = {
        "maximum": tf.maximum,
        "minimum": tf.minimum,
        "constant first": lambda x, _: tf.maximum(0.5, x),
        "constant second": lambda x, _: tf.maximum(x, 0.5),
        "relu": lambda x, _: tf.nn.relu(x),
        "relu6": lambda x, _: tf.nn.relu6(x),
        "capped relu": lambda x, _: tf.minimum(tf.nn.relu(x), 2.0),
        "clip": lambda x, _: tf.clip_by_value(x, -1.0, 2.0),
        "clip from below": lambda x, _: tf.minimum(tf.maximum(x, -1.0), 2.0),
        "clip to tensors": lambda x, y: tf.clip_by_value(x, y, y + 1),
        "raw clip": lambda x, y: _RAW.ClipByValue(t=x, clip_value_min=y, clip_value_max=y + 1),
        "crossed clip": lambda x, y: _RAW.ClipByValue(t=x, clip_value_min=y, clip_value_max=y - 1),
    }
    for name, function in functions.items():
        _compiled(o, f"limits {name}", function, x, y)


def divisions(o: Oracle) -> None:
    for dtype in ("int8", "uint8", "int32", "uint32", "int64"):
        ops = [_RAW.Div, _RAW.TruncateDiv, _RAW.FloorDiv, _RAW.FloorMod]
        ops += [_RAW.Mod, _RAW.TruncateMod] if dtype in ("int32", "int64") else []
        x = np.array([[7], [-7], [0], [6], [np.iinfo(dtype).min]]).astype(dtype)
        y = np.array([0, -1, 3, -3]).astype(dtype)
        _compiled(o, f"divide {dtype}", partial(lambda ops, x, y: [op(x=x, y=y) for op in ops], ops), x, y)


def shifts(o: Oracle) -> None:
    for dtype in ("int8", "uint16", "int32", "uint32", "int64"):
        x = np.array([[7], [-3], [0]]).astype(dtype)
        y = np.array([0, 3, 7, 8, 31, 32, 63, 64, -27]).astype(dtype)
        _compiled(o, f"shift {dtype}", lambda x, y: [_RAW.LeftShift(x=x, y=y), _RAW.RightShift(x=x, y=y)], x, y)


def lists(o: Oracle) -> None:
    def read_and_write(rows: Any, i: Any) -> list[Any]:
        items = _RAW.TensorListFromTensor(tensor=rows, element_shape=[2])
        element = {"element_shape": [2], "element_dtype": tf.float32}
        written = _RAW.TensorListSetItem(input_handle=items, index=i, item=[8.0, 9.0])
        return [
            _RAW.TensorListGetItem(input_handle=items, index=i, **element),
            _RAW.TensorListGather(input_handle=items, indices=[i, 1], **element),
            _RAW.TensorListStack(input_handle=written, **element),
        ]

    for index in (-1, 1, 7):
        _compiled(o, f"list at {index}", read_and_write, o.rand("float32", (3, 2)), index)


def rows_out_of_range(o: Oracle) -> None:
    ids, rows = array([-1, 2, 7, 0], "int32"), o.rand("float32", (4, 2), 1, 2)
    for name in ("Sum", "Prod", "Min", "Max"):
        op = getattr(_RAW, f"Segment{name}V2")
        reduce = partial(lambda op, x, i: op(data=x, segment_ids=i, num_segments=3), op)
        _compiled(o, f"sorted {name}", reduce, rows, np.sort(ids))

    def scatter(name: str, variable: Any, i: Any, updates: Any) -> Any:
        getattr(_RAW, f"ResourceScatter{name}")(resource=variable.handle, indices=i, updates=updates)
        return variable.read_value()

    for name in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max"):
        with o.graph(f"scatter {name}") as g:
            variable = tf.Variable(o.rand("float32", (3, 2), 1, 2))
            compiled = tf.function(partial(scatter, name, variable), jit_compile=True, autograph=False)
            results = [compiled(g.input(ids, [4]), g.input(u, np.shape(u))) for u in (rows, np.float32(1.5))]
            g.run(variable.initializer)
            for result in results:
                g.run(result)
                g.run(variable.read_value())
