"""The fusions that TensorFlow makes, and can run, only with oneDNN."""

import tensorflow as tf

from oracle import Const, Oracle

ONEDNN = True


def fused_depthwise_convolutions(o: Oracle) -> None:
    for activation in ([], ["Relu"], ["Relu6"], ["Elu"]):
        x, w, b = o.rand("float32", (2, 6, 5, 3)), o.rand("float32", (3, 2, 3, 2)), o.rand("float32", (6,))
        name, parts = "_FusedDepthwiseConv2dNative", ["BiasAdd", *activation]
        o.op(name, x, Const(w), [Const(b)], fused_ops=parts, strides=[1, 2, 2, 1], padding="SAME")
        o.op(name, x, w, [b], fused_ops=parts, strides=[1, 1, 1, 1], padding="VALID")


def fused_batch_norms(o: Oracle) -> None:
    """Only the first output is fetched: the others are scratch space for the gradient."""
    for epsilon in (1e-3, 0.5):
        with o.graph(f"epsilon {epsilon}") as g:
            x = g.input(o.rand("float32", (2, 3, 4, 5)))
            scale, offset, mean = (g.input(row) for row in o.rand("float32", (3, 5)))
            attrs = {
                "T": tf.compat.v1.AttrValue(type=tf.float32.as_datatype_enum),
                "U": tf.compat.v1.AttrValue(type=tf.float32.as_datatype_enum),
                "epsilon": tf.compat.v1.AttrValue(f=epsilon),
                "activation_mode": tf.compat.v1.AttrValue(s=b"Relu"),
                "is_training": tf.compat.v1.AttrValue(b=False),
                "num_side_inputs": tf.compat.v1.AttrValue(i=0),
            }
            inputs = [x, scale, offset, mean, g.input(o.rand("float32", (5,), 0.1, 2))]
            g.run(x.graph.create_op("_FusedBatchNormEx", inputs, name="fused", attrs=attrs).outputs[0])
