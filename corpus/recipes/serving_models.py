"""Tiny models with the signatures and dtypes that the server's slow checks ask for. Needs TensorFlow 2.

usage: serving_models.py OUTDIR [NAME...]
"""

from __future__ import annotations

import tensorflow as tf

from common import Call, Rng, example, main, normal, sized, strings
from graphs import dense, graph_recipe, save, serve, signature, v1


@graph_recipe
def half_plus_two(rng: Rng) -> list[Call]:
    """The function that TensorFlow Serving's documentation asks for, by Predict and by Regress."""
    slope, offset = v1.Variable(0.5), v1.Variable(2.0)
    x, examples = v1.placeholder(tf.float32, [None], "x"), v1.placeholder(tf.string, [None], "examples")
    parsed = tf.io.parse_example(examples, {"x": tf.io.FixedLenFeature([1], tf.float32)})["x"]
    regress = v1.saved_model.regression_signature_def(examples, slope * parsed + offset)
    save({"serving_default": signature({"x": x}, {"y": slope * x + offset}), "regress_x_to_y": regress})
    return [
        *sized(lambda n: {"x": normal(rng, n)}, 1, 4),
        Call("regress", {"inputs": strings([example(x=1.0), example(x=-7.5)])}, "regress_x_to_y"),
    ]


@graph_recipe
def integer_outputs(rng: Rng) -> list[Call]:
    """Integers of both widths, of which the wide ones do not fit a double."""
    wide, narrow = v1.placeholder(tf.int64, [None], "wide"), v1.placeholder(tf.int32, [None, 2], "narrow")
    serve({"wide": wide, "narrow": narrow}, {"tripled": wide * 3, "sum": tf.reduce_sum(narrow, 1)})
    return sized(lambda n: {"wide": rng.randint(-(2**61), 2**61, n), "narrow": rng.randint(-99, 99, (n, 2))}, 1, 3)


@graph_recipe
def matrix_rows(rng: Rng) -> list[Call]:
    """One input, each row of which is a matrix."""
    x = v1.placeholder(tf.float32, [None, 3, 3], "x")
    serve({"x": x}, {"y": dense(rng, x, 2, "out")})
    return sized(lambda n: {"x": normal(rng, n, 3, 3)}, 1, 2)


if __name__ == "__main__":
    main()
