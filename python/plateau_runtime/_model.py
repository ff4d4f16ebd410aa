from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar, overload

from . import _native
from ._arguments import milliseconds, names
from ._arrays import Array
from ._signature import Signature
from ._source import Path, Source

Table = TypeVar("Table")


class TableStatistics(NamedTuple):
    """What runs have looked up in one vocabulary."""

    name: str
    keys_looked_up: int
    unknown_keys: int
    unknown_sample: list[str]
    """The first few distinct unknown keys. These are the callers' data."""


class Model:
    """A loaded model, which any number of threads may use at once. `load` makes one."""

    def __init__(self, source: Source, timeout_ms: int) -> None:
        self._source, self._timeout_ms = source, timeout_ms
        self._handle = source.open()
        self.path = source.path
        self.tags = tuple(_native.tags(self._handle))
        composites = _native.composites(self._handle)
        signatures = {}
        for handle in _native.signatures(self._handle):
            key = _native.describe(handle)[0]
            own = [each[1:] for each in composites if each[0] == key]
            signatures[key] = Signature(handle, timeout_ms, own, (_load_signature, (source, timeout_ms, key)))
        self.signatures: Mapping[str, Signature] = MappingProxyType(signatures)

    def signature(self, key: str | None = None) -> Signature:
        """The one with this key. Without a key, "serving_default" or else the only one."""
        return self.signatures[_native.find_signature(self._handle, key or "")]

    def define_signature(self, fetches: str | Iterable[str], feeds: str | Iterable[str] = ()) -> Signature:
        """A signature of any tensors of the graph. Without feeds, it takes the placeholders that the fetches need."""
        fetches, feeds = names(fetches), names(feeds)
        handle = _native.define_signature(self._handle, feeds, fetches)
        recipe = (_load_and_define, (self._source, self._timeout_ms, fetches, feeds))
        return Signature(handle, self._timeout_ms, [], recipe)

    def predict(
        self,
        table: Table,
        signature: str | None = None,
        *,
        outputs: str | Iterable[str] | None = None,
        keep: bool | str | Iterable[str] = False,
        ignore: str | Iterable[str] = (),
        prefix: str = "",
        as_bytes: bool = False,
        whole_outputs: bool = False,
        batch_size: int = 256,
        timeout: float | None = None,
    ) -> Table:
        """Scores each row with a signature: see `Signature.predict`."""
        return self.signature(signature).predict(
            table,
            outputs=outputs,
            keep=keep,
            ignore=ignore,
            prefix=prefix,
            as_bytes=as_bytes,
            whole_outputs=whole_outputs,
            batch_size=batch_size,
            timeout=timeout,
        )

    @overload
    def run(
        self,
        fetches: str,
        feeds: Mapping[str, Any] | None = None,
        *,
        targets: str | Iterable[str] = (),
        timeout: float | None = None,
    ) -> Array: ...

    @overload
    def run(
        self,
        fetches: list[str] | tuple[str, ...] = (),
        feeds: Mapping[str, Any] | None = None,
        *,
        targets: str | Iterable[str] = (),
        timeout: float | None = None,
    ) -> list[Array]: ...

    def run(
        self,
        fetches: str | Sequence[str] = (),
        feeds: Mapping[str, Any] | None = None,
        *,
        targets: str | Iterable[str] = (),
        timeout: float | None = None,
    ) -> Array | list[Array]:
        """Computes tensors by name, such as "dense/Relu:0", and runs the nodes in `targets`, as a session does."""
        feeds = feeds or {}
        timeout_ms = self._timeout_ms if timeout is None else milliseconds(timeout)
        results = _native.run(self._handle, feeds.keys(), feeds.values(), names(fetches), names(targets), timeout_ms)
        return results[0] if isinstance(fetches, str) else results

    def table_statistics(self) -> list[TableStatistics]:
        """For each vocabulary, how many keys were looked up and which it did not know."""
        return [TableStatistics(*table) for table in _native.table_counts(self._handle)]

    def reset_table_statistics(self) -> None:
        _native.reset_table_counts(self._handle)

    def close(self) -> None:
        """Waits for the runs in progress and frees the model. Later calls raise `CancelledError`."""
        _native.close(self._handle)

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._source, self._timeout_ms)

    def __repr__(self) -> str:
        return f"<plateau_runtime.Model {self.path!r} with signatures {list(self.signatures)}>"


def load(
    path: Path,
    tags: str | Iterable[str] | None = None,
    *,
    threads: int | None = None,
    timeout: float | None = None,
    memory_limit: int | str | None = None,
    read_roots: Path | Iterable[Path] = (),
    file_roots: Path | Iterable[Path] = (),
) -> Model:
    """Loads the folder of a SavedModel, or the file of a frozen graph, and compiles every signature.

    Args:
        tags: Those of the meta graph. By default the only one, or else the one tagged "serve".
        threads: The most that one run may use, the caller's included. By default all that the process has.
        timeout: Seconds for each run that sets none of its own.
        memory_limit: For the model and its runs, in bytes or as a size such as "512M".
        read_roots: Folders that the model may read besides its own.
        file_roots: Folders that it may both read and write.
    """
    return Model(Source.of(path, tags, threads, memory_limit, read_roots, file_roots), milliseconds(timeout))


def _load_signature(source: Source, timeout_ms: int, key: str) -> Signature:
    return Model(source, timeout_ms).signature(key)


def _load_and_define(source: Source, timeout_ms: int, fetches: Sequence[str], feeds: Sequence[str]) -> Signature:
    return Model(source, timeout_ms).define_signature(fetches, feeds)
