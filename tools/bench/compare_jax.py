"""Prints the table of docs/jax.md: models from JAX beside their twins from TensorFlow, and beside XLA, on one core.

usage: compare_jax.py RACE PLATEAU_LIBRARY TENSORFLOW_LIBRARY MODELS
"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from compare import CASE_LINE, number, print_table


def main(race: str, ours: str, theirs: str, models: Path) -> None:
    def time(folder: Path) -> dict[str, tuple[float, float]]:
        report = subprocess.run([race, ours, theirs, folder], capture_output=True, text=True, check=True).stdout
        return {case: (float(plateau), float(tensorflow)) for case, plateau, tensorflow in CASE_LINE.findall(report)}

    lines = []
    for folder in sorted((models / "jax").iterdir()):
        twins = time(models / "tensorflow" / folder.name)
        for case, (plateau, xla) in time(folder).items():
            line = [folder.name, case, number(plateau)]
            for peer in (twins[case][0], xla):
                line += [number(peer), f"{peer / plateau:.2f}x"]
            lines.append(line)
    print_table(["Model", "Case", "Plateau", "Its twin on Plateau", "Ratio", "TensorFlow with XLA", "Ratio"], lines)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]))
