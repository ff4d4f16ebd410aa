"""Plain columns, for a signature that takes serialised tf.Examples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import listed
from ._arrays import objects, to_array
from ._specs import TensorSpec
from .errors import InvalidArgumentError


def _cells(name: str, column: Any) -> list[Any]:
    if isinstance(column, list | tuple):
        return list(column)
    if hasattr(column, "nested_row_splits"):
        return column.to_list()
    try:
        array = to_array(column, nan_is_null=True)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"feature {name!r}: {error}") from None
    if array.ndim == 0:
        raise InvalidArgumentError(f"feature {name!r}: expected a list with an item for each example, got one value")
    return array.tolist()


class ExampleInput(NamedTuple):
    spec: TensorSpec
    features: dict[str, TensorSpec]

    @classmethod
    def find(cls, signature: _native.SignatureHandle, inputs: Mapping[str, TensorSpec]) -> ExampleInput | None:
        found = _native.features(signature)
        return cls(inputs[found[0]], {feature[0]: TensorSpec(*feature) for feature in found[1]}) if found else None

    def from_call(self, inputs: Mapping[str, Any]) -> Any:
        # Estimators call both the input and a feature "inputs".
        if self.spec.key in inputs and self.spec.key not in self.features:
            raise InvalidArgumentError(f"input {self.spec.key!r} is given, and so are features to build it from")
        return self.serialize({name: column for name, column in inputs.items() if name in self.features})

    def serialize(self, columns: Mapping[str, Any]) -> Any:
        """An Example for each row, in the input's shape. A cell that is None leaves its feature out."""
        cells = {name: _cells(name, column) for name, column in columns.items()}
        lengths = {len(column): name for name, column in cells.items()}
        if len(lengths) != 1:
            raise InvalidArgumentError(f"features {listed(lengths.values())} differ in length: {listed(lengths)}")
        (rows,) = lengths
        features = [(name, self.features[name].dtype, column) for name, column in cells.items()]
        examples = _native.serialize_examples(features, rows)
        if self.spec.shape is None or len(self.spec.shape) == 1:
            return examples
        if self.spec.shape == () and rows != 1:
            raise InvalidArgumentError(f"input {self.spec.key!r} takes one example, got {rows}")
        return np.reshape(objects(examples), (rows, *[1] * len(self.spec.shape))[: len(self.spec.shape)])
