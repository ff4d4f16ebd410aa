"""Prints the tables of docs/performance.md: Plateau beside TensorFlow and the other peers, on one core.

Each model is timed in three runs, and each run starts new processes. A ratio is a peer's time over Plateau's in the
same run. A cell gives the median of the three, and then the lowest and the highest. Exits with 1, after the tables, if
Plateau fails on a model.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from instruction_set import cap_peers
from racing import RaceFailed, race
from tables import number, print_table

RUNS = 3
PEER_SECONDS = 1200  # For one model, with its conversion.
TENSORFLOW = "TensorFlow"
OTHER_PEERS = ["ONNX Runtime", "OpenVINO", "LiteRT"]
Row = tuple[str, str]  # A model and one of its cases.


def run_peer(peer: str, folder: Path, cache: Path) -> dict[str, float | str] | str:
    """For each case its microseconds or why there are none, or else one reason for the whole model."""
    command = [sys.executable, str(Path(__file__).with_name("peers.py")), peer, str(folder), str(cache / folder.name)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=PEER_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no answer in {PEER_SECONDS} s"
    if done.returncode != 0:
        return f"it crashed with status {done.returncode}: {' '.join(done.stderr.split())[-200:]}"
    return json.loads(done.stdout.splitlines()[-1])


def with_spread(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})"


class Comparison:
    """The figures of one group of models. Without a `cache` for their conversions, the other peers are left out."""

    def __init__(self, ours: str, theirs: str, cache: Path | None) -> None:
        self.ours, self.theirs, self.cache = ours, theirs, cache
        self.peers = [TENSORFLOW, *(OTHER_PEERS if cache else [])]
        self.times: dict[Row, list[tuple[float, float]]] = defaultdict(list)
        self.ratios: dict[str, dict[Row, list[float]]] = {peer: defaultdict(list) for peer in self.peers}
        self.starts: list[list[str]] = []
        self.gaps: set[str] = set()
        self.has_failed = False

    def measure(self, folder: Path) -> None:
        print(f"timing {folder.name}", file=sys.stderr)
        starts, peers = [], self.peers[1:]
        for _ in range(RUNS):
            try:
                result = race(self.ours, self.theirs, folder)
            except RaceFailed as failure:
                self._give_up(folder, str(failure))
                return
            starts.append(result.start)
            for case, (plateau, tensorflow) in result.microseconds.items():
                self.times[folder.name, case].append((plateau, tensorflow))
                self.ratios[TENSORFLOW][folder.name, case].append(tensorflow / plateau)
            peers = [peer for peer in peers if self._measure_peer(peer, folder, result.microseconds)]
        weights = sum(path.stat().st_size for path in folder.glob("model/variables/*.data-*")) / 2**20
        medians = map(statistics.median, zip(*starts, strict=True))
        self.starts.append([folder.name, *map(number, (weights, *medians))])

    def _give_up(self, folder: Path, report: str) -> None:
        """Only a wrong answer of TensorFlow's is known not to be Plateau's fault."""
        lines = report.splitlines()
        reason = next((line for line in lines if " is wrong on " in line), " ".join(lines[-3:]))
        self.has_failed |= not reason.startswith(self.theirs)
        self.gaps.add(f"- {folder.name} has no figures: {reason[-300:]}")
        for row in [row for row in self.times if row[0] == folder.name]:
            del self.times[row]
            for ratios in self.ratios.values():
                ratios.pop(row, None)
        self.times[folder.name, "-"] = []

    def _measure_peer(self, peer: str, folder: Path, times: dict[str, tuple[float, float]]) -> bool:
        """Returns whether the peer ran any case, and so is worth another run."""
        assert self.cache
        figures, has_run = run_peer(peer, folder, self.cache), False
        for case, (plateau, _) in times.items():
            figure = figures if isinstance(figures, str) else figures[case]
            if isinstance(figure, str):
                self.gaps.add(f"- {peer}, {folder.name}: {figure}")
            else:
                self.ratios[peer][folder.name, case].append(figure / plateau)
                has_run = True
        return has_run

    def _complete(self, peer: str) -> dict[Row, list[float]]:
        return {row: ratios for row, ratios in self.ratios[peer].items() if len(ratios) == RUNS}

    def _summary(self, peer: str) -> list[str]:
        medians = {row: statistics.median(ratios) for row, ratios in self._complete(peer).items()}
        if not medians:
            return [peer, "0", "-", "-"]
        lowest = min(medians, key=medians.__getitem__)
        mean = statistics.geometric_mean(medians.values())
        return [peer, str(len(medians)), f"{mean:.2f}x", f"{medians[lowest]:.2f}x, {' '.join(lowest)}"]

    def print(self) -> None:
        rows, columns = [], [self._complete(peer) for peer in self.peers]
        for row, runs in self.times.items():
            times = [number(statistics.median(times)) for times in zip(*runs, strict=True)] or ["-", "-"]
            rows.append([*row, *times, *(with_spread(ratios[row]) if row in ratios else "-" for ratios in columns)])
        print_table(["Model", "Case", "Plateau, µs", "TensorFlow, µs", *self.peers], rows)
        if self.gaps:
            print(*sorted(self.gaps), sep="\n", end="\n\n")
        print_table(["Peer", "Cases", "Geometric mean", "Lowest"], [self._summary(peer) for peer in self.peers])
        print_table(["Model", "Checkpoint, MiB", "Start, ms", "TensorFlow", "RSS, MiB", "TensorFlow"], self.starts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", help="Plateau's libtensorflow.so.2")
    parser.add_argument("theirs", help="TensorFlow's C library")
    parser.add_argument("--peers", type=Path, metavar="CACHE", help="time the other peers too, converting into CACHE")
    parser.add_argument("--standard", type=Path, nargs="*", default=[], metavar="FOLDER")
    parser.add_argument("--everyday", type=Path, nargs="*", default=[], metavar="FOLDER")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # The core that `race` takes.
    if cap := cap_peers():
        others = " and OpenVINO. ONNX Runtime and LiteRT have no such setting" if arguments.peers else ""
        print(f"Held to {cap}: Plateau, TensorFlow{others}.")
    print(f"A ratio is the peer's time over Plateau's: the median of {RUNS} runs, then the lowest and the highest.\n")

    has_failed = False
    for title, folders in (("Standard", arguments.standard), ("Everyday", arguments.everyday)):
        if folders:
            comparison = Comparison(arguments.ours, arguments.theirs, arguments.peers)
            for folder in folders:
                comparison.measure(folder)
            print(f"{title} models\n")
            comparison.print()
            has_failed |= comparison.has_failed
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
