"""Streams a Parquet file through a signature."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ._output_file import whole_or_not_at_all
from ._predict import Predictor
from .errors import InvalidArgumentError

_MOST_ROWS = 1 << 16
_MOST_BYTES = 32 << 20


def _scored_batches(predictor: Predictor, source: Any) -> Iterator[Any]:
    metadata = source.metadata
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    rows = max(1, min(_MOST_ROWS, _MOST_BYTES * metadata.num_rows // max(1, size)))
    done = 0
    for batch in source.iter_batches(rows):
        yield predictor.predict(batch, done)
        done += batch.num_rows
    if done == 0:
        yield predictor.predict(source.schema_arrow.empty_table())


def _copy_scored(predictor: Predictor, file: IO[bytes], sink: IO[bytes]) -> None:
    batches = _scored_batches(predictor, pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False))
    first = next(batches)
    with pq.ParquetWriter(sink, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write(batch)


def score(predictor: Predictor, input_path: str, output_path: str) -> None:
    try:
        # Opened here, since pyarrow would take a name for the address of a remote store.
        with open(input_path, "rb") as file, whole_or_not_at_all(output_path) as sink, ThreadPoolExecutor(1) as pool:
            # The main thread only waits, so that it can answer a signal in the middle of a run.
            pool.submit(_copy_scored, predictor, file, sink).result()
    except pa.ArrowException as error:
        raise InvalidArgumentError(f"{input_path}: {error}") from None
