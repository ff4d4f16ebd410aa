"""Prints the JAX table of docs/performance.md: JAX exports beside TensorFlow exports and XLA, on one core.

usage: compare_jax.py PLATEAU_LIBRARY TENSORFLOW_LIBRARY MODELS
"""

from __future__ import annotations

import sys
from pathlib import Path

from racing import race
from tables import number, print_table


def main(ours: str, theirs: str, models: Path) -> None:
    lines = []
    for folder in sorted((models / "jax").iterdir()):
        twins = race(ours, theirs, models / "tensorflow" / folder.name).microseconds
        for case, (plateau, xla) in race(ours, theirs, folder).microseconds.items():
            line = [folder.name, case, number(plateau)]
            for peer in (twins[case][0], xla):
                line += [number(peer), f"{peer / plateau:.2f}x"]
            lines.append(line)
    print_table(["Model", "Case", "Plateau", "Its twin on Plateau", "Ratio", "TensorFlow with XLA", "Ratio"], lines)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
