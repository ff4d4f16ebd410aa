"""Export the models of these tests. It needs TensorFlow 2.19.

usage: make_models.py
"""

import shutil
from pathlib import Path

import tensorflow as tf

MODELS = Path(__file__).parent / "models"
Spec = tf.TensorSpec
DTYPES = "bool int8 uint8 int32 int64 uint64 float16 bfloat16 float32 float64 complex64 string".split()


def traced(*specs):
    return lambda function: tf.function(function, autograph=False).get_concrete_function(*specs)


def assorted():
    module = tf.Module()
    module.count = tf.Variable(0, dtype=tf.int64)

    @traced(Spec([None, None], tf.float32))
    def total(x):
        return {"total": tf.reduce_sum(x, 1, keepdims=True), "double": 2 * x}

    @traced(Spec([None, 2, 2], tf.float32), Spec([None, 1], tf.float32))
    def trace(matrix, scale):
        return {"trace": (matrix[:, 0, 0] + matrix[:, 1, 1]) * scale[:, 0]}

    @traced(Spec([None], tf.float32))
    def mean(x):
        return {"mean": tf.reduce_mean(x)}

    @traced(Spec([], tf.int64))
    def spin(rounds):
        return {"rounds": tf.while_loop(lambda i: i < rounds, lambda i: [i + 1], [tf.constant(0, tf.int64)])[0]}

    @traced(Spec([], tf.int64))
    def zeros(size):
        return {"zeros": tf.fill([size], 0.0)}

    @traced()
    def count():
        return {"count": module.count.assign_add(1)}

    @traced(Spec([None], tf.float32), Spec([None], tf.int64))
    def pair(x, x_1):
        return {"sum": x + tf.cast(x_1, tf.float32)}

    @traced(Spec([None], tf.string))
    def words(text):
        return {"words": tf.strings.split(tf.strings.regex_replace(text, "[,.]+", " "))}

    @traced(tf.RaggedTensorSpec([None, None], tf.int64, 1), Spec([None], tf.int64))
    def ragged(history, item):
        return {"sum": tf.reduce_sum(history, 1) + item, "shifted": history + 1}

    @traced(tf.RaggedTensorSpec([None, None, None], tf.float32, 2))
    def nested(x):
        return {"halves": x / 2}

    @traced(tf.SparseTensorSpec([None, None], tf.float32))
    def sparse(x):
        return {"sum": tf.sparse.reduce_sum(x, 1), "large": tf.sparse.retain(x, x.values > 1)}

    @traced(Spec([None], tf.string))
    def examples(examples):
        features = {
            "price": tf.io.FixedLenFeature([], tf.float32, -1.0),
            "size": tf.io.FixedLenFeature([2], tf.int64),
            "tags": tf.io.RaggedFeature(tf.string),
        }
        return {f"parsed_{name}": value for name, value in tf.io.parse_example(examples, features).items()}

    functions = [total, trace, mean, spin, zeros, count, pair, words, ragged, nested, sparse, examples]
    signatures = {function.graph.name: function for function in functions}
    for dtype in DTYPES:
        signatures[dtype] = traced(Spec(None, dtype))(lambda x: {"y": tf.identity(x)})
    tf.saved_model.save(module, str(MODELS / "assorted"), signatures)


def declared():
    """TensorFlow 1 marks sparse and ragged inputs as such."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x, history = v1.sparse_placeholder(tf.float32, [None, None]), v1.ragged.placeholder(tf.int64, 1, [])
        scale, handle = v1.placeholder_with_default(1.0, []), v1.placeholder(tf.variant, [])
        entries = {
            "sparse": ({"x": x, "scale": scale}, {"dense": tf.sparse.to_dense(x) * scale}),
            "ragged": ({"history": history}, {"sum": tf.reduce_sum(history, 1)}),
            "variant": ({"handle": handle}, {"length": tf.raw_ops.TensorListLength(input_handle=handle)}),
            "python": ({}, {"y": v1.py_func(lambda: 1.0, [], tf.float64)}),
        }
        builder = v1.saved_model.Builder(str(MODELS / "declared"))
        describe = v1.saved_model.build_tensor_info
        signatures = {
            key: v1.saved_model.build_signature_def(*({name: describe(end[name]) for name in end} for end in ends))
            for key, ends in entries.items()
        }
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()


def frozen():
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 2], "x")
        tf.nn.relu(tf.matmul(x, [[1.0, 0.0], [-1.0, 2.0]], name="product"), "y")
    (MODELS / "frozen.pb").write_bytes(graph.as_graph_def().SerializeToString())


if __name__ == "__main__":
    shutil.rmtree(MODELS, ignore_errors=True)
    assorted()
    declared()
    frozen()
