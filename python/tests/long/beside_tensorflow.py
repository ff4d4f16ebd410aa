"""Run the same calls on Plateau and on TensorFlow in one process, with TensorFlow's own tensors as inputs.

usage: beside_tensorflow.py MODULE_TO_IMPORT_FIRST
"""

import importlib
import sys
from pathlib import Path

import numpy as np

MODEL = Path(__file__).resolve().parents[1] / "models/assorted"


def main(first):
    importlib.import_module(first)
    import plateau_runtime as plateau

    # Both have a copy of RE2, which this signature uses.
    ours = plateau.load(MODEL).signatures
    text = ["one, two.three", ""]
    words = ours["words"](text=text)["words"].to_list()
    assert ("tensorflow" in sys.modules) == (first == "tensorflow")
    import tensorflow as tf

    loaded = tf.saved_model.load(str(MODEL))
    theirs = loaded.signatures
    text = tf.constant(text)
    assert words == ours["words"](text)["words"].to_list() == theirs["words"](text)["words"].to_list()

    x = tf.random.stateless_uniform([3, 5], [1, 2])
    for key, expected in theirs["total"](x=x).items():
        np.testing.assert_allclose(ours["total"](x=x)[key].numpy(), expected.numpy(), rtol=1e-6)
    np.testing.assert_array_equal(theirs["float32"](x=ours["float32"](x=x)["y"])["y"], x)
    halves = tf.cast(x, tf.bfloat16)
    np.testing.assert_array_equal(ours["bfloat16"](x=halves)["y"], tf.cast(halves, tf.float32))

    history, item = tf.ragged.constant([[1, 2], [], [3]], tf.int64), tf.constant([1, 2, 3], tf.int64)
    expected = theirs["ragged"](history=history.values, history_1=history.row_splits, item=item)
    assert ours["ragged"](history=history, item=item)["shifted"].to_list() == expected["shifted"].to_list()

    sparse = tf.sparse.from_dense([[1.0, 2.0], [0.0, 3.0]])
    expected = theirs["sparse"](x=sparse.indices, x_1=sparse.values, x_2=sparse.dense_shape)
    np.testing.assert_array_equal(ours["sparse"](x=sparse)["large"].to_dense(), tf.sparse.to_dense(expected["large"]))
    print(f"beside TensorFlow {tf.__version__}, with {first} imported first: the same answers")


if __name__ == "__main__":
    main(*sys.argv[1:])
