"""The columns of pandas, Polars and Arrow as arrays. Their own conversions would turn a null into NaN."""

from __future__ import annotations

import sys
from collections.abc import Collection
from typing import Any

import numpy as np


def is_a(value: Any, module: str, *classes: str) -> bool:
    """Whether the value is of one of a module's classes. The module is not imported for this."""
    library = sys.modules.get(module)
    return library is not None and any(isinstance(value, getattr(library, name, ())) for name in classes)


def _arrow_may_have_nulls(array: Any) -> bool:
    if hasattr(array, "chunks"):
        return any(map(_arrow_may_have_nulls, array.chunks))
    array, types = getattr(array, "storage", array), sys.modules["pyarrow"].types
    if array.null_count:
        return True
    if types.is_dictionary(array.type):
        return _arrow_may_have_nulls(array.dictionary)
    if types.is_run_end_encoded(array.type) or types.is_map(array.type):
        return _arrow_may_have_nulls(array.values)
    return _arrow_may_have_nulls(array.flatten()) if hasattr(array, "value_lengths") else array.type.num_fields > 0


def _polars_may_have_nulls(series: Any) -> bool:
    if series.null_count():
        return True
    if is_a(series.dtype, "polars", "Array"):
        return _polars_may_have_nulls(series.explode())
    return series.dtype.is_nested()


def _pandas_cells(column: Any, nan_is_null: bool) -> Collection[Any] | None:
    # pandas has no other null for these, but NaN is also a number that models take.
    dtype = column.dtype.numpy_dtype if is_a(column, "pandas.arrays", "NumpyExtensionArray") else column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O" and not nan_is_null:
        return None
    array = getattr(column, "array", column)
    if is_a(dtype, "pandas", "ArrowDtype"):
        return cells_with_nulls(array.__arrow_array__())
    missing = np.asarray(array.isna())
    if not missing.any():
        return None
    cells = np.array(array.astype(object))
    cells[missing] = None
    return cells


def _rows_with_nulls(columns: list[Any]) -> Collection[Any] | None:
    found = list(map(cells_with_nulls, columns))
    if all(cells is None for cells in found):
        return None
    filled = (np.asarray(column) if cells is None else cells for column, cells in zip(columns, found, strict=True))
    return list(zip(*filled, strict=True))


def cells_with_nulls(value: Any, nan_is_null: bool = False) -> Collection[Any] | None:
    """A cell for each row, with None for each null at any depth. Or None, if NumPy can be left to convert `value`."""
    if is_a(value, "pyarrow", "Array", "ChunkedArray"):
        return value.to_pylist() if _arrow_may_have_nulls(value) else None
    if is_a(value, "polars", "Series"):
        return value.to_list() if _polars_may_have_nulls(value) else None
    if is_a(value, "pandas", "Series", "Index") or is_a(value, "pandas.api.extensions", "ExtensionArray"):
        return None if is_a(value, "pandas", "MultiIndex") else _pandas_cells(value, nan_is_null)
    if is_a(value, "pyarrow", "Table", "RecordBatch"):
        return _rows_with_nulls(value.columns)
    if is_a(value, "polars", "DataFrame"):
        return _rows_with_nulls(value.get_columns())
    if is_a(value, "pandas", "DataFrame"):
        return _rows_with_nulls([column for _, column in value.items()])
    return None
