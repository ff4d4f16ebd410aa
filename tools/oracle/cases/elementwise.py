"""Functions of one, two and three tensors, element by element."""

import itertools

import numpy as np

from oracle import (
    ALL,
    BROADCASTS,
    COMPLEX,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    SHAPES,
    WIDTHS,
    Oracle,
    array,
    pattern,
    special,
)

_UNARY = """Abs Neg Sign Square Reciprocal Inv Floor Ceil Round Rint Sqrt Rsqrt Exp Expm1 Log Log1p Tanh Sigmoid Erf
    Erfc Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh IsNan IsInf IsFinite"""
_ARITHMETIC = """Add AddV2 Sub Mul MulNoNan DivNoNan Maximum Minimum SquaredDifference Xdivy Xlogy Xlog1py Atan2
    NextAfter"""
_DIVISION = "Div RealDiv TruncateDiv FloorDiv Mod TruncateMod FloorMod"
_COMPARISON = "Equal NotEqual Less LessEqual Greater GreaterEqual"
_WIDE = ["float32", "float64"]


def unary(o: Oracle) -> None:
    for op in _UNARY.split():
        for dtype in NUMBERS:
            o.op(op, o.rand(dtype, (2, 5)))
        for dtype in _WIDE:
            o.op(op, special(dtype))
            o.op(op, array([-100, -20, -1.5, -1e-5, 1e-20, 0.49999997, 1.5, 2.5, 20, 88, 100, 1e6], dtype))
    for op, dtype in itertools.product(["Abs", "Neg", "Sign", "Square"], INTEGERS):
        o.op(op, special(dtype))
    for op, shape in itertools.product(["Tanh", "Sin"], SHAPES):
        o.op(op, o.rand("float32", shape))
    o.op("Sqrt", pattern("float32", (300, 300)))
    o.op("LogicalNot", o.rand("bool", (2, 5)))


def binary(o: Oracle) -> None:
    for op in f"{_ARITHMETIC} {_COMPARISON}".split():
        for dtype in NUMBERS:
            o.op(op, o.rand(dtype, (2, 3)), o.rand(dtype, (3,)))
        for dtype in [*_WIDE, "int32", "int64", "uint8"]:
            o.op(op, special(dtype)[:, None], special(dtype))
    for op, dtype in itertools.product(["Add", "Equal", "NotEqual"], ["string", "bool"]):
        if (op, dtype) != ("Add", "bool"):
            o.op(op, special(dtype)[:, None], special(dtype))
    for op in ["LogicalAnd", "LogicalOr"]:
        o.op(op, o.rand("bool", (2, 19)), o.rand("bool", (19,)))
    for dtype in FLOATS:
        o.op("ApproximateEqual", array([1, 2, np.nan], dtype), array([1.25, 3, np.nan], dtype), tolerance=0.5)
    o.op("ApproximateEqual", [1.0, 2.0], [1.0])


def broadcasting(o: Oracle) -> None:
    more = [((1, 1), (3,)), ((2, 3, 1), (2, 3, 4)), ((3, 1), (2, 3, 4)), ((2, 19), (2, 1)), ((2, 1, 4), (2, 3, 4))]
    for a, b in [*BROADCASTS, *more]:
        for op, dtype in [("Sub", "float32"), ("Sub", "int64"), ("Less", "float32"), ("Add", "string")]:
            o.op(op, o.rand(dtype, a), o.rand(dtype, b))
            o.op(op, o.rand(dtype, b), o.rand(dtype, a))
        for op in ["Equal", "NotEqual"]:
            o.op(op, o.rand("int32", a, 0, 2), o.rand("int32", b, 0, 2), incompatible_shape_error=False)
    for b in [(), (61,), (7, 1, 61), (1, 305, 1)]:
        o.op("Sub", pattern("float32", (7, 305, 61)), pattern("float32", b, 5))


