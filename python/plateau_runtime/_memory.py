"""The memory of the process as a whole."""

from __future__ import annotations

from typing import Any

from . import _native


def memory_report() -> dict[str, Any]:
    """The ledger: `bytes`, `peak_bytes`, `limit` and `kinds` of the process, and the same for each of its `models`."""
    import json

    return json.loads(_native.ledger_json())


def set_memory_limit(limit: int | str | None) -> None:
    """Limits all that Plateau holds in this process, to bytes or a size such as "512M". None lifts the limit."""
    _native.limit_memory(limit)
