"""Runs wrk, and reads its figures."""

from __future__ import annotations

import json
import signal
import statistics
import subprocess
import tempfile
from dataclasses import dataclass

from running_server import RunningServer

REPORT = """
function done(summary, latency)
  local e = summary.errors
  io.write(string.format('\\n{"replies": %d, "seconds": %f, "refused": %d, "lost": %d, "p99_ms": %f}',
    summary.requests, summary.duration / 1e6, e.status, e.connect + e.read + e.write + e.timeout,
    latency:percentile(99) / 1e3))
end
"""


@dataclass
class Load:
    replies: int
    seconds: float
    refused: int
    lost: int
    p99_ms: float

    @property
    def rate(self) -> float:
        return self.replies / self.seconds

    @property
    def accepted_rate(self) -> float:
        return (self.replies - self.refused) / self.seconds


class Wrk:
    """One run of wrk, in the background. Each connection waits `pause_ms` between its requests."""

    def __init__(self, url: str, body: str, connections: int, seconds: int, pause_ms: int = 0) -> None:
        self.script = tempfile.NamedTemporaryFile("w", suffix=".lua")
        self.script.write(REPORT)
        if body:
            self.script.write(f"wrk.method = 'POST'\nwrk.body = [==[{body}]==]\n")
        if pause_ms:
            self.script.write(f"function delay() return math.random(0, {2 * pause_ms}) end\n")
        self.script.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", self.script.name, url]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def result(self) -> Load:
        return Load(**json.loads(self.process.communicate()[0].splitlines()[-1]))

    def stop(self) -> Load:
        self.process.send_signal(signal.SIGINT)
        return self.result()


@dataclass
class Comparison:
    """Medians over the rounds. A ratio is the second's figure to the first's in the same round."""

    rates: tuple[float, float]
    rate_ratio: float
    cpu_micros: tuple[float, float]  # The server's, for a request.
    cpu_ratio: float

    def __str__(self) -> str:
        return (
            f"{self.rates[0]:.0f}/s and {self.rates[1]:.0f}/s, ratio {self.rate_ratio:.2f}; "
            f"CPU for each {self.cpu_micros[0]:.1f} us and {self.cpu_micros[1]:.1f} us, ratio {self.cpu_ratio:.2f}"
        )


@dataclass
class Target:
    server: RunningServer
    route: str
    body: str

    def measure(self) -> tuple[float, float]:
        """Requests a second from 64 connections, and microseconds of CPU for each."""
        before = self.server.cpu_seconds()
        load = Wrk(self.server.url + self.route, self.body, connections=64, seconds=1).result()
        assert load.refused + load.lost == 0, load
        return load.rate, 1e6 * (self.server.cpu_seconds() - before) / load.replies


def compare(first: Target, second: Target, rounds: int = 15) -> Comparison:
    """In short rounds whose order alternates, so that the machine's other work falls on both alike."""

    def summary(pairs: list[tuple[float, float]]) -> tuple[tuple[float, float], float]:
        medians = statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs)
        return medians, statistics.median(b / a for a, b in pairs)

    rates, costs = [], []
    for index in range(rounds):
        order = -1 if index % 2 else 1
        ours, theirs = [target.measure() for target in [first, second][::order]][::order]
        rates.append((ours[0], theirs[0]))
        costs.append((ours[1], theirs[1]))
    return Comparison(*summary(rates), *summary(costs))
