"""Reads a Parquet file so that a copy of its columns has the same values."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ._arrays import NDArray
from .errors import InvalidArgumentError

_MOST_ROWS = 1 << 16
_MOST_BYTES = 32 << 20
# Readers that find one of these see only the columns that it lists.
_COLUMN_LISTS = {b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema", b"avro.schema"}


def _timestamps(array: Any) -> Iterator[NDArray]:
    """Yields the timestamps at any depth of the array, as integers."""
    array = getattr(array, "storage", array)
    if pa.types.is_timestamp(array.type):
        yield array.drop_null().cast(pa.int64()).to_numpy()
    elif pa.types.is_nested(array.type):
        for child in array.flatten() if pa.types.is_struct(array.type) else [array.values]:
            yield from _timestamps(child)


class ParquetSource:
    """Reads INT96 timestamps at two units, since Arrow cannot hold both nanoseconds and years outside 1677 to 2262."""

    def __init__(self, file: IO[bytes]) -> None:
        self._micro, self._nano = (
            pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit=unit)
            for unit in ("us", "ns")
        )
        metadata = self._micro.metadata
        size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        self._rows = max(1, min(_MOST_ROWS, _MOST_BYTES * metadata.num_rows // max(1, size)))

    def batches(self) -> Iterator[Any]:
        """Yields the file's batches, and at least one even if it has no rows."""
        if self._micro.metadata.num_rows == 0:
            yield self._micro.schema_arrow.empty_table()
            return
        schema = self._micro.schema_arrow
        fine = [
            index
            for index, field in enumerate(self._nano.schema_arrow)
            if field.type != schema.field(index).type and self._needs_nanoseconds(field.name)
        ]
        if not fine:
            yield from self._micro.iter_batches(self._rows)
            return
        for index in fine:
            schema = schema.set(index, self._nano.schema_arrow.field(index))
        for micro, nano in self._both(None):
            columns = [(nano if index in fine else micro).column(index) for index in range(len(schema))]
            yield pa.RecordBatch.from_arrays(columns, schema=schema)

    def writer(self, sink: IO[bytes], schema: Any) -> Any:
        """Returns a writer for a schema that has this file's columns and others."""
        metadata = {key: value for key, value in (schema.metadata or {}).items() if key not in _COLUMN_LISTS}
        options = {}
        # Arrow's times of day have no zone, and the writer has one setting for all of them.
        if "write_time_adjusted_to_utc" in inspect.signature(pq.ParquetWriter).parameters:
            times = [str(column.logical_type) for column in self._micro.schema if column.logical_type.type == "TIME"]
            options["write_time_adjusted_to_utc"] = all("isAdjustedToUTC=true" in time for time in times)
        return pq.ParquetWriter(sink, schema.with_metadata(metadata), **options)

    def _both(self, names: list[str] | None) -> Iterator[tuple[Any, Any]]:
        micro, nano = (file.iter_batches(self._rows, columns=names) for file in (self._micro, self._nano))
        return zip(micro, nano, strict=True)

    def _needs_nanoseconds(self, name: str) -> bool:
        is_fine = is_far = False
        for batches in self._both([name]):
            leaves = ([leaf for column in batch.columns for leaf in _timestamps(column)] for batch in batches)
            for micro, nano in zip(*leaves, strict=True):
                # Timestamps that are not INT96 read alike. A product that overflows wraps as Arrow's does.
                if not np.array_equal(micro, nano):
                    is_fine |= bool((micro * 1000 != nano).any())
                    is_far |= bool((micro != nano // 1000).any())
        if is_fine and is_far:
            raise InvalidArgumentError(
                f"column {name!r} has both nanoseconds and years outside 1677 to 2262, which no copy can hold; "
                "round it to microseconds, or drop it"
            )
        return is_fine
