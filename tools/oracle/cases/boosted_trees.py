"""The ops that a served Estimator of boosted trees reaches. Only TensorFlow 2.8 and earlier have their kernels."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from oracle import Oracle, array, special

TENSORFLOW = "2.8"
OPS = tf.raw_ops


def _ensemble(o: Oracle, trees: int, depth: int, width: int) -> bytes:
    """Random trees on a vector, a matrix of three columns, and a vector of categories."""
    from tensorflow.core.kernels.boosted_trees import boosted_trees_pb2  # Later versions lack it.

    ensemble = boosted_trees_pb2.TreeEnsemble()

    def grow(tree: Any, levels: int) -> int:
        index, node = len(tree.nodes), tree.nodes.add()
        if levels == 0 or o.rng.random() < 0.1:
            if width == 1 and index % 2:
                node.leaf.scalar = o.rng.normal()
            else:
                node.leaf.vector.value.extend(o.rng.normal(size=width))
            return index
        feature, value = int(o.rng.integers(3)), int(o.rng.integers(-1, 5))
        split = node.categorical_split if feature == 2 else node.bucketized_split
        setattr(split, "value" if feature == 2 else "threshold", value)
        split.feature_id, split.dimension_id = feature, int(o.rng.integers(3)) if feature == 1 else 0
        split.right_id, split.left_id = grow(tree, levels - 1), grow(tree, levels - 1)
        return index

    for _ in range(trees):
        grow(ensemble.trees.add(), depth)
        ensemble.tree_weights.append(o.rng.random())
    return bytes(ensemble.SerializeToString())


def ensembles(o: Oracle) -> None:
    for trees, depth, width in ((0, 0, 2), (1, 0, 1), (6, 4, 1), (3, 7, 1), (4, 3, 3)):
        with o.graph(f"{trees} trees of depth {depth} with {width} logits") as g:
            handle = OPS.BoostedTreesEnsembleResourceHandleOp(shared_name="ensemble")
            exists = OPS.IsBoostedTreesEnsembleInitialized(tree_ensemble_handle=handle)
            features = [g.input(o.rand("int32", shape, -1, 6)) for shape in ((1,), (1, 3), (1, 1))]
            logits = OPS.BoostedTreesPredict(
                tree_ensemble_handle=handle, bucketized_features=features, logits_dimension=width
            )
            given = {"tree_ensemble_handle": handle, "stamp_token": 7}
            create = OPS.BoostedTreesCreateEnsemble(**given, tree_ensemble_serialized="")
            message = g.input(b"")
            restore = OPS.BoostedTreesDeserializeEnsemble(**given, tree_ensemble_serialized=message)
            for wanted in (exists, logits, restore, create, exists, logits):
                g.run(wanted)
            g.run(restore, feeds={message: _ensemble(o, trees, depth, width)})
            g.run(create)
            g.run(logits, OPS.BoostedTreesSerializeEnsemble(tree_ensemble_handle=handle))
            for rows in (0, 5, 90):
                shapes = ((rows,), (rows, 3), (rows, 1))
                g.run(
                    logits, feeds={x: o.rand("int32", shape, -1, 6) for x, shape in zip(features, shapes, strict=True)}
                )
            g.run(restore, feeds={message: b"\xff"})


def quantiles(o: Oracle) -> None:
    with o.graph("restored boundaries") as g:
        handle = OPS.BoostedTreesQuantileStreamResourceHandleOp(shared_name="quantiles")
        given = {"quantile_stream_resource_handle": handle}
        exists = OPS.IsBoostedTreesQuantileStreamResourceInitialized(**given)
        epsilon = g.input(0.01)
        create = OPS.BoostedTreesCreateQuantileStreamResource(**given, epsilon=epsilon, num_streams=2)
        boundaries = OPS.BoostedTreesQuantileStreamResourceGetBucketBoundaries(**given, num_features=2)
        saved = [g.input([-1.0, 0.5, 2.0]), g.input([3.0])]
        restore = OPS.BoostedTreesQuantileStreamResourceDeserialize(**given, bucket_boundaries=saved)
        g.run(create, feeds={epsilon: 0.0})
        for wanted in (exists, boundaries, restore, create, exists, boundaries, restore, create, boundaries):
            g.run(wanted)


def buckets(o: Oracle) -> None:
    boundaries = [array(values, "float32") for values in ([-1, 0, 0.5, 2], [], [1])]
    for values in (
        special("float32"),
        o.rand("float32", (9, 1)),
        o.rand("float32", (4, 2)),
        boundaries[0],
        np.float32([]),
    ):
        o.op("BoostedTreesBucketize", [values] * 3, boundaries)
    o.op("BoostedTreesBucketize", [boundaries[0]], [o.rand("float32", (2, 2))])
