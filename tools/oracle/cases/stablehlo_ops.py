"""Each op of StableHLO, within XlaCallModule."""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from oracle import Oracle, array, special
from oracle.stablehlo import traced, written

F32 = "float32"


def _each(*functions: Any) -> Any:
    return lambda *x: [function(*x) for function in functions]


def real_functions(o: Oracle) -> None:
    exact = _each(lax.abs, lax.neg, lax.ceil, lax.floor, lax.sign, lax.is_finite, lax.round, jnp.rint, jax.nn.relu)
    smooth = _each(lax.exp, lax.expm1, lax.sin, lax.cos, lax.tanh, lax.logistic, lax.cbrt, lax.erf, lax.erfc, lax.atan)
    positive = _each(lax.log, lax.log1p, lax.sqrt, lax.rsqrt, lax.tan, lambda x: x**x, lax.erf_inv, lax.lgamma)
    binary = _each(lax.add, lax.sub, lax.mul, lax.div, lax.max, lax.min, lax.rem, lax.atan2, lax.lt, lax.ge, lax.ne)
    for dtype in (F32, "float64", "float16", "bfloat16"):
        traced(o, f"exact {dtype}", exact, np.concatenate([special(dtype), array([0.5, -1.5, 2.5], dtype)]))
        traced(o, f"smooth {dtype}", smooth, o.rand(dtype, (9,)))
        traced(o, f"binary {dtype}", binary, o.rand(dtype, (2, 5)), o.rand(dtype, (2, 5)))
    traced(o, "positive", positive, o.rand(F32, (9,), 0.1, 0.9))
    traced(o, "NaN", _each(lax.eq, lax.ne, lax.le), special(F32), special(F32)[::-1])
    traced(o, "clamp", lambda x, y: [lax.clamp(np.float32(-1), x, y), jax.nn.relu6(x * 4)], *o.rand(F32, (2, 9)))
    narrowed = [functools.partial(lax.reduce_precision, exponent_bits=e, mantissa_bits=m) for e, m in ((5, 10), (8, 7))]
    traced(o, "reduce_precision", _each(*narrowed), array([1.00391, 7e4, 1e-6, -0.3337, np.nan], F32))


def rounding_of_halves(o: Oracle) -> None:
    def function(x: Any, y: Any) -> list[Any]:
        results = [x * y, x * y + x, (x * y).T, x @ y, x @ y + x, x / 3, jax.nn.sigmoid(x), jax.nn.relu(x - y)]
        return [result.astype(F32) for result in results]

    traced(o, "bfloat16", function, *o.rand("bfloat16", (2, 4, 4)))


