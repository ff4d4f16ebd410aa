import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import RANKER, run_script

from plateau_runtime import Ragged, errors

KINDS = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "batch": pa.RecordBatch.from_pydict,
    "dict": dict,
}


@pytest.fixture(params=KINDS)
def make(request):
    return KINDS[request.param]


def plain(value):
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return [plain(item) for item in value] if isinstance(value, list) else value


def columns(table):
    if isinstance(table, pa.Table | pa.RecordBatch):
        return table.to_pydict()
    if isinstance(table, pl.DataFrame):
        return table.to_dict(as_series=False)
    return {name: plain(list(table[name])) for name in table}


@pytest.mark.parametrize("batch_size", [1, 5, 256])
def test_a_table_gets_tensorflows_answers(ranker, make, batch_size):
    table = make(pd.read_csv(RANKER / "candidates.csv").to_dict("list"))
    scored = ranker.predict(table, batch_size=batch_size)
    assert type(scored) is type(table)
    assert list(columns(scored)) == ["click", "purchase"]
    for key, expected in pd.read_csv(RANKER / "tensorflow_answers.csv").items():
        np.testing.assert_allclose(columns(scored)[key], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("signature", "given", "expected"),
    [
        ("total", {"x": [[1, 2], [3, 4], [5]]}, {"double": [[2, 4], [6, 8], [10]], "total": [3, 7, 5]}),
        ("total", {"x": [[1, 2], [3, 4]]}, {"double": [[2, 4], [6, 8]], "total": [3, 7]}),
        ("total", {"x": [[], [1]]}, {"double": [[], [2]], "total": [0, 1]}),
        ("trace", {"matrix": [[1, 2, 3, 4], [5, 6, 7, 8]], "scale": [1, 2]}, {"trace": [5, 26]}),
        ("trace", {"matrix": [[[1, 2], [3, 4]]], "scale": [[2]]}, {"trace": [10]}),
        ("float32", {"x": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}, {"y": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}),
        ("mean", {"x": [1, 3]}, {"mean": [1, 3]}),
        ("pair", {"x": [1, 2], "x_1": [10, 20]}, {"sum": [11, 22]}),
        ("int64", {"x": [2**60 + 1]}, {"y": [2**60 + 1]}),
        ("string", {"x": ["café", ""]}, {"y": ["café", ""]}),
        ("words", {"text": ["a,b", "", "c"]}, {"words": [["a", "b"], [], ["c"]]}),
        ("ragged", {"history": [[1, 2], [], [3]], "item": [1, 2, 3]}, {"shifted": [[2, 3], [], [4]], "sum": [4, 2, 6]}),
        ("nested", {"x": [[[2], []], [[4, 6]]]}, {"halves": [[[1], []], [[2, 3]]]}),
        (
            "sparse",
            {"x": [[1, 2], None, [3]]},
            {"large/indices": [[[1]], [], [[0]]], "large/values": [[2], [], [3]], "sum": [3, 0, 3]},
        ),
        (
            "examples",
            {"price": [1.5, None], "size": [[1, 2], [3, 4]], "tags": [["a", "b"], None]},
            {"parsed_price": [1.5, -1], "parsed_size": [[1, 2], [3, 4]], "parsed_tags": [["a", "b"], []]},
        ),
    ],
)
def test_each_row_gets_its_own_answer(assorted, make, signature, given, expected):
    assert columns(assorted.predict(make(given), signature)) == expected


def test_declared_composites_come_from_columns(declared, make):
    assert columns(declared.predict(make({"history": [[1, 2], [3]]}), "ragged")) == {"sum": [3, 3]}
    assert columns(declared.predict(make({"x": [1.0, 2.0]}), "sparse")) == {"dense": [[1], [2]]}


def test_an_output_whose_first_axis_is_not_rows_can_be_had_whole(assorted, make):
    table = make({"size": [1, 2]})
    with pytest.raises(errors.InvalidArgumentError, match="row 1: output 'zeros' has 2 rows for 1"):
        assorted.predict(table, "zeros")
    assert columns(assorted.predict(table, "zeros", whole_outputs=True)) == {"zeros": [[0], [0, 0]]}


def test_columns_can_be_kept(assorted, make):
    table = make({"id": ["a", "b"], "x": [1, 2], "y": [0, 0]})
    assert columns(assorted.predict(table, "int32", keep="id")) == {"id": ["a", "b"], "y": [1, 2]}
    assert list(columns(assorted.predict(table, "int32", keep=True, prefix="new_"))) == ["id", "x", "y", "new_y"]
    with pytest.raises(errors.InvalidArgumentError, match="column 'y' already"):
        assorted.predict(table, "int32", keep=True)


def test_pandas_keeps_its_index_and_may_have_any_dtypes(assorted):
    frame = pd.DataFrame({"x": pd.array([1, 2, 3], "Float64"), "x_1": pd.Categorical([10, 20, 10])}, index=[7, 7, 3])
    scored = assorted.predict(frame, "pair", keep=True)
    assert scored.index.tolist() == [7, 7, 3] and scored["sum"].tolist() == [11, 22, 13]
    assert np.isnan(assorted.predict(pd.DataFrame({"x": [np.nan]}), "float32")["y"][0])


