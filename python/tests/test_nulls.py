import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from plateau_runtime import errors

ENCODED = pa.DictionaryArray.from_arrays([0, 1], [1.5, None])
RUNS = pa.RunEndEncodedArray.from_arrays([1, 2], [1.5, None])
# Each holds 1.5 and a null.
COLUMNS = {
    "polars": pl.Series([1.5, None]),
    "arrow": pa.array([1.5, None]),
    "chunks": pa.chunked_array([[1.5], [None]], pa.float64()),
    "dictionary": ENCODED,
    "runs": RUNS,
    "nullable": pd.Series([1.5, None], dtype="Float64"),
    "nullable array": pd.array([1.5, None], "Float64"),
    "nullable index": pd.Index([1.5, None], "Float64"),
    "categories": pd.Series([1.5, None], dtype="category"),
    "objects": pd.Series([1.5, pd.NA], dtype=object),
    "pandas of arrow": pd.Series([1.5, None], dtype="float64[pyarrow]"),
    "pandas of a dictionary": pd.Series(pd.arrays.ArrowExtensionArray(ENCODED)),
}
LISTS = {
    "polars": pl.Series([[1.5, None]]),
    "polars array": pl.Series([[1.5, None]], dtype=pl.Array(pl.Float64, 2)),
    "arrow": pa.array([[1.5, None]]),
    "fixed": pa.array([[1.5, None]], pa.list_(pa.float64(), 2)),
    "dictionary": pa.ListArray.from_arrays([0, 2], ENCODED),
    "runs": pa.ListArray.from_arrays([0, 2], RUNS),
    "pandas": pd.Series([[1.5, None]], dtype=pd.ArrowDtype(pa.list_(pa.float64()))),
}


def tables(**columns):
    column = next(iter(columns.values()))
    make = {"polars": pl.DataFrame, "pyarrow": pa.table, "pandas": pd.DataFrame}[type(column).__module__.split(".")[0]]
    return [columns, make(columns)]


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_a_null_is_no_number(assorted, column):
    for value in column, [column], tables(x=column)[1]:
        with pytest.raises(errors.InvalidArgumentError, match="input 'x': .*None"):
            assorted.signatures["float32"](x=value)
    for table in tables(x=column):
        with pytest.raises(errors.InvalidArgumentError, match="row 1: input 'x' is null"):
            assorted.predict(table, "float32")


@pytest.mark.parametrize("column", [*COLUMNS.values(), pd.Series([1.5, np.nan])], ids=[*COLUMNS, "plain"])
def test_a_null_is_no_value_for_a_feature_or_a_sparse_input(assorted, column):
    size = [[1, 2], [3, 4]]
    assert assorted.signatures["examples"](price=column, size=size)["parsed_price"].tolist() == [1.5, -1]
    for table in tables(price=column, size=size):
        assert np.asarray(assorted.predict(table, "examples")["parsed_price"]).tolist() == [1.5, -1]
    for table in tables(x=column):
        assert np.asarray(assorted.predict(table, "sparse")["sum"]).tolist() == [1.5, 0]


@pytest.mark.parametrize("column", LISTS.values(), ids=LISTS)
def test_a_null_in_a_list_is_refused(assorted, column):
    with pytest.raises(errors.InvalidArgumentError, match="input 'x': .*None"):
        assorted.signatures["total"](x=column)
    for table in tables(x=column):
        for signature in "total", "sparse":
            with pytest.raises(errors.InvalidArgumentError, match="row 0: .*None"):
                assorted.predict(table, signature)


def test_a_null_row_of_a_ragged_input_is_named(assorted):
    with pytest.raises(errors.InvalidArgumentError, match="row 1: input 'history' is null"):
        assorted.predict(pa.table({"history": [[1], None], "item": [1, 2]}), "ragged")


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array, lambda values: pd.Series(values).array])
def test_nan_is_a_number(assorted, make):
    assert np.isnan(assorted.signatures["float32"](x=make([np.nan]))["y"]).all()
