"""Building and saving TensorFlow 1 style graphs. Runs on TensorFlow 1.14 and on TensorFlow 2."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from common import MODEL, Call, Feed, Recipe, Rng, normal, recipe

v1 = tf.compat.v1


def graph_recipe(function: Recipe) -> Recipe:
    @functools.wraps(function)
    def in_a_new_graph(rng: Rng) -> list[Call]:
        with tf.Graph().as_default():
            return function(rng)

    return recipe(in_a_new_graph)


def dense(rng: Rng, x: tf.Tensor, width: int, name: str) -> tf.Tensor:
    inputs = int(x.shape[-1])
    kernel = v1.get_variable(f"{name}/kernel", initializer=normal(rng, inputs, width, scale=inputs**-0.5))
    return tf.nn.bias_add(
        tf.matmul(x, kernel), v1.get_variable(f"{name}/bias", initializer=normal(rng, width, scale=0.3))
    )


def noise(rng: Rng, scale: float) -> Any:
    return v1.random_normal_initializer(stddev=scale, seed=int(rng.randint(2**31 - 1)))


def signature(inputs: Feed, outputs: Feed) -> Any:
    infos = ({key: v1.saved_model.build_tensor_info(t) for key, t in side.items()} for side in (inputs, outputs))
    return v1.saved_model.build_signature_def(*infos, v1.saved_model.PREDICT_METHOD_NAME)


def save(
    signatures: Mapping[str, Any],
    main_op: Any = None,
    before: Sequence[Any] = (),
    as_text: bool = False,
    **options: Any,
) -> None:
    """Initialise the variables, run `before`, and save the default graph."""
    with v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as session:
        session.run([variable.initializer for variable in v1.global_variables()])
        for op in before:
            session.run(op)
        builder = v1.saved_model.Builder(MODEL)
        assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, assets, main_op=main_op, **options)
        builder.save(as_text)


def serve(inputs: Feed, outputs: Feed, **options: Any) -> None:
    save({"serving_default": signature(inputs, outputs)}, **options)


def named(**tensors: tf.Tensor) -> list[str]:
    """Give tensors names that a caller can fetch."""
    return [tf.identity(tensor, name).name for name, tensor in tensors.items()]


def run_op(name: str, target: str, feed: Feed | None = None) -> Call:
    return Call(name, feed or {}, None, targets=[target])


def drain(name: str, fetches: Sequence[str], count: int, feed: Feed | None = None) -> list[Call]:
    """Take an iterator's last `count` elements, then meet OUT_OF_RANGE."""
    calls = [Call(f"{name}_{i}", feed or {}, None, fetches) for i in range(count)]
    return calls + [Call(f"{name}_end", feed or {}, None, fetches, fails=True)]
