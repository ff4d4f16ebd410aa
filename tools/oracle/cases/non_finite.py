"""NaN and infinities among ordinary numbers, where what they do follows from the steps that TensorFlow takes."""

import itertools
from typing import Any

import numpy as np

from oracle import FLOATS, Oracle, Var, array
from oracle.cases.image_geometry import FILTERS, RESIZES

ODD = [[np.nan], [np.inf], [np.inf, -np.inf, np.nan]]


def _spoiled(o: Oracle, shape: tuple[int, ...], odd: list[float], share: float, dtype: str = "float32") -> Any:
    """Small whole numbers, some of them equal, of which about `share` and at least one are replaced from `odd`."""
    values = o.rng.integers(-20, 20, shape).astype("float64")
    places = o.rng.choice(values.size, max(round(share * values.size), 1), replace=False)
    values.flat[places] = o.rng.choice(odd, len(places))
    return array(values, dtype)


def segments(o: Oracle) -> None:
    ids = [0, 0, 0, 0, 1, 3, 3, 4, 4, 4]
    for how, dtype, width in itertools.product(["Min", "Max"], FLOATS, [1, 4, 8, 19]):
        data = _spoiled(o, (len(ids), width), [np.nan, np.nan, np.nan, np.inf, -np.inf], 0.5, dtype)
        o.op(f"Segment{how}", data, ids)
        o.op(f"UnsortedSegment{how}", data, o.rng.permutation(ids), 6)


def scatters(o: Oracle) -> None:
    for how, dtype, width in itertools.product(["Min", "Max"], ["float32", "float64"], [1, 19]):
        target, updates = (_spoiled(o, (4, width), [np.nan], 0.4, dtype) for _ in range(2))
        rows = array([2, 0, 2, 3], "int32")
        o.op(f"TensorScatter{how}", target, rows[:, None], updates)
        o.op(f"ResourceScatter{how}", Var(target), rows, updates)
        o.op(f"ResourceScatterNd{how}", Var(target), rows[:, None], updates)


def sparse_extremes(o: Oracle) -> None:
    for dtype, width in itertools.product(["float16", "float32", "float64"], [1, 3, 8, 19]):
        indices, shape = np.argwhere(np.ones((6, width))), array([6, width], "int64")
        a, b = (_spoiled(o, (6 * width,), [np.nan], 0.4, dtype) for _ in range(2))
        for axes in [[0], [1]]:
            o.op("SparseReduceMax", indices, a, shape, axes)
            o.op("SparseReduceMaxSparse", indices, a, shape, axes)
        for name in ["SparseSparseMinimum", "SparseSparseMaximum"]:
            o.op(name, indices[1:], a[1:], shape, indices, b, shape)


def ranks(o: Oracle) -> None:
    for dtype, width, share in itertools.product(["float16", "float32", "float64"], [2, 7, 19, 70], [0.1, 0.6]):
        rows = _spoiled(o, (4, width), [np.nan, np.nan, np.nan, -np.inf], share, dtype)
        for k in sorted({1, 2, width // 2, width}):
            o.op("TopKV2", rows, k)
        o.op("TopKV2", rows, width // 2, sorted=False)
        for reverse in [False, True]:
            o.op("NthElement", rows, width // 3, reverse=reverse)


def resizes(o: Oracle) -> None:
    sizes = [((7, 6), (13, 12)), ((12, 9), (4, 5)), ((2, 3), (5, 3)), ((5, 4), (5, 4))]
    for name, (old, new), odd in itertools.product(RESIZES, sizes, ODD):
        for grid in [{}, {"align_corners": True}] + [{"half_pixel_centers": True}] * (name != "ResizeArea"):
            images = _spoiled(o, (1, *old, 3), odd, 0.03)
            o.op(name, images, new, **grid)
            if name != "ResizeArea":
                original = old if name == "ResizeNearestNeighbor" else np.zeros_like(images)
                o.op(f"{name}Grad", _spoiled(o, (1, *new, 3), odd, 0.01), original, **grid)


def filters(o: Oracle) -> None:
    moves = [((6, 21), [6 / 16, 21 / 14], [0.0, 0.0]), ((9, 8), [1.0, 0.5], [2.25, -0.5])]
    for kernel, antialias, (new, scale, shift), odd in itertools.product(FILTERS, [False, True], moves, ODD[1:]):
        options = {"kernel_type": kernel, "antialias": antialias}
        images = _spoiled(o, (1, 16, 14, 2), odd, 0.005)
        o.op("ScaleAndTranslate", images, new, scale, shift, **options)
        gradient = _spoiled(o, (1, *new, 2), odd, 0.005)
        o.op("ScaleAndTranslateGrad", gradient, np.zeros_like(images), scale, shift, **options)


def crops_and_warps(o: Oracle) -> None:
    boxes = array([[0, 0, 1, 1], [0.1, 0.2, 0.7, 0.9], [-0.3, 0.4, 0.6, 1.4]], "float32")
    transforms = array([[1, 0, 0, 0, 1, 0, 0, 0], [0.9, -0.4, 1.2, 0.4, 0.9, -1.1, 0.01, 0.02]], "float32")
    for odd in ODD:
        images = _spoiled(o, (2, 5, 6, 2), odd, 0.05)
        for method in ["bilinear", "nearest"]:
            o.op("CropAndResize", images, boxes, [0, 1, 1], [5, 6], method=method)
            gradient = _spoiled(o, (3, 5, 6, 2), odd, 0.05)
            o.op("CropAndResizeGradImage", gradient, boxes, [0, 1, 1], images.shape, method=method, T="float32")
            for mode in ["CONSTANT", "REFLECT"]:
                options = {"interpolation": method.upper(), "fill_mode": mode}
                o.op("ImageProjectiveTransformV3", images, transforms, [5, 7], odd[0], **options)
        o.op("ExtractGlimpseV2", images, [3, 4], boxes[1:, :2], uniform_noise=False, noise="zero")
