"""Check that TensorFlow Serving's own gRPC client, and curl, get TensorFlow's recorded answers.

usage: clients.py BUILD_FOLDER CORPUS_FOLDER
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from cases import Case, Tensors, check_same, read_cases, rows_of, to_json
from google.protobuf import json_format, message  # type: ignore[import-untyped]
from prometheus_client.parser import text_string_to_metric_families
from running_server import RunningServer
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import (
    classification_pb2,
    get_model_metadata_pb2,
    get_model_status_pb2,
    inference_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_log_pb2,
    prediction_service_pb2_grpc,
    regression_pb2,
)
from tensorflow_serving.config import model_server_config_pb2

MODELS = ["serving/half_plus_two", "estimator/estimator_wide_deep_tf114", "keras2/multi_task_ranker"]
VERSION = 123


class Refused(Exception):
    """With gRPC's code, or the HTTP status."""


def predict_request(model: str, case: Case) -> Any:
    inputs = {key: tf.make_tensor_proto(value) for key, value in case.inputs.items()}
    return predict_pb2.PredictRequest(model_spec={"name": model, "signature_name": case.signature}, inputs=inputs)


def examples_of(case: Case) -> list[Any]:
    return [tf.train.Example.FromString(example) for example in case.inputs["inputs"]]


def are_examples(tensor: Any) -> bool:
    """Malformed ones can be sent only as bytes, through Predict."""
    try:
        return tensor.dtype == object and all(tf.train.Example.FromString(example) is not None for example in tensor)
    except message.DecodeError:
        return False


def example_input(case: Case) -> dict[str, Any]:
    return {"example_list": {"examples": examples_of(case)}}


def classes_of(result: Any) -> Tensors:
    rows = [row.classes for row in result.classifications]
    return {"classes": [[c.label for c in row] for row in rows], "scores": [[c.score for c in row] for row in rows]}


def values_of(result: Any) -> Tensors:
    return {"outputs": [[regression.value] for regression in result.regressions]}


