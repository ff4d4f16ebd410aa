"""The inference ops of TensorFlow Decision Forests, on models that YDF trains here. Needs both packages."""

from __future__ import annotations

import gzip
import importlib.util
import struct
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import ydf
from wire_format import fields

from oracle import GraphCase, Oracle, array

PACKAGE = Path(importlib.util.find_spec("tensorflow_decision_forests").origin).parent  # type: ignore[union-attr, arg-type]
OPS = tf.load_op_library(str(PACKAGE / "tensorflow/ops/inference/inference.so"))

Files = dict[str, bytes]
BOOSTED, RANDOM = ydf.GradientBoostedTreesLearner, ydf.RandomForestLearner
# With these many values, a feature's bits take one column, two, or too many to have any.
CATEGORIES = {"few": 5, "some": 45, "many": 2500}
WORDS = 70
NUMERICAL, CATEGORICAL, SET, BOOLEAN, DISCRETIZED = 1, 4, 5, 7, 9


def _table(o: Oracle, count: int = 600) -> dict[str, Any]:
    table: dict[str, Any] = {name: o.rand("float32", (count,)) for name in ("a", "b", "c")}
    codes = {name: o.rng.integers(0, size, count) for name, size in CATEGORIES.items()}
    words = [o.rng.choice(WORDS, o.rng.integers(0, 9), replace=False) for _ in range(count)]
    flag = o.rng.random(count) < 0.6
    score = table["a"] + table["b"] * table["c"] / 2 + 2 * flag + sum(code % 2 * 2 for code in codes.values())
    score += [3 * np.any(row % 11 == 0) for row in words]
    for name in ("a", "c"):
        absent = o.rng.random(count) < 0.15
        table[name][absent], score = np.nan, score + 2 * absent
    table |= {name: np.where(o.rng.random(count) < 0.1, "", code.astype(str)) for name, code in codes.items()}
    table |= {"flag": flag, "words": np.array([[f"w{word}" for word in row] for row in words], dtype=object)}
    treated = o.rng.random(count) < 0.5
    return table | {
        "score": score.astype(np.float32),
        "count": np.abs(score).round().astype(np.float32),
        "binary": score > 5,
        "band": np.array(["low", "middle band", "high"])[np.digitize(score, (4, 7))],
        "grade": np.digitize(score, (3, 5, 7, 9)).astype(np.float32),
        "query": np.arange(count) // 10,
        "treated": treated.astype(np.int32),
        "outcome": ((score > 5) ^ (treated & flag)).astype(np.int32),
    }


def _train(
    o: Oracle, learner: Any, label: str | None, features: str = "a b c flag few some words", **options: Any
) -> Any:
    semantics = {"words": ydf.Semantic.CATEGORICAL_SET} | dict.fromkeys(CATEGORIES, ydf.Semantic.CATEGORICAL)
    columns = [ydf.Feature(name, semantics.get(name)) for name in features.split()]
    if learner is not ydf.CartLearner:
        options.setdefault("num_trees", 4)
    if learner is BOOSTED:
        options |= {"validation_ratio": 0.0, "shrinkage": 0.5}
    if learner is RANDOM:
        options = {"max_depth": 7, "compute_oob_performances": False} | options
    table = _table(o, 9000 if "many" in features else 600)
    options |= {"min_vocab_frequency": 1, "max_vocab_count": -1, "pure_serving_model": True, "num_threads": 1}
    model = learner(label=label, features=columns, **options).train(table, verbose=0)
    model.set_metadata(ydf.ModelMetadata())
    model.set_node_format(ydf.NodeFormat.BLOB_SEQUENCE)
    return model


def _files(model: Any, prefix: str = "") -> Files:
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder, ydf.ModelIOOptions(file_prefix=prefix))
        return {f"model/{path.name}": path.read_bytes() for path in sorted(Path(folder).iterdir())}


def _features(o: Oracle, model: Any, rows: int) -> list[Any]:
    """The six inputs of the ops, with missing, unknown and extreme values among them."""
    columns = [model.data_spec().columns[index] for index in model.input_features_col_idxs()]

    def sizes(*types: int) -> list[int]:
        return [column.categorical.number_of_unique_values for column in columns if column.type in types]

    numbers = o.rand("float32", (rows, len(sizes(NUMERICAL, DISCRETIZED))))
    odd = o.rng.choice([np.nan, np.nan, np.nan, np.inf, -np.inf, 0.0, -0.0], numbers.shape)
    numbers = np.where(o.rng.random(numbers.shape) < 0.25, odd, numbers.round(2))
    booleans = o.rng.choice([0, 1, 0, 1, np.nan, 0.25, -1], (rows, len(sizes(BOOLEAN))))
    categories = np.array([o.rng.integers(-2, size + 1, rows) for size in sizes(CATEGORICAL)]).T
    categories = np.where(o.rng.random(categories.shape) < 0.1, -1, categories).reshape(rows, len(sizes(CATEGORICAL)))
    sets = [
        [-1] if o.rng.random() < 0.1 else list(o.rng.integers(0, size + 2, o.rng.integers(0, 9)))
        for _ in range(rows)
        for size in sizes(SET)
    ]
    return [
        array(numbers, "float32"),
        array(booleans, "float32"),
        array(categories, "int32"),
        array([item for items in sets for item in items], "int32"),
        array(np.cumsum([0, *map(len, sets)]), "int64"),
        array(np.arange(rows + 1 if sets else 1) * len(sizes(SET)), "int64"),
    ]