def integer_functions(o: Oracle) -> None:
    binary = _each(lax.add, lax.sub, lax.mul, lax.div, lax.rem, lax.max, lax.min, lax.gt, jnp.bitwise_and)
    shifts = _each(lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic, jnp.bitwise_or, jnp.bitwise_xor)
    unary = _each(lax.neg, lax.bitwise_not, lax.population_count, lax.clz, lax.sign, lambda x: x >> 3, lambda x: x // 3)
    for dtype in ("int8", "uint16", "int32", "uint32", "int64", "uint64"):
        limits = np.iinfo(dtype)
        x = np.array([limits.min, limits.max, 0, 1, 7, limits.max - 5, 100, limits.min + 9], dtype)
        y = np.array([-1, 2, 0, 0, 64, 7, 33, 3]).astype(dtype)
        traced(o, dtype, lambda x, y: [binary(x, y), shifts(x, y), unary(x)], x, y)
    logic = _each(jnp.logical_and, jnp.logical_or, jnp.logical_xor, lax.max, lax.lt, lambda x, _: ~x)
    traced(o, "bool", logic, *o.rand("bool", (2, 11)))
    text = """func.func @main(%x: tensor<6xi32>, %y: tensor<6xi32>) -> tensor<6xi32> {
        %0 = stablehlo.power %x, %y : tensor<6xi32>  return %0 : tensor<6xi32> }"""
    written(o, "power", text, [array([2, -3, 1, -1, 5, 7], "int32"), array([5, 3, -2, 3, -1, 0], "int32")], ["int32"])


def complex_numbers(o: Oracle) -> None:
    def function(x: Any, y: Any) -> list[Any]:
        z = lax.complex(x, y)
        return [z * z / (z + 1), jnp.abs(z), jnp.real(z), jnp.imag(z), jnp.exp(z), jnp.sqrt(z), z @ z.conj().T]

    def transforms(x: Any) -> list[Any]:
        return [jnp.fft.rfft(x), jnp.fft.irfft(jnp.fft.rfft(x), 7), jnp.fft.fft2(x), jnp.fft.ifftn(x), jnp.fft.rfftn(x)]

    traced(o, "arithmetic", function, *o.rand(F32, (2, 3, 4)))
    traced(o, "fft", transforms, o.rand(F32, (2, 3, 7)))


def conversions(o: Oracle) -> None:
    dtypes = ("bool", "int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "bfloat16", "float64")
    floats = array([0, -0.9, 2.7, -300, 300, 3e9, -3e9, 1e30, np.inf, -np.inf, np.nan], F32)
    for x in (floats, array([0, 1, -1, 300, -(2**31)], "int32"), array([True, False], "bool")):
        traced(o, f"from {x.dtype}", lambda x: [x.astype(dtype) for dtype in dtypes], x)
    bits = ("int32", "uint8", "uint64")
    traced(o, "bitcast", lambda x: [lax.bitcast_convert_type(x, dtype) for dtype in bits], o.rand(F32, (3, 2)))


def movement(o: Oracle) -> None:
    def function(x: Any, i: Any) -> list[Any]:
        turned, rows = x.transpose(2, 0, 1), x.shape[0]
        return [
            turned.reshape(5, -1),
            turned + x.sum(2),
            turned[1:4:2, :, ::-1],
            x[:, None, :, 2:],
            x[-1],
            jnp.broadcast_to(x[:, :1], (2, rows, 4, 5)),
            jnp.concatenate([x, x * 2], 0),
            jnp.concatenate([x, jnp.ones_like(x)], 2),
            lax.pad(x, np.float32(7), [(1, 0, 0), (-1, 2, 1), (2, -3, 2)]),
            lax.pad(x, np.float32(7), [(0, rows, 1), (0, 0, 0), (0, 0, 0)]),
            lax.dynamic_slice(x, (i, i, i), (1, 2, 3)),
            lax.dynamic_slice_in_dim(x, i, 2, 2),
            lax.dynamic_update_slice(x, x[:1, :2] * 2, (i, i, i)),
            lax.broadcasted_iota(F32, x.shape, 0) + lax.broadcasted_iota(F32, x.shape, 2),
            jnp.where(np.arange(15).reshape(3, 5) % 3 == 0, x, jnp.array(rows, F32)),
            jnp.tile(x, (2, 1, 2)),
            jnp.tril(x),
        ]

    x = o.rand(F32, (2, 3, 5))
    traced(o, "fixed", function, x, np.int32(1), also=[(x, np.int32(9)), (x, np.int32(-9))])
    traced(o, "any batch", function, x, np.int32(1), shapes="b, ...;", also=[(x[:1], np.int32(4))])


def gather_and_scatter(o: Oracle) -> None:
    def gathers(x: Any, i: Any) -> list[Any]:
        windows = jax.vmap(lambda row, k: lax.dynamic_slice(row, (k[0], k[1]), (2, 2)))(x, i)
        along = jnp.take_along_axis(x, i[:, :, None], 1)
        return [x[i], x[:, i], x[i, :, i], jnp.take(x, i, 2), jnp.take(x, i, 0, mode="clip"), along, windows]

    def scatters(x: Any, i: Any) -> list[Any]:
        rows = jax.vmap(lambda row, k: row.at[k].add(row[:3]))(x, i)
        sums = jax.ops.segment_sum(x.reshape(-1, 5)[:3], i[0], 4)
        return [
            x.at[:, i[0]].mul(2),
            x.at[i].max(0),
            x.at[i, i].min(1),
            x.at[0, 1:3].set(5),
            x.at[i].add(1),
            rows,
            sums,
        ]

    i = array([[0, 3, 0], [-1, 7, 1]], "int32")
    for dtype in (F32, "int32"):
        for shapes in ("", "b, ...; b, ..."):
            traced(o, f"gather {dtype} {shapes}", gathers, o.rand(dtype, (2, 4, 5)), i, shapes=shapes)
            traced(o, f"scatter {dtype} {shapes}", scatters, o.rand(dtype, (2, 4, 5)), i, shapes=shapes)


def reductions(o: Oracle) -> None:
    def function(x: Any) -> list[Any]:
        familiar = [f(x, axis) for f in (jnp.sum, jnp.max, jnp.min, jnp.prod, jnp.any) for axis in (0, (1, 2))]
        scans = [jnp.cumsum(x, 1), lax.cumsum(x, 2, reverse=True), jnp.cumprod(x, 1), lax.cummax(x, 2)]
        other = lax.reduce(x, np.array(0, x.dtype), lambda a, b: lax.max(lax.abs(a), lax.abs(b)), (0, 2))
        return [familiar, scans, other, jnp.argmax(x, 1), jnp.argmin(x), jnp.all(x > -2, 2), jnp.sum(jnp.ones_like(x))]

    for dtype in (F32, "int32"):
        traced(o, dtype, function, o.rand(dtype, (3, 4, 3)), shapes="b, ...")
    traced(o, "NaN", lambda x: [jnp.argmax(x), jnp.argmin(x), jnp.sum(x)], special(F32))
    traced(o, "empty", lambda x: [x.sum(0), x.max(0, initial=2), x.sum(1)], o.rand(F32, (0, 3)))
    traced(o, "any length", lambda x: [jnp.cumsum(x), lax.cummax(x, reverse=True)], o.rand(F32, (6,)), shapes="n")
    softmaxes = _each(*[functools.partial(jax.nn.softmax, axis=axis) for axis in range(3)], jax.nn.log_softmax)
    traced(o, "softmax", softmaxes, o.rand(F32, (3, 3, 3)))
    crossed = lambda x: (e := jnp.exp(x - x.max(1, keepdims=True))) / e.sum(1)  # noqa: E731
    traced(o, "almost softmax", crossed, o.rand(F32, (3, 3)))


def windows(o: Oracle) -> None:
    def function(x: Any) -> list[Any]:
        low, zero = np.array(-99, x.dtype), np.array(0, x.dtype)
        return [
            lax.reduce_window(x, low, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"),
            lax.reduce_window(x, zero, lax.add, (1, 3, 2, 1), (1, 2, 1, 1), "SAME"),
            lax.reduce_window(x, -low, lax.min, (1, 1, 2, 2), (1, 1, 1, 2), "SAME"),
            lax.reduce_window(
                x,
                zero,
                lax.add,
                (1, 2, 2, 1),
                (1, 1, 1, 1),
                [(0, 0), (1, 2), (0, 1), (0, 0)],
                (1, 2, 1, 1),
                (1, 1, 2, 1),
            ),
        ]

    for dtype in (F32, "int32"):
        traced(o, dtype, function, o.rand(dtype, (2, 5, 4, 3)), shapes="b, ...")
    pool = lambda x: (lax.reduce_window(x, -np.inf, lax.max, (3, 2), (2, 1), "SAME") ** 2).sum()  # noqa: E731
    traced(o, "select_and_scatter", jax.grad(pool), o.rand(F32, (5, 4)))


def sorting(o: Oracle) -> None:
    def function(x: Any, y: Any) -> list[Any]:
        orders = [jnp.sort(x, 0), jnp.argsort(y), jnp.argsort(x, descending=True), lax.sort((y, x), num_keys=2)]
        return [orders, lax.top_k(x, 3), lax.top_k(y, 2), jnp.median(y, 1), jnp.searchsorted(jnp.sort(y[0]), y)]

    x, y = o.rand(F32, (3, 11)), o.rand("int32", (3, 11), 0, 4)
    traced(o, "plain", function, x, y, shapes="b, _; b, _")
    traced(o, "special", lambda x: [jnp.argsort(x), lax.top_k(x, 4)], special(F32))
    traced(o, "approximate", lambda x: [lax.approx_max_k(x, 3), lax.approx_min_k(x, 2, 0)], x)
    traced(o, "any k", lambda x: lax.top_k(x, x.shape[0]), x, shapes="b, _", constraints=["b <= 11"])


def products(o: Oracle) -> None:
    equations = [
        "abc,abc->",
        "abc,dbc->ad",
        "abc,adc->abd",
        "abc,cbd->dba",
        "abc,dea->cbde",
        "abc,abc->ba",
        "abc,def->abcdef",
    ]
    for dtype in (F32, "bfloat16", "int8", "float64"):
        x, y = o.rand(dtype, (2, 3, 3, 3))
        traced(o, dtype, lambda x, y: [jnp.einsum(equation, x, y) for equation in equations], x, y)
    matrices = lambda x, y: [x @ y, x.T @ y, x @ y.T, x[0] @ y, x @ y[0], x[:1] @ y[:, :1]]  # noqa: E731
    traced(o, "matrices", matrices, *o.rand(F32, (2, 4, 4)))
    traced(o, "wider", functools.partial(jnp.dot, preferred_element_type="int32"), *o.rand("int8", (2, 4, 4), -99, 99))
    large, small = np.full((2, 3), 2e5, np.float32), np.full((3, 2), 3e-5, np.float32)
    traced(o, "narrower", lambda x, y: lax.dot(x, y, preferred_element_type="float16"), large, small)


def convolutions(o: Oracle) -> None:
    last = ("NHWC", "HWIO", "NHWC")
    cases: list[tuple[tuple[int, ...], tuple[int, ...], dict[str, Any]]] = [
        ((2, 5, 6, 4), (3, 2, 4, 3), {"dimension_numbers": last}),
        ((2, 4, 5, 6), (3, 4, 3, 2), {"window_strides": (2, 1), "rhs_dilation": (1, 2)}),
        ((2, 4, 7, 7), (3, 4, 2, 2), {"window_strides": (2, 2), "rhs_dilation": (2, 2), "padding": "VALID"}),
        ((2, 5, 6, 4), (3, 3, 2, 6), {"dimension_numbers": last, "feature_group_count": 2}),
        ((2, 5, 6, 4), (3, 3, 1, 8), {"dimension_numbers": last, "feature_group_count": 4}),
        ((2, 4, 9), (4, 1, 3), {"feature_group_count": 4, "window_strides": (2,)}),
        ((2, 3, 4, 2), (3, 3, 2, 3), {"dimension_numbers": last, "lhs_dilation": (2, 3), "padding": [(2, 1), (-1, 2)]}),
        ((2, 3, 4, 2), (4, 4, 2, 3), {"dimension_numbers": last, "lhs_dilation": (2, 2), "padding": [(2, 2), (2, 2)]}),
        ((2, 2, 5), (3, 2, 2), {"lhs_dilation": (3,), "padding": [(1, 2)]}),
        ((2, 3, 7), (4, 3, 3), {"padding": [(2, 0)]}),
        ((2, 3), (4, 3), {}),
        ((1, 2, 4, 3, 4), (3, 2, 2, 2, 3), {"window_strides": (2, 1, 1)}),
        ((1, 4, 4, 3, 4), (2, 2, 2, 2, 2), {"feature_group_count": 2, "rhs_dilation": (2, 1, 1)}),
        ((4, 3, 5, 5), (6, 3, 2, 2), {"batch_group_count": 2}),
    ]
    for images, kernel, options in cases:
        settings = {"window_strides": (1,) * (len(images) - 2), "padding": "SAME"} | options
        convolve = functools.partial(lax.conv_general_dilated, **settings)
        shapes = "2*b, ...; ..." if images[0] > 1 else ""
        traced(o, f"{images} {options}", convolve, o.rand(F32, images), o.rand(F32, kernel), shapes=shapes)
    strided = functools.partial(lax.conv, window_strides=(2, 2), padding="SAME")
    for dtype in (F32, "bfloat16", "int32"):
        x, kernel = o.rand(dtype, (1, 2, 5, 6)), o.rand(dtype, (3, 2, 3, 3))
        traced(o, f"any size {dtype}", strided, x, kernel, shapes="b, _, h, w; ...")


def linear_algebra(o: Oracle) -> None:
    def solves(a: Any, b: Any) -> list[Any]:
        forms = [(left, lower, turned) for left in (False, True) for lower in (False, True) for turned in (False, True)]
        solve = functools.partial(lax.linalg.triangular_solve, a, b)
        return [solve(left_side=s, lower=w, transpose_a=t, unit_diagonal=s and t) for s, w, t in forms]

    a = o.rand(F32, (2, 3, 3), -1, 1) + 4 * np.eye(3, dtype=F32)
    traced(o, "triangular_solve", solves, a, o.rand(F32, (2, 3, 3)))
    text = """func.func @main(%a: tensor<2x3x3xf32>) -> tensor<2x3x3xf32> {
        %0 = stablehlo.cholesky %a, lower = true : tensor<2x3x3xf32>  return %0 : tensor<2x3x3xf32> }"""
    written(o, "cholesky", text, [a @ a.transpose(0, 2, 1)], [F32])


def random_bits(o: Oracle) -> None:
    def draws(seed: Any, x: Any) -> list[Any]:
        first, second = jax.random.split(jax.random.key(seed))
        floats = [jax.random.uniform(first, x.shape, F32), jax.random.normal(second, x.shape, F32)]
        return [floats, jax.random.categorical(first, x), jax.random.randint(second, x.shape, 0, 9)]

    def philox(state: Any, x: Any) -> list[Any]:
        return [lax.rng_bit_generator(state, x.shape, dtype) for dtype in ("uint8", "uint16", "uint32", "uint64")]

    x = o.rand(F32, (3, 5))
    for shapes in ("", "...; b, _"):
        traced(o, f"threefry {shapes}", draws, np.int32(7), x, shapes=shapes)
        traced(o, f"philox {shapes}", philox, array([1, 2, 3, 4], "uint32"), x, shapes=shapes)
    within = lambda x: ((u := lax.rng_uniform(x[0], x[1], (50,))) >= x[0]) & (u < x[1])  # noqa: E731
    traced(o, "rng", within, array([2, 5], F32))


def control_flow(o: Oracle) -> None:
    def function(x: Any, w: Any, i: Any) -> list[Any]:
        def step(state: Any, item: Any) -> tuple[Any, Any]:
            state = lax.cond(item.sum() > 0, lambda: jnp.tanh(state @ w + item), lambda: state)
            return state, state * 2

        scanned = lax.scan(step, x[:, 0], x.transpose(1, 0, 2), reverse=True)
        looped = lax.while_loop(lambda s: s[0] < i, lambda s: (s[0] + 1, s[1] @ w), (np.int32(0), x))
        chosen = lax.switch(i, [lambda: x, lambda: x @ w, lambda: jnp.zeros_like(x)])
        return [scanned, looped, chosen, lax.optimization_barrier(x), lax.map(jnp.cumsum, x)]

    x, w = o.rand(F32, (2, 4, 3)), o.rand(F32, (3, 3), -1, 1)
    for shapes in ("", "b, t, _; ...; ..."):
        traced(o, shapes, function, x, w, np.int32(1), shapes=shapes, also=[(x, w, np.int32(i)) for i in (0, 3)])


def ops_that_jax_does_not_write(o: Oracle) -> None:
    text = """
    !M = tensor<2x3xf32>
    !V = tensor<3xf32>
    !S = tensor<f32>
    func.func @twice(%x: !M) -> !M { %0 = stablehlo.add %x, %x : !M  return %0 : !M }
    func.func @main(%x: !M, %v: !V, %p: tensor<i1>) -> (!M, !M, !V, !V, !M, !M, tensor<2xf32>, !M, !M, !M) {
      %a = stablehlo.abs %v : !V
      %0 = "stablehlo.batch_norm_inference"(%x, %v, %v, %v, %a) {epsilon = 0.01 : f32, feature_index = 1 : i64}
          : (!M, !V, !V, !V, !V) -> !M
      %1:3 = "stablehlo.batch_norm_training"(%x, %v, %a) {epsilon = 0.01 : f32, feature_index = 1 : i64}
          : (!M, !V, !V) -> (!M, !V, !V)
      %b = stablehlo.broadcast %v, sizes = [2] : (!V) -> !M
      %2 = "stablehlo.map"(%x, %b) ({ ^bb0(%l: !S, %r: !S):
          %c = stablehlo.compare LT, %l, %r : (!S, !S) -> tensor<i1>
          %m = "stablehlo.if"(%c) ({ stablehlo.return %l : !S }, { stablehlo.return %r : !S }) : (tensor<i1>) -> !S
          stablehlo.return %m : !S }) {dimensions = array<i64: 0, 1>} : (!M, !M) -> !M
      %t = stablehlo.tuple %x, %b : tuple<!M, !M>
      %3 = stablehlo.get_tuple_element %t[1] : (tuple<!M, !M>) -> !M
      %4 = stablehlo.dot %x, %v : (!M, !V) -> tensor<2xf32>
      %5 = "stablehlo.if"(%p) ({ stablehlo.return %x : !M }, { stablehlo.return %b : !M }) : (tensor<i1>) -> !M
      %6 = stablehlo.composite "my.twice" %x {decomposition = @twice} : (!M) -> !M
      %7 = stablehlo.logistic %x : !M
      return %0, %1#0, %1#1, %1#2, %2, %3, %4, %5, %6, %7 : !M, !M, !V, !V, !M, !M, tensor<2xf32>, !M, !M, !M
    }"""
    written(o, "several", text, [o.rand(F32, (2, 3)), o.rand(F32, (3,)), np.bool_(False)], [F32] * 10)
