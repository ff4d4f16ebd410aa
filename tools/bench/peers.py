"""Times the recorded cases of one model in ONNX Runtime, OpenVINO or LiteRT, on one thread.

usage: peers.py PEER FOLDER CACHE

Converts FOLDER/model once, into CACHE, which also remembers a converter's refusal. Prints a line of JSON: for each case
the median microseconds of a call from Python, or why there are none. Answers are checked before they are timed.
"""

from __future__ import annotations

import base64
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from racing import SECONDS
from tfc import read_cases

Arrays = dict[str, Any]
Predict = Callable[[Arrays], Arrays]

SIGNATURE = "serving_default"
# The line that names the cause, in the long reports of LiteRT's converter and of tf2onnx.
COMPLAINT = re.compile(r"'tfl?\.\w+' op [^\n\\]*|Unsupported ops: .*")
TOLERANCE = 1e-3  # Enough to tell a broken conversion, and lenient to a peer's faster maths.


def convert(converted: Path, *arguments: str | Path) -> Path:
    """Runs a converter in a process of its own, so that TensorFlow's threads do not disturb the timing.

    The converter's last argument is the file to write.
    """
    refusal = converted.with_name(f"{converted.name}.refused")
    if not converted.exists() and not refusal.exists():
        done = subprocess.run([sys.executable, *arguments, converted], capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            complaint = COMPLAINT.search(done.stderr)
            refusal.write_text(complaint[0] if complaint else f"status {done.returncode}: {done.stderr[-200:]}")
    if refusal.exists():
        raise RuntimeError(f"the converter fails: {refusal.read_text()}")
    return converted


def onnx_runtime(model: Path, cache: Path) -> Predict:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    source = ["--saved-model", str(model), "--signature_def", SIGNATURE]
    converted = convert(cache / "model.onnx", "-m", "tf2onnx.convert", "--opset", "17", *source, "--output")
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
    script = (
        "import sys, tensorflow as tf; "
        "data = tf.lite.TFLiteConverter.from_saved_model(sys.argv[1], [sys.argv[2]]).convert(); "
        "open(sys.argv[3], 'wb').write(data)"
    )
    converted = convert(cache / "model.tflite", "-c", script, model, SIGNATURE)
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=str(converted), num_threads=1)
    signature = interpreter.get_signature_runner(SIGNATURE)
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
    tolerance = max(TOLERANCE, case["tolerance"] or 0)  # A half-precision model has its own.
    for name, entry in case["outputs"].items():
        expected = to_array(entry)
        if not np.allclose(results[name], expected, tolerance, tolerance * np.median(np.abs(expected))):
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
    text = repr(error) if isinstance(error, KeyError) else str(error)
    if summary := re.search(r"^Summary:\n((?:-- .*\n)+)", text, re.MULTILINE):  # OpenVINO's.
        text = summary[1].replace("\n-- ", "; ").removeprefix("-- ")
    return " ".join(text.split())[:300]


def main(peer: str, folder: Path, cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    cases = read_cases(folder)["cases"]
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
