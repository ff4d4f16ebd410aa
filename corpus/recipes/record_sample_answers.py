"""Records what TensorFlow answers to the tests' sample request, as sample_answers.txt beside each model.

usage: record_sample_answers.py corpus/FAMILY/NAME...

Each line has a signature, an output and its elements. The request is that of SampleRequest in tests/support.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

ROWS = 2
SENTENCE = b"the delivery of the red shoes is very fast"


def sample(info: Any) -> Any:
    dims = [dim.size if dim.size >= 0 else 3 if axis else ROWS for axis, dim in enumerate(info.tensor_shape.dim)]
    dtype = tf.as_dtype(info.dtype)
    return np.full(dims, SENTENCE if dtype == tf.string else 1, dtype.as_numpy_dtype)


def answers(folder: Path) -> Iterator[str]:
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        meta_graph = tf.compat.v1.saved_model.loader.load(session, ["serve"], str(folder))
        for key, signature in sorted(meta_graph.signature_def.items()):
            if key.startswith("__"):
                continue
            feeds = {info.name: sample(info) for info in signature.inputs.values()}
            for output, info in sorted(signature.outputs.items()):
                values = np.ravel(session.run(info.name, feeds))
                yield " ".join([key, output, *(v.decode() if isinstance(v, bytes) else str(v) for v in values)])


for folder in map(Path, sys.argv[1:]):
    (folder / "sample_answers.txt").write_text("".join(line + "\n" for line in answers(folder / "model")))
