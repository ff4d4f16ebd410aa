from oracle import ALL, WIDTHS, Oracle, Var, array, pattern

COMBINERS = ["Update", "Add", "Sub", "Min", "Max"]
DTYPES = ["float32", "float64", "float16", "int32", "int64", "uint8", "complex64", "bool", "string"]


def rows_of_variables(o: Oracle) -> None:
    for prefix in ["Scatter", "ResourceScatter"]:
        for how in [*COMBINERS, "Mul", "Div"]:
            for dtype in DTYPES:
                o.op(prefix + how, Var(o.rand(dtype, (3, 5))), [2, 0, 2], o.rand(dtype, (3, 5), 1, 4))
            o.op(prefix + how, Var(o.rand("float32", (3, 2))), array([[1], [0]], "int64"), 2.0)
        for indices, shape in [(1, (2,)), ([], (0, 2)), ([3], (1, 2)), ([-1], (1, 2)), ([0, 1], (3, 2))]:
            o.op(prefix + "Add", Var(pattern("float32", (3, 2))), array(indices, "int32"), o.rand("float32", shape))
        for how, updates in [("Update", [5.0, 6.0, 7.0]), ("Add", 5.0)]:
            o.op(prefix + how, Var([1.0, 2.0, 3.0]), [0, 7, 2], updates)  # Fails, and writes the first row.
    o.op("ResourceScatterDiv", Var([4, 6]), [1], [0])
    # The resource form omits this check in TensorFlow, and then adds rows of different lengths.
    o.op("ScatterAdd", Var(pattern("float32", (3, 2))), [0], o.rand("float32", (1, 3)))
    o.op("ScatterNdAdd", Var(pattern("float32", (3, 2))), [2], o.rand("float32", (1, 2)))


def slices_of_variables(o: Oracle) -> None:
    for prefix in ["ScatterNd", "ResourceScatterNd"]:
        for how in COMBINERS:
            for dtype in ["float32", "int64"]:
                o.op(prefix + how, Var(o.rand(dtype, (2, 3, 2))), [[1, 2], [0, 0], [1, 2]], o.rand(dtype, (3, 2)))
        o.op(prefix + "Add", Var([1.0, 2.0]), [[2]], [1.0])
        o.op(prefix + "Add", Var([1.0, 2.0]), [[0], [2], [1]], [5.0, 6.0, 7.0])  # Fails, and writes both rows.
        o.op(prefix + "Add", Var([1.0, 2.0]), [[2], [0]], [1.0, 5.0], bad_indices_policy="IGNORE")


def tensors(o: Oracle) -> None:
    for dtype in ALL:
        if dtype != "string":
            o.op("ScatterNd", [[1], [3], [1]], o.rand(dtype, (3, 2)), [4, 2])
    for how in COMBINERS:
        for dtype in WIDTHS if how == "Update" else DTYPES[:-1]:
            o.op(f"TensorScatter{how}", o.rand(dtype, (2, 3)), [[1, 2], [0, 0], [1, 2]], o.rand(dtype, (3,)))
    for indices, updates, target in [
        ((2, 2, 1), (2, 2, 3), (2, 3)),
        ((2, 3), (2,), (2, 2, 2)),
        ((2,), (2, 3), (2, 3)),
        ((0, 1), (0, 3), (2, 3)),
        ((0, 1), (0, 3), (0, 3)),
        ((1, 1), (1, 3), (0, 3)),
        ((2, 1), (2, 2), (2, 3)),
        ((2, 1), (3, 3), (2, 3)),
        ((2, 3), (2,), (2, 3)),
        ((2,), (), (2, 3)),
        ((), (3,), (2, 3)),
    ]:
        at, values = o.rand("int64", indices, 0, 2), o.rand("float32", updates)
        o.op("ScatterNd", at, values, array(target, "int64"))
        o.op("TensorScatterAdd", pattern("float32", target), at, values)
    for policy in ["", "IGNORE"]:
        o.op("ScatterNd", [[4], [1], [-1]], [1.0, 2.0, 3.0], [4], bad_indices_policy=policy)
        o.op("TensorScatterUpdate", [1, 2], [[2], [1]], [7, 8], bad_indices_policy=policy)
    o.op("ScatterNd", [[0]], [1.0], [-1])
    o.op("ScatterNdNonAliasingAdd", [1.0, 2.0], [[1], [1]], [3.0, 4.0])
