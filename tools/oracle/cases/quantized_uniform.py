"""The `UniformQuantized*` ops, whose tensors come with scales and zero points."""

import itertools
from typing import Any

from wire_format import fields

from oracle import Oracle, array

WIDE = (-(1 << 31), (1 << 31) - 1)


def _bytes(o: Oracle, *shape: int) -> Any:
    return o.rand("qint8", shape, -128, 128)


def _scales(o: Oracle, shape: tuple[int, ...] = (), axis: int = -1, size: float = 1) -> list[Any]:
    per_axis = () if axis == -1 else (shape[axis],)
    return [o.rand("float32", per_axis, 0.1 * size, size), o.rand("int32", per_axis, -20, 20)]


def _attrs(limits: tuple[int, int] = WIDE, **axes: int) -> dict[str, Any]:
    return {
        f"{name}_quantization_{key}": value
        for name, axis in axes.items()
        for key, value in [("axis", axis), ("min_val", limits[0]), ("max_val", limits[1])]
    }


def requantize(o: Oracle) -> None:
    shape = (2, 3, 4)
    for x, size in [(_bytes(o, *shape), 1), (o.rand("qint32", shape, -90000, 90000), 1e-3)]:
        for before, after in [(-1, -1), (1, -1), (-1, 2), (0, 0), (0, 1)]:
            attrs = _attrs((-127, 120), input=before, output=after)
            o.op(
                "UniformRequantize",
                x,
                *_scales(o, shape, before, size),
                *_scales(o, shape, after),
                Tout="qint8",
                **attrs,
            )
    attrs = _attrs((-128, 127), input=-1, output=-1)
    o.op(
        "UniformRequantize",
        o.rand("qint32", (9,), 1 << 28, (1 << 28) + 99),
        1.0,
        1 << 28,
        1.0,
        0,
        Tout="qint8",
        **attrs,
    )
    for scale in [0.5, 1e-12, 1e12, 0.0, -1.0, float("inf"), [1.0]]:
        o.op("UniformRequantize", array([-3, -1, 0, 1, 3], "qint8"), scale, 0, 1.0, 0, Tout="qint8", **attrs)


def add(o: Oracle) -> None:
    for lhs, rhs, axes in [
        ((2, 3), (2, 3), (-1, -1, -1)),
        ((2, 1, 3), (4, 1), (-1, -1, -1)),
        ((), (5,), (-1, -1, -1)),
        ((2, 3), (2, 3), (1, 1, 1)),
        ((2, 3), (2, 3), (0, 1, -1)),
        ((3,), (2, 3), (0, 1, 1)),
        ((2, 3), (2, 3), (0, -1, 0)),
        ((3, 3), (3, 3), (0, 1, 1)),
        ((2,), (3,), (-1, -1, -1)),
    ]:
        terms = [o.rand("qint32", shape, -5000, 5000) for shape in (lhs, rhs)]
        scales = [*_scales(o, lhs, axes[0]), *_scales(o, rhs, axes[1]), *_scales(o, rhs, axes[2])]
        o.op("UniformQuantizedAdd", *terms, *scales, **_attrs((-6000, 7000), lhs=axes[0], rhs=axes[1], output=axes[2]))
    large = [o.rand("qint32", (9,), -(1 << 28), 1 << 28) for _ in range(2)]
    o.op("UniformQuantizedAdd", *large, 0.7, 1, 0.9, -2, 0.5, 3, **_attrs(lhs=-1, rhs=-1, output=-1))


def clip(o: Oracle) -> None:
    x, limits = o.rand("qint32", (2, 3, 4), -99, 99), {"quantization_min_val": WIDE[0], "quantization_max_val": WIDE[1]}
    for axis, shape in [(-1, ()), (1, (3,)), (2, (4,)), (0, ()), (-1, (2,))]:
        low, high = o.rand("qint32", shape, -50, 10), o.rand("qint32", shape, -10, 50)
        o.op("UniformQuantizedClipByValue", x, low, high, *_scales(o, x.shape, axis), quantization_axis=axis, **limits)


