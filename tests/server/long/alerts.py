"""Check that Prometheus scrapes the server, and that rules on TensorFlow Serving's metrics fire when they should.

usage: alerts.py BUILD_FOLDER BENCHMARK_MODELS_FOLDER PROMETHEUS_PROGRAM
"""

from __future__ import annotations

import http.client
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cases import request_of
from running_server import RunningServer, wait_until

RULES = Path(__file__).resolve().with_name("alert_rules.yml")


class Prometheus:
    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def query(self, expression: str) -> list[Any]:
        """The series that match, and none while Prometheus starts."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET", f"/api/v1/query?query={quote(expression)}")
        except ConnectionRefusedError:
            return []
        reply = connection.getresponse()
        return [] if reply.status == 503 else json.load(reply)["data"]["result"]

    def firing(self) -> set[str]:
        alerts = self.query('ALERTS{alertstate="firing", model_name="default"}')
        return {series["metric"]["alertname"] for series in alerts}


@contextmanager
def scraping(program: str, server: RunningServer, scratch: Path) -> Iterator[Prometheus]:
    job = {
        "job_name": "serving",
        "metrics_path": "/monitoring/prometheus/metrics",
        "static_configs": [{"targets": [f"127.0.0.1:{server.rest_port}"]}],
    }
    periods = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config = scratch / "prometheus.yml"
    config.write_text(json.dumps({"global": periods, "rule_files": [str(RULES)], "scrape_configs": [job]}))
    prometheus = Prometheus()
    flags = [f"--config.file={config}", f"--storage.tsdb.path={scratch / 'data'}", "--log.level=error"]
    with subprocess.Popen([program, f"--web.listen-address=127.0.0.1:{prometheus.port}", *flags]) as process:
        try:
            wait_until(lambda: bool(prometheus.query("up == 1")), "the first scrape")
            yield prometheus
        finally:
            process.kill()


def main(build: Path, model: Path, program: str, scratch: Path) -> None:
    with RunningServer(build, str(model / "model"), "--enable_batching") as server:
        with scraping(program, server, scratch) as prometheus:

            def send(body: str) -> set[str]:
                connection = server.connect()
                connection.request("POST", "/v1/models/default:predict", body)
                connection.getresponse().read()
                time.sleep(0.05)
                return prometheus.firing()

            good, slow, bad = request_of(model, 1), request_of(model, 4096), '{"inputs": {"unknown": [1]}}'
            count = 100
            assert not any([send(good) for _ in range(count)]), "a rule fired for requests that were fine"
            counted = f':tensorflow:serving:request_count{{model_name="default", status="OK"}} == {count}'
            wait_until(lambda: bool(prometheus.query(counted)), "Prometheus to count the requests")
            wait_until(lambda: send(bad) == {"RequestsFail"}, "the alert on failures")
            wait_until(lambda: send(slow) == {"RequestsAreSlow", "RunsAreSlow"}, "the alerts on latency")
            assert not prometheus.query("min_over_time(up[10m]) == 0"), "a scrape failed"
    print("Prometheus: no rule fires for good requests; one fires for failures, and two for slow runs")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2], "lstm_text").resolve(), sys.argv[3], Path(folder))
