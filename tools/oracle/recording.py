"""Runs cases in TensorFlow and encodes them, with its answers, as tests/oracle/recording.h describes."""

from __future__ import annotations

import contextlib
import enum
import gzip
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from op_signature import signature
from tensorflow.python.framework import op_def_registry
from wire_format import fields

from oracle.values import array, dtype_of

NO_KERNEL = re.compile("No OpKernel was registered|No registered '.*' OpKernel|is not in the list of allowed values")
RETIRED = re.compile(r"It has been removed in version (\d+)")
NOISY_ATTRS = ["_output_shapes", "_user_specified_name"]


class Compare(enum.IntEnum):
    VALUES = 0
    SHAPES = 1
    UNORDERED = 2


@dataclass
class Run:
    feeds: dict[str, Any] = field(default_factory=dict)
    fetches: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    compare: Compare = Compare.VALUES
    # What TensorFlow answered.
    results: list[Any] = field(default_factory=list)
    code: int = 0
    message: str = ""


def encode_tensor(tensor: Any, values: bool = True) -> bytes:
    dtype = dtype_of(tensor)
    header = fields(1, tf.as_dtype(dtype).as_datatype_enum) + fields(2, *tensor.shape)
    if not values:
        return header
    return header + (fields(4, *tensor.flat) if dtype == "string" else fields(3, tensor.tobytes()))


def encode_run(run: Run) -> bytes:
    return (
        fields(1, *run.feeds)
        + fields(2, *map(encode_tensor, run.feeds.values()))
        + fields(3, *run.fetches)
        + fields(4, *(encode_tensor(result, run.compare != Compare.SHAPES) for result in run.results))
        + fields(5, *run.targets)
        + fields(6, run.code)
        + fields(7, run.compare)
    )


def tidy(graph: Any, strip_defaults: bool) -> None:
    """Drops debug information, and either strips default attributes, as exporters may, or spells them all out."""
    if hasattr(graph, "debug_info"):
        graph.ClearField("debug_info")
    graph.library.function.sort(key=lambda function: function.signature.name)
    for node in [*graph.node, *(node for function in graph.library.function for node in function.node_def)]:
        node.ClearField("experimental_debug_info")
        for name in NOISY_ATTRS:
            node.attr.pop(name, None)
        op = op_def_registry.get(node.op)
        for attr in op.attr if op else []:
            if not attr.HasField("default_value"):
                continue
            if attr.name not in node.attr:
                node.attr[attr.name].CopyFrom(attr.default_value)
            if strip_defaults and node.attr[attr.name] == attr.default_value:
                del node.attr[attr.name]


def reached_ops(graph: Any, run: Run) -> set[str]:
    """The ops that the fetches and targets depend on, with those of the functions that they call."""
    nodes = {node.name: node for node in graph.node}
    functions = {function.signature.name: function for function in graph.library.function}
    reached = []
    pending = [*run.fetches, *run.targets]
    while pending:
        node = nodes.pop(pending.pop().lstrip("^").partition(":")[0], None)
        if node is not None:
            reached.append(node)
            pending += [name for name in node.input if name not in run.feeds and f"{name}:0" not in run.feeds]
    for node in reached:  # Grows as functions are found.
        called = [function.name for attr in node.attr.values() for function in (attr.func, *attr.list.func)]
        for name in [node.op, *called]:
            if name in functions:
                reached += functions.pop(name).node_def
    return {node.op for node in reached if op_def_registry.get(node.op)}


@contextlib.contextmanager
def working_folder(files: Mapping[str, bytes] | None) -> Iterator[None]:
    if files is None:
        yield
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
        yield


def session_config(optimized: bool) -> Any:
    """Nothing races. Unless `optimized`, kernels run as they are written: nothing is rewritten or folded."""
    config = tf.compat.v1.ConfigProto(
        intra_op_parallelism_threads=1, inter_op_parallelism_threads=1, operation_timeout_in_ms=60_000
    )
    if not optimized:
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    return config


def ask_tensorflow(graph_def: Any, runs: Sequence[Run], optimized: bool) -> None:
    """Fills in the answer of each run."""
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(graph_def, name="")
        except (ValueError, tf.errors.OpError) as error:
            for run in runs:
                run.code, run.message = getattr(error, "error_code", tf.errors.INVALID_ARGUMENT), str(error)
            return
    with tf.compat.v1.Session(graph=graph, config=session_config(optimized)) as session:
        for run in runs:
            try:
                values, _ = session.run((run.fetches, run.targets), run.feeds)
            except tf.errors.OpError as error:
                run.code, run.message = int(error.error_code), error.message
                continue
            run.code, run.message = 0, ""
            dtypes = [graph.get_tensor_by_name(name).dtype.base_dtype.name for name in run.fetches]
            run.results = [array(value, dtype) for value, dtype in zip(values, dtypes, strict=True)]


class Recording:
    """The cases of one module."""

    def __init__(self, verbose: bool, ask: Callable[[Any, Sequence[Run], bool], None] = ask_tensorflow) -> None:
        self.succeeded: Counter[str] = Counter()
        self.failed: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self._cases: list[bytes] = []
        self._verbose = verbose
        self._ask = ask

    def add(
        self,
        name: str,
        graph: Any,
        runs: Sequence[Run],
        files: Mapping[str, bytes] | None = None,
        optimized: bool = False,
    ) -> None:
        tidy(graph, strip_defaults=len(self._cases) % 2 == 0)
        with working_folder(files), np.errstate(all="ignore"):
            self._ask(graph, runs, optimized)
            if retired := RETIRED.search(" ".join(run.message for run in runs)):
                graph.versions.producer = int(retired[1]) - 1  # A graph that old may still use the op.
                self._ask(graph, runs, optimized)
        succeeded = {op for run in runs if not run.code for op in reached_ops(graph, run)}
        failed = {op for run in runs if run.code for op in reached_ops(graph, run)}
        if any(NO_KERNEL.search(run.message) for run in runs):
            self.skipped.update(failed)
            return
        if self._verbose:
            for run in runs:
                if run.code:
                    reason = re.split("Node: '.*'", run.message.split("Original stack trace")[0])[-1].split("[[{{")[0]
                    print(f"  {name} -> code {run.code}: {' '.join(reason.split())[:120]}")
        self.succeeded.update(succeeded)
        self.failed.update(failed)
        self._cases.append(
            fields(1, name)
            + fields(2, graph.SerializeToString(deterministic=True))
            + fields(3, *map(encode_run, runs))
            + fields(4, *(fields(1, path) + fields(2, content) for path, content in (files or {}).items()))
            + fields(5, files is not None)
        )

    def write(self, path: Path) -> None:
        ops = [
            fields(1, op) + fields(2, signature(op)) + fields(3, self.succeeded[op]) + fields(4, self.failed[op])
            for op in sorted(self.succeeded | self.failed)
        ]
        path.write_bytes(gzip.compress(fields(1, *self._cases) + fields(2, *ops), mtime=0))

    def summary(self) -> str:
        ops = sorted(self.succeeded | self.failed | self.skipped)
        counts = ", ".join(f"{op} {self.succeeded[op]}/{self.failed[op]}/{self.skipped[op]}" for op in ops)
        never = [op for op in ops if not self.succeeded[op]]
        warning = f"\n  NEVER SUCCEEDS: {', '.join(never)}" if never else ""
        return f"{len(self._cases)} cases; succeeded/failed/skipped: {counts}{warning}"
