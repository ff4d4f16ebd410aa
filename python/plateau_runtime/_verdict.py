"""What `plateau check` tells."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from . import _native
from ._source import Path, Source
from ._specs import Obstacle


@dataclass(frozen=True)
class Verdict:
    """True if nothing stands in the way of the model or of any of its signatures."""

    obstacles: list[Obstacle]
    """Problems of the whole model: with loading it, with its assets, or with a graph that has no signatures."""
    signatures: dict[str, list[Obstacle]]

    @property
    def ok(self) -> bool:
        return not self.obstacles and not any(self.signatures.values())

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        parts = {"The model": self.obstacles} if self.obstacles or not self.signatures else {}
        parts.update((f"Signature {key}", obstacles) for key, obstacles in self.signatures.items())
        lines = []
        for subject, obstacles in parts.items():
            state = "cannot run" if obstacles else "needs nothing more" if self.obstacles else "runs"
            lines += [f"{subject} {state}", *(f"  {each.code}: {each.explanation}" for each in obstacles)]
        return "\n".join(lines)


def check(
    path: Path,
    tags: str | Iterable[str] | None = None,
    *,
    memory_limit: int | str | None = None,
    read_roots: Path | Iterable[Path] = (),
    file_roots: Path | Iterable[Path] = (),
) -> Verdict:
    """Lists everything that would stop the model from loading or running. Raises only if the graph is unreadable."""
    model = Source.of(path, tags, None, memory_limit, read_roots, file_roots).open(to_check=True)
    signatures = {
        _native.describe(signature)[0]: [Obstacle(*each) for each in _native.obstacles(signature)]
        for signature in _native.signatures(model)
    }
    return Verdict([Obstacle(*each) for each in _native.model_obstacles(model)], signatures)
