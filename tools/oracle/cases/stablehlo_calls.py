"""XlaCallModule's versions and attributes, and whole layers as JAX writes them."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import tensorflow as tf
from jax import lax
from jax.experimental import jax2tf
from tensorflow.compiler.tf2xla.python import xla

from oracle import Oracle, array
from oracle.stablehlo import call, serialize, traced, without_locations, written

F32 = "float32"


def _block(ids: Any, table: Any, w: Any) -> list[Any]:
    x = jnp.take(table, ids, 0)
    heads = jnp.einsum("btc,chd->bthd", x, w.reshape(4, 2, 2))
    x = x + jax.nn.dot_product_attention(heads, heads, heads, is_causal=True).reshape(x.shape)
    x = (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + np.float32(1e-3))
    x = jax.nn.gelu(x @ w + w[0], approximate=False) + jax.nn.gelu(x) + jax.nn.silu(x @ w.T)
    state, _ = lax.scan(lambda s, item: (jax.nn.sigmoid(s @ w + item), None), x[:, 0], x.transpose(1, 0, 2))
    return [x, jnp.argsort(state), lax.conv(x, w[:3, :3, None], (1,), "SAME")]


def versions_of_the_bytecode(o: Oracle) -> None:
    ids, table, w = o.rand("int32", (2, 3), 0, 6), o.rand(F32, (6, 4)), o.rand(F32, (4, 4), -1, 1)
    also = [(array([[-1, 6, 0]], "int32"), table, w)]
    for target in ("0.9.0", "0.10.0", "0.12.0", "0.14.0", "0.15.0", "0.19.0", "1.1.0", "1.8.0"):
        traced(o, target, _block, ids, table, w, shapes="b, _; ...; ...", target=target, also=also)


def shapes_that_do_not_fit(o: Oracle) -> None:
    x, y = o.rand(F32, (2, 3)), o.rand(F32, (4,))
    also = [(x, y[:3]), (x[:1], y), (x[:, :2], y), (x[0], y), (x[:1], y[:2])]
    traced(o, "assertions", lambda x, y: x.sum() + y, x, y, shapes="b, _; 2*b", also=also)


def platforms(o: Oracle) -> None:
    function = lambda x: lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos)  # noqa: E731
    traced(o, "several", function, o.rand(F32, (3,)), platforms=["tpu", "cpu", "cuda"])
    text = "func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }"
    written(o, "unchecked", text, [np.float32(1)], [F32], platforms=["TPU"], disabled_checks=["platform"])
    for version in (4, 5, 6, 7, 8):
        written(o, f"version {version}", text, [np.float32(1)], [F32], version=version)


def sharding(o: Oracle) -> None:
    with o.graph("a hint") as g:
        g.run(tf.function(lambda x: xla.gen_xla_ops.xla_sharding(x) * 2, jit_compile=True)(g.input(o.rand(F32, (3,)))))


def tokens(o: Oracle) -> None:
    text = """func.func @main(%t: !stablehlo.token {jax.token = true}, %x: tensor<f32>)
        -> (!stablehlo.token, tensor<f32>) {
        %0 = stablehlo.after_all %t : !stablehlo.token  return %0, %x : !stablehlo.token, tensor<f32> }"""
    written(o, "in and out", text, [np.float32(2)], [F32], has_token_input_output=True)


def variables(o: Oracle) -> None:
    text = """func.func @main(%x: tensor<4x3xf32>, %w: tensor<3x2xf32>) -> tensor<4x2xf32> {
        %0 = stablehlo.dot %x, %w : (tensor<4x3xf32>, tensor<3x2xf32>) -> tensor<4x2xf32>
        return %0 : tensor<4x2xf32> }"""
    with o.graph("weights that change") as g:
        w = tf.Variable(o.rand(F32, (3, 2)))
        (y,) = call(serialize(text), [g.input(o.rand(F32, (4, 3))), w], [F32])
        for change in (w.initializer, w.assign_add(tf.ones((3, 2))).op):
            g.run(change)
            g.run(y)


def state_that_is_written_back(o: Oracle) -> None:
    with o.graph("with and without a write between") as g:
        v = tf.Variable(o.rand(F32, (3,)))
        before = v.read_value()
        with tf.control_dependencies([before]):
            change = v.assign_add(tf.ones(3), read_value=False)
        with tf.control_dependencies([change]):
            undo = v.assign(before, read_value=False)
        for step in (v.initializer, v.assign(before, read_value=False), undo):
            g.run(step)
            g.run(before)


def weights_in_a_loop(o: Oracle) -> None:
    function = lambda x, w: lax.fori_loop(0, 3, lambda _, y: jnp.tanh(y @ w - w[0]), x)  # noqa: E731
    x, w = o.rand(F32, (2, 5)), o.rand(F32, (5, 5), -1, 1)
    traced(o, "that are fed", function, x, w, also=[(x, w.T)])


def calls_back_into_tensorflow(o: Oracle) -> None:
    for ordered in (False, True):
        cumulate = jax2tf.call_tf(lambda x: tf.cumsum(x, 1), call_tf_graph=True, ordered=ordered)
        function = jax2tf.convert(
            lambda x, cumulate=cumulate: lax.fori_loop(0, 2, lambda _, y: jnp.sin(cumulate(y)), x), with_gradient=False
        )
        with o.graph(f"ordered={ordered}") as g, without_locations():
            g.run(function(g.input(o.rand(F32, (2, 3)), shape=(2, 3))))
