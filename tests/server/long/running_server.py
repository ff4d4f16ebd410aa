"""Runs the built `plateau serve` on free ports of loopback."""

from __future__ import annotations

import http.client
import os
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from certificates import Tls


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


def config_of(models: dict[str, Path]) -> str:
    """The text of a --model_config_file."""
    entries = (f'config {{ name: "{name}" base_path: "{path}" }}' for name, path in models.items())
    return f"model_config_list {{ {' '.join(entries)} }}"


class RunningServer:
    def __init__(self, build: Path, *flags: str, tls: Tls | None = None) -> None:
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            self.grpc_port, self.rest_port = first.getsockname()[1], second.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.rest_port}"
        self.tls_context = None
        if tls:
            self.tls_context = ssl.create_default_context(cafile=tls.authority.certificate)
            self.tls_context.load_cert_chain(tls.client.certificate, tls.client.key)
        self.log = tempfile.TemporaryFile("w+")
        ports = [f"--port={self.grpc_port}", f"--rest_api_port={self.rest_port}"]
        command = [str(build / "bin/plateau"), "serve", *ports, *flags, *(tls.flags if tls else [])]
        # Linux shares a busy CPU out by session. In ours, the server would pay for the time that wrk takes.
        self.process = subprocess.Popen(command, stderr=self.log, start_new_session=True)

    def __enter__(self) -> RunningServer:
        try:
            wait_until(self.is_ready, "the server to start")
        except BaseException as error:
            self.__exit__(type(error))
            raise
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.process.terminate()
        try:
            status = self.process.wait(60)
        finally:
            self.process.kill()
        if error_type or status != 0:
            self.log.seek(0)
            print(self.log.read()[-4000:])
        assert error_type or status == 0, f"the server exited with {status}"

    def is_ready(self) -> bool:
        assert self.process.poll() is None, "the server ended"
        try:
            return self.get("/readyz")[0] == 200
        except ConnectionRefusedError:
            return False

    def connect(self) -> http.client.HTTPConnection:
        if self.tls_context:
            return http.client.HTTPSConnection("127.0.0.1", self.rest_port, timeout=60, context=self.tls_context)
        return http.client.HTTPConnection("127.0.0.1", self.rest_port, timeout=60)

    def get(self, path: str) -> tuple[int, str]:
        connection = self.connect()
        connection.request("GET", path)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()

    def metric(self, part: str) -> float:
        """The sum of the samples whose lines contain `part`."""
        lines = self.get("/metrics")[1].splitlines()
        return sum(float(line.split()[-1]) for line in lines if part in line and not line.startswith("#"))

    def resident_mib(self) -> float:
        return self.metric("process_resident_memory_bytes") / 2**20

    def mean_batch_rows(self) -> float:
        """0 if no batch has run."""
        return self.metric(":input_batch_size_sum") / max(1, self.metric(":input_batch_size_count"))

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
