"""Prints the tables of docs/performance.md: Plateau beside TensorFlow and the other peers, model by model.

usage: compare.py RACE PLATEAU_LIBRARY TENSORFLOW_LIBRARY MODELS CACHE
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from pathlib import Path

PEERS = ["ONNX Runtime", "OpenVINO", "LiteRT"]
CASE_LINE = re.compile(r"\S+ +(\S+) +([\d.]+) us +([\d.]+) us")
START_LINE = re.compile(r"start +([\d.]+) ms +([\d.]+) ms +RSS ([\d.]+) MiB, ([\d.]+) MiB")


def run_peer(peer: str, folder: Path, cache: Path) -> dict[str, float | str]:
    script = Path(__file__).with_name("peers.py")
    done = subprocess.run([sys.executable, script, peer, folder, cache / folder.name], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stderr, file=sys.stderr)
        return {}
    return json.loads(done.stdout.splitlines()[-1])


def number(value: float) -> str:
    return f"{value:.1f}" if value < 100 else f"{value:,.0f}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(cells), "|")
    print()


def main(race: str, ours: str, theirs: str, models: Path, cache: Path) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # The core that `race` takes.
    latencies, starts, gaps = [], [], set()
    for folder in sorted(path.parent for path in models.glob("*/cases.json")):
        print(f"timing {folder.name}", file=sys.stderr)
        report = subprocess.run([race, ours, theirs, folder], capture_output=True, text=True, check=True).stdout
        peers = {peer: run_peer(peer, folder, cache) for peer in PEERS}
        for case, plateau, tensorflow in CASE_LINE.findall(report):
            ratio = float(tensorflow) / float(plateau)
            row = [folder.name, case, number(float(plateau)), number(float(tensorflow)), f"{ratio:.2f}x"]
            for peer, figures in peers.items():
                figure = figures.get(case, "it crashed")
                row.append("-" if isinstance(figure, str) else number(figure))
                if isinstance(figure, str):
                    gaps.add(f"- {peer}, {folder.name}: {figure}")
            latencies.append(row)
        weights = sum(path.stat().st_size for path in folder.glob("model/variables/*.data-*")) / 2**20
        starts.append([folder.name, *(number(float(x)) for x in (weights, *START_LINE.findall(report)[0]))])
    print_table(["Model", "Case", "Plateau", "TensorFlow", "Ratio", *PEERS], latencies)
    print(*sorted(gaps), sep="\n", end="\n\n")
    print_table(["Model", "Checkpoint, MiB", "Start, ms", "TensorFlow", "RSS, MiB", "TensorFlow"], starts)


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]), Path(sys.argv[5]))
