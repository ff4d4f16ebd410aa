"""The `Quantized*` ops, whose tensors come with a minimum and a maximum."""

import itertools
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import gen_math_ops, gen_nn_ops

from oracle import Const, Oracle, array

LEVELS = {"quint8": (0, 256), "qint8": (-128, 128), "qint32": (-(1 << 31), 1 << 31)}


def _levels(o: Oracle, *shape: int, dtype: str = "quint8") -> Any:
    return o.rand(dtype, shape, *LEVELS[dtype])


def _range(o: Oracle) -> list[float]:
    return [float(o.rng.uniform(-9, 0)), float(o.rng.uniform(0.1, 9))]


def _ranges(o: Oracle) -> list[list[float]]:
    """Around zero, from it, above it, below it, and so far from it that its level is huge."""
    return [_range(o), [0.0, 6.0], [0.5, 2.0], [-3.0, -1.0], [1000.0, 1000.25]]


def elementwise(o: Oracle) -> None:
    shapes = [((19,), (19,)), ((), (2, 9)), ((2, 9), (1,)), ((), ()), ((2, 3, 5), (5,)), ((4,), (3, 4)), ((2,), (3,))]
    for op in ["QuantizedAdd", "QuantizedMul"]:
        for x, y in shapes:
            o.op(op, _levels(o, *x), _levels(o, *y), *_range(o), *_range(o))
        for limits in [*_ranges(o), [1.0, 1.0]]:
            o.op(op, _levels(o, 20), _levels(o, 20), *limits, *_range(o))
    for dtype in ["quint8", "qint8"]:
        for limits in [*_ranges(o), [0.0, 0.0]]:
            x, bias = _levels(o, 2, 3, 9, dtype=dtype), _levels(o, 9, dtype=dtype)
            o.op("QuantizedBiasAdd", x, bias, *limits, *_range(o), out_type="qint32")
    for x, bias in [((3,), (3,)), ((2, 3), (1,)), ((2, 3), (1, 3))]:
        o.op("QuantizedBiasAdd", _levels(o, *x), _levels(o, *bias), 0.0, 1.0, 0.0, 1.0, out_type="qint32")
    for op, dtype in itertools.product(["QuantizedRelu", "QuantizedRelu6"], ["quint8", "qint32"]):
        for limits in [*_ranges(o), [-20.0, 20.0], [1.0, 1.0]]:
            o.op(op, _levels(o, 2, 11, dtype=dtype), *limits, out_type=dtype)
        o.op(op, _levels(o, 2, dtype=dtype), [0.0, 0.0], 1.0, out_type=dtype)


def requantize(o: Oracle) -> None:
    for limits, reach in itertools.product([*_ranges(o), [-5e4, 5e4], [0.0, 0.0]], [1 << 17, 1 << 31]):
        x = o.rand("qint32", (3, 7), -reach, reach)
        o.op("RequantizationRange", x, *limits)
        o.op("QuantizeDownAndShrinkRange", x, *limits, out_type="quint8")
        for dtype in ["quint8", "qint8"]:
            o.op("Requantize", x, *limits, *_range(o), out_type=dtype)
    for wanted in [(0.0, 0.0), (1.0, 2.0), (-1.0, -2.0), (-2.0, -1.0)]:
        o.op("Requantize", _levels(o, 9, dtype="qint32"), -3.0, 3.0, *wanted, out_type="quint8")
    # Around a step between two results, where it shows that TensorFlow rounds large levels.
    o.op(
        "Requantize", o.rand("qint32", (40,), (1 << 30) - 200, (1 << 30) + 200), -1.0, 1.0, 0.0, 1.0, out_type="quint8"
    )
    o.op("Requantize", _levels(o, 0, dtype="qint32"), -3.0, 3.0, -1.0, 1.0, out_type="quint8")


def products(o: Oracle) -> None:
    for flip_a, flip_b in itertools.product([False, True], repeat=2):
        a, b = _levels(o, 3, 5), _levels(o, 5, 19)
        flips = {"transpose_a": flip_a, "transpose_b": flip_b}
        o.op("QuantizedMatMul", a.T if flip_a else a, b.T if flip_b else b, *_range(o), *_range(o), **flips)
    for limits in [*_ranges(o), [1.0, 1.0]]:
        o.op("QuantizedMatMul", _levels(o, 2, 7), _levels(o, 7, 3), *limits, *_range(o))
    # Sums that a float32 cannot hold.
    o.op("QuantizedMatMul", o.rand("quint8", (2, 900), 250, 256), o.rand("quint8", (900, 3), 250, 256), 0, 1, 0, 1)
    o.op("QuantizedMatMul", _levels(o, 2, 3), _levels(o, 2, 3), 0.0, 1.0, 0.0, 1.0)

    for padding, stride, size in itertools.product(["SAME", "VALID"], [1, 2, 5], [(1, 1), (3, 2)]):
        x, weights = _levels(o, 2, 10, 7, 2), _levels(o, *size, 2, 3)
        o.op("QuantizedConv2D", x, weights, *_range(o), *_range(o), strides=[1, stride, stride, 1], padding=padding)
    x, weights, ones = _levels(o, 1, 3, 4, 3), _levels(o, 3, 3, 3, 17), [1, 1, 1, 1]
    for limits in _ranges(o):
        o.op("QuantizedConv2D", x, weights, *limits, *_range(o), strides=ones, padding="SAME")
    o.op("QuantizedConv2D", x, weights, 0, 1, 0, 1, strides=[1, 1, 2, 1], padding="SAME")
    o.op("QuantizedConv2D", x, weights, 0, 1, 0, 1, strides=ones, dilations=[1, 2, 2, 1], padding="SAME")
    o.op("QuantizedConv2D", x, _levels(o, 1, 1, 2, 2), 0, 1, 0, 1, strides=ones, padding="SAME")


