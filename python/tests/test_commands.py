import importlib.metadata
import os
import re
import signal
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from conftest import FOREVER, MODELS, RANKER, ROOT

import plateau_runtime as plateau
from plateau_runtime import _launcher

PLATEAU = Path(sys.executable).with_name("plateau")
SCORE = [sys.executable, "-m", "plateau_runtime", "score"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def score(table, model, *flags, **options):
    pq.write_table(table, "in.parquet", **options)
    return subprocess.run([*SCORE, model, "in.parquet", "out.parquet", *flags], capture_output=True, text=True)


def test_score_keeps_the_columns_and_the_order_of_a_long_file():
    rows = np.random.default_rng(0).integers(12, size=150_000)
    table = pyarrow.csv.read_csv(RANKER / "candidates.csv").take(rows).append_column("id", pa.array(range(len(rows))))
    done = score(table, RANKER / "model")
    assert done.returncode == 0, done.stderr
    assert "keys, such as 'stationery'" in done.stderr
    scored = pq.read_table("out.parquet")
    assert scored.column_names == [*table.column_names, "click", "purchase"]
    assert scored.select(table.column_names) == table
    expected = pyarrow.csv.read_csv(RANKER / "tensorflow_answers.csv").take(rows)
    np.testing.assert_allclose(scored["click"], expected["click"], rtol=1e-5)
    assert os.stat("out.parquet").st_mode == os.stat("in.parquet").st_mode


def test_score_takes_a_file_without_rows_and_a_frozen_graph():
    table = pa.table({"x": pa.array([], pa.list_(pa.float32()))})
    assert score(table, MODELS / "frozen.pb", "--fetch", "y", "--prefix", "new_").returncode == 0
    assert pq.read_table("out.parquet").column_names == ["x", "new_y"]


def test_a_failure_late_in_the_file_leaves_the_old_output():
    Path("out.parquet").write_text("old")
    done = score(pa.table({"x": [1] * 100_000 + [None]}), MODELS / "assorted", "--signature", "int64")
    assert (done.returncode, done.stderr) == (3, "plateau: INVALID_ARGUMENT: row 100000: input 'x' is null\n")
    assert Path("out.parquet").read_text() == "old"
    assert sorted(os.listdir()) == ["in.parquet", "out.parquet"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_output(number):
    pq.write_table(pa.table({"rounds": [FOREVER]}), "in.parquet")
    command = [*SCORE, MODELS / "assorted", "in.parquet", "out.parquet", "--signature=spin", "--prefix=new_"]
    # A shell starts its background jobs with SIGINT ignored.
    with subprocess.Popen(["env", "--default-signal", *command]) as process:
        try:
            while len(os.listdir()) == 1:
                assert process.poll() is None
            process.send_signal(number)
            assert process.wait(100) == -number
        finally:
            process.kill()
    assert os.listdir() == ["in.parquet"]


def test_score_explains_bad_files():
    os.mkdir("folder")
    for files, reason in {
        (RANKER / "candidates.csv", "out.parquet"): "not a parquet file",
        ("absent.parquet", "out.parquet"): "No such file",
        (RANKER / "candidates.csv", "folder"): "not a plain file",
    }.items():
        done = subprocess.run([*SCORE, RANKER / "model", *files], capture_output=True, text=True)
        assert done.returncode == 3 and reason in done.stderr
    assert os.listdir() == ["folder"]


def test_the_command_is_installed_and_points_parquet_to_score():
    assert plateau.__version__ in subprocess.check_output([PLATEAU, "--version"], text=True)
    pq.write_table(pa.table({"x": [1]}), "in.parquet")
    done = subprocess.run([PLATEAU, "run", RANKER / "model", "--input", "in.parquet"], capture_output=True, text=True)
    assert done.returncode == 3 and "python -m plateau_runtime score" in done.stderr
    assert Path(_launcher.__file__).with_name("bin").joinpath("plateau-peer").is_file()


@pytest.mark.parametrize("chosen", [{}, {"PLATEAU_PYTHON": "another"}])
def test_the_command_knows_its_python(chosen):
    command = [PLATEAU, "watch", "--", "sh", "-c", "echo $PLATEAU_PYTHON >seen"]
    subprocess.run(command, env={"PATH": os.environ["PATH"], **chosen}, capture_output=True)
    assert Path("seen").read_text().strip() == chosen.get("PLATEAU_PYTHON", sys.executable)


def copied(columns, metadata=None, **options):
    table = pa.table(columns, metadata=metadata)
    table = table.append_column("x", pa.array(range(len(table))))
    done = score(table, MODELS / "assorted", "--signature=int64", **options)
    assert done.returncode == 0, done.stderr
    return pq.read_table("out.parquet").drop_columns(["x", "y"])


@pytest.mark.parametrize("fine", [{}, {"fine": pa.array([1_234_567_891, None, 1], pa.timestamp("ns"))}])
def test_score_keeps_int96_timestamps(fine):
    far = [datetime(9999, 12, 31, 23, 59, 59, 999999), None, datetime(1, 1, 1)]
    columns = {
        "far": far,
        "nested": [{"times": far}, None, {"times": []}],
        "map": pa.array([[("end", far[0])], None, []], pa.map_(pa.string(), pa.timestamp("us"))),
        **fine,
    }
    assert copied(columns, use_deprecated_int96_timestamps=True, row_group_size=2) == pa.table(columns)


def test_score_refuses_timestamps_that_it_cannot_copy():
    times = pa.StructArray.from_arrays([pa.array([datetime(9999, 12, 31)]), pa.array([1], pa.timestamp("ns"))], "ab")
    table = pa.table({"x": [1], "times": times})
    done = score(table, MODELS / "assorted", "--signature=int64", use_deprecated_int96_timestamps=True)
    assert done.returncode == 3 and "column 'times' has both nanoseconds and years" in done.stderr


@pytest.mark.parametrize("is_utc", [False, True])
def test_score_keeps_other_types(is_utc):
    columns = {
        "date": [date(9999, 12, 31)],
        "instant": pa.array([1], pa.timestamp("ns", "Asia/Tokyo")),
        "time": pa.array([1], pa.time64("ns")),
        "duration": pa.array([1], pa.duration("ns")),
        "decimal": [Decimal("1" * 45 + ".25")],
        "unsigned": pa.array([2**64 - 1], pa.uint64()),
        "uuid": pa.array([b"a" * 16], pa.uuid()),
        "json": pa.array(["{}"], pa.json_()),
        "category": pa.array(["a"]).dictionary_encode(),
        "nothing": pa.nulls(1),
    }
    assert copied(columns, write_time_adjusted_to_utc=is_utc) == pa.table(columns)
    before, after = (
        [str(each.logical_type) for each in pq.ParquetFile(f"{end}.parquet").schema] for end in ("in", "out")
    )
    assert after[:-1] == before


def test_score_drops_a_schema_that_would_hide_the_outputs():
    metadata = {"org.apache.spark.sql.parquet.row.metadata": "{}", "owner": "me"}
    assert copied({"id": [1]}, metadata).schema.metadata == {b"owner": b"me"}


@pytest.mark.parametrize("name", ["o.csv", "o.TSV", "o.jsonl", "o.parquet.gz", "o.xlsx", "o.npy", "o", "o.csv.parquet"])
def test_score_refuses_the_name_of_another_format(name):
    pq.write_table(pa.table({"x": [1]}), "in.parquet")
    command = [*SCORE, MODELS / "assorted", "in.parquet", name, "--signature=int64"]
    done = subprocess.run(command, capture_output=True, text=True)
    is_fine = name in ("o", "o.csv.parquet")
    assert (done.returncode, "`plateau run`" in done.stderr) == ((0, False) if is_fine else (3, True))
    assert os.path.exists(name) == is_fine


def test_score_refuses_a_misspelt_feature_unless_it_is_ignored():
    given = pa.table({"size": [[1, 2]], "pricee": [1.5]}), MODELS / "assorted", "--signature=examples"
    done = score(*given)
    assert done.returncode == 3 and "misspelling of 'price'" in done.stderr and "--ignore" in done.stderr
    assert score(*given, "--ignore", "pricee").returncode == 0
    assert pq.read_table("out.parquet", columns=["pricee", "parsed_price"]).to_pylist() == [
        {"pricee": 1.5, "parsed_price": -1}
    ]


def test_serve_points_to_the_tarball():
    done = subprocess.run([PLATEAU, "serve", "--help"], capture_output=True, text=True)
    assert done.returncode == 3 and "wheel has no server" in done.stderr and "tarball" in done.stderr


def test_the_wheel_declares_the_licences_of_what_it_links():
    declared = importlib.metadata.metadata("plateau-runtime")["License-Expression"]
    rows = [line.split("|") for line in (ROOT / "NOTICE.md").read_text().splitlines() if line.startswith("|")][2:]
    linked = " ".join(row[2] for row in rows if row[3].strip() != "The server")
    names = set(re.findall(r"\w+-[\w.-]+|MIT|IJG|Zlib|Unicode", linked))
    assert "LGPL-2.1-or-later" in names
    assert [name for name in names if name not in declared] == []
