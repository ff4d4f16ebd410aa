"""Put the server under wrk, on loopback: swaps, overload, the cost of a prediction, batching and isolation.

usage: load.py BUILD_FOLDER BENCHMARK_MODELS_FOLDER [CHECK...]
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from cases import Tensors, check_same, read_cases, request_of, rows_of, to_json
from certificates import Tls
from running_server import RunningServer, config_of, wait_until
from wrk import Load, Target, Wrk, compare

PREDICT = "/v1/models/default:predict"


@contextmanager
def serving(build: Path, *flags: str, batching_and_tls: bool) -> Iterator[RunningServer]:
    with tempfile.TemporaryDirectory() as folder:
        # wrk has no certificate to show.
        tls = Tls(Path(folder), verifies_clients=False) if batching_and_tls else None
        with RunningServer(build, *flags, *["--enable_batching"] * batching_and_tls, tls=tls) as server:
            yield server
            assert (server.mean_batch_rows() > 0) == batching_and_tls


def swaps(build: Path, models: Path, batching_and_tls: bool = False) -> bool:
    model, count = models / "multi_task_ranker", 200
    with tempfile.TemporaryDirectory() as base:
        Path(base, "1").symlink_to(model / "model")
        with serving(build, base, "--file_system_poll_wait_seconds=0.02", batching_and_tls=batching_and_tls) as server:
            wrk = Wrk(server.url + PREDICT, request_of(model, 4), connections=16, seconds=1800)
            try:
                time.sleep(3)
                resident = [server.resident_mib()]
                for version in range(2, count + 2):
                    Path(base, str(version)).symlink_to(model / "model")
                    route = f"/v1/models/default/versions/{version - 1}"
                    wait_until(lambda: '"END"' in server.get(route)[1], f"version {version}")  # noqa: B023
                time.sleep(3)
                resident.append(server.resident_mib())
            finally:
                load = wrk.stop()
            loaded = server.metric('outcome="loaded"')
    print(f"{loaded - 1:.0f} swaps under {load.replies} requests, of which {load.refused + load.lost} failed;", end=" ")
    print(f"RSS {resident[0]:.1f} MiB before and {resident[1]:.1f} MiB after")
    return loaded == count + 1 and load.replies > count and load.refused + load.lost == 0 and np.ptp(resident) <= 10


def probe(server: RunningServer, body: str, seconds: float) -> dict[int, list[float]]:
    """Milliseconds by HTTP status, which wrk does not tell apart."""
    times: dict[int, list[float]] = {}
    connection, payload = server.connect(), body.encode()
    connection.connect()
    end = time.monotonic() + seconds
    while (start := time.monotonic()) < end:
        connection.request("POST", PREDICT, payload)
        reply = connection.getresponse()
        reply.read()
        times.setdefault(reply.status, []).append(1e3 * (time.monotonic() - start))
        time.sleep(0.001)
    return times


def overload(build: Path, models: Path, batching_and_tls: bool = False) -> bool:
    """Compares the heaviest load of which nothing is refused with one that offers ten times as many requests."""
    model, workers, queue, clients, seconds = models / "lstm_text", 1, 8, 200, 10
    body = request_of(model, 16)
    flags = [f"--workers={workers}", f"--max_queue_length={queue}", "--tensorflow_intra_op_parallelism=1"]
    with serving(build, str(model / "model"), *flags, batching_and_tls=batching_and_tls) as server:

        def run(connections: int, pause_ms: int) -> tuple[Load, dict[int, list[float]], float]:
            wrk = Wrk(server.url + PREDICT, body, connections, seconds, pause_ms)
            time.sleep(1)  # For wrk's handshakes, which hold up the thread that serves REST.
            times = probe(server, body, seconds - 1.5)
            resident = server.resident_mib()
            return wrk.result(), times, resident

        full_runs, over_runs = [], []
        for _ in range(3):
            full_runs.append(run(workers + queue - 1, 0))
            capacity = full_runs[-1][0].rate + len(full_runs[-1][1][200]) / seconds
            over_runs.append(run(clients, max(1, int(1000 * clients / (14 * capacity)))))

    def p99(runs: list[tuple[Load, dict[int, list[float]], float]], status: int) -> float:
        return float(np.percentile([ms for _, times, _ in runs for ms in times.get(status, [])], 99))

    capacity = statistics.mean(load.rate + len(times[200]) / seconds for load, times, _ in full_runs)
    offered = statistics.mean(load.rate for load, _, _ in over_runs)
    accepted = statistics.mean(load.accepted_rate for load, _, _ in over_runs)
    growth = max(resident for *_, resident in over_runs) - full_runs[0][2]
    statuses = {status for _, times, _ in over_runs for status in times}
    print(f"capacity {capacity:.0f}/s, offered {offered:.0f}/s, accepted {accepted:.0f}/s;", end=" ")
    print(f"p99 {p99(full_runs, 200):.1f} ms at capacity and {p99(over_runs, 200):.1f} ms then;", end=" ")
    print(f"p99 of a 429 {p99(over_runs, 429):.1f} ms; RSS grew by {growth:.1f} MiB")
    answered = statuses == {200, 429} and not any(load.lost for load, _, _ in over_runs)
    return answered and offered >= 10 * capacity and growth <= 10 and p99(over_runs, 200) <= 1.5 * p99(full_runs, 200)


def throughput(build: Path, models: Path) -> bool:
    model = models / "tabular_mlp"
    with RunningServer(build, str(model / "model")) as server:
        result = compare(Target(server, "/livez", ""), Target(server, PREDICT, request_of(model, 1)))
    print(f"liveness checks and predictions: {result}")
    return result.rate_ratio >= 0.5


def check_rows_under_load(server: RunningServer, model: Path) -> int:
    """Sends each recorded row by itself, among wrk's, and compares the answer with TensorFlow's. Returns how many."""
    case = read_cases(model)[-1]
    wrk = Wrk(server.url + PREDICT, request_of(model, 1), connections=56, seconds=120)

    def ask(row: Tensors) -> Tensors:
        connection = server.connect()
        connection.request("POST", PREDICT, to_json({"instances": [row]}))
        (answer,) = json.load(connection.getresponse())["predictions"]
        return answer if len(case.outputs) > 1 else dict.fromkeys(case.outputs, answer)

    try:
        answered = server.metric("plateau_requests_total")
        wait_until(lambda: server.metric("plateau_requests_total") > answered, "wrk to start")
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(ask, rows_of(case.inputs)))
    finally:
        wrk.stop()
    for key, want in case.outputs.items():
        check_same([answer[key] for answer in answers], want)
    return len(answers)


def batching(build: Path, models: Path) -> bool:
    ratios = []
    for model in (models / "dlrm", models / "multi_task_ranker"):
        path, body = str(model / "model"), request_of(model, 1)
        with RunningServer(build, path) as plain, RunningServer(build, path, "--enable_batching") as batched:
            rows = check_rows_under_load(plain, model)
            check_rows_under_load(batched, model)
            assert batched.mean_batch_rows() > 2, "the answers that were checked did not come from batches"
            result = compare(Target(plain, PREDICT, body), Target(batched, PREDICT, body))
            print(f"{model.name} without and with: {result};", end=" ")
            print(f"{batched.mean_batch_rows():.1f} rows in a batch; {rows} answers of each match TensorFlow's")
        ratios.append(result.rate_ratio)
    return min(ratios) >= 1.4


def isolation(build: Path, models: Path) -> bool:
    """The slow model has more requests than there are workers, all the time."""
    slow, small, seconds = models / "lstm_text", models / "tabular_mlp", 10
    connections = 4 * len(os.sched_getaffinity(0))
    with tempfile.NamedTemporaryFile("w") as config:
        print(config_of({"slow": slow / "model", "default": small / "model"}), file=config, flush=True)
        with RunningServer(build, f"--model_config_file={config.name}") as server:
            body = request_of(small, 1)
            alone = probe(server, body, seconds / 2)
            wrk = Wrk(f"{server.url}/v1/models/slow:predict", request_of(slow, 1024), connections, seconds=120)
            try:
                wait_until(lambda: server.metric("plateau_requests_waiting") > 0, "the slow model to fill the workers")
                beside = probe(server, body, seconds)
            finally:
                load = wrk.stop()
    p99_alone, p99 = (float(np.percentile(times[200], 99)) for times in (alone, beside))
    print(f"the small model's p99 is {p99_alone:.1f} ms alone and {p99:.1f} ms beside the slow one,", end=" ")
    print(f"whose own is {load.p99_ms:.0f} ms")
    return set(beside) == {200} and load.refused + load.lost == 0 and p99 < 20 < load.p99_ms


CHECKS: dict[str, Callable[[Path, Path], bool]] = {
    "swaps": swaps,
    "swaps_with_batching_and_tls": partial(swaps, batching_and_tls=True),
    "overload": overload,
    "overload_with_batching_and_tls": partial(overload, batching_and_tls=True),
    "throughput": throughput,
    "batching": batching,
    "isolation": isolation,
}


def main(build: str, models: str, *names: str) -> int:
    failed = []
    for name in names or CHECKS:
        print(f"== {name}", flush=True)
        if not CHECKS[name](Path(build), Path(models).resolve()):
            failed.append(name)
    if failed:
        print(
            f"failed: {', '.join(failed)}. The load average is {os.getloadavg()[0]:.1f}; timings need an idle machine"
        )
    return bool(failed)


if __name__ == "__main__":
    sys.exit(
        main(*sys.argv[1:])
        if len(sys.argv) >= 3 and set(sys.argv[3:]) <= set(CHECKS)
        else f"{__doc__}checks: {' '.join(CHECKS)}"
    )
