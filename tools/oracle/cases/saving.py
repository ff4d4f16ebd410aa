"""Writing checkpoints. The files are compared byte for byte, which shows that TensorFlow can read them."""

from typing import Any

import tensorflow as tf

from oracle import ALL, Oracle, array, pattern, special
from oracle.values import dtype_of

ops = tf.raw_ops


def _save(prefix: str, values: dict[str, Any], part: str = "") -> Any:
    parts = [part] * len(values)
    return ops.SaveV2(prefix=prefix, tensor_names=list(values), shape_and_slices=parts, tensors=list(values.values()))


def _contents(prefix: str, shards: int = 1) -> list[Any]:
    names = [f"{prefix}.index", *(f"{prefix}.data-{i:05}-of-{shards:05}" for i in range(shards))]
    return [ops.MatchingFiles(pattern=["./*", "./*/*"]), *(ops.ReadFile(filename=name) for name in names)]


def whole_tensors(o: Oracle) -> None:
    values = {f"layer/{dtype}": o.rand(dtype, (2, 3)) for dtype in ALL}
    values |= {"é": special("string"), "step": array(7, "int64"), "empty": o.rand("float32", (0, 2))}
    values |= {"no text": o.rand("string", (0,)), "long text": array(["x" * 70000, "y" * 200], "string")}
    with o.graph("every dtype", files={"c.index": b"older"}) as g:
        g.run(_save("c", {name: g.input(value) for name, value in values.items()}))
        g.run(_contents("c"))
    with o.graph("an index of several blocks", files={}) as g:
        names = [f"{i:03}{'n' * 3000}" for i in range(100)]
        g.run(_save("new/c", {name: array(i, "int32") for i, name in enumerate(names)}))
        g.run(ops.MergeV2Checkpoints(checkpoint_prefixes=["new/c"], destination_prefix="c"))
        g.run(ops.RestoreV2(prefix="c", tensor_names=names, shape_and_slices=[""] * 100, dtypes=["int32"] * 100))


def partitions(o: Oracle) -> None:
    for dtype in ["float32", "string"]:
        value = pattern(dtype, (9, 3))
        pieces = {"9 3 0,4:-": value[:4], "9 3 4,5:0,1": value[4:, :1], "9 3 4,5:1,2": value[4:, 1:]}
        with o.graph(dtype, files={}) as g:
            shards = [f"temp/part{i}" for i in range(len(pieces))]
            for shard, (part, piece) in zip(shards, pieces.items(), strict=True):
                g.run(_save(shard, {"v": piece}, part))
            g.run(ops.MergeV2Checkpoints(checkpoint_prefixes=shards, destination_prefix="out/c"))
            g.run(_contents("out/c", len(shards)))
            together = {"tensor_names": ["v"] * 3, "shape_and_slices": list(pieces)}
            g.run(ops.SaveV2(prefix="c", tensors=list(pieces.values()), **together))
            g.run(_contents("c"), ops.RestoreV2(prefix="c", dtypes=[dtype] * 3, **together))
            g.run(_save("c", {"v": value}, "9 3 0,9:-"))
            g.run(_contents("c"))


