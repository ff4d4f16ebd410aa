"""Graphs that the compiler gives a kernel of their own, and graphs that only look like them."""

import itertools
import math
from typing import Any

import numpy as np
import tensorflow as tf

from oracle import Oracle, array, special

v1 = tf.compat.v1


def _weights(o: Oracle, *shape: int, dtype: str = "float32") -> Any:
    return tf.constant(o.rand(dtype, shape, -1, 1))


def transposed_convolutions(o: Oracle) -> None:
    windows = [(4, 2, "SAME"), (3, 2, "SAME"), (3, 1, "VALID"), (2, 3, "VALID"), (1, 1, "SAME")]
    for (size, stride, padding), channels in itertools.product(windows, [1, 3, 9]):
        with o.graph(f"{channels} channels, {size} by {stride}, {padding}") as g:
            reach = stride if padding == "SAME" else size
            shape = [2, stride + reach, 2 * stride + reach, channels]
            x, sizes = g.input(o.rand("float32", (2, 2, 3, 5))), g.input(shape)
            y = tf.raw_ops.Conv2DBackpropInput(
                input_sizes=sizes,
                filter=_weights(o, size, size, channels, 5),
                out_backprop=x,
                strides=[1, stride, stride, 1],
                padding=padding,
            )
            y = tf.nn.leaky_relu(tf.nn.bias_add(y, _weights(o, channels)) + g.input(o.rand("float32", tuple(shape))))
            g.run(y)
            for other in [shape[1:3], [3, *shape[1:]], [2, 40, 40, channels], shape[1:]]:
                g.run(y, feeds={sizes: other})
    with o.graph("weights of rank 4 for a transposed product") as g:
        weights = tf.reshape(_weights(o, 6), v1.placeholder_with_default([1, 1, 2, 3], [None]))
        g.run(tf.raw_ops.MatMul(a=g.input(o.rand("float32", (2, 3))), b=weights, transpose_b=True))


def convolutions_in_one_dimension(o: Oracle) -> None:
    for op, axis in itertools.product([tf.raw_ops.Conv2D, tf.raw_ops.DepthwiseConv2dNative], [-3, 1, 2, 0]):
        with o.graph(f"{op.__name__}, squeezed along {axis}") as g:
            x = g.input(o.rand("float32", (2, 1, 5, 1)))
            y = tf.squeeze(op(input=x, filter=_weights(o, 1, 3, 1, 4), strides=[1] * 4, padding="VALID"), [axis])
            y = tf.nn.relu(tf.nn.bias_add(y, _weights(o, 4)) * _weights(o, 1, 1, 4))
            for shape in [(2, 1, 5, 1), (1, 2, 3, 1), (0, 1, 4, 1)]:
                g.run(y, feeds={x: o.rand("float32", shape)})


def reshapes_before_a_bias(o: Oracle) -> None:
    with o.graph("a product, a Reshape, a bias and a residual") as g:
        x, sizes = g.input(o.rand("float32", (6, 3))), g.input([2, 3, 4])
        bias, residual = g.input(o.rand("float32", (4,))), g.input(o.rand("float32", (2, 3, 4)))
        product = tf.reshape(tf.matmul(x, _weights(o, 3, 4)), sizes)
        y = tf.tanh(tf.raw_ops.BiasAdd(value=product, bias=bias) + residual)
        g.run(y)
        for shape in [(6, 2, 2), (3, 8), (4, 6), (1, 24), (24, 1), (24,), (5, 4), (-1, 3, 2)]:
            operands = {bias: o.rand("float32", shape[-1:]), residual: o.rand("float32", shape[1:])}
            g.run(y, feeds={sizes: list(shape), **operands})
        g.run(y, feeds={x: o.rand("float32", (0, 3)), sizes: [0, 3, 4], residual: o.rand("float32", ())})
    with o.graph("a bias for heads and features, and then one for features") as g:
        heads = tf.einsum("abc,cde->abde", g.input(o.rand("float32", (1, 1, 3))), _weights(o, 3, 4, 8))
        g.run(tf.nn.bias_add(heads + _weights(o, 4, 8), _weights(o, 8)))


def gelu(o: Oracle) -> None:
    root = math.sqrt(2)
    with o.graph("spellings of GELU, and near misses") as g:
        x, other = g.input(o.rand("float32", (3, 7), -6, 6)), g.input(o.rand("float32", ()))
        forms = [
            0.5 * x * tf.math.erfc(-x / root),
            0.5 * x * (1 + tf.math.erf(x / root)),
            x * (0.5 * (tf.math.erf(x * (1 / root)) + 1)),
            0.5 * x * tf.math.erfc(x / root),
            0.5 * x * (2 + tf.math.erf(x / root)),
            0.51 * x * (1 + tf.math.erf(x / root)),
            0.5 * x * (1 + tf.math.erf(x / 1.4)),
            0.5 * other * (1 + tf.math.erf(x / root)),
            tf.constant([[[0.5]]]) * x * (1 + tf.math.erf(x / root)),
        ]
        for y in forms:
            g.run(y)
        g.run(forms[0], feeds={x: special("float32")})
        g.run(tf.nn.gelu(tf.matmul(x, _weights(o, 7, 5)) + _weights(o, 5)))