def _width(model: Any) -> int:
    return len(model.label_classes()) if model.task() == ydf.Task.CLASSIFICATION else 1


def _load(name: str = "forest", **attrs: Any) -> tuple[Any, Any]:
    handle = OPS.SimpleMLCreateModelResource(shared_name=name)
    return handle, OPS.SimpleMLLoadModelFromPathWithHandle(model_handle=handle, path="model", **attrs)


def _inputs(g: GraphCase, features: list[Any]) -> list[Any]:
    return [g.input(feature) for feature in features]


def _check(o: Oracle, name: str, model: Any, files: Files | None = None, width: int = 0, leaves: bool = True) -> None:
    """Predicts for one row, for a few, and for more than a block. Then the same with the engine that gives leaves."""
    with o.graph(name, files=files or _files(model)) as g:
        inputs = _inputs(g, _features(o, model, 1))
        batches = [dict(zip(inputs, _features(o, model, rows), strict=True)) for rows in (5, 85)]
        for output_types in ([], ["LEAVES"])[: 1 + leaves]:
            handle, load = _load(f"forest{len(output_types)}", output_types=output_types)
            wanted = [OPS.simple_ml_inference_op_with_handle(*inputs, handle, width or _width(model))]
            if output_types:
                wanted.append(OPS.simple_ml_inference_leaf_index_op_with_handle(*inputs, handle))
            g.run(load)
            for feeds in ({}, *batches):
                g.run(wanted, feeds=feeds)


def boosted_trees(o: Oracle) -> None:
    regression, ranking = {"task": ydf.Task.REGRESSION}, {"task": ydf.Task.RANKING, "ranking_group": "query"}
    _check(o, "binomial", _train(o, BOOSTED, "binary"))
    _check(o, "focal", _train(o, BOOSTED, "binary", loss="BINARY_FOCAL_LOSS"))
    _check(o, "multinomial", _train(o, BOOSTED, "band", num_trees=2))
    _check(o, "logit", _train(o, BOOSTED, "binary", apply_link_function=False), width=1, leaves=False)
    _check(o, "logits", _train(o, BOOSTED, "band", num_trees=2, apply_link_function=False), leaves=False)
    _check(o, "squared error", _train(o, BOOSTED, "score", max_depth=8, **regression))
    _check(o, "absolute error", _train(o, BOOSTED, "score", loss="MEAN_AVERAGE_ERROR", **regression))
    _check(o, "Poisson", _train(o, BOOSTED, "count", loss="POISSON", **regression))
    _check(o, "LambdaMART", _train(o, BOOSTED, "grade", **ranking))
    _check(o, "cross entropy", _train(o, BOOSTED, "grade", loss="XE_NDCG_MART", **ranking))
    _check(o, "DART", _train(o, BOOSTED, "binary", forest_extraction="DART"))
    _check(o, "only roots", _train(o, BOOSTED, "score", max_depth=1, **regression))


def random_forests(o: Oracle) -> None:
    for label in ("binary", "band"):
        for votes in (True, False):
            _check(o, f"{label}, winner_take_all={votes}", _train(o, RANDOM, label, winner_take_all=votes))
    _check(o, "regression", _train(o, RANDOM, "score", task=ydf.Task.REGRESSION, max_depth=16))
    _check(o, "CART", _train(o, ydf.CartLearner, "band"))
    for label, task in (("outcome", ydf.Task.CATEGORICAL_UPLIFT), ("score", ydf.Task.NUMERICAL_UPLIFT)):
        _check(o, task.name, _train(o, RANDOM, label, "a b c few", task=task, uplift_treatment="treated"))


def isolation_forests(o: Oracle) -> None:
    for axis, features in (("AXIS_ALIGNED", "a b c flag few"), ("SPARSE_OBLIQUE", "a b c")):
        _check(o, axis, _train(o, ydf.IsolationForestLearner, None, features, split_axis=axis), leaves=False)


