"""The columns of a table, as the inputs of its batches."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import Any, Protocol

import numpy as np

from . import _native
from ._arguments import listed
from ._arrays import NDArray, items, objects
from ._composite import SEQUENCES, Composite, is_sequence
from ._examples import ExampleInput
from ._signature import Signature
from ._specs import TensorSpec
from ._tables import Table
from .errors import InvalidArgumentError

_Shape = tuple[int, ...]


class Feed(Protocol):
    is_batchable: bool

    def batch_end(self, start: int, stop: int) -> int:
        """The end of the rows from `start` on that can share a run, up to `stop`."""

    def tensors(self, start: int, stop: int) -> dict[str, Any]: ...


def _takes_any_rows(spec: TensorSpec) -> bool:
    return spec.has_rows and (spec.shape is None or spec.shape[:1] == (None,))


def _shape_of(cell: Any) -> _Shape:
    if not is_sequence(cell):
        return ()
    if isinstance(cell, np.ndarray) and cell.dtype != object:
        return cell.shape
    return (len(cell), *_shape_of(cell[0])) if len(cell) else (0,)


def _fit(shape: _Shape, wanted: tuple[int | None, ...]) -> _Shape | None:
    """Fits a cell to the declared shape. A flat list fills it in order, and axes of length 1 are added or dropped."""
    if len(shape) == len(wanted) and all(want in (None, dim) for dim, want in zip(shape, wanted, strict=True)):
        return shape
    size = math.prod(shape)
    rest = size // max(1, math.prod(dim for dim in wanted if dim is not None))
    fitted = tuple(rest if dim is None else dim for dim in wanted)
    is_plain = len(shape) <= 1 or [dim for dim in shape if dim != 1] == [dim for dim in fitted if dim != 1]
    return fitted if is_plain and wanted.count(None) <= 1 and math.prod(fitted) == size else None


def _refuse_nulls(key: str, column: NDArray, first_row: int) -> None:
    for row, cell in enumerate(column, first_row):
        if cell is None:
            raise InvalidArgumentError(f"row {row}: input {key!r} is null")


class DenseFeed:
    MOST_ELEMENTS = 4 << 20

    def __init__(self, spec: TensorSpec, column: NDArray, first_row: int) -> None:
        self._spec, self._column = spec, column
        self.is_batchable = _takes_any_rows(spec)
        self._is_stacked = self.is_batchable or (spec.shape or ())[:1] == (1,)
        kinds = set(map(type, column)) if column.dtype == object and column.ndim == 1 else set()
        if type(None) in kinds:
            _refuse_nulls(spec.key, column, first_row)
        self._shapes = list(map(_shape_of, column)) if any(issubclass(kind, SEQUENCES) for kind in kinds) else None

    def batch_end(self, start: int, stop: int) -> int:
        shape = self._row_shape(start)
        stop = min(stop, start + max(1, self.MOST_ELEMENTS // max(1, math.prod(shape))))
        shapes = self._shapes
        return next((row for row in range(start, stop) if shapes[row] != shape), stop) if shapes else stop

    def tensors(self, start: int, stop: int) -> dict[str, Any]:
        key, declared = self._spec.key, self._spec.shape
        rows, shape = self._column[start:stop], self._row_shape(start)
        if declared is not None:
            wanted = declared[1:] if self._is_stacked else declared
            if (fitted := _fit(shape, wanted)) is None:
                raise InvalidArgumentError(f"input {key!r}: expected rows of shape {list(wanted)}, got {list(shape)}")
            if fitted != shape:
                rows = self._stacked(rows, shape).reshape(len(rows), *fitted)
        return {key: rows if self._is_stacked else rows[0]}

    def _row_shape(self, row: int) -> _Shape:
        return self._shapes[row] if self._shapes else self._column.shape[1:]

    def _stacked(self, rows: NDArray, shape: _Shape) -> NDArray:
        if not self._shapes:
            return rows
        # Not by NumPy, which would drop masks and make integers of dates.
        cells = list(rows)
        for size in shape:
            if not all(is_sequence(cell) and len(cell) == size for cell in cells):
                raise InvalidArgumentError(f"input {self._spec.key!r}: expected lists of one length and one depth")
            cells = [item for cell in cells for item in items(cell)]
        return objects(cells)


class CompositeFeed:
    is_batchable = True

    def __init__(self, composite: Composite, column: NDArray) -> None:
        self._composite, self._column = composite, column

    def batch_end(self, start: int, stop: int) -> int:
        return stop

    def tensors(self, start: int, stop: int) -> dict[str, Any]:
        return self._composite.split(self._column[start:stop])


class ExampleFeed:
    def __init__(self, examples: ExampleInput, columns: dict[str, NDArray]) -> None:
        self._examples, self._columns = examples, columns
        self.is_batchable = _takes_any_rows(examples.spec)

    def batch_end(self, start: int, stop: int) -> int:
        return stop

    def tensors(self, start: int, stop: int) -> dict[str, Any]:
        columns = {name: column[start:stop] for name, column in self._columns.items()}
        return {self._examples.spec.key: self._examples.serialize(columns)}


def _refuse_near_misses(absent: list[str], optional: list[str], unread: list[str], kept: Collection[str]) -> None:
    """Refuses a misspelt column, which would otherwise silently leave out a feature or an input with a default."""

    def essence(name: str) -> str:
        return re.sub(r"[\s_-]", "", name).casefold()

    advice = "rename it, or name it with `ignore` (--ignore)"
    # This applies to kept columns too, because `plateau run` would treat such a column as the input.
    keys = {essence(key): key for key in absent}
    for name in unread if keys else ():
        if key := keys.get(essence(name)):
            raise InvalidArgumentError(f"the table has no column {key!r}, but it has {name!r}; {advice}")
    if optional and (pairs := _native.resemblances([name for name in unread if name not in kept], optional)):
        name, key = pairs[0]
        raise InvalidArgumentError(f"column {name!r} may be a misspelling of {key!r}, which is left out; {advice}")


def feeds_of(
    signature: Signature, table: Table, first_row: int, kept: Collection[str], ignored: Collection[str]
) -> list[Feed]:
    def column(name: str, may_be_missing: bool = False) -> NDArray:
        if table.names.count(name) > 1:
            raise InvalidArgumentError(f"the table has several columns {name!r}")
        return table.column(name, may_be_missing)

    feeds: list[Feed] = []
    keys = [*signature._composite_inputs, *signature.inputs]
    examples = signature._examples
    # A column of serialised Examples is taken as it is, unless a feature has its name.
    if examples and (examples.spec.key not in table.names or examples.spec.key in examples.features):
        keys.remove(examples.spec.key)
        known = [*keys, *examples.features]
        if features := {name: column(name, True) for name in examples.features if name in table.names}:
            feeds.append(ExampleFeed(examples, features))
    else:
        known = keys
    absent = [key for key in known if key not in table.names]
    defaulted = {key for key, spec in signature.inputs.items() if spec.has_default}
    optional = [key for key in absent if key in defaulted or key not in keys]
    settled = {*known, *ignored}
    unread = [name for name in table.names if isinstance(name, str) and name not in settled]
    _refuse_near_misses(absent, optional, unread, kept)
    for key in filter(table.names.__contains__, keys):
        cells = column(key)
        if composite := signature._find_composite(key, cells, table.names):
            if composite.kind == "ragged":
                _refuse_nulls(key, cells, first_row)
            feeds.append(CompositeFeed(composite, column(key, True) if composite.kind == "sparse" else cells))
        else:
            feeds.append(DenseFeed(signature.inputs[key], cells, first_row))
    if not feeds:
        raise InvalidArgumentError(f"the table has none of the columns that the signature takes: {listed(known)}")
    return feeds