def division(o: Oracle) -> None:
    for op in _DIVISION.split():
        for dtype in NUMBERS:
            o.op(op, o.rand(dtype, (4, 1)), array([1, 2, 4] if "uint" in dtype else [-2, 1, 4], dtype))
        for dtype in _WIDE:
            o.op(op, special(dtype)[:9, None], special(dtype)[:9])
        if not op.startswith("Truncate"):  # These two report the same mistake as an INTERNAL error.
            o.op(op, [1, 2], [1, 0])
        o.op(op, special("int64")[:, None], array([-7, 3, 2**62], "int64"))


def powers(o: Oracle) -> None:
    for dtype in NUMBERS:
        o.op("Pow", o.rand(dtype, (4, 1)), array([0, 1, 2, 3], dtype))
    for dtype in _WIDE:
        o.op("Pow", special(dtype)[:9, None], special(dtype)[:9])
    for exponent in [2.0, 3.0, 0.5, -1.0, [[2.0]]]:
        o.op("Pow", o.rand("float32", (19,)), exponent)
    o.op("Pow", [3, -7], 41)
    o.op("Pow", [3], -1)


def bits(o: Oracle) -> None:
    for dtype in INTEGERS:
        for op in ["BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"]:
            o.op(op, special(dtype)[:, None], special(dtype))
        o.op("Invert", special(dtype))
        o.op("PopulationCount", special(dtype))


def sums(o: Oracle) -> None:
    for dtype, count in itertools.product(NUMBERS, [1, 3]):
        o.op("AddN", [o.rand(dtype, (2, 3)) for _ in range(count)])
    o.op("AddN", [o.rand("float32", (2, 3)), o.rand("float32", (3,))])
    o.op("AddN", [o.rand("float32", (0, 3))] * 2)
    o.op("AccumulateNV2", [o.rand("float32", (2, 3)) for _ in range(3)], shape=[2, 3])


def selection(o: Oracle) -> None:
    for op in ["Select", "SelectV2"]:
        for dtype in [*WIDTHS, "complex64"]:
            for condition in [(), (2,), (19,), (2, 19)]:
                o.op(op, o.rand("bool", condition), o.rand(dtype, (2, 19), 0, 1), o.rand(dtype, (2, 19), 1, 2))
        for a, b in BROADCASTS:
            o.op(op, o.rand("bool", a), o.rand("float32", b), o.rand("float32", a))
    for dtype in REALS:
        o.op("ClipByValue", o.rand(dtype, (2, 4)), array(1, dtype), array(2, dtype))
    for low, high in itertools.product([(), (2, 4), (4,)], repeat=2):
        o.op("ClipByValue", o.rand("float32", (2, 4)), o.rand("float32", low, -2, 0), o.rand("float32", high, 0, 2))
    o.op("ClipByValue", special("float32"), -1.0, 0.75)


def casts(o: Oracle) -> None:
    for source, target in itertools.product(ALL, repeat=2):
        o.op("Cast", o.rand(source, (5,), 0 if "uint" in source + target else -9, 9), DstT=target)
    for source, target in itertools.product(INTEGERS, [*INTEGERS, "float32", "bool"]):
        o.op("Cast", special(source), DstT=target)
    for source, target in itertools.product(FLOATS, [*FLOATS, "bool"]):
        o.op("Cast", special(source), DstT=target)
    for target in ["int32", "int64"]:  # From float64, TensorFlow's vector and scalar code disagree about NaN.
        o.op("Cast", special("float32"), DstT=target)
    o.op("Cast", special("complex64"), DstT="bool")
    for source, target in [("float32", "bfloat16"), ("float32", "float16"), ("float64", "float32")]:
        o.op("Cast", o.rand(source, (9,)), DstT=target, Truncate=True)
    for source in ["bool", "int32", "uint8"]:
        o.op("Cast", o.rand(source, (2, 19)), DstT="float32")


def complex_parts(o: Oracle) -> None:
    for whole, part in zip(COMPLEX, _WIDE, strict=True):
        o.op("Complex", o.rand(part, (2, 3)), o.rand(part, (3,)), Tout=whole)
        o.op("Conj", special(whole))
        for op in ["ComplexAbs", "Real", "Imag", "Angle"]:
            o.op(op, special(whole), Tout=part)
