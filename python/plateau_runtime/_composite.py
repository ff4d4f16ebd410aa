"""Sparse and ragged tensors, and the dense parts that a signature has of them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise, takewhile
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ._arrays import NDArray, items
from ._specs import TensorSpec
from .errors import InvalidArgumentError

Kind: TypeAlias = Literal["sparse", "ragged"]
SEQUENCES = (list, tuple, np.ndarray)


@dataclass(frozen=True, eq=False)
class Sparse:
    """The parts of a `tf.SparseTensor`. Those of a result are arrays, and those of an input may be lists."""

    indices: Any
    values: Any
    dense_shape: Any

    def to_dense(self, default: Any = None) -> NDArray:
        """The other elements are `default`, or else zero or empty text."""
        values = np.asarray(self.values)
        if values.dtype.kind in "SU":
            values = values.astype(object)
        if default is None:
            default = b"" if values.dtype == object else 0
        dense = np.full(tuple(self.dense_shape), default, values.dtype)
        if values.size:
            dense[tuple(np.asarray(self.indices).T)] = values
        return dense


@dataclass(frozen=True, eq=False)
class Ragged:
    """The parts of a `tf.RaggedTensor`: its values, and where the rows of each ragged axis start and end."""

    flat_values: Any
    nested_row_splits: Sequence[Any]

    @property
    def row_splits(self) -> Any:
        return self.nested_row_splits[0]

    @property
    def values(self) -> Any:
        inner = self.nested_row_splits[1:]
        return Ragged(self.flat_values, inner) if inner else self.flat_values

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def to_list(self) -> list[Any]:
        rows = list(items(self.flat_values))
        for splits in reversed(self.nested_row_splits):
            rows = [rows[start:stop] for start, stop in pairwise(np.asarray(splits).tolist())]
        return rows


def is_sequence(value: Any) -> bool:
    return isinstance(value, SEQUENCES) and getattr(value, "ndim", 1) > 0


def _is_sparse(value: Any) -> bool:
    return hasattr(value, "dense_shape") or hasattr(value, "tocoo")


def _may_have_rank(value: Any, rank: int) -> bool:
    """Whether nested lists could have this rank. An empty list fits any rank from its own depth up."""
    if not is_sequence(value):
        return rank == 0
    deepest = next((item for item in value if not is_sequence(item) or len(item)), ())
    return rank > 0 and (len(value) == 0 or _may_have_rank(deepest, rank - 1))


def _splits(rows: Collection[Any]) -> NDArray:
    return np.cumsum([0, *map(len, rows)], dtype=np.int64)


class Composite(NamedTuple):
    """An entry of a signature that is several tensors."""

    key: str
    kind: Kind
    parts: list[TensorSpec]

    @classmethod
    def declared(cls, key: str, kind: Kind, specs: Mapping[str, TensorSpec]) -> Composite | None:
        endings = ["indices", "values", "dense_shape"] if kind == "sparse" else map(str, count())
        parts = [specs[name] for name in takewhile(specs.__contains__, (f"{key}/{ending}" for ending in endings))]
        return cls(key, kind, parts) if len(parts) >= (3 if kind == "sparse" else 2) else None

    @classmethod
    def flattened(
        cls,
        key: str,
        value: Any,
        specs: Mapping[str, TensorSpec],
        given: Collection[str],
        count_parts: Callable[[], int],
    ) -> Composite | None:
        """TensorFlow 2 saves such an argument `x` as the inputs `x`, `x_1` and so on, unmarked in the signature.

        So they count as one only if the others are not given, and `value` is more than `x` alone could be.
        `count_parts` tells how many tensors the traced function has for the argument, or 0 if that is not known.
        """
        parts = [specs[key]]
        while (spec := specs.get(f"{key}_{len(parts)}")) and not spec.has_default and spec.key not in given:
            parts.append(spec)
        if len(parts) > 1:
            parts = parts[: count_parts() or None]
        if len(parts) == 1 or (shape := parts[0].shape) is None:
            return None
        if len(parts) >= 3 and parts[0].dtype == parts[2].dtype == "int64" and len(shape) == 2:
            if _is_sparse(value) or (shape[1] is not None and parts[2].shape == shape[1:]):
                return cls(key, "sparse", parts[:3])
        splits = list(
            takewhile(lambda part: part.dtype in ("int32", "int64") and len(part.shape or ()) == 1, parts[1:])
        )
        is_ragged = hasattr(value, "nested_row_splits") or _may_have_rank(value, len(shape) + len(splits))
        return cls(key, "ragged", [parts[0], *splits]) if splits and is_ragged else None

    def split(self, value: Any) -> dict[str, Any]:
        parts = self._split_sparse(value) if self.kind == "sparse" else self._split_ragged(value)
        return {spec.key: part for spec, part in zip(self.parts, parts, strict=True)}

    def join(self, results: dict[str, Any]) -> Sparse | Ragged:
        """Takes the parts out of `results`."""
        parts = [results.pop(spec.key) for spec in self.parts]
        return Sparse(*parts) if self.kind == "sparse" else Ragged(parts[0], tuple(parts[1:]))

    def _split_ragged(self, value: Any) -> list[Any]:
        axes = len(self.parts) - 1
        if hasattr(value, "nested_row_splits"):
            if len(value.nested_row_splits) != axes:
                raise self._refusal(f"{axes} ragged axes, got {len(value.nested_row_splits)}")
            return [value.flat_values, *value.nested_row_splits]
        splits = []
        for _ in range(axes):
            if not is_sequence(value) or not all(map(is_sequence, value)):
                raise self._refusal(f"a Ragged, or lists nested {axes + 1} deep")
            splits.append(_splits(value))
            value = list(chain.from_iterable(map(items, value)))
        return [value, *splits]

    def _split_sparse(self, value: Any) -> list[Any]:
        if hasattr(value, "dense_shape"):
            return [value.indices, value.values, value.dense_shape]
        if hasattr(value, "tocoo"):
            matrix = value.tocoo(copy=True)
            matrix.sum_duplicates()
            order = np.lexsort((matrix.col, matrix.row))
            return [np.stack([matrix.row, matrix.col], 1)[order], matrix.data[order], matrix.shape]
        if not is_sequence(value) or (self.parts[0].shape or (None, None))[-1] not in (2, None):
            raise self._refusal("a Sparse, or for two axes a SciPy matrix or a list of rows")
        # As tf.io.VarLenFeature lays them out.
        rows = [row if is_sequence(row) else [] if row is None else [row] for row in value]
        splits = _splits(rows)
        lengths = np.diff(splits)
        row_ids = np.repeat(np.arange(len(rows)), lengths)
        indices = np.stack([row_ids, np.arange(len(row_ids)) - splits[row_ids]], 1)
        return [indices, list(chain.from_iterable(rows)), [len(rows), int(lengths.max(initial=0))]]

    def _refusal(self, expected: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"input {self.key!r}: expected {expected}")