def images(o: Oracle) -> None:
    for op, dtype in itertools.product(["QuantizedAvgPool", "QuantizedMaxPool"], ["quint8", "qint8"]):
        for padding, stride, depth in [("SAME", 1, 2), ("SAME", 2, 17), ("VALID", 2, 3)]:
            window = {"ksize": [1, 3, 2, 1], "strides": [1, stride, stride, 1], "padding": padding}
            o.op(op, _levels(o, 2, 5, 3, depth, dtype=dtype), *_range(o), **window)
        o.op(op, _levels(o, 2, 2, dtype=dtype), 0.0, 1.0, **window)
    for x in [_levels(o, 2, 3, 4, 2), _levels(o, 1, 3, 4, 3, dtype="qint32"), o.rand("float32", (1, 3, 4, 1))]:
        for size, grid in itertools.product([[5, 7], [2, 1], [3, 4]], ["", "align_corners", "half_pixel_centers"]):
            o.op("QuantizedResizeBilinear", x, Const(size), *_range(o), **({grid: True} if grid else {}))
    o.op("QuantizedResizeBilinear", _levels(o, 1, 2, 2, 1), [0, 2], 0.0, 1.0)


def normalization(o: Oracle) -> None:
    op = "QuantizedBatchNormWithGlobalNormalization"
    for scales, depth in [(False, 3), (True, 3), (True, 2)]:
        x, variance = [_levels(o, 2, 2, 3, 3), *_range(o)], [_levels(o, depth), 0.0, 4.0]
        mean, beta, gamma = ([_levels(o, depth), *_range(o)] for _ in range(3))
        attrs = {"out_type": "qint32", "variance_epsilon": 0.001, "scale_after_normalization": scales}
        o.op(op, *x, *mean, *variance, *beta, *gamma, **attrs)
    for shape in [(2, 3, 4, 3), (1, 5, 2, 16), (1, 1, 1, 2)]:
        o.op("QuantizedInstanceNorm", _levels(o, *shape), *_range(o))
        given = {"output_range_given": True, "given_y_min": -1.0, "given_y_max": 1.5}
        o.op("QuantizedInstanceNorm", _levels(o, *shape), *_range(o), variance_epsilon=0.1, **given)
    o.op("QuantizedInstanceNorm", _levels(o, 1, 2, 2, 1), 1.0, 1.0)
    o.op("QuantizedInstanceNorm", _levels(o, 1, 2, 2, 1), 0.0, 1.0, output_range_given=True)


def moves(o: Oracle) -> None:
    for dtype in ["quint8", "qint32"]:
        x, y = _levels(o, 2, 3, 4, dtype=dtype), _levels(o, 2, 5, 4, dtype=dtype)
        o.op("QuantizedReshape", x, Const([4, -1]), *_range(o))
        o.op("QuantizedReshape", x, array([5], "int64"), *_range(o))
        for low, high in [*_ranges(o), [-9.0, 9.0]]:
            o.op("QuantizedConcat", Const(1), [x, y, x], [low, -1.0, low], [high, 2.0, high])
        for axis in [0, 2, -1, 3]:
            o.op("QuantizedConcat", axis, [x, x], [0.0, 0.0], [1.0, 3.0])
        o.op("QuantizedConcat", 0, [x, y], [0.0, 0.0], [1.0, 3.0])


def network(o: Oracle) -> None:
    ops = tf.raw_ops

    def weights(*shape: int) -> Any:
        return ops.QuantizeV2(input=o.rand("float32", shape), min_range=-3.0, max_range=3.0, T=tf.quint8)

    def narrowed(x: Any, low: Any, high: Any) -> Any:
        return ops.QuantizeDownAndShrinkRange(input=x, input_min=low, input_max=high, out_type=tf.quint8)

    with o.graph("a convolution, a bias, a pool and a dense layer") as g:
        images = g.input(o.rand("float32", (2, 6, 6, 3)), [None, 6, 6, 3])
        x = ops.QuantizeV2(input=images, min_range=-3.0, max_range=3.0, T=tf.quint8, mode="MIN_FIRST")
        w, b, dense = weights(3, 3, 3, 4), weights(4), weights(36, 5)
        x = narrowed(*gen_nn_ops.quantized_conv2d(x[0], w[0], *x[1:], *w[1:], [1, 1, 1, 1], "SAME"))
        x = narrowed(*gen_nn_ops.quantized_bias_add(x[0], b[0], *x[1:], *b[1:], tf.qint32))
        x = gen_nn_ops.quantized_max_pool(*gen_nn_ops.quantized_relu(*x), [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
        x = ops.QuantizedReshape(tensor=x[0], shape=[-1, 36], input_min=x[1], input_max=x[2])
        g.run(list(gen_math_ops.quantized_mat_mul(x[0], dense[0], *x[1:], *dense[1:])))
