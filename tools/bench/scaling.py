"""Prints how Plateau scales: with callers, with threads in one run, and with the nodes of a graph.

usage: scaling.py PLATEAU FOLDER...
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROUNDS = 3
FLOATS = "attr { key: 'T' value { type: DT_FLOAT } }"


def bench(plateau: str, model: Path, *options: str) -> dict[str, Any]:
    """The report of `plateau bench`, with the peak of its resident memory."""
    command = [plateau, "bench", str(model), "--json", "--steps", "0", "--duration", "0.5s", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        report = json.load(process.stdout)
        return {**report, "peak_mib": os.wait4(process.pid, 0)[2].ru_maxrss / 1024}


def print_threads(plateau: str, folders: list[Path]) -> None:
    print("| Model | Two callers | Two threads in a run | Peak RSS, MiB |\n| --- | --- | --- | --- |")
    settings = [("1", "1"), ("2", "1"), ("1", "2")]
    for model in (folder / "model" for folder in folders):
        rounds = [
            [bench(plateau, model, "--threads", callers, "--max-threads", threads) for callers, threads in settings]
            for _ in range(ROUNDS)
        ]
        one, callers, threads = (max(r["requests_per_second"] for r in runs) for runs in zip(*rounds, strict=True))
        peak = rounds[0][0]["peak_mib"]
        print(f"| {model.parent.name} | {callers / one:.2f}x | {threads / one:.2f}x | {peak:.0f} |", flush=True)


def write_chain(path: Path, nodes: int) -> None:
    """Each node reads the two before it, so that none can be dropped or merged."""
    declared = (
        "attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape { dim { size: 4 } } } }"
    )
    with path.open("w") as file:
        for i in range(nodes):
            op = ["Maximum", "Sub", "FloorMod"][i % 3]
            body = (
                f"op: '{op}' input: 'n{i - 1}' input: 'n{i - 2}' {FLOATS}" if i > 1 else f"op: 'Placeholder' {declared}"
            )
            print(f"node {{ name: 'n{i}' {body} }}", file=file)


def print_nodes(plateau: str) -> None:
    print("\n| Nodes | Load and compile, ms | Peak RSS, MiB |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for nodes in [10_000, 100_000, 400_000]:
            graph = Path(folder, "chain.pbtxt")
            write_chain(graph, nodes)
            reports = [bench(plateau, graph, "--fetch", f"n{nodes - 1}") for _ in range(ROUNDS)]
            best = min(reports, key=lambda report: report["load_seconds"])
            print(f"| {nodes:,} | {best['load_seconds'] * 1e3:.0f} | {best['peak_mib']:.0f} |")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print_threads(sys.argv[1], [Path(folder) for folder in sys.argv[2:]])
    print_nodes(sys.argv[1])
