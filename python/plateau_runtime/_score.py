"""Streams a Parquet file through a signature."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import IO, Any

import pyarrow as pa

from ._output_file import whole_or_not_at_all
from ._parquet import ParquetSource
from ._predict import Predictor
from .errors import InvalidArgumentError


def _scored_batches(predictor: Predictor, source: ParquetSource) -> Iterator[Any]:
    done = 0
    for batch in source.batches():
        yield predictor.predict(batch, done)
        done += batch.num_rows


def _copy_scored(predictor: Predictor, file: IO[bytes], sink: IO[bytes]) -> None:
    source = ParquetSource(file)
    batches = _scored_batches(predictor, source)
    first = next(batches)
    with source.writer(sink, first.schema) as writer:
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