def products_of_bytes(o: Oracle) -> None:
    shapes = [((5, 3), (3, 2)), ((2, 35, 131), (131, 19)), ((2, 1, 1, 4), (3, 4, 260)), ((1, 4), (1, 1, 4, 3))]
    for x, y in [*shapes, ((0, 3), (3, 2)), ((2, 0), (0, 2)), ((2, 3), (4, 2)), ((3,), (3, 2)), ((2, 1, 1), (3, 1, 1))]:
        o.op("BatchMatMulV3", o.rand("int8", x, -128, 128), o.rand("int8", y, -128, 128), Tout=tf.int32)


def half_precision(o: Oracle) -> None:
    for dtype in ["float16", "bfloat16"]:
        with o.graph(f"layers of {dtype}") as g:
            x = g.input(o.rand(dtype, (4, 3)))
            product = tf.matmul(x, _weights(o, 3, 6, dtype=dtype))
            hidden = tf.nn.relu(product + _weights(o, 6, dtype=dtype))
            g.run(hidden, product, tf.shape(hidden))
            left, right = tf.split(tf.cast(tf.cast(hidden, tf.float32) * 0.5, dtype), 2, 1)
            g.run(tf.nn.softmax(tf.matmul(left, right, transpose_b=True)), tf.abs(left))
            g.run(hidden, feeds={x: o.rand(dtype, (4, 2))})
        with o.graph(f"rounding of {dtype} that a model relies on") as g:
            product = tf.matmul(g.input(array([[1, 2]], dtype)), tf.constant(array([[1, 0], [1, 2]], dtype)))
            g.run(tf.nn.softmax(product + g.input(array([[-30_000, -30_000]], dtype))))
            g.run(tf.equal(product + tf.constant(2**-13, dtype), product))
            g.run(tf.cast(tf.nn.leaky_relu(product / -7, 0.3) * 1.1 + 0.37, tf.float32))
            g.run(tf.cast(tf.sigmoid(product / -7), tf.float32))
            g.run(tf.floor(product - tf.constant(2**-13, dtype)))


def _recur(x: Any, weights: Any, steps: Any, use: str) -> Any:
    """Unless `use` is "product", the weights have another use that keeps them from being packed."""

    def step(i: Any, state: Any, w: Any) -> Any:
        state = tf.tanh(tf.nn.bias_add(x + tf.raw_ops.MatMul(a=state, b=w), tf.range(5.0) / 9))
        return i + 1, state + w[0] if use == "slice" else state, w * 0.5 if use == "change" else w

    def goes_on(i: Any, _: Any, w: Any) -> Any:
        return (i < steps) & (tf.size(w) > 0) if use == "condition" else i < steps

    _, state, last = tf.while_loop(goes_on, step, (0, x, weights))
    return state + last[0] if use == "result" else state


def weights_in_loops(o: Oracle) -> None:
    for use, form in itertools.product(["product", "slice", "change", "condition", "result"], ["While", "frame"]):
        with o.graph(f"{use} in a {form}") as g:
            x, steps = g.input(o.rand("float32", (2, 5))), g.input(3)
            variable = tf.Variable(o.rand("float32", (5, 5), -0.5, 0.5))
            weights = variable.read_value()
            if form == "frame":
                v1.disable_control_flow_v2()
            results = [_recur(x, weights, steps, use)]
            results += [tf.while_loop(lambda i, _: i < steps, lambda i, y: (i + 1, tf.tanh(y @ weights)), (0, x))[1]]  # noqa: B023
            v1.enable_control_flow_v2()
            for write in [variable.initializer, variable.assign(variable * -2).op]:
                g.run(write)
                for result in results:
                    g.run(result)
            for feeds in [{steps: 0}, {x: o.rand("float32", (1, 5))}, {x: o.rand("float32", (2, 4))}]:
                g.run(results[0], feeds=feeds)


def control_edges_from_weights(o: Oracle) -> None:
    with o.graph("a frozen layer") as g:
        x, weights = g.input(o.rand("float32", (2, 3))), tf.identity(_weights(o, 3, 4))
        product, index = tf.matmul(x, weights), g.input(0)
        with tf.control_dependencies([weights, product, tf.gather(weights, index)]):
            y = tf.identity(tf.nn.relu(product))
        g.run(y)
        g.run(y, feeds={index: 9})


def a_failure_before_a_write(o: Oracle) -> None:
    with o.graph("a product that a write waits for") as g:
        x, count = g.input(o.rand("float32", (2, 3))), tf.Variable(0.0)
        product = tf.matmul(x, _weights(o, 3, 4))
        with tf.control_dependencies([product]):
            y = product + count.assign_add(1)
        g.run(count.initializer)
        g.run(y, feeds={x: o.rand("float32", (2, 5))})
        g.run(y)


def zeros_that_meet_infinite_weights(o: Oracle) -> None:
    for odd in [1, np.inf, np.nan]:
        weights = np.ones((128, 64), "float32")
        weights[70, 3] = odd
        with o.graph(f"a weight of {odd}") as g:
            g.run(tf.matmul(g.input(np.eye(2, 128, dtype="float32")), tf.constant(weights)))
