"""Runs graphs for the recorder in a TensorFlow of another version or setting. It must work on Python 3.7.

Each line of the input is a case in JSON, and is answered with a line. Graphs and tensors are protobuf in base64.
"""

from __future__ import annotations

import base64
import json
import sys
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto


def spell(message: Any) -> str:
    return base64.b64encode(message.SerializeToString()).decode()


def spell_tensor(value: Any) -> str:
    return spell(tf.make_tensor_proto(value))


def read_tensor(text: str) -> Any:
    return tf.make_ndarray(TensorProto.FromString(base64.b64decode(text)))


def failure(error: Any) -> dict[str, Any]:
    return {"code": int(error.error_code), "message": error.message, "results": []}


def answer(session: Any, run: dict[str, Any]) -> dict[str, Any]:
    feeds = {name: read_tensor(text) for name, text in run["feeds"].items()}
    try:
        values, _ = session.run((run["fetches"], run["targets"]), feeds)
    except tf.errors.OpError as error:
        return failure(error)
    return {"code": 0, "message": "", "results": [spell_tensor(value) for value in values]}


def answer_case(case: dict[str, Any]) -> list[dict[str, Any]]:
    with tf.Graph().as_default():
        try:
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString(base64.b64decode(case["graph"])), name="")
        except tf.errors.OpError as error:
            return [failure(error) for _ in case["runs"]]
        config = tf.compat.v1.ConfigProto.FromString(base64.b64decode(case["config"]))
        with tf.compat.v1.Session(config=config) as session:
            return [answer(session, run) for run in case["runs"]]


def main() -> None:
    print(tf.__version__, flush=True)
    for line in sys.stdin:
        print(json.dumps(answer_case(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
