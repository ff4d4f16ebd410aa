"""Runs tools/race on one model, and reads its report."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

RACE = Path(__file__).resolve().parents[1] / "race"
SECONDS = float(os.environ.get("BENCH_SECONDS") or 0.9)  # For each case and runtime, in one run.
CASE_LINE = re.compile(r"\S+ +(\S+) +([\d.]+) us +([\d.]+) us")
START_LINE = re.compile(r"start +([\d.]+) ms +([\d.]+) ms +RSS (-?[\d.]+) MiB, (-?[\d.]+) MiB")


class RaceFailed(Exception):
    """A library crashed or gave a wrong answer. The message is what `race` said."""


@dataclass
class Race:
    microseconds: dict[str, tuple[float, float]]  # For each case, Plateau's and then TensorFlow's.
    start: list[float]  # The milliseconds to the first answer of the two, and then their MiB of RSS.


def race(ours: str, theirs: str, folder: Path) -> Race:
    done = subprocess.run([RACE, ours, theirs, folder, f"--seconds={SECONDS}"], capture_output=True, text=True)
    if done.returncode != 0:
        raise RaceFailed(done.stderr.strip())
    times = {case: (float(plateau), float(other)) for case, plateau, other in CASE_LINE.findall(done.stdout)}
    return Race(times, [float(figure) for figure in START_LINE.findall(done.stdout)[0]])