def test_arrow_may_be_chunked_sliced_and_encoded(assorted):
    lists = pa.chunked_array([pa.array([[0, 0], [1, 2]], pa.list_(pa.int8(), 2))[1:]] * 2)
    assert assorted.predict(pa.table({"x": lists}), "total")["total"].to_pylist() == [3, 3]
    texts = pa.array(["a", "b", "a"]).dictionary_encode()
    assert assorted.predict(pa.record_batch([texts], ["x"]), "string")["y"].to_pylist() == ["a", "b", "a"]


def test_a_table_without_rows_has_the_same_types(assorted):
    for signature, table in {
        "total": pa.table({"x": [[1.0]]}),
        "words": pa.table({"text": ["a"]}),
        "sparse": pa.table({"x": [[2.0]]}),
    }.items():
        assert assorted.predict(table[:0], signature).schema == assorted.predict(table, signature).schema
        frame = pl.from_arrow(table)
        assert assorted.predict(frame[:0], signature).schema == assorted.predict(frame, signature).schema
        assert len(assorted.predict(table[:0].to_pandas(), signature)) == 0


def test_bytes_that_are_not_text_must_be_asked_for(assorted, make):
    table = make({"x": [b"\xff"]})
    assert columns(assorted.predict(table, "string", as_bytes=True)) == {"y": [b"\xff"]}
    with pytest.raises(errors.InvalidArgumentError, match="output 'y' is not UTF-8"):
        assorted.predict(table, "string")


@pytest.mark.parametrize(
    ("signature", "given", "reason"),
    [
        ("string", {"x": ["a", None]}, "row 1: input 'x' is null"),
        ("total", {"x": [[1.0, None]]}, "row 0: input 'x': .*None"),
        ("int64", {"x": [1.0, 1.5]}, "rows 0 to 1: input 'x': expected a whole number"),
        ("trace", {"matrix": [[1, 2, 3]], "scale": [1]}, r"input 'matrix': expected rows of shape \[2, 2\], got \[3\]"),
        ("pair", {"x": [1.0]}, "input 'x_1' is missing"),
        ("total", {"z": [1]}, "none of the columns that the signature takes: 'x'"),
        ("examples", {"size": [[1, 2]], "Price": [1.5]}, "no column 'price', but it has 'Price'"),
    ],
)
def test_a_bad_table_is_refused(assorted, make, signature, given, reason):
    with pytest.raises(errors.InvalidArgumentError, match=reason):
        assorted.predict(make(given), signature)


@pytest.mark.parametrize(("library", "table"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")])
def test_each_library_works_without_the_others(library, table):
    script = f"""
        import sys
        others = {{"pandas", "polars", "pyarrow"}}
        assert others.isdisjoint(sys.modules)
        class Absent:
            def find_spec(name, path, target=None):
                if name in others - {{"{library}"}}:
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, Absent)
        import {library}
        print(len(model.predict({library}.{table}({{"text": ["a b", "c"]}}), "words")))
    """
    assert run_script(script) == "2"


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "timedelta64[ns]", "datetime64[D]"])
def test_dates_in_lists_are_refused(assorted, dtype):
    dates = np.arange(4).astype(dtype)
    with pytest.raises(errors.InvalidArgumentError, match="input 'history': expected numbers or text"):
        assorted.signatures["ragged"](history=[dates], item=[1])
    for signature, table in [
        ("ragged", {"history": [dates], "item": [1]}),
        ("ragged", {"history": Ragged(dates, [[0, 4]]), "item": [1]}),
        ("nested", {"x": [dates.reshape(2, 2)]}),
        ("sparse", {"x": [dates]}),
        ("trace", {"matrix": [dates], "scale": [1]}),
        ("examples", {"size": Ragged(dates, [[0, 2, 4]])}),
    ]:
        with pytest.raises(errors.InvalidArgumentError, match="expected numbers or text"):
            assorted.predict(table, signature)


def test_a_row_that_is_reshaped_keeps_its_mask(assorted):
    with pytest.raises(errors.InvalidArgumentError, match="input 'matrix': .*None"):
        assorted.predict({"matrix": [np.ma.masked_equal([1, 2, 3, 4], 4)], "scale": [1]}, "trace")


@pytest.mark.parametrize("name", ["pricee", "prcie", "list_price"])
def test_a_misspelt_feature_does_not_take_its_default(assorted, make, name):
    table = make({"size": [[1, 2]], name: [1.5]})
    for keep in False, True, "size":
        with pytest.raises(errors.InvalidArgumentError, match=f"'{name}' may be a misspelling of 'price'"):
            assorted.predict(table, "examples", keep=keep)
    for settled in {"ignore": name}, {"keep": [name]}:
        assert columns(assorted.predict(table, "examples", **settled))["parsed_price"] == [-1]
    both = make({"size": [[1, 2]], name: [1.5], "price": [2.5], "other": [0]})
    assert columns(assorted.predict(both, "examples"))["parsed_price"] == [2.5]


def test_a_misspelt_input_does_not_take_its_default(declared):
    with pytest.raises(errors.InvalidArgumentError, match="'scael' may be a misspelling of 'scale'"):
        declared.predict({"x": [1.0], "scael": [2.0]}, "sparse")


def test_only_ignore_settles_another_letter_case(assorted):
    table = {"size": [[1, 2]], "Price": [1.5]}
    with pytest.raises(errors.InvalidArgumentError, match="but it has 'Price'"):
        assorted.predict(table, "examples", keep="Price")
    assert assorted.predict(table, "examples", ignore="Price")["parsed_price"].tolist() == [-1]