def _both(
    o: Oracle, op: str, lhs: tuple[int, ...], rhs: tuple[int, ...], axes: tuple[int, int] = (-1, -1), **attrs: Any
) -> None:
    """The op and its hybrid. `axes` are the quantisation axes of the rhs and of the output."""
    weights, scales = _bytes(o, *rhs), _scales(o, rhs, axes[0])
    output = _scales(o, rhs, -1 if axes[1] == -1 else axes[0])
    limits = _attrs((-30000, 1 << 20), lhs=-1, rhs=axes[0], output=axes[1])
    o.op(op, _bytes(o, *lhs), weights, *_scales(o), *scales, *output, Tout="qint32", **limits, **attrs)
    o.op(op + "Hybrid", o.rand("float32", lhs), weights, *scales, Tout="float32", **_attrs(rhs=axes[0]), **attrs)


def dot(o: Oracle) -> None:
    for axes in [(-1, -1), (1, -1), (1, 1), (0, -1)]:
        _both(o, "UniformQuantizedDot", (3, 5), (5, 18), axes)
    for lhs, rhs in [((1, 600), (600, 2)), ((0, 2), (2, 3)), ((2, 3), (2, 3)), ((1, 2, 3), (3, 2))]:
        _both(o, "UniformQuantizedDot", lhs, rhs)
    rows = [[0.0, 0.0, 0.0], [1.0, 2.0, 3.5], [-1.0, -2.0, -0.25], [1e-30, 0.0, -1e-31]]
    o.op("UniformQuantizedDotHybrid", rows, _bytes(o, 3, 2), 0.5, 3, Tout="float32", **_attrs(rhs=-1))


def _numbers(lhs: str, rhs: str, output: str) -> bytes:
    """The dimension numbers of layouts such as "b01f", "01io" and "b01f"."""
    proto = b""
    for first, (layout, letters) in zip([1, 4, 7], [(lhs, "bf"), (rhs, "io"), (output, "bf")], strict=True):
        proto += fields(first, layout.index(letters[0])) + fields(first + 1, layout.index(letters[1]))
        proto += fields(first + 2, *(layout.index(str(axis)) for axis in range(len(layout) - 2)))
    return proto


def convolution(o: Oracle) -> None:
    op, last = "UniformQuantizedConvolution", _numbers("b01f", "01io", "b01f")
    for padding, axes in itertools.product(["SAME", "VALID"], [(-1, -1), (3, -1), (3, 3)]):
        _both(o, op, (2, 5, 4, 2), (3, 2, 2, 3), axes, padding=padding, window_strides=[2, 1], dimension_numbers=last)
    _both(o, op, (2, 3, 4, 5), (2, 3, 2, 3), (0, 1), padding="SAME")
    _both(o, op, (2, 3, 7), (2, 3, 2), padding="VALID", rhs_dilation=[3])
    _both(o, op, (1, 2, 3, 2, 3), (2, 2, 2, 1, 2), padding="SAME", window_strides=[1, 2, 2])
    _both(o, op, (1, 2, 3, 3), (2, 2, 2, 2), padding="SAME", lhs_dilation=[2, 3], rhs_dilation=[2, 1])
    _both(o, op, (1, 2, 3, 3), (2, 2, 2, 2), padding="EXPLICIT", explicit_padding=[2, 0, 1, 3], lhs_dilation=[2, 1])
    _both(o, op, (3, 2, 4, 2), (2, 3, 2, 2), (1, 0), padding="SAME", dimension_numbers=_numbers("1f0b", "0o1i", "f10b"))
    _both(o, op, (2, 4, 4, 3), (3, 3, 1, 6), (3, 3), padding="SAME", feature_group_count=3, dimension_numbers=last)
    for features, batches in [(2, 1), (1, 2), (3, 2), (4, 1), (1, 3)]:
        groups: dict[str, Any] = {"feature_group_count": features, "batch_group_count": batches}
        _both(o, op, (4, 6, 3), (6, 6 // features, 2), padding="VALID", **groups)
    invalid: list[dict[str, Any]] = [
        {"padding": "EXPLICIT"},
        {"padding": "SAME", "explicit_padding": [0, 0]},
        {"padding": "SAME", "window_strides": [0]},
        {"padding": "SAME", "rhs_dilation": [1, 1]},
        {"padding": "SAME", "dimension_numbers": last},
        {"padding": "FULL"},
    ]
    for attrs in invalid:
        _both(o, op, (1, 2, 3), (2, 2, 2), **attrs)
    _both(o, op, (1, 2, 3), (2, 2, 2), (1, -1), padding="SAME")
