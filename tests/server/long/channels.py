"""Check the server's gRPC channels with TensorFlow Serving's client: mutual TLS, reloads, and idle memory.

usage: channels.py BUILD_FOLDER BENCHMARK_MODELS_FOLDER
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from cases import check_same, read_cases
from certificates import Identity, Tls, make_identity
from clients import predict_request
from running_server import RunningServer, wait_until
from tensorflow_serving.apis import model_management_pb2, model_service_pb2_grpc, prediction_service_pb2_grpc

# Without a pool of its own, a channel shares the connection of any other to the same address.
OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


def plain_channel(server: RunningServer) -> Any:
    return grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}", OPTIONS)


def secure_channel(server: RunningServer, trusted: Identity, shown: Identity | None) -> Any:
    own = [shown.key.read_bytes(), shown.certificate.read_bytes()] if shown else []
    credentials = grpc.ssl_channel_credentials(trusted.certificate.read_bytes(), *own)
    return grpc.secure_channel(f"127.0.0.1:{server.grpc_port}", credentials, OPTIONS)


def predict(channel: Any, name: str, model: Path) -> str:
    """The status code. An answer must be TensorFlow's."""
    case = read_cases(model)[-1]
    try:
        reply = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(predict_request(name, case), 60)
    except grpc.RpcError as error:
        return error.code().name
    for key, want in case.outputs.items():
        check_same(tf.make_ndarray(reply.outputs[key]), want)
    return "OK"


def reload(channel: Any, models: list[tuple[str, Path]]) -> str:
    """The status code."""
    request = model_management_pb2.ReloadConfigRequest()
    for name, model in models:
        request.config.model_config_list.config.add(
            name=name, base_path=str(model / "model"), model_platform="tensorflow"
        )
    try:
        reply = model_service_pb2_grpc.ModelServiceStub(channel).HandleReloadConfigRequest(request, 60)
    except grpc.RpcError as error:
        return error.code().name
    assert reply.status.error_code == 0, reply
    return "OK"


def check_mutual_tls(build: Path, model: Path, tls: Tls, scratch: Path) -> None:
    other_authority = make_identity(scratch, "other-authority")
    stranger = make_identity(scratch, "stranger", other_authority)
    with RunningServer(build, str(model / "model"), tls=tls) as server:
        refused = {
            "another authority's certificate": secure_channel(server, tls.authority, stranger),
            "a self-signed certificate": secure_channel(server, tls.authority, other_authority),
            "no certificate": secure_channel(server, tls.authority, None),
            "no TLS": plain_channel(server),
        }
        for what, channel in refused.items():
            assert predict(channel, "default", model) == reload(channel, [("other", model)]) == "UNAVAILABLE", what
            channel.close()
        assert predict(secure_channel(server, tls.authority, tls.client), "default", model) == "OK"
        assert server.metric("plateau_requests_total") == 1
    print(f"mutual TLS: the right certificate gets TensorFlow's answer; refused: {', '.join(refused)}")


def check_one_way_tls(build: Path, model: Path, scratch: Path) -> None:
    scratch.mkdir()
    tls = Tls(scratch, verifies_clients=False)
    with RunningServer(build, str(model / "model"), tls=tls) as server:
        assert predict(secure_channel(server, tls.authority, None), "default", model) == "OK"
        assert predict(plain_channel(server), "default", model) == "UNAVAILABLE"
    print("without client_verify: a client needs TLS, but no certificate")


def check_reload(build: Path, first: Path, second: Path, tls: Tls) -> None:
    with RunningServer(build, str(first / "model"), "--model_name=first", "--enable_batching", tls=tls) as server:
        channel = secure_channel(server, tls.authority, tls.client)
        assert predict(channel, "second", second) == "NOT_FOUND"
        assert reload(channel, [("first", first), ("second", second)]) == "OK"
        assert predict(channel, "first", first) == predict(channel, "second", second) == "OK"

        assert reload(channel, [("twice", first), ("twice", second)]) == "INVALID_ARGUMENT"
        assert server.metric("plateau_rejected_configs_total") == 1
        assert predict(channel, "first", first) == "OK"

        assert reload(channel, [("second", second)]) == "OK"
        assert (predict(channel, "first", first), predict(channel, "second", second)) == ("NOT_FOUND", "OK")
    print("reload: a model is added and another removed by the time of the reply; a bad list changes nothing")


def check_idle_channels(build: Path, model: Path, tls: Tls | None) -> None:
    """Compares the same channels after a small request each and after a large one."""
    count, large_bytes, most_mib = 48, 8 << 20, 12
    case = read_cases(model)[0]
    small = predict_request("default", case)
    ((key, rows),) = case.inputs.items()
    case.inputs[key] = np.resize(rows, (large_bytes // rows[0].nbytes, *rows.shape[1:]))
    large = predict_request("default", case)
    with RunningServer(build, str(model / "model"), tls=tls) as server:

        def sockets() -> int:
            return len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))

        def resident_after(request: Any) -> float:
            for channel in channels:
                prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 60)
            time.sleep(12)  # The server gives back free memory every few seconds.
            return server.resident_mib()

        channels = [
            secure_channel(server, tls.authority, tls.client) if tls else plain_channel(server) for _ in range(count)
        ]
        start, before, after = server.resident_mib(), resident_after(small), resident_after(large)
        assert sockets() > count, "the channels do not each have a connection"
        print(f"{count} idle channels {'with' if tls else 'without'} TLS: RSS {start:.1f} MiB before them,", end=" ")
        print(f"{before:.1f} MiB after a small request on each, {after:.1f} MiB after one of {large_bytes >> 20} MiB")
        for channel in channels:
            channel.close()
        wait_until(lambda: sockets() < count, "the connections to close")
    assert after - before <= most_mib


def main(build: Path, models: Path, scratch: Path) -> None:
    tls = Tls(scratch, verifies_clients=True)
    check_mutual_tls(build, models / "tabular_mlp", tls, scratch)
    check_one_way_tls(build, models / "tabular_mlp", scratch / "one-way")
    check_reload(build, models / "tabular_mlp", models / "multi_task_ranker", tls)
    check_idle_channels(build, models / "tabular_mlp", None)
    check_idle_channels(build, models / "tabular_mlp", tls)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), Path(folder))
