"""Records XlaCallModule on programs that JAX traces, or that are written as StableHLO's text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import jax
import numpy as np
import tensorflow as tf
from jax import export
from jax._src.interpreters import mlir
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo
from tensorflow.compiler.tf2xla.python import xla

from oracle import Oracle

jax.config.update("jax_enable_x64", True)

NEWEST = "1.8.0"  # That TensorFlow 2.19 reads.


def serialize(text: str, target: str = NEWEST) -> bytes:
    """Without locations, which would name the files of the machine that records."""
    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        passmanager.PassManager.parse("builtin.module(strip-debuginfo)").run(module.operation)
        return bytes(stablehlo.serialize_portable_artifact(module, target))


def without_locations() -> Any:
    """A context in which jax2tf writes no locations either."""
    original = xla.call_module

    def call_module(inputs: Any, module: bytes, **attrs: Any) -> Any:
        with mlir.make_ir_context() as context:
            text = str(stablehlo.deserialize_portable_artifact(context, module))
        return original(inputs, module=serialize(text), **attrs)

    return mock.patch.object(xla, "call_module", call_module)


def call(module: bytes, inputs: Sequence[Any], results: Sequence[Any], **attrs: Any) -> list[Any]:
    """`results` are dtypes."""
    attrs = {"version": 9, "platforms": ["CPU"]} | attrs
    return list(xla.call_module(inputs, module=module, Tout=results, Sout=[None] * len(results), **attrs))


def written(o: Oracle, name: str, text: str, inputs: Sequence[Any], results: Sequence[Any], **attrs: Any) -> None:
    module = serialize(text, attrs.pop("target", NEWEST))
    with o.graph(name) as g:
        g.run(*call(module, [g.input(x) for x in inputs], results, **attrs))


def traced(
    o: Oracle, name: str, function: Callable[..., Any], *inputs: Any, shapes: str = "", target: str = NEWEST, **how: Any
) -> None:
    """`shapes` has a symbolic shape for each input, with semicolons between them. `also` gives other inputs to run."""
    scope = export.SymbolicScope(how.get("constraints", ()))
    patterns = shapes.split(";") if shapes else ["..."] * len(inputs)
    specs = [
        jax.ShapeDtypeStruct(export.symbolic_shape(pattern, like=np.shape(x), scope=scope), x.dtype)
        for pattern, x in zip(patterns, inputs, strict=True)
    ]
    platforms = how.get("platforms", ["cpu"])
    exported = export.export(jax.jit(function, keep_unused=True), platforms=platforms)(*specs)
    module = serialize(exported.mlir_module(), target)
    results = [tf.as_dtype(aval.dtype) for aval in exported.out_avals]
    with o.graph(name) as g:
        fed = [g.input(x) for x in inputs]
        outputs = call(module, fed, results, platforms=[platform.upper() for platform in platforms])
        g.run(*outputs)
        for others in how.get("also", ()):
            g.run(*outputs, feeds=dict(zip(fed, others, strict=True)))
