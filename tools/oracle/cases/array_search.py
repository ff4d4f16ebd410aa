import numpy as np

from oracle import ALL, INDICES, NUMBERS, REALS, SHAPES, Oracle, array, pattern, special


def where(o: Oracle) -> None:
    for shape in SHAPES:
        o.op("Where", o.rand("bool", shape))
    for dtype in NUMBERS:
        if dtype != "float16":  # TensorFlow declares a kernel that refuses to run.
            o.op("Where", special(dtype))
    o.op("Where", True)
    o.op("Where", np.zeros((2, 3), bool))


def bounds(o: Oracle) -> None:
    for name in ["LowerBound", "UpperBound"]:
        for dtype in REALS:
            rows = array(np.sort(o.rand("int32", (2, 7), 0, 6)), dtype)
            o.op(name, rows, array(o.rand("int32", (2, 5), 0, 7), dtype))
        o.op(name, [[-np.inf, 0.0, 1.0, np.inf]], special("float32")[None], out_type="int64")
        for a, b in [((2, 0), (2, 2)), ((2, 2), (2, 0)), ((2, 2), (1, 2)), ((2,), (2,))]:
            o.op(name, pattern("float32", a), pattern("float32", b))


def unravel_index(o: Oracle) -> None:
    for dtype in INDICES:
        for indices, dims in [
            (7, [2, 3, 2]),
            ([0, 11, 5], [3, 4]),
            ([12], [3, 4]),
            ([1], [0, 2]),
            ([], [2]),
            ([[1]], [2]),
        ]:
            o.op("UnravelIndex", array(indices, dtype), array(dims, dtype))
    o.op("UnravelIndex", [1], [1 << 20, 1 << 20])


def unique(o: Oracle) -> None:
    for dtype in ALL:
        choices = special(dtype)
        values = o.rng.choice(choices, 24)
        o.op("UniqueWithCounts", values)
        o.op("ListDiff", values, choices[1::2])
    for dtype in ["float16", "bfloat16", "float32"]:
        zeros = array([0.0, -0.0, 1, -0.0], dtype)
        o.op("Unique", zeros)
        o.op("ListDiff", zeros, zeros[:1])
        for rows in [4, 2]:
            o.op("UniqueV2", zeros[[0, 2, 1, 2]].reshape(rows, -1), [0])
    for shape in [(0,), (1,), (5000,), (), (2, 2)]:
        o.op("Unique", pattern("int64", shape, 700), out_idx="int64")
    for axis in [[], [0], [1], [-1], [3], [0, 1]]:
        o.op("UniqueV2", o.rand("int32", (4, 5, 2), 0, 2) * array([1, 0], "int32"), array(axis, "int64"))
        o.op("UniqueWithCountsV2", pattern("string", (3, 4, 2), 4), array(axis, "int32"), out_idx="int64")
    o.op("UniqueV2", [1.5, 0.0, 1.5], array([], "int32"))
    o.op("UniqueV2", [[1.5, 2.0], [0.5, 2.0], [1.5, 2.0]], [0])
    o.op("UniqueV2", pattern("int32", (3, 0)), [0])
    o.op("ListDiff", [1, 2], array([], "int32"), out_idx="int64")
    o.op("ListDiff", array([], "int32"), [1])
    o.op("ListDiff", [[1]], [1])
