"""Streams a Parquet file through a signature."""

from __future__ import annotations

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import chain
from typing import IO, Any

import pyarrow as pa

from ._output_file import whole_or_not_at_all
from ._parquet import ParquetSource
from ._predict import Predictor
from .errors import InvalidArgumentError

_OTHER_FORMATS = frozenset(
    ".7z .arrow .avro .br .bz2 .csv .db .duckdb .feather .gz .h5 .hdf5 .html .ipc .json .jsonl .lz4 .mat .ndjson .npy "
    ".npz .ods .orc .pb .pickle .pkl .psv .pt .rds .sqlite .tab .tar .tfrecord .tfrecords .tgz .tsv .txt .xls .xlsx "
    ".xml .xz .yaml .yml .zip .zst".split()
)


def refuse_other_formats(output_path: str) -> None:
    if (ending := os.path.splitext(output_path)[1].lower()) in _OTHER_FORMATS:
        raise InvalidArgumentError(
            f"{output_path}: `score` writes Parquet, not {ending} files; name it .parquet. "
            "For CSV, TSV or JSON Lines, in and out, use `plateau run`"
        )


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
            # It wakes often, since a signal that comes just before a wait, or to another thread, does not end it.
            work = pool.submit(_copy_scored, predictor, file, sink)
            while not work.done():
                wait([work], timeout=0.1)
            work.result()
    except pa.ArrowException as error:
        raise InvalidArgumentError(f"{input_path}: {error}") from None