class Client:
    """Each way to ask gives the outputs of a case by their keys."""

    def __init__(self, server: RunningServer, model: str, signatures: Any) -> None:
        channel = grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}", [("grpc.enable_http_proxy", 0)])
        self.predictions = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        self.models = model_service_pb2_grpc.ModelServiceStub(channel)
        self.url = f"{server.url}/v1/models/{model}"
        self.model = model
        self.signatures = signatures

    def curl(self, route: str, body: Any = None) -> Any:
        command = ["curl", "--silent", "--noproxy", "*", "--write-out", "%{http_code}", self.url + route]
        command += [] if body is None else ["-d", "@-", "-X", "POST"]
        text = subprocess.run(command, input=to_json(body), capture_output=True, text=True, check=True).stdout
        reply, status = json.loads(text[:-3]), text[-3:]
        if status != "200":
            assert list(reply) == ["error"], reply
            raise Refused(status)
        return reply

    def call(self, method: Any, request: Any) -> Any:
        try:
            return method(request, timeout=60)
        except grpc.RpcError as error:
            raise Refused(error.code().name) from error

    def spec(self, case: Case) -> dict[str, Any]:
        return {"name": self.model, "signature_name": case.signature, "version_label": "stable"}

    def grpc_predict(self, case: Case) -> Tensors:
        request = predict_request(self.model, case)
        if len(case.outputs) < len(self.signatures[case.signature].outputs):
            request.output_filter.extend(case.outputs)
        response = self.call(self.predictions.Predict, request)
        assert (response.model_spec.version.value, response.model_spec.signature_name) == (VERSION, case.signature)
        outputs = {key: tf.make_ndarray(tensor) for key, tensor in response.outputs.items()}
        assert {k: (v.dtype, v.shape) for k, v in outputs.items()} == {
            k: (v.dtype, v.shape) for k, v in case.outputs.items()
        }
        return outputs

    def grpc_classify(self, case: Case) -> Tensors:
        request = classification_pb2.ClassificationRequest(model_spec=self.spec(case), input=example_input(case))
        return classes_of(self.call(self.predictions.Classify, request).result)

    def grpc_regress(self, case: Case) -> Tensors:
        request = regression_pb2.RegressionRequest(model_spec=self.spec(case), input=example_input(case))
        return values_of(self.call(self.predictions.Regress, request).result)

    def grpc_multi_inference(self, case: Case) -> Tensors:
        task = {"model_spec": self.spec(case), "method_name": self.signatures[case.signature].method_name}
        request = inference_pb2.MultiInferenceRequest(tasks=[task], input=example_input(case))
        (result,) = self.call(self.predictions.MultiInference, request).results
        return classes_of(result.classification_result) | values_of(result.regression_result)

    def by_key(self, case: Case, outputs: Any) -> Tensors:
        keys = list(self.signatures[case.signature].outputs)
        return {keys[0]: outputs} if len(keys) == 1 else outputs

    def rest_columns(self, case: Case) -> Tensors:
        reply = self.curl(f"/versions/{VERSION}:predict", {"signature_name": case.signature, "inputs": case.inputs})
        return self.by_key(case, reply["outputs"])

    def rest_rows(self, case: Case) -> Tensors:
        instances = rows_of(case.inputs) if len(case.inputs) > 1 else next(iter(case.inputs.values()))
        reply = self.curl(":predict", {"instances": instances, "signature_name": case.signature})
        rows = [self.by_key(case, row) for row in reply["predictions"]]
        return {key: [row[key] for row in rows] for key in case.outputs}

    def rest_examples(self, method: str, case: Case) -> Any:
        def values(feature: Any) -> list[Any]:
            return [*feature.bytes_list.value, *feature.float_list.value, *feature.int64_list.value]

        examples = [{key: values(f) for key, f in example.features.feature.items()} for example in examples_of(case)]
        return self.curl(f"/labels/stable:{method}", {"signature_name": case.signature, "examples": examples})[
            "results"
        ]

    def rest_classify(self, case: Case) -> Tensors:
        pairs = np.array(self.rest_examples("classify", case), object)
        return {"classes": pairs[..., 0], "scores": pairs[..., 1]}

    def rest_regress(self, case: Case) -> Tensors:
        return {"outputs": [[value] for value in self.rest_examples("regress", case)]}

    def ways_to_ask(self, case: Case) -> list[Any]:
        ways = [self.grpc_predict, self.rest_columns]
        if all(len(tensor) > 0 for tensor in case.inputs.values()):
            ways.append(self.rest_rows)
        method = self.signatures[case.signature].method_name.split("/")[-1]
        if method != "predict" and are_examples(case.inputs["inputs"]):
            ways += [getattr(self, f"grpc_{method}"), getattr(self, f"rest_{method}"), self.grpc_multi_inference]
        return ways

    def check_status_and_metadata(self) -> None:
        def as_json(message: Any) -> Any:
            options = {"preserving_proto_field_name": True, "always_print_fields_with_no_presence": True}
            return json_format.MessageToDict(message, **options)

        spec = {"name": self.model}
        status = self.call(self.models.GetModelStatus, get_model_status_pb2.GetModelStatusRequest(model_spec=spec))
        available = {"version": str(VERSION), "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
        assert as_json(status) == self.curl("") == {"model_version_status": [available]}

        request = get_model_metadata_pb2.GetModelMetadataRequest(model_spec=spec, metadata_field=["signature_def"])
        metadata = self.call(self.predictions.GetModelMetadata, request)
        signatures = get_model_metadata_pb2.SignatureDefMap()
        assert metadata.metadata["signature_def"].Unpack(signatures)
        assert dict(signatures.signature_def) == dict(self.signatures)
        expected = {"model_spec": as_json(metadata.model_spec), "metadata": {"signature_def": as_json(signatures)}}
        assert self.curl("/metadata") == expected


def check_case(ask: Any, case: Case) -> None:
    try:
        outputs = ask(case)
    except Refused as refusal:
        if case.error and refusal.args[0] in (case.error, {"INVALID_ARGUMENT": "400"}.get(case.error)):
            return
        raise
    assert case.error is None, f"expected {case.error}"
    for key, want in case.outputs.items():
        check_same(outputs[key], want)


def check_documented_requests(client: Client) -> None:
    """The walk through TensorFlow Serving's REST documentation, on half_plus_two."""
    assert client.curl(":predict", {"instances": [1.0, 2.0, 5.0]}) == {"predictions": [2.5, 3.0, 4.5]}
    body = {"signature_name": "regress_x_to_y", "examples": [{"x": 1.0}, {"x": 2.0}]}
    assert client.curl(":regress", body) == {"results": [2.5, 3.0]}


def install(source: Path, base: Path) -> None:
    """Copies the model, and gives it a warm-up file as TensorFlow Serving's documentation makes one."""
    version = base / f"{VERSION:08}"
    shutil.copytree(source / "model", version)
    version.chmod(0o755)
    (version / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(str(version / "assets.extra/tf_serving_warmup_requests")) as writer:
        request = predict_request(base.name, read_cases(source)[0])
        writer.write(prediction_log_pb2.PredictionLog(predict_log={"request": request}).SerializeToString())


def main(build: Path, corpus: Path, scratch: Path) -> None:
    config = model_server_config_pb2.ModelServerConfig()
    sources = [corpus / model for model in MODELS]
    for source in sources:
        install(source, scratch / source.name)
        fields = {"model_platform": "tensorflow", "version_labels": {"stable": VERSION}}
        config.model_config_list.config.add(name=source.name, base_path=str(scratch / source.name), **fields)
    (scratch / "models.config").write_text(str(config))

    with RunningServer(build, f"--model_config_file={scratch / 'models.config'}") as server:
        for source in sources:
            saved = saved_model_pb2.SavedModel.FromString((source / "model/saved_model.pb").read_bytes())
            client = Client(server, source.name, saved.meta_graphs[0].signature_def)
            client.check_status_and_metadata()
            if source.name == "half_plus_two":
                check_documented_requests(client)
            asked: Counter[str] = Counter()
            for case in read_cases(source):
                for ask in client.ways_to_ask(case):
                    try:
                        check_case(ask, case)
                    except Exception as error:
                        error.add_note(f"in {source.name}, {case.name}, by {ask.__name__}")
                        raise
                    asked[ask.__name__] += 1
            print(f"{source.name}: {asked.total()} answers match: {dict(asked)}")
        families = {family.name: family.type for family in text_string_to_metric_families(server.get("/metrics")[1])}
        assert families["plateau_request_seconds"] == "histogram", families


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
