"""Searchers that ScaNN builds here, restored from their tensors as a saved model does. Needs the package scann."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf
from scann.scann_ops.py import scann_ops
from scann.scann_ops.py.scann_builder import ReorderType

from oracle import Oracle, array
from oracle.values import dtype_of

DISTANCES = ("dot_product", "squared_l2")
INT8, BFLOAT16 = ReorderType.INT8, ReorderType.BFLOAT16


def _builder(o: Oracle, distance: str = "dot_product", count: int = 150, width: int = 10) -> Any:
    points = o.rand("float32", (count, width)).astype(np.float16).astype(np.float32) * np.float32(1 + 2**-7)
    return scann_ops.builder(points, 4, distance).set_n_training_threads(1)


def _tree(builder: Any, **options: Any) -> Any:
    return builder.tree(8, 3, min_partition_size=5, **options)


def _tensors(builder: Any) -> list[Any]:
    """In the order in which the searcher is restored from them. One that is absent is a scalar of any value."""
    *rest, points = scann_ops.scann_to_tensors(builder.build().searcher_handle)
    return [x if x.shape else tf.zeros_like(x) for x in (points, *rest)]


def _check(o: Oracle, name: str, builder: Any, batch: int = 5) -> None:
    tensors = [array(x.numpy(), x.dtype.name) for x in _tensors(builder)]
    width = builder.db.shape[1]
    with o.graph(f"{builder.distance_measure}, {name}") as g:
        saved = {tf.compat.v1.placeholder(dtype_of(x), x.shape): x for x in tensors}
        variables = [tf.compat.v1.Variable(placeholder, use_resource=True) for placeholder in saved]
        handle = scann_ops.tensors_to_scann(*variables)
        queries, query = g.input(o.rand("float32", (batch, width))), g.input(o.rand("float32", (width,)))
        counts = [g.input(-1) for _ in range(3)]
        found = (
            scann_ops.scann_search_batched(handle, queries, *counts, False),
            scann_ops.scann_search(handle, query, *counts),
        )
        g.run(tf.compat.v1.global_variables_initializer(), feeds=saved)
        g.run(found)
        for values in ((1, 6, 1), (9, 7, 9)):  # ScaNN crashes on a number of partitions where it has none.
            g.run(found, feeds=dict(zip(counts[: 2 + ("tree" in builder.params)], values, strict=False)))


def brute_force(o: Oracle) -> None:
    for distance in DISTANCES:
        _check(o, "float32", _builder(o, distance, 70, 19).score_brute_force())
        _check(o, "int8", _builder(o, distance, 70, 19).score_brute_force(INT8))
        _check(o, "float32 in a tree", _tree(_builder(o, distance)).score_brute_force())
        _check(o, "int8 in a tree", _tree(_builder(o, distance)).score_brute_force(INT8))
    _check(o, "bfloat16, reordered", _builder(o).score_brute_force(BFLOAT16).reorder(4))
    _check(o, "reordered in bfloat16", _builder(o).score_brute_force().reorder(10, BFLOAT16))


def hashing(o: Oracle) -> None:
    for distance in DISTANCES:
        _check(o, "no tree", _builder(o, distance).score_ah(2))
        _check(o, "blocks of two sizes", _tree(_builder(o, distance)).score_ah(3))
        _check(o, "256 centres", _tree(_builder(o, distance, 270, 4)).score_ah(2, hash_type="lut256"))
        _check(o, "reordered", _tree(_builder(o, distance)).score_ah(2).reorder(12))
        _check(o, "reordered in int8", _tree(_builder(o, distance)).score_ah(2).reorder(12, INT8))
    _check(o, "no residuals", _tree(_builder(o)).score_ah(2, residual_quantization=False))
    _check(o, "anisotropic", _tree(_builder(o), avq=2.0).score_ah(2, anisotropic_quantization_threshold=0.2))
    _check(o, "many blocks", _builder(o, count=20, width=261).score_ah(1))


def partitions(o: Oracle) -> None:
    for distance in DISTANCES:
        _check(o, "int8 centres", _tree(_builder(o, distance), quantize_centroids=True).score_ah(2))
    for options in (*({"scoring_mode": precision} for precision in ReorderType), {"soar_lambda": 1.0}):
        builder = _builder(o, count=300, width=4).tree(40, 3, min_partition_size=1).upper_tree(4, 2, **options)
        _check(o, f"an upper tree with {options}", builder.score_ah(2))
    _check(o, "spherical", _tree(_builder(o), spherical=True).score_ah(2))
    _check(o, "PCA", _tree(_builder(o).pca(6, None)).score_ah(2))
    _check(o, "truncated", _tree(_builder(o).truncate(7)).score_ah(2).reorder(12))
    _check(o, "truncated to uneven blocks", _tree(_builder(o).truncate(7)).score_ah(3))


def split_clusters(o: Oracle) -> None:
    """A cluster that is too small is replaced by a near copy of another's centre."""
    for distance in DISTANCES:
        for width in (7, 15):
            _check(
                o,
                f"{width} dimensions",
                _builder(o, distance, 150, width).tree(14, 4, min_partition_size=10).score_ah(2),
                30,
            )


def requests(o: Oracle) -> None:
    tensors = _tensors(_tree(_builder(o, count=60, width=3)).score_brute_force())
    with o.graph("fed tensors, short results and bad requests") as g:
        handle = scann_ops.tensors_to_scann(*(g.input(array(x.numpy(), x.dtype.name)) for x in tensors))
        queries, neighbors = g.input(o.rand("float32", (6, 3))), g.input(1000)
        found = scann_ops.scann_search_batched(handle, queries, neighbors, -1, 1, True)
        g.run(found)
        found = scann_ops.scann_search_batched(handle, queries, neighbors, -1, 1, False)
        for shape in ((2, 4), (3,), (0, 3)):
            g.run(found, feeds={queries: o.rand("float32", shape)})
        g.run(found, feeds={neighbors: 0})
        g.run(scann_ops.scann_search(handle, queries, neighbors, -1, 1))
    tensors = _tensors(_builder(o, count=20).score_brute_force(BFLOAT16))
    with o.graph("bfloat16 points are not saved") as g:
        handle = scann_ops.tensors_to_scann(*(g.input(array(x.numpy(), x.dtype.name)) for x in tensors))
        g.run(scann_ops.scann_search(handle, g.input(o.rand("float32", (10,))), -1, -1, -1))
