"""Writes the StableHLO modules of tests/compile/stablehlo_test.cc.

usage: cd tools && python -m oracle.test_modules
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import export

from oracle.stablehlo import serialize

FOLDER = Path(__file__).resolve().parents[2] / "tests/compile/modules"

LACKING = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.custom_call @my_kernel(%x) : (tensor<2xf32>) -> tensor<2xf32>
    %1 = stablehlo.convert %0 : (tensor<2xf32>) -> tensor<2xi4>
    %2 = stablehlo.convert %1 : (tensor<2xi4>) -> tensor<2xf32>
    return %2 : tensor<2xf32> }"""

DIMENSION_ARGUMENT = """func.func @main(%n: tensor<i32>, %x: tensor<?xf32>) -> tensor<f32> {
    %0 = stablehlo.convert %n : (tensor<i32>) -> tensor<f32>
    return %0 : tensor<f32> }"""


def layers(x: Any) -> Any:
    weights, bias = np.eye(4, dtype="float32"), np.arange(4, dtype="float32")
    return jax.nn.softmax(jax.nn.gelu(jax.nn.relu(x @ weights + bias), approximate=False))


if __name__ == "__main__":
    traced = export.export(jax.jit(layers))(jax.ShapeDtypeStruct(export.symbolic_shape("b, 4"), "float32"))
    texts = {"lacking": LACKING, "dimension_argument": DIMENSION_ARGUMENT, "layers": traced.mlir_module()}
    for name, text in texts.items():
        (FOLDER / f"{name}.mlirbc").write_bytes(serialize(text))