def version_1(o: Oracle) -> None:
    with o.graph("every dtype", files={"c": b"older"}) as g:
        values = {dtype: special(dtype) for dtype in ALL if dtype not in ("bfloat16", "uint32", "uint64")}
        values |= {"é": o.rand("float32", (2, 3)), "": array(7, "int64"), "empty": o.rand("float32", (0, 2))}
        g.run(ops.Save(filename="c", tensor_names=list(values), data=[g.input(value) for value in values.values()]))
        g.run(ops.MatchingFiles(pattern="./*"), ops.ReadFile(filename="c"))
        g.run([ops.Restore(file_pattern="c", tensor_name=name, dt=dtype_of(value)) for name, value in values.items()])
    with o.graph("several blocks", files={}) as g:
        large = tf.tile(g.input([1.0, 2.0]), [50_000])
        g.run(ops.Save(filename="c", tensor_names=["b", "a", "c"], data=[large, -large, 1.0]))
        g.run([ops.Restore(file_pattern="c", tensor_name=name, dt="float32")[-3:] for name in "ab"])
    for dtype in ["float32", "string"]:
        value = pattern(dtype, (9, 3))
        parts = {"9 3 4,5:0,1": value[4:, :1], "": value, "9 3 0,4:-": value[:4], "9 3 4,5:1,2": value[4:, 1:]}
        with o.graph(f"slices of {dtype}", files={}) as g:
            names, data = ["v", "a", "v", "v"], list(parts.values())
            g.run(ops.SaveSlices(filename="c", tensor_names=names, shapes_and_slices=list(parts), data=data))
            g.run(ops.ReadFile(filename="c"))
            g.run(ops.RestoreSlice(file_pattern="c", tensor_name="v", shape_and_slice="9 3 2,5:-", dt=dtype))
    with o.graph("refusals", files={}) as g:
        for dtype in ["bfloat16", "uint32"]:
            g.run(ops.Save(filename="c", tensor_names=["a"], data=[o.rand(dtype, (2,))]))
        g.run(ops.Save(filename="no/c", tensor_names=["a"], data=[1.0]))
        g.run(ops.Save(filename="c", tensor_names=g.input(["a", "b"]), data=[1.0]))
        for part in ["4 0,3", "x"]:
            g.run(ops.SaveSlices(filename="c", tensor_names=["a"], shapes_and_slices=g.input([part]), data=[[1, 2]]))
    for sharded in [False, True]:
        with o.graph(f"tf.compat.v1.train.Saver, {sharded=}", files={}) as g:
            variable = tf.compat.v1.Variable(o.rand("float32", (2, 2)), name="weights")
            saver = tf.compat.v1.train.Saver([variable], sharded=sharded, write_version=1).as_saver_def()
            graph = tf.compat.v1.get_default_graph()
            path = graph.get_tensor_by_name(saver.filename_tensor_name)
            g.run(variable.initializer)
            g.run(graph.get_tensor_by_name(saver.save_tensor_name), feeds={path: "./model"})
            g.run(variable.assign_add(tf.ones((2, 2)), read_value=False))
            g.run(graph.get_operation_by_name(saver.restore_op_name), feeds={path: "./model*"})
            g.run(variable.read_value())


def savers(o: Oracle) -> None:
    with o.graph("tf.compat.v1.train.Saver", files={}) as g:
        variable = tf.compat.v1.Variable(o.rand("float32", (2, 2)), name="weights")
        saver = tf.compat.v1.train.Saver([variable], sharded=True).as_saver_def()
        graph = tf.compat.v1.get_default_graph()
        feeds = {graph.get_tensor_by_name(saver.filename_tensor_name): "model"}
        g.run(variable.initializer)
        g.run(graph.get_tensor_by_name(saver.save_tensor_name), feeds=feeds)
        g.run(_contents("model"))
        g.run(variable.assign_add(tf.ones((2, 2)), read_value=False))
        g.run(graph.get_operation_by_name(saver.restore_op_name), feeds=feeds)
        g.run(variable.read_value())


def refusals(o: Oracle) -> None:
    value = o.rand("float32", (2,))
    with o.graph(files={}) as g:
        for names, parts in [
            (["a", "a"], ["", ""]),
            (["a"], [""]),
            (["a", "b"], ["", "4 0,3"]),
            (["a", "b"], ["", "x"]),
        ]:
            g.run(
                ops.SaveV2(
                    prefix="c", tensor_names=g.input(names), shape_and_slices=g.input(parts), tensors=[value] * 2
                )
            )
        g.run(_save("a", {"v": value}), _save("b", {"v": value}))
        for prefixes, allow in [(["a", "b"], False), (["a", "no"], False), (["no"], True), (["no", "a"], True)]:
            sources = g.input(prefixes)
            g.run(
                ops.MergeV2Checkpoints(checkpoint_prefixes=sources, destination_prefix="m", allow_missing_files=allow)
            )
        g.run(_contents("m")[1:])


def shard_names(o: Oracle) -> None:
    for shard, count in [(0, 1), (12, 123456), (-1, -5)]:
        o.op("ShardedFilename", "é/part", shard, count)
        o.op("ShardedFilespec", "part", count)
    o.op("ShardedFilename", ["a"], 0, 1)
    o.op("ShardedFilespec", "a", [1])
