"""Scores a table, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import _native
from ._arguments import listed, milliseconds, names, positive
from ._feeds import feeds_of
from ._results import DenseResult, RaggedResult, SparseResult
from ._signature import Signature
from ._tables import Table, view_of
from .errors import Error, InvalidArgumentError


class Predictor:
    """`Signature.predict` explains the arguments."""

    def __init__(
        self,
        signature: Signature,
        outputs: str | Iterable[str] | None,
        keep: bool | str | Iterable[str],
        ignore: str | Iterable[str],
        prefix: str,
        as_bytes: bool,
        whole_outputs: bool,
        batch_size: int,
        timeout: float | None,
    ) -> None:
        self._signature, self._prefix, self._as_bytes = signature, prefix, as_bytes
        self._whole_outputs = whole_outputs
        self._keep = None if keep is True else list(dict.fromkeys(names(keep or ())))
        self._ignore = names(ignore)
        self._batch_size = positive("batch_size", batch_size)
        self._timeout_ms = signature._timeout_ms if timeout is None else milliseconds(timeout)
        self._keys = signature._select(outputs)
        parts = [spec.key for key in self._keys for spec in signature._parts_of_output(key)]
        self._parts = None if outputs is None else parts

    def predict(self, table: Any, first_row: int = 0) -> Any:
        """Messages count rows from `first_row`."""
        signature, view = self._signature, view_of(table)
        feeds = feeds_of(signature, view, first_row, self._keep or (), self._ignore)
        results: dict[str, Any] = {key: self._result(key) for key in self._keys}
        columns = {self._prefix + column.key: column for result in results.values() for column in result.columns}
        kept = self._kept(view, columns)
        batch_size = self._batch_size if all(each.is_batchable for each in [*feeds, *results.values()]) else 1
        start = 0
        while start < view.rows:
            stop = min(start + batch_size, view.rows)
            for feed in feeds:
                stop = feed.batch_end(start, stop)
            try:
                inputs = {key: value for feed in feeds for key, value in feed.tensors(start, stop).items()}
                answers = _native.call(signature._handle, inputs, self._parts, self._timeout_ms)
                for key, answer in signature._join(answers, self._keys).items():
                    results[key].add(answer, stop - start)
            except Error as error:
                first, last = first_row + start, first_row + stop - 1
                place = f"row {first}" if first == last else f"rows {first} to {last}"
                raise type(error)(f"{place}: {error}") from None
            start = stop
        return view.with_results(kept, columns)

    def _result(self, key: str) -> DenseResult | RaggedResult | SparseResult:
        as_bytes = self._as_bytes or key.endswith("_bytes")
        if composite := self._signature._composite_outputs.get(key):
            return (
                SparseResult(composite, as_bytes) if composite.kind == "sparse" else RaggedResult(composite, as_bytes)
            )
        spec = self._signature.outputs[key]
        return DenseResult(spec._replace(has_rows=False) if self._whole_outputs else spec, as_bytes)

    def _kept(self, table: Table, results: Iterable[str]) -> list[Any]:
        kept = table.names if self._keep is None else self._keep
        if absent := set(kept).difference(table.names):
            raise InvalidArgumentError(f"keep: the table has no column {listed(sorted(absent))}")
        if taken := [name for name in results if name in kept]:
            raise InvalidArgumentError(f"the table has a column {listed(taken)} already; give the outputs a prefix")
        return kept
