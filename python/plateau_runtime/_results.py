"""The outputs of a table's batches, gathered into columns."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._arrays import NDArray, objects
from ._composite import Composite, Ragged, Sparse
from ._specs import TensorSpec
from .errors import InvalidArgumentError, UnimplementedError

_NUMPY_NAMES = {"string": "object", "bfloat16": "float32", "float8_e5m2": "float32", "float8_e4m3fn": "float32"}
_decode = np.frompyfunc(bytes.decode, 1, 1)


def _no_values(dtype: str, rank: int) -> NDArray:
    if dtype in ("resource", "variant", "invalid"):
        raise UnimplementedError(f"a tensor of {dtype} cannot go to Python")
    return np.empty((0,) * rank, _NUMPY_NAMES.get(dtype, dtype.removeprefix("q")))


class ResultColumn:
    """Its pieces are arrays or Raggeds, whose first axis counts rows."""

    def __init__(self, key: str, empty: NDArray | Ragged, is_bytes: bool) -> None:
        self.key, self.is_bytes = key, is_bytes
        self._empty = empty
        self._pieces: list[NDArray | Ragged] = []

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._flatten(self._first())[0].dtype

    @property
    def depth(self) -> int:
        """How many levels of lists a cell has."""
        return len(self._flatten(self._first())[1])

    def add(self, piece: NDArray | Ragged, rows: int) -> None:
        if len(piece) != rows:
            way_out = "leave it out" if isinstance(piece, Ragged) else "leave it out, or ask for whole outputs"
            raise InvalidArgumentError(f"output {self.key!r} has {len(piece)} rows for {rows}; {way_out}")
        values = np.asarray(piece.flat_values if isinstance(piece, Ragged) else piece)
        if values.dtype == object and not self.is_bytes:
            try:
                values = _decode(values)
            except UnicodeDecodeError:
                raise InvalidArgumentError(f"output {self.key!r} is not UTF-8; ask for it as bytes") from None
        self._pieces.append(Ragged(values, piece.nested_row_splits) if isinstance(piece, Ragged) else values)

    def to_numpy(self) -> NDArray:
        """If the rows differ in shape, each is an object."""
        pieces = self._merged()
        if len(pieces) == 1 and not isinstance(pieces[0], Ragged):
            return pieces[0]
        rows: list[Any] = []
        for piece in pieces:
            rows += piece.to_list() if isinstance(piece, Ragged) else list(piece)
        return objects(rows)

    def flat_pieces(self) -> Iterator[tuple[NDArray, list[NDArray]]]:
        """Yields each piece's elements, and the offsets of its lists at each level of nesting."""
        return map(self._flatten, self._merged())

    def _first(self) -> NDArray | Ragged:
        return self._pieces[0] if self._pieces else self._empty

    def _merged(self) -> list[NDArray | Ragged]:
        arrays = [piece for piece in self._pieces if not isinstance(piece, Ragged)]
        if len(arrays) > 1 and len({array.shape[1:] for array in arrays}) == 1:
            self._pieces = [np.concatenate(arrays)]
        return self._pieces or [self._empty]

    @staticmethod
    def _flatten(piece: NDArray | Ragged) -> tuple[NDArray, list[NDArray]]:
        values, splits = (
            (piece.flat_values, list(piece.nested_row_splits)) if isinstance(piece, Ragged) else (piece, [])
        )
        shape = values.shape
        splits += [np.arange(math.prod(shape[:axis]) + 1) * shape[axis] for axis in range(1, len(shape))]
        return values.reshape(-1), splits


class DenseResult:
    def __init__(self, spec: TensorSpec, as_bytes: bool) -> None:
        first_dim = spec.shape[0] if spec.shape else None
        self._has_rows = spec.has_rows and first_dim in (None, 1)
        self.is_batchable = self._has_rows and first_dim is None
        self._is_one_value = self._has_rows and spec.shape is not None and spec.shape[1:] == (1,)
        rank = 1 if spec.shape is None or self._is_one_value else len(spec.shape) + (not self._has_rows)
        self.columns = [ResultColumn(spec.key, _no_values(spec.dtype, rank), as_bytes)]

    def add(self, array: NDArray, rows: int) -> None:
        if not self._has_rows or array.ndim == 0:
            array = array[np.newaxis]
        elif self._is_one_value and array.shape[1:] == (1,):
            array = array[:, 0]
        self.columns[0].add(array, rows)


def _no_rows(values: NDArray, ragged_axes: int = 1) -> Ragged:
    return Ragged(values, [np.zeros(1, np.int64)] * ragged_axes)


class RaggedResult:
    is_batchable = True

    def __init__(self, output: Composite, as_bytes: bool) -> None:
        values, *splits = output.parts
        empty = _no_rows(_no_values(values.dtype, len(values.shape or [None])), len(splits))
        self.columns = [ResultColumn(output.key, empty, as_bytes)]

    def add(self, ragged: Ragged, rows: int) -> None:
        self.columns[0].add(ragged, rows)


class SparseResult:
    """Two columns of lists: the values of each row, and their indices within it."""

    is_batchable = True

    def __init__(self, output: Composite, as_bytes: bool) -> None:
        indices, values, _ = output.parts
        self._key = output.key
        self.columns = [
            ResultColumn(indices.key, _no_rows(_no_values(indices.dtype, 2)), as_bytes),
            ResultColumn(values.key, _no_rows(_no_values(values.dtype, 1)), as_bytes),
        ]

    def add(self, sparse: Sparse, rows: int) -> None:
        if sparse.dense_shape[:1].tolist() != [rows]:
            raise InvalidArgumentError(f"output {self._key!r} has the shape {sparse.dense_shape} for {rows} rows")
        order = np.argsort(sparse.indices[:, 0], kind="stable")
        splits = [np.searchsorted(sparse.indices[order, 0], np.arange(rows + 1))]
        self.columns[0].add(Ragged(sparse.indices[order, 1:], splits), rows)
        self.columns[1].add(Ragged(sparse.values[order], splits), rows)
