"""The ops that write over their input, whose later readers see the change."""

from typing import Any

import tensorflow as tf
from tensorflow.python.ops import inplace_ops

from oracle import Oracle

ops = tf.raw_ops
WRITES = [ops.InplaceUpdate, ops.InplaceAdd, ops.InplaceSub]


def _add(x: Any, row: Any = 0) -> Any:
    return ops.InplaceAdd(x=x, i=[row], v=[[10.0, 20.0]])


def _after(earlier: Any) -> Any:
    return tf.control_dependencies([earlier])


def rows(o: Oracle) -> None:
    for write in WRITES:
        for dtype in ["float32", "int64"] + ["string", "bool"] * (write is ops.InplaceUpdate):
            with o.graph(f"{write.__name__} of {dtype}") as g:
                x, i = ops.DeepCopy(x=o.rand(dtype, (3, 2))), g.input([2, 0])
                y = write(x=x, i=i, v=g.input(o.rand(dtype, (2, 2))))
                for numbers in [[2, 0], [-1, 4], [0]]:
                    g.run(y, feeds={i: numbers})


def on_copies(o: Oracle) -> None:
    """The helpers that copy their input first. For no row number, they write through a view."""
    for write in [inplace_ops.inplace_update, inplace_ops.inplace_add, inplace_ops.inplace_sub]:
        for rows, shape in [(None, (3, 2)), (1, (2,)), ([2, 0], (2, 2))]:
            for place, call in [("a graph", write), ("a function", tf.function(write, autograph=False))]:
                with o.graph(f"{write.__name__} of {rows} in {place}") as g:
                    x, v = g.input(o.rand("float32", (3, 2))), g.input(o.rand("float32", shape))
                    results = call(x, rows, v), call(tf.ones((3, 2)), rows, v), -x
                    g.run(results)
                    g.run(results)


def readers(o: Oracle) -> None:
    def later(x: Any) -> Any:
        with _after(_add(x)):
            return x * 3

    def earlier(x: Any) -> Any:
        tripled = x * 3
        with _after(tripled):
            return tripled, _add(x)

    def fetched(x: Any) -> Any:
        return tf.identity(x), _add(tf.identity(x)), x, tf.identity(x), tf.shape(x)

    def by_data(x: Any) -> Any:
        return _add(x) * x

    def twice(x: Any) -> Any:
        first = _add(x)
        with _after(first):
            between = x * 3
        with _after(between):
            return first, between, _add(x, 1)

    def in_a_function(x: Any) -> Any:
        return tf.function(_add)(x) * x

    def in_a_loop(x: Any) -> Any:
        return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, _add(y, i) + y), [0, x])[1]

    def in_a_branch(x: Any) -> Any:
        return tf.cond(tf.size(x) > 0, lambda: _add(x), lambda: x)

    def beside_an_equal(x: Any) -> Any:
        return _add(ops.DeepCopy(x=x)), _add(ops.DeepCopy(x=x), 1), x

    for build in [later, earlier, fetched, by_data, twice, in_a_function, in_a_loop, in_a_branch, beside_an_equal]:
        for source in ["a product", "Empty"]:
            with o.graph(f"{build.__name__}, of {source}") as g:
                x = g.input(o.rand("float32", (3, 2)), [3, 2]) * 2
                results = build(ops.Empty(shape=[3, 2], dtype="float32", init=True) if source == "Empty" else x)
                g.run(results)
                g.run(results)
    with o.graph("in a loop of TensorFlow 1") as g:
        tf.compat.v1.disable_control_flow_v2()
        g.run(in_a_loop(g.input(o.rand("float32", (3, 2)), [3, 2]) * 2))
        tf.compat.v1.enable_control_flow_v2()