def conditions(o: Oracle) -> None:
    regression = {"task": ydf.Task.REGRESSION, "num_trees": 3}
    for policy in ("GLOBAL_IMPUTATION", "LOCAL_IMPUTATION", "RANDOM_LOCAL_IMPUTATION"):
        for features in ("a b c", "a b c flag few some"):
            for axis in ("AXIS_ALIGNED", "SPARSE_OBLIQUE"):
                model = _train(
                    o, BOOSTED, "score", features, missing_value_policy=policy, split_axis=axis, **regression
                )
                _check(o, f"{policy}, {axis} on {features}", model)
    _check(o, "missing", _train(o, BOOSTED, "score", allow_na_conditions=True, **regression))
    _check(o, "bins", _train(o, BOOSTED, "score", discretize_numerical_columns=True, **regression))
    _check(o, "many categories", _train(o, BOOSTED, "score", "a many", max_depth=4, **regression))
    _check(o, "only sets", _train(o, RANDOM, "score", "words", **regression))


def _records(nodes: bytes) -> Iterator[bytes]:
    start = 8
    while start < len(nodes):
        end = start + 4 + struct.unpack_from("<I", nodes, start)[0]
        yield nodes[start:end]
        start = end


def node_files(o: Oracle) -> None:
    model = _train(o, RANDOM, "band", "a b few")
    files = _files(model)
    records = list(_records(files.pop("model/nodes-00000-of-00001")))
    files["model/random_forest_header.pb"] += fields(1, 4)
    shards = [b"".join(part) for part in (records[:7], [], records[7:50], records[50:])]
    for name, header, encode in (
        ("version 0", b"BS\0\0\0\0\0\0", bytes),
        ("gzip", b"BS\1\0\1\0\0\0", lambda shard: gzip.compress(shard, mtime=0)),
    ):
        nodes = {f"model/nodes-{i:05}-of-00004": header + encode(shard) for i, shard in enumerate(shards)}
        _check(o, f"shards of {name}", model, files | nodes, leaves=False)
    model.set_node_format(ydf.NodeFormat.BLOB_SEQUENCE_GZIP)
    _check(o, "as YDF compresses them", model, leaves=False)


def several_models(o: Oracle) -> None:
    models = {"": _train(o, BOOSTED, "binary", "a b"), "other_": _train(o, RANDOM, "band", "a b")}
    with o.graph(
        "by prefix, by name, and loaded again", files=_files(models[""]) | _files(models["other_"], "other_")
    ) as g:
        inputs = _inputs(g, _features(o, models[""], 3))
        by_name = OPS.simple_ml_inference_op(*inputs, "named", 2)
        g.run(by_name)
        g.run(OPS.simple_ml_load_model_from_path("model", "named"))
        g.run(OPS.simple_ml_load_model_from_path("nowhere", "named"))
        g.run(by_name)
        for name, prefix in (("first", ""), ("second", "other_"), ("first", "other_")):
            handle, load = _load(name, file_prefix=prefix, allow_slow_inference=False)
            g.run(load)
            g.run(OPS.simple_ml_inference_op_with_handle(*inputs, handle, _width(models[prefix])))


def bad_inputs(o: Oracle) -> None:
    model = _train(o, BOOSTED, "binary", "a b few")
    with o.graph("shapes", files=_files(model)) as g:
        inputs = _inputs(g, _features(o, model, 3))
        handle, load = _load()
        predictions = OPS.simple_ml_inference_op_with_handle(*inputs, handle, 2)
        g.run(load)
        g.run(predictions, feeds=dict(zip(inputs, _features(o, model, 0), strict=True)))
        g.run(predictions, feeds={inputs[1]: np.zeros((0, 0), np.float32)})
        g.run(predictions, feeds={inputs[0]: np.zeros((3, 1), np.float32)})
        g.run(predictions, feeds={inputs[1]: np.zeros((3, 1), np.float32)})
        g.run(predictions, feeds={inputs[2]: np.zeros((2, 1), np.int32)})
        g.run(predictions, feeds={inputs[5]: [0, 0]})
        g.run(OPS.simple_ml_inference_op_with_handle(*inputs, handle, 3))
        g.run(OPS.simple_ml_load_model_from_path_with_handle(handle, ["model", "model"]))
    with o.graph("output types", files={}) as g:
        g.run(_load(output_types=["ROOTS"])[1])


def damaged_files(o: Oracle) -> None:
    files = _files(_train(o, BOOSTED, "binary", "a b few", num_trees=1))
    nodes, header = "model/nodes-00000-of-00001", "model/gradient_boosted_trees_header.pb"
    damage: Mapping[str, Files] = {
        "no header of nodes": {nodes: b""},
        "another header of nodes": {nodes: b"XY" + files[nodes][2:]},
        "a later version of nodes": {nodes: b"BS\7" + files[nodes][3:]},
        "too few trees": {header: files[header] + fields(2, 2)},
        "another format": {header: files[header] + fields(7, "TFE_RECORDIO")},
        "another learner": {"model/header.pb": files["model/header.pb"] + fields(1, "MLP")},
        "no such label": {"model/header.pb": files["model/header.pb"] + fields(3, 99)},
    }
    for name, changes in damage.items():
        with o.graph(name, files=files | changes) as g:
            g.run(_load()[1])
