"""What a model says of itself, as plain data."""

from __future__ import annotations

from typing import Literal, NamedTuple


class TensorSpec(NamedTuple):
    """One dense tensor of a signature, or a feature of the tf.Examples that it takes."""

    key: str
    dtype: str
    """TensorFlow's name for it, such as "float32" or "string"."""
    shape: tuple[int | None, ...] | None
    """None stands for a dimension or a rank that is unknown. A feature's shape is that of one example."""
    tensor: str = ""
    """Its name in the graph."""
    has_default: bool = False
    has_rows: bool = True
    """False if the first axis is known not to count the rows of a batch."""


class Obstacle(NamedTuple):
    """One reason why a model cannot load or a signature cannot run."""

    kind: Literal["file", "op", "graph", "state"]
    code: str
    explanation: str
