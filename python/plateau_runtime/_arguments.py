"""Arguments that several calls share, checked and put in the extension's terms."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable

from .errors import InvalidArgumentError

_LONGEST_TIMEOUT = 1e9


def milliseconds(timeout: float | None) -> int:
    if timeout is None:
        return 0
    if not timeout > 0:
        raise InvalidArgumentError(f"timeout: expected seconds above zero, or None, got {timeout!r}")
    return math.ceil(min(timeout, _LONGEST_TIMEOUT) * 1000)


def positive(name: str, number: int) -> int:
    if operator.index(number) < 1:
        raise InvalidArgumentError(f"{name}: expected a number above zero, got {number!r}")
    return number


def names(one_or_more: str | Iterable[str]) -> tuple[str, ...]:
    return (one_or_more,) if isinstance(one_or_more, str) else tuple(one_or_more)


def listed(keys: Iterable[object]) -> str:
    """For messages."""
    return ", ".join(map(repr, keys)) or "none"
