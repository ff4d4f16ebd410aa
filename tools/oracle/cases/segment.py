import numpy as np
import tensorflow as tf

from oracle import FLOATS, INDICES, NUMBERS, Oracle, array, pattern

COUNT_DTYPES = ["float32", "float64", "int32", "int64"]


def sorted_segments(o: Oracle) -> None:
    for how in ["Sum", "Mean", "Prod", "Min", "Max"]:
        name = f"Segment{how}"
        for dtype in NUMBERS:
            o.op(name, o.rand(dtype, (6, 5)), [1, 1, 1, 3, 4, 4])
        for shape, ids in [((3,), [0, 0, 2]), ((2, 1, 2), [0, 0]), ((0, 2), []), ((2, 0), [0, 1])]:
            o.op(name, o.rand("float32", shape), array(ids, "int64"))
        o.op(name, [1.0, np.inf, np.nan, np.inf, -np.inf], [0, 0, 1, 2, 3])
    for bad in [[1, 0], [-1, 0], [0, -2], [0], [[0, 1]]]:
        o.op("SegmentSum", [1.0, 2.0], bad)
    o.op("SegmentMean", pattern("float32", (3000, 61)), np.arange(3000) // 7)


def _compiled_segments(o: Oracle, name: str) -> None:
    def reduce(data: tf.Tensor) -> tf.Tensor:
        return getattr(tf.raw_ops, name)(data=data, segment_ids=[0, 0, 2], num_segments=4)

    with o.graph(f"{name}, which only XLA runs") as g:
        g.run(tf.function(reduce, jit_compile=True)(g.input(o.rand("float32", (3, 2)), (3, 2))))


def unsorted_segments(o: Oracle) -> None:
    for how in ["Sum", "Prod", "Min", "Max"]:
        name = f"UnsortedSegment{how}"
        for dtype in NUMBERS:
            o.op(name, o.rand(dtype, (5, 5)), [2, 0, -1, 2, 0], 4)
        for shape, ids in [((2, 2, 3), [[0, 1], [1, 1]]), ((3,), 1), ((0, 2), []), ((2,), [0, 2]), ((2,), [0])]:
            o.op(name, o.rand("float32", shape), array(ids, "int64"), array(2, "int64"))
        _compiled_segments(o, f"Segment{how}V2")
    for count in [0, -1, [1, 2]]:
        o.op("UnsortedSegmentSum", [1.0], [-1], count)


def sparse_segments(o: Oracle) -> None:
    for how in ["Sum", "Mean", "SqrtN"]:
        name = f"SparseSegment{how}"
        for dtype in [*FLOATS, *INDICES]:
            o.op(name, o.rand(dtype, (4, 5)), [3, 0, 3, 1, 2], [0, 0, 0, 2, 3])
        data = o.rand("float32", (4, 2, 3))
        o.op(name, data, o.rand("int64", (40,), 0, 4), np.sort(o.rand("int64", (40,), 0, 3)))
        for indices, ids in [
            ([], []),
            ([1, 2], [1, 1]),
            ([4], [0]),
            ([-1], [0]),
            ([0, 1], [1, 0]),
            ([0], [-1]),
            ([0], [0, 1]),
        ]:
            o.op(name, data, array(indices, "int32"), array(ids, "int32"))
            o.op(f"{name}WithNumSegments", data, array(indices, "int32"), array(ids, "int32"), 3)
        for count in [1, -1]:
            o.op(f"{name}WithNumSegments", data, [0], [1], count)
        for version in ["Grad", "GradV2"]:
            for rows in [6, 4]:
                o.op(name + version, o.rand("float32", (3, 2)), [4, 0, 4, 1], [0, 0, 0, 2], rows)


def bincounts(o: Oracle) -> None:
    indices = [[0, 0], [0, 2], [0, 3], [2, 1], [2, 2]]
    for dtype in COUNT_DTYPES:
        for weighted, binary in [(True, False), (False, False), (False, True)]:
            values, weights = o.rand("int32", (5,), 0, 4), o.rand(dtype, (5 if weighted else 0,))
            o.op("Bincount", values, 3, weights)
            o.op("DenseBincount", values, 3, weights, binary_output=binary)
            o.op(
                "DenseBincount",
                array([values, values[::-1]], "int64"),
                5,
                np.stack([weights] * 2),
                binary_output=binary,
            )
            o.op("SparseBincount", indices, values, [3, 4], 3, weights, binary_output=binary)
            o.op("RaggedBincount", [0, 3, 3, 5], values, 3, weights, binary_output=binary)
    none = array([], "float32")
    for name in ["Bincount", "DenseBincount"]:
        for given, size in [
            ([1, -1], 2),
            ([1], -1),
            ([1], 0),
            ([], 2),
            (1, 2),
            ([[1, 1]], 2),
            ([[[1]]], 2),
            ([1], [2]),
        ]:
            o.op(name, array(given, "int32"), size, none)
        o.op(name, [1, 1], 2, [1.0])
    o.op("SparseBincount", [[0], [2]], [1, 1], [3], 2, none)
    o.op("SparseBincount", [[3, 0]], [1], [3, 1], 2, none)
    for splits in [[1, 2], [0, 1], []]:
        o.op("RaggedBincount", splits, [0, 1], 2, none)


def sparse_counts(o: Oracle) -> None:
    indices = [[0, 0], [0, 2], [0, 3], [2, 1], [2, 2]]
    for lengths in [{}, {"minlength": 9}, {"maxlength": 3}, {"minlength": 2, "maxlength": 9}, {"maxlength": 0}]:
        for dtype, weighted, binary in [("float32", True, False), ("int64", False, False), ("int32", False, True)]:
            values, weights = o.rand("int64", (5,), 0, 5), o.rand(dtype, (5 if weighted else 0,))
            attrs = {"binary_output": binary, **lengths}
            o.op("DenseCountSparseOutput", values, weights, **attrs)
            o.op("DenseCountSparseOutput", array([values, values // 2], "int32"), np.stack([weights] * 2), **attrs)
            o.op("SparseCountSparseOutput", indices, values, [3, 4], weights, **attrs)
            o.op("RaggedCountSparseOutput", [0, 3, 3, 5], values, weights, **attrs)
    none = array([], "int64")
    o.op("DenseCountSparseOutput", [1, -1], none, binary_output=False)
    o.op("DenseCountSparseOutput", none, none, binary_output=False)
    o.op("SparseCountSparseOutput", [[0], [2]], [1, 1], [3], none, binary_output=False)
    o.op("RaggedCountSparseOutput", [0, 1], [1, 1], none, binary_output=False)


def histogram(o: Oracle) -> None:
    for dtype in COUNT_DTYPES:
        o.op("HistogramFixedWidth", o.rand(dtype, (5, 8)), [-2, 3], 4, dtype="int64")
    o.op("HistogramFixedWidth", [-np.inf, 0.0, 1.0, 2.5, 5.0, np.inf], [0.0, 5.0], 5)
    for values, limits, bins in [
        ([], [0, 1], 2),
        ([1], [1, 1], 2),
        ([1], [0, 1], 0),
        ([1], [0], 2),
        ([np.nan], [0, 1], 2),
    ]:
        o.op("HistogramFixedWidth", array(values, "float32"), limits, bins)
