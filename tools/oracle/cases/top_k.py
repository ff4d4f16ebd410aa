from oracle import INDICES, REALS, Const, Oracle, array, pattern


def top_k(o: Oracle) -> None:
    for dtype in REALS:
        o.op("TopKV2", o.rand(dtype, (3, 7)), 3)
    for shape, k in [((6,), 1), ((6,), 6), ((2, 3), 0), ((0, 3), 2), ((2, 0), 0), ((3,), 4), ((3,), -1), ((), 1)]:
        o.op("TopKV2", o.rand("float32", shape), k)
    for index_type in [*INDICES, "int16"]:
        o.op("TopKV2", o.rand("float32", (2, 9)), array(4, index_type), index_type=index_type)
    o.op("TopKV2", pattern("float32", (2, 200)), Const(9))  # Ties keep their order.
    o.op("TopKV2", [1.0, float("-inf"), float("inf"), 0.0], 4)
    o.op("TopKV2", o.rand("float32", (3,)), [1])
    for dtype in ["float32", "int64"]:
        for k in [1, 2, 9, 39, 40]:
            o.op("TopKV2", o.rand(dtype, (3, 40)), k, sorted=False)
