"""Where a model lies and how to load it, which is all that a pickle holds of it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from . import _native
from ._arguments import names, positive

Path: TypeAlias = "str | os.PathLike[str]"


def _absolute(path: Path) -> str:
    """Another process may have another working folder. `abspath` would misread a `..` after a link."""
    text = os.fsdecode(path)
    return text if not text or "://" in text or os.path.isabs(text) else os.path.join(os.getcwd(), text)


def _folders(roots: Path | Iterable[Path]) -> tuple[str, ...]:
    return tuple(map(_absolute, [roots] if isinstance(roots, str | os.PathLike) else roots))


class Source(NamedTuple):
    path: str
    tags: tuple[str, ...] | None
    threads: int
    memory_limit: int | str | None
    read_roots: tuple[str, ...]
    file_roots: tuple[str, ...]

    @classmethod
    def of(
        cls,
        path: Path,
        tags: str | Iterable[str] | None,
        threads: int | None,
        memory_limit: int | str | None,
        read_roots: Path | Iterable[Path],
        file_roots: Path | Iterable[Path],
    ) -> Source:
        return cls(
            _absolute(path),
            None if tags is None else names(tags),
            0 if threads is None else positive("threads", threads),
            memory_limit,
            _folders(read_roots),
            _folders(file_roots),
        )

    def open(self, *, to_check: bool = False) -> _native.ModelHandle:
        return _native.load(*self, to_check)
