"""Each kind of table, seen as named NumPy columns. A library is used only if the caller's table comes from it."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from ._arguments import listed
from ._arrays import NDArray, objects, to_array, with_nulls
from ._nulls import is_a
from ._results import ResultColumn
from .errors import InvalidArgumentError


class Table(Protocol):
    names: list[Any]
    rows: int

    def column(self, name: str, may_be_missing: bool) -> NDArray:
        """The first axis counts rows. A null is None, and a list is a list or an array."""

    def with_results(self, kept: list[Any], results: Mapping[str, ResultColumn]) -> Any: ...


class PandasTable:
    def __init__(self, frame: Any) -> None:
        self.frame, self.names, self.rows = frame, list(frame.columns), len(frame)

    def column(self, name: str, may_be_missing: bool) -> NDArray:
        return with_nulls(self.frame[name], may_be_missing)

    def with_results(self, kept: list[Any], results: Mapping[str, ResultColumn]) -> Any:
        pandas = sys.modules["pandas"]
        arrays = {name: result.to_numpy() for name, result in results.items()}
        columns = {name: array if array.ndim == 1 else objects(array) for name, array in arrays.items()}
        scores = pandas.DataFrame(columns, index=self.frame.index, copy=False)
        return pandas.concat([self.frame[list(dict.fromkeys(kept))], scores], axis=1) if kept else scores


class PolarsTable:
    def __init__(self, frame: Any) -> None:
        self.frame, self.names, self.rows = frame, frame.columns, frame.height

    def column(self, name: str, may_be_missing: bool) -> NDArray:
        return with_nulls(self.frame.get_column(name))

    def with_results(self, kept: list[Any], results: Mapping[str, ResultColumn]) -> Any:
        columns = [self._series(name, result) for name, result in results.items()]
        return sys.modules["polars"].DataFrame([*map(self.frame.get_column, kept), *columns])

    @staticmethod
    def _series(name: str, result: ResultColumn) -> Any:
        polars = sys.modules["polars"]
        if result.dtype == object:
            dtype = polars.Binary if result.is_bytes else polars.String
        else:
            dtype = polars.Series(np.empty(0, result.dtype)).dtype
        for _ in range(result.depth):
            dtype = polars.List(dtype)
        array = result.to_numpy()
        if array.dtype != object and array.size:
            return polars.Series(name, array).cast(dtype)
        return polars.Series(name, [row.tolist() if isinstance(row, np.ndarray) else row for row in array], dtype)


class ArrowTable:
    """A Table or a RecordBatch."""

    def __init__(self, table: Any) -> None:
        self.table, self.names, self.rows = table, table.schema.names, table.num_rows

    def column(self, name: str, may_be_missing: bool) -> NDArray:
        return with_nulls(self.table.column(name))

    def with_results(self, kept: list[Any], results: Mapping[str, ResultColumn]) -> Any:
        arrow = sys.modules["pyarrow"]
        table = self.table if kept == self.names else self.table.select(kept)
        fields, columns = list(table.schema), table.columns
        for name, result in results.items():
            chunks = [self._array(values, splits, result.is_bytes) for values, splits in result.flat_pieces()]
            is_batch = isinstance(table, arrow.RecordBatch)
            columns.append(arrow.concat_arrays(chunks) if is_batch else arrow.chunked_array(chunks))
            fields.append(arrow.field(name, columns[-1].type))
        metadata = table.schema.metadata if table is self.table else None
        return type(table).from_arrays(columns, schema=arrow.schema(fields, metadata))

    @staticmethod
    def _array(values: NDArray, nested_splits: list[NDArray], is_bytes: bool) -> Any:
        arrow = sys.modules["pyarrow"]
        text = arrow.binary() if is_bytes else arrow.string()
        array = arrow.array(values, text if values.dtype == object else None)
        for splits in reversed(nested_splits):
            array = arrow.ListArray.from_arrays(arrow.array(splits, arrow.int32()), array)
        return array


class ColumnsTable:
    """A mapping from names to lists or arrays."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        for name, column in columns.items():
            if isinstance(column, str | bytes) or not hasattr(column, "__len__") or getattr(column, "ndim", 1) == 0:
                raise InvalidArgumentError(f"column {name!r}: expected a list or an array, got one value")
        lengths = {len(column): name for name, column in columns.items()}
        if len(lengths) > 1:
            raise InvalidArgumentError(f"columns {listed(lengths.values())} differ in length: {listed(lengths)}")
        self.columns, self.names, self.rows = columns, list(columns), next(iter(lengths), 0)

    def column(self, name: str, may_be_missing: bool) -> NDArray:
        column = self.columns[name]
        column = column.to_list() if hasattr(column, "nested_row_splits") else column
        try:
            return objects(column) if isinstance(column, list | tuple) else to_array(column, may_be_missing)
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError(f"column {name!r}: {error}") from None

    def with_results(self, kept: list[Any], results: Mapping[str, ResultColumn]) -> Any:
        return {name: self.columns[name] for name in kept} | {name: each.to_numpy() for name, each in results.items()}


def view_of(table: Any) -> Table:
    if is_a(table, "pandas", "DataFrame"):
        return PandasTable(table)
    if is_a(table, "polars", "DataFrame"):
        return PolarsTable(table)
    if is_a(table, "pyarrow", "Table", "RecordBatch"):
        return ArrowTable(table)
    if isinstance(table, Mapping):
        return ColumnsTable(table)
    raise InvalidArgumentError(
        "expected a DataFrame of pandas or Polars, a Table or RecordBatch of Arrow, or a dict of columns, "
        f"got {type(table).__name__}"
    )
