from decimal import Decimal

import numpy as np
import pytest

import plateau_runtime as plateau
from plateau_runtime import errors


def echo(model, dtype, value):
    return model.signatures[dtype](x=value)["y"]


def holding_itself(container):
    container[() if isinstance(container, np.ndarray) else 0] = container
    return container


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        ("float32", [[24.99, 1], [True, np.float16(0.5)]], [[24.99, 1], [1, 0.5]]),
        ("float32", np.array([24.99, np.nan, -np.inf]), [24.99, np.nan, -np.inf]),
        ("float32", np.arange(6, dtype=np.float32).reshape(2, 3).T, [[0, 3], [1, 4], [2, 5]]),
        ("float32", np.array([1.5, 2.5], ">f4"), [1.5, 2.5]),
        ("float32", np.frombuffer(b"\0" + np.float32(1.5).tobytes(), np.float32, offset=1), [1.5]),
        ("float32", (np.array([1, 2]), [3.0, 4.0]), [[1, 2], [3, 4]]),
        ("float32", np.zeros((0, 3)), np.zeros((0, 3))),
        ("float32", 10**30, 1e30),
        ("float16", [0.1], [0.1]),
        ("float64", [Decimal("24.99")], [24.99]),
        ("int64", [2**63 - 1, -(2**63), 7.0], [2**63 - 1, -(2**63), 7]),
        ("int64", [Decimal(2**60 + 1)], [2**60 + 1]),
        ("int64", np.array([1, 2], np.longlong), [1, 2]),
        ("int64", np.array([1, 2], object), [1, 2]),
        ("int64", range(3), [0, 1, 2]),
        ("uint64", [2**64 - 1], [2**64 - 1]),
        ("int32", np.array([5, -5]), [5, -5]),
        ("uint8", np.float32(255), 255),
        ("bool", [True, 0, 1], [True, False, True]),
        ("complex64", [1 + 2j, 3], [1 + 2j, 3]),
    ],
)
def test_numbers_convert(assorted, dtype, value, expected):
    np.testing.assert_array_equal(echo(assorted, dtype, value), np.array(expected, dtype), strict=True)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (["café", b"\xff\0", ""], ["café".encode(), b"\xff\0", b""]),
        ("x" * 1000, b"x" * 1000),
        (np.array([["a"], ["bc"]]), [[b"a"], [b"bc"]]),
        (np.array([b"a", b"bc"]), [b"a", b"bc"]),
        ([bytearray(b"ab")], [b"ab"]),
        (np.array([]), []),
    ],
)
def test_text_is_str_or_bytes(assorted, value, expected):
    assert echo(assorted, "string", value).tolist() == expected


@pytest.mark.parametrize(
    ("dtype", "value", "reason"),
    [
        ("int64", [1.5], "whole number"),
        ("int64", np.array([np.nan]), "whole number"),
        ("int64", [2.0**60], "whole number"),
        ("int64", [2**63], "fits int64"),
        ("int64", np.array([2**63], np.uint64), "fits int64"),
        ("int32", np.array([2**31]), "fits int32"),
        ("uint8", [-1], "fits uint8"),
        ("bool", [2], "true, false"),
        ("float32", [1e39], "fits float32"),
        ("float32", np.array([1e39]), "fits float32"),
        ("float16", np.array([70000], np.float32), "fits float16"),
        ("float32", [1j], "got complex"),
        ("float32", ["1.5"], "got the text '1.5'"),
        ("string", [1], "expected string"),
        ("string", [10**30], "expected string"),
        ("string", np.array([1.5]), "expected string"),
        ("string", ["\ud800"], "surrogates"),
        ("float32", None, "got None"),
        ("float32", [1, None], "got None"),
        ("float32", {"a": 1}, "got dict"),
        ("float32", np.ma.array([1.0, 2.0], mask=[0, 1]), "masked"),
        ("int64", np.array(["2020-01-01"], "datetime64[ns]"), "datetime64"),
        ("float32", [[1, 2], [3]], "one length"),
        ("float32", [[1], 2], "one depth"),
        ("float32", [1, [2]], "one depth"),
        ("float32", np.zeros((1,) * 11, np.float32), "10"),
        ("float32", holding_itself([0]), "10"),
        ("float32", holding_itself(np.empty((), object)), "got ndarray"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_be_lost_is_refused_by_name(assorted, dtype, value, reason):
    with pytest.raises(errors.InvalidArgumentError, match=f"^input 'x': .*{reason}"):
        echo(assorted, dtype, value)


def test_bfloat16_comes_back_as_float32(assorted):
    np.testing.assert_array_equal(echo(assorted, "bfloat16", [1.5, 257]), np.float32([1.5, 256]), strict=True)


def test_an_empty_list_takes_the_declared_dimensions(assorted):
    assert assorted.signatures["trace"](matrix=[], scale=[])["trace"].shape == (0,)


def test_a_variant_is_refused(declared):
    with pytest.raises(errors.UnimplementedError, match="input 'handle'"):
        declared.signatures["variant"](handle=0)


def test_a_contiguous_input_is_not_copied(assorted):
    import tracemalloc

    x = np.ones(4 << 20, np.float32)
    x.flags.writeable = False
    tracemalloc.start()
    plateau.set_memory_limit(plateau.memory_report()["bytes"] + x.nbytes // 2)
    try:
        assert assorted.signatures["mean"](x=x)["mean"] == 1
        assert tracemalloc.get_traced_memory()[1] < x.nbytes // 2
        with pytest.raises(errors.ResourceExhaustedError, match="input 'x'"):
            assorted.signatures["mean"](x=x.astype(np.float64))
    finally:
        plateau.set_memory_limit(None)
        tracemalloc.stop()


@pytest.mark.parametrize("size", [3, 100_000])
def test_a_result_is_the_callers_own(assorted, size):
    x = np.ones(size, np.float32)
    y = echo(assorted, "float32", x)
    y += 1
    assert (x == 1).all() and (y == 2).all()


def test_a_result_is_an_array_with_numpy(assorted):
    y = echo(assorted, "float32", [1, 2])
    assert isinstance(y, np.ndarray) and type(y.numpy()) is np.ndarray
    assert np.shares_memory(y, y.numpy())
    assert (y * 2).numpy().tolist() == [2, 4]
    assert type(y.sum()) is np.float32
    assert echo(assorted, "string", "text").numpy() == b"text"
