"""The runs that TensorFlow recorded in a model's cases.json, and their JSON form."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Tensors = dict[str, Any]


@dataclass
class Case:
    name: str
    signature: str
    inputs: Tensors
    outputs: Tensors  # Values are None where TensorFlow failed.
    error: str | None


def decode(entry: dict[str, Any]) -> Any:
    if "strings" in entry:
        return np.array([base64.b64decode(text) for text in entry["strings"]], object).reshape(entry["shape"])
    if "data" in entry:
        return np.frombuffer(base64.b64decode(entry["data"]), entry["dtype"]).reshape(entry["shape"])
    return None


def read_cases(folder: Path) -> list[Case]:
    """Those that call a signature."""
    return [
        Case(
            case["name"],
            case["signature"],
            {key: decode(entry) for key, entry in case["inputs"].items()},
            {key: decode(entry) for key, entry in case["outputs"].items()},
            case.get("error"),
        )
        for case in json.loads((folder / "cases.json").read_text())["cases"]
        if case["signature"]
    ]


def to_json(value: Any) -> str:
    def spell(part: Any) -> Any:
        return {"b64": base64.b64encode(part).decode()} if isinstance(part, bytes) else part.tolist()

    return json.dumps(value, default=spell)


def rows_of(tensors: Tensors) -> list[Tensors]:
    return [dict(zip(tensors, row, strict=True)) for row in zip(*tensors.values(), strict=True)]


def check_same(got: Any, want: Any) -> None:
    """With the corpus's tolerance for float32, and none for the rest."""
    got = np.array(got, want.dtype)
    assert got.shape == want.shape or got.size == want.size == 0, f"shape {got.shape}, expected {want.shape}"
    if want.size == 0:
        return
    if want.dtype == object:
        assert [text if isinstance(text, bytes) else text.encode() for text in got.flat] == list(want.flat)
    elif want.dtype == np.float32:
        typical = np.median(np.abs(want[want != 0])) if want.any() else 0
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4 * (0.5 * typical + 0.01))
    else:
        np.testing.assert_array_equal(got, want)


def request_of(model: Path, rows: int) -> str:
    """With the digits that a float32 needs, as a client that holds float32 writes them."""
    inputs: Tensors = read_cases(model)[-1].inputs
    short = {
        k: np.resize(v, (rows, *v.shape[1:])).astype(str).astype(float if v.dtype.kind == "f" else int)
        for k, v in inputs.items()
    }
    return to_json({"inputs": short})
