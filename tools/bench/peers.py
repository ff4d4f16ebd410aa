"""Times the recorded cases of one model in ONNX Runtime, OpenVINO or LiteRT, on one thread.

usage: peers.py PEER FOLDER CACHE

Converts FOLDER/model once, into CACHE. Prints a line of JSON: for each case the median microseconds of a call from
Python, or why there are none. Answers are checked before they are timed.
"""

from __future__ import annotations

import base64
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Arrays = dict[str, Any]
Predict = Callable[[Arrays], Arrays]

SECONDS = 0.9
TOLERANCE = 1e-3  # Enough to tell a broken conversion, and lenient to a peer's faster maths.


def convert(*arguments: str | Path) -> None:
    """Runs a converter in a process of its own, so that TensorFlow's threads do not disturb the timing."""
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        errors = [line for line in done.stderr.splitlines() if "error" in line.lower()] or [f"status {done.returncode}"]
        raise RuntimeError(f"the converter fails: {errors[-1][-200:]}")


def onnx_runtime(model: Path, cache: Path) -> Predict:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    converted = cache / "model.onnx"
    if not converted.exists():
        convert("-m", "tf2onnx.convert", "--opset", "17", "--saved-model", model, "--output", converted)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(converted, options)
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(None, inputs), strict=True))


def open_vino(model: Path, _: Path) -> Predict:
    from openvino import Core

    # Where the CPU has bfloat16, OpenVINO would otherwise compute in that.
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    compiled = Core().compile_model(str(model), "CPU", settings)
    request = compiled.create_infer_request()
    places = {name: i for i, output in enumerate(compiled.outputs) for name in output.get_names()}

    def predict(inputs: Arrays) -> Arrays:
        results = request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()
        return {name: results[i] for name, i in places.items()}

    return predict


def lite_rt(model: Path, cache: Path) -> Predict:
    converted = cache / "model.tflite"
    if not converted.exists():
        script = (
            "import sys, tensorflow as tf; "
            "data = tf.lite.TFLiteConverter.from_saved_model(sys.argv[1]).convert(); "
            "open(sys.argv[2], 'wb').write(data)"
        )
        convert("-c", script, model, converted)
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=str(converted), num_threads=1)
    signature = interpreter.get_signature_runner()
    feeds = {name: detail["index"] for name, detail in signature.get_input_details().items()}
    fetches = {name: detail["index"] for name, detail in signature.get_output_details().items()}
    del signature  # It resizes and allocates on every call, which a service would not.
    last_inputs: list[Arrays] = [{}]

    def predict(inputs: Arrays) -> Arrays:
        if inputs is not last_inputs[0]:
            for name, index in feeds.items():
                interpreter.resize_tensor_input(index, inputs[name].shape)
            interpreter.allocate_tensors()
            last_inputs[0] = inputs
        for name, index in feeds.items():
            interpreter.set_tensor(index, inputs[name])
        interpreter.invoke()
        return {name: interpreter.get_tensor(index) for name, index in fetches.items()}

    return predict


PEERS = {"ONNX Runtime": onnx_runtime, "OpenVINO": open_vino, "LiteRT": lite_rt}


def to_array(entry: dict[str, Any]) -> Any:
    if "strings" in entry:
        return np.array([base64.b64decode(text).decode() for text in entry["strings"]]).reshape(entry["shape"])
    return np.frombuffer(base64.b64decode(entry["data"]), entry["dtype"]).reshape(entry["shape"]).copy()


def check_answer(results: Arrays, case: dict[str, Any]) -> None:
    for name, entry in case["outputs"].items():
        expected = to_array(entry)
        if not np.allclose(results[name], expected, TOLERANCE, TOLERANCE * np.median(np.abs(expected))):
            raise RuntimeError("its answer is wrong")


def time_case(predict: Predict, case: dict[str, Any]) -> float:
    inputs = {name: to_array(entry) for name, entry in case["inputs"].items()}
    check_answer(predict(inputs), case)
    times = []
    end = time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end:
        predict(inputs)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def reason(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


def main(peer: str, folder: Path, cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    cases = json.loads((folder / "cases.json").read_text())["cases"]
    figures: dict[str, float | str] = {}
    try:
        predict = PEERS[peer](folder / "model", cache)
    except Exception as error:  # Each peer has errors of its own.
        figures = {case["name"]: reason(error) for case in cases}
    else:
        for case in cases:
            try:
                figures[case["name"]] = time_case(predict, case)
            except Exception as error:
                figures[case["name"]] = reason(error)
    print(json.dumps(figures))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
