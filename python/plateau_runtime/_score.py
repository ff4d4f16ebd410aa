"""Streams a Parquet file through a signature."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ._predict import Predictor
from .errors import InvalidArgumentError

_MOST_ROWS = 1 << 16
_MOST_BYTES = 32 << 20


@contextmanager
def _whole_or_not_at_all(path: str) -> Iterator[IO[bytes]]:
    """A link stays, and a file that is replaced keeps its permissions."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise InvalidArgumentError(f"{path} is not a plain file")
    path = os.path.realpath(path)
    if os.path.exists(path):
        open(path, "ab").close()  # A rename would not ask whether it may be written.
        mode = stat.S_IMODE(os.stat(path).st_mode)
    else:
        os.umask(mask := os.umask(0))
        mode = 0o666 & ~mask
    descriptor, hidden = tempfile.mkstemp(prefix=".plateau-", dir=os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            with suppress(OSError):  # Some file systems have no modes.
                os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(hidden, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(hidden)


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


def score(predictor: Predictor, input_path: str, output_path: str) -> None:
    try:
        # Opened here, since pyarrow would take a name for the address of a remote store.
        with open(input_path, "rb") as file, _whole_or_not_at_all(output_path) as sink:
            batches = _scored_batches(predictor, pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False))
            first = next(batches)
            with pq.ParquetWriter(sink, first.schema) as writer:
                for batch in chain([first], batches):
                    writer.write(batch)
    except pa.ArrowException as error:
        raise InvalidArgumentError(f"{input_path}: {error}") from None
