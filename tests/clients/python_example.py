"""Check the answers of examples/python, and that its workers' memory is flat under gunicorn, on loopback.

usage: python_example.py REQUESTS
"""

from __future__ import annotations

import http.client
import json
import re
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CANDIDATES = pyarrow.csv.read_csv(EXAMPLES / "ranker/candidates.csv")
ANSWERS = pyarrow.csv.read_csv(EXAMPLES / "ranker/tensorflow_answers.csv")

WORKERS = 2
WARM_UP_REQUESTS = 50_000
MOST_GROWTH_KIB = 1024  # Over a million requests, a worker that kept three bytes of each would exceed this.
ROUND_SECONDS = 5
MOST_ROUNDS = 360


def check_scores(scores: pa.Table, copies: int = 1) -> None:
    for name in ANSWERS.column_names:
        np.testing.assert_allclose(scores[name], np.tile(ANSWERS[name], copies), rtol=0, atol=1e-6)


def check_job(copies: int) -> None:
    candidates = pa.concat_tables([CANDIDATES.slice(0, 0), *[CANDIDATES] * copies])
    with tempfile.TemporaryDirectory() as folder:
        source, destination = Path(folder, "in.parquet"), Path(folder, "out.parquet")
        pq.write_table(candidates, source)
        subprocess.run([sys.executable, EXAMPLES / "python/parquet_job.py", source, destination], check=True)
        scored = pq.read_table(destination)
    check_scores(scored, copies)
    assert scored.select(candidates.column_names).equals(candidates)
    np.testing.assert_allclose(scored["expected_revenue"], np.multiply(scored["price"], scored["purchase"]))


def post(port: int, body: object) -> tuple[int, bytes]:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST", "/score", json.dumps(body), {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.read()


def check_service(port: int) -> None:
    rows = CANDIDATES.to_pylist()
    status, reply = post(port, rows)
    assert status == 200, reply
    check_scores(pa.Table.from_pylist(json.loads(reply)))
    for change in ({"item_id": 500}, {"item_id": 2**70}, {"price": -1}, {"price": float("nan")}, {"rating": "good"}):
        assert post(port, [rows[0] | change])[0] == 422, change


@contextmanager
def gunicorn() -> Iterator[tuple[int, int]]:
    """Gives the port, and the id of the workers' parent."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        command = [sys.executable, "-B", "-m", "gunicorn", "service:app", f"--chdir={EXAMPLES}/python", "--preload"]
        command += [f"--workers={WORKERS}", "--worker-class=uvicorn_worker.UvicornWorker", "--log-level=warning"]
        command += [f"--bind=fd://{listener.fileno()}", "--no-control-socket"]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()])
    try:
        yield port, server.pid
    finally:
        server.terminate()
        server.wait()


def memory_of_workers(parent: int) -> dict[int, int]:
    """KiB that no file backs, in memory or swapped out, by the id of each."""
    children = subprocess.run(["pgrep", "--parent", str(parent)], capture_output=True, text=True, check=True).stdout
    statuses = {int(child): Path("/proc", child, "status").read_text() for child in children.split()}
    return {pid: sum(map(int, re.findall(r"(?:RssAnon|VmSwap):\s*(\d+)", text))) for pid, text in statuses.items()}


def load(port: int, requests: int, seeds: Iterator[int]) -> Iterator[Counter[str]]:
    """Gives the totals after each round. A round has new connections, which the workers share out anew."""
    totals: Counter[str] = Counter()
    script = Path(__file__).with_name("ranker_requests.lua")
    command = ["wrk", "-t1", "-c16", f"-d{ROUND_SECONDS}s", "--timeout=30s", f"--script={script}"]
    for seed in seeds:
        report = subprocess.check_output([*command, f"http://127.0.0.1:{port}/score", str(seed)], text=True)
        totals.update(dict(zip(["replies", "refused", "failed"], map(int, report.split()[-3:]), strict=True)))
        assert totals["failed"] == 0, report
        yield totals
        if totals["replies"] >= requests:
            return
    raise TimeoutError(f"only {totals['replies']} of {requests} requests were answered")


def soak(port: int, parent: int, requests: int) -> None:
    seeds = iter(range(1, MOST_ROUNDS + 1))
    *_, totals = load(port, WARM_UP_REQUESTS, seeds)
    print(f"warm-up: {totals['replies']:,} requests")
    samples = [memory_of_workers(parent)]
    for totals in load(port, requests, seeds):
        samples.append(memory_of_workers(parent))
        print(f"{totals['replies']:>9,} requests:", *(f"{kib:,} KiB" for kib in samples[-1].values()), flush=True)
        assert samples[-1].keys() == samples[0].keys(), "a worker was replaced"
    assert len(samples[0]) == WORKERS
    assert 0.005 < totals["refused"] / totals["replies"] < 0.015, f"one in a hundred is to be refused: {totals}"
    growths = [max(sample[pid] for sample in samples) - first for pid, first in samples[0].items()]
    print(f"{totals['refused']:,} were refused. From {list(samples[0].values())} KiB, the workers gained {growths}")
    assert max(growths) <= MOST_GROWTH_KIB, "memory grows"


def main(requests: int) -> None:
    for copies in (0, 10_000):
        check_job(copies)
    with gunicorn() as (port, parent):
        check_service(port)
        soak(port, parent, requests)
        check_service(port)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(int(sys.argv[1]))
