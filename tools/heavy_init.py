"""Writes the model of drift's `init-constant` scenario, which is too large to commit. Needs no TensorFlow.

Its init op reduces a 32 MiB constant to a variable of 1 KiB, and serving never needs the constant again:

    scale = 1.5; summary = max(table * scale, axis=0)    # once, at load
    y = x * summary                                      # for each request
"""

from __future__ import annotations

import base64
import json
import struct
from collections.abc import Sequence
from pathlib import Path

from tfc import DTYPES, Entry
from wire_format import fields

ROWS, COLUMNS = 32_768, 256
SCALE = 1.5
GRAPH_VERSION = 2129  # TensorFlow 2.19's.
FLOAT = fields(6, DTYPES["float32"])  # As an attribute's value.


def pack(values: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(values)}f", *values)


def shape(*sizes: int) -> bytes:
    return fields(2, *(fields(1, size) for size in sizes))


def pair(number: int, key: str, value: bytes) -> bytes:
    """An entry of a protobuf map."""
    return fields(number, fields(1, key) + fields(2, value))


def node(name: str, op: str, *inputs: str, **attrs: bytes) -> bytes:
    return fields(1, name) + fields(2, op) + fields(3, *inputs) + b"".join(pair(5, *attr) for attr in attrs.items())


def constant(name: str, dtype: str, content: bytes, *sizes: int) -> bytes:
    tensor = fields(1, DTYPES[dtype]) + fields(2, shape(*sizes)) + fields(4, content)
    return node(name, "Const", dtype=fields(6, DTYPES[dtype]), value=fields(8, tensor))


def variable(name: str, *sizes: int) -> bytes:
    return node(name, "VarHandleOp", dtype=FLOAT, shape=fields(7, shape(*sizes)), shared_name=fields(2, name))


def graph(table: bytes) -> bytes:
    """The scale is a variable, so that no runtime can fold the product away before the init op runs."""
    nodes = [
        constant("table", "float32", table, ROWS, COLUMNS),
        constant("first_scale", "float32", pack([SCALE])),
        constant("axis", "int32", bytes(4)),
        variable("scale"),
        variable("summary", COLUMNS),
        node("set_scale", "AssignVariableOp", "scale", "first_scale", dtype=FLOAT),
        node("read_scale", "ReadVariableOp", "scale", "^set_scale", dtype=FLOAT),
        node("scaled", "Mul", "table", "read_scale", T=FLOAT),
        node("largest", "Max", "scaled", "axis", T=FLOAT),
        node("init", "AssignVariableOp", "summary", "largest", dtype=FLOAT),
        node("x", "Placeholder", dtype=FLOAT),
        node("read_summary", "ReadVariableOp", "summary", dtype=FLOAT),
        node("y", "Mul", "x", "read_summary", T=FLOAT),
    ]
    return fields(1, *nodes) + fields(4, fields(1, GRAPH_VERSION))


def saved_model(table: bytes) -> bytes:
    def row_of(name: str) -> bytes:
        return fields(1, f"{name}:0") + fields(2, DTYPES["float32"]) + fields(3, shape(1, COLUMNS))

    serving = pair(5, "serving_default", pair(1, "x", row_of("x")) + pair(2, "y", row_of("y")))
    init = pair(4, "saved_model_main_op", fields(1, fields(1, "init")))
    return fields(1, 1) + fields(2, fields(1, fields(4, "serve")) + fields(2, graph(table)) + init + serving)


def entry(name: str, row: Sequence[float]) -> dict[str, Entry]:
    data = base64.b64encode(pack(row)).decode()
    return {name: {"tensor": f"{name}:0", "dtype": "float32", "shape": [1, COLUMNS], "data": data}}


def write(folder: Path) -> None:
    """Writes `folder`/model and `folder`/cases.json. The numbers are small and whole, so the answer is exact."""
    rows = [[(7 * column + 13 * row) % 31 - 15 for column in range(COLUMNS)] for row in range(4)]
    (folder / "model").mkdir(parents=True)
    (folder / "model/saved_model.pb").write_bytes(saved_model(b"".join(map(pack, rows)) * (ROWS // len(rows))))
    x = range(COLUMNS)
    y = [value * SCALE * max(column) for value, column in zip(x, zip(*rows, strict=True), strict=True)]
    case = {
        "name": "b1",
        "signature": "serving_default",
        "targets": [],
        "inputs": entry("x", x),
        "outputs": entry("y", y),
    }
    (folder / "cases.json").write_text(json.dumps({"tags": ["serve"], "cases": [case]}))
