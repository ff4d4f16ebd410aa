"""What the cases of tf.data have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from oracle.authoring import Oracle

Dataset = tf.data.Dataset
v1 = tf.compat.v1


def reads(o: Oracle, name: str, count: int, build: Callable[[], Any], files: Mapping[str, bytes] | None = None) -> None:
    """Records the cardinality of a dataset, and `count` attempts to read from it."""
    with o.graph(name, files) as g:
        dataset = build()
        iterator = v1.data.make_initializable_iterator(dataset)
        element = iterator.get_next()
        g.run(dataset.cardinality())
        g.run(iterator.initializer)
        for _ in range(count):
            g.run(element)


def variant(dataset: Any) -> Any:
    return tf.data.experimental.to_variant(dataset)


def layout(spec: Any) -> dict[str, Any]:
    """The attributes that declare dense elements."""
    parts = tf.nest.flatten(spec)
    return {"output_types": [part.dtype for part in parts], "output_shapes": [part.shape for part in parts]}


def source(op: str, spec: Any, /, **arguments: Any) -> Any:
    """The dataset of an op that has no `output_types` to set."""
    return tf.data.experimental.from_variant(getattr(tf.raw_ops, op)(**arguments), spec)


def stage(op: str, dataset: Any, spec: Any = None, /, **arguments: Any) -> Any:
    """Applies an op that today's Python API does not emit. Without `spec` the elements keep theirs."""
    spec = dataset.element_spec if spec is None else spec
    return source(op, spec, input_dataset=variant(dataset), **layout(spec), **arguments)


def unrewritten(dataset: Any) -> Any:
    """Without TensorFlow's optimisations, which read ahead on a thread and fail on the older versions of some ops."""
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    return dataset.with_options(options)


def function(body: Callable[..., Any], *dtypes: Any) -> Any:
    """A function of scalars, for an attribute."""
    return tf.function(body, autograph=False).get_concrete_function(*(tf.TensorSpec([], dtype) for dtype in dtypes))


def both(op: str) -> tuple[str, str]:
    return op, f"Experimental{op}"


def long(value: Any) -> Any:
    return tf.constant(value, tf.int64)


def failing(count: int, *bad: int) -> Any:
    """A range in which some elements are INVALID_ARGUMENT. It ends in a stage that TensorFlow fuses with no other."""
    texts = ["bad" if i in bad else str(i) for i in range(count)]
    return Dataset.from_tensor_slices(texts).map(lambda text: tf.strings.to_number(text, tf.int64)).take(count)


def growing(count: int) -> Any:
    """[], [0], [0, 1] and so on."""
    return Dataset.range(count).map(tf.range)


LONG = tf.TensorSpec([], tf.int64)
LONGS = tf.TensorSpec([None], tf.int64)
TEXT = tf.TensorSpec([], tf.string)


LONG_ELEMENTS = {"output_types": [tf.int64], "output_shapes": [[]]}


def read_then_delete(dataset: Any, count: int, delete: Callable[[], Any]) -> list[Any]:
    """Reads `count` elements of a repeated int64 dataset and then deletes, with ops that TensorFlow 1.15 has."""
    batch = {"output_types": [tf.int64], "output_shapes": [[None]]}
    repeated = tf.raw_ops.RepeatDataset(input_dataset=dataset, count=-1, **LONG_ELEMENTS)
    taken = tf.raw_ops.TakeDataset(input_dataset=repeated, count=count, **LONG_ELEMENTS)
    batched = tf.raw_ops.BatchDataset(input_dataset=taken, batch_size=count, **batch)
    elements = tf.raw_ops.DatasetToSingleElement(dataset=batched, **batch)
    with tf.control_dependencies(elements):
        return [elements, delete()]
