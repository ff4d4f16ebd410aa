import itertools
from typing import Any

import numpy as np
import tensorflow as tf

from oracle import FLOATS, Const, Oracle, Var, array, special

FLOAT8 = ["float8_e5m2", "float8_e4m3fn"]


def _every(dtype: str) -> Any:
    return np.arange(256, dtype=np.uint8).view(tf.as_dtype(dtype).as_numpy_dtype)


def _edges(narrow: str, wide: str) -> Any:
    """Each value of `narrow`, each tie between two of them, and the neighbours of those ties in `wide`."""
    values = _every(narrow)[:128].astype(np.float64)
    values = values[np.isfinite(values)]
    values = np.append(values, 2 * values[-1] - values[-2])
    ties = array((values[1:] + values[:-1]) / 2, wide)
    bits = ties.view(f"u{ties.itemsize}")
    near = [array(values, wide), ties, (bits + 1).view(ties.dtype), (bits - 1).view(ties.dtype)]
    return np.concatenate([*near, -ties, special(wide)])


def casts(o: Oracle) -> None:
    for narrow, wide, truncate in itertools.product(FLOAT8, FLOATS, [False, True]):
        o.op("Cast", _edges(narrow, wide), DstT=narrow, Truncate=truncate)
    for narrow, other, truncate in itertools.product(FLOAT8, FLOATS + FLOAT8, [False, True]):
        o.op("Cast", _every(narrow), DstT=other, Truncate=truncate)
    for narrow, other in itertools.product(FLOAT8, ["int32", "uint8", "bool", "complex64", "string"]):
        o.op("Cast", array([0, 1, 2.5], narrow), DstT=other)
        o.op("Cast", o.rand(other, (3,), 0, 4), DstT=narrow)


def constants(o: Oracle) -> None:
    for dtype, values in itertools.product(FLOAT8, [b"", b"\x3c", b"\x3c\xc1", b"\x01\x02\x03\x84"]):
        proto = tf.make_tensor_proto(array([0] * 4, dtype))
        proto.tensor_content, proto.float8_val = b"", values
        o.op("Const", value=proto, dtype=dtype)
    for dtype in FLOAT8:
        o.op("Cast", Const(_every(dtype)), DstT="float32")
        o.op("Cast", Const(array(1.5, dtype)), DstT="float32")


def moves(o: Oracle) -> None:
    for dtype in FLOAT8:
        x = _every(dtype)[100:124].reshape(2, 3, 4)
        o.op("Identity", x)
        o.op("Reshape", x, [4, -1])
        o.op("Transpose", x, [2, 0, 1])
        o.op("ConcatV2", [x, x], 1)
        o.op("Pack", [x, x], axis=3)
        o.op("Unpack", x, num=3, axis=1)
        o.op("Split", 2, x, num_split=2)
        o.op("Slice", x, [0, 1, 1], [2, 2, 2])
        o.op("StridedSlice", x, [1, 2], [0, 0], [-1, -1])
        o.op("GatherV2", x, [3, 0], 2)
        o.op("GatherNd", x, [[1, 2]])
        o.op("BroadcastTo", x[:, :1], [2, 5, 4])
        o.op("AssignVariableOp", Var(x), x[::-1], dtype=dtype)


def checkpoints(o: Oracle) -> None:
    for dtype in FLOAT8:
        with o.graph(dtype, files={}) as g:
            names = {"prefix": "saved", "tensor_names": ["x"], "shape_and_slices": [""]}
            g.run(tf.raw_ops.SaveV2(tensors=[g.input(_every(dtype))], **names))
            g.run(tf.raw_ops.RestoreV2(dtypes=[dtype], **names))
