"""The arrays that go in and come out."""

from __future__ import annotations

import sys
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from ._nulls import cells_with_nulls

NDArray: TypeAlias = np.ndarray[Any, np.dtype[Any]]


class Array(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array that also has `numpy()`, so that code written for TensorFlow's results keeps working."""

    __slots__ = ()
    __module__ = "plateau_runtime"

    def numpy(self) -> Any:
        """A plain view of the same elements, or the scalar if there are no axes."""
        return self.view(np.ndarray)[()]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        # NumPy would make the sum of a subclass an array without axes.
        return array[()] if array.ndim == 0 else array.view(Array)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def objects(cells: Collection[Any]) -> NDArray:
    """One element for each cell, whatever it holds."""
    return np.fromiter(cells, object, len(cells))


def items(sequence: Any) -> Any:
    """Lists a sequence's items. Dates are kept so that they can be refused; `tolist` would make them integers."""
    return sequence.tolist() if isinstance(sequence, np.ndarray) and sequence.dtype.kind not in "mMV" else sequence


def with_nulls(value: Any, nan_is_null: bool = False) -> NDArray:
    """As `np.asarray`, but a null of pandas, Polars or Arrow is None."""
    cells = None if isinstance(value, np.ndarray | np.generic) else cells_with_nulls(value, nan_is_null)
    return np.asarray(value) if cells is None else objects(cells)


def to_array(value: Any, nan_is_null: bool = False) -> NDArray:
    """For the extension: an array of numbers that it knows, or else of Python's objects."""
    if isinstance(value, bytearray):
        return np.array(bytes(value), object)
    if (decimal := sys.modules.get("decimal")) and isinstance(value, decimal.Decimal):
        is_whole = value.is_finite() and value.adjusted() < 20 and value == value.to_integral_value()
        return np.array(int(value) if is_whole else float(value))
    if (masked := sys.modules.get("numpy.ma")) and isinstance(value, masked.MaskedArray) and masked.is_masked(value):
        raise ValueError("expected values, got an array with masked elements")
    array = with_nulls(value, nan_is_null)
    if array.dtype == object and array.ndim == 0 and array[()] is value:
        raise TypeError(f"expected numbers or text, got {'None' if value is None else type(value).__name__}")
    if array.dtype.type.__name__ in ("bfloat16", "float8_e5m2", "float8_e4m3fn"):
        return array.astype(np.float32)
    if array.dtype.kind not in "biufcOSUT" or array.dtype.char in "gG":
        raise TypeError(f"expected numbers or text, got an array of {array.dtype}")
    return array
