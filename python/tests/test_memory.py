import gc
import shutil
import sys
from contextlib import suppress

import numpy as np
import pytest
from conftest import MODELS

import plateau_runtime as plateau
from plateau_runtime import errors


@pytest.fixture
def path(tmp_path):
    """Its own name in the ledger."""
    return shutil.copytree(MODELS / "assorted", tmp_path / "model")


def account(path):
    return next((model for model in plateau.memory_report()["models"] if model["name"] == str(path)), None)


def test_a_models_limit_fails_only_the_call_that_passes_it(path):
    zeros = plateau.load(path, memory_limit="8M").signatures["zeros"]
    with pytest.raises(MemoryError, match="limit"):
        zeros(10**7)
    assert zeros(3)["zeros"].shape == (3,)
    assert account(path)["limit"] == 8 << 20


def test_a_request_for_more_than_the_machine_has_is_an_error(assorted):
    with pytest.raises(errors.ResourceExhaustedError):
        assorted.signatures["zeros"](2**50)


def test_a_model_is_freed_with_its_last_reference(path):
    gc.disable()
    try:
        model = plateau.load(path)
        total = model.signatures["total"]
        del model
        assert total.predict({"x": [[1, 2]]})["total"].tolist() == [3]
        assert account(path)["bytes"] > 0
        del total
        assert account(path) is None
    finally:
        gc.enable()


def test_a_result_outlives_its_model(path):
    with plateau.load(path) as model:
        zeros = model.signatures["zeros"](10**6)["zeros"]
    assert not zeros.any()
    assert account(path)["kinds"]["caller_tensors"]["bytes"] >= zeros.nbytes
    del zeros
    assert account(path)["kinds"]["caller_tensors"]["bytes"] == 0


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.signatures["total"]([[1]]),
        lambda model: model.signatures["examples"](size=[[1, 2]]),
        lambda model: model.predict({"x": [[1]]}, "total"),
        lambda model: model.run("total_x"),
        lambda model: model.define_signature("total_x"),
        lambda model: model.table_statistics(),
    ],
)
def test_a_closed_model_refuses(path, use):
    model = plateau.load(path)
    model.close()
    model.close()
    with pytest.raises(errors.CancelledError):
        use(model)


def test_calls_leave_no_objects_behind(assorted):
    array, text = np.ones((1, 2000), np.float32), "some text"
    calls = [
        lambda: assorted.signatures["total"](x=array),
        lambda: assorted.signatures["total"](x=array[:, ::2].astype(np.float64)),
        lambda: assorted.signatures["total"](x=[text]),
        lambda: assorted.signatures["total"](x=None),
        lambda: assorted.signatures["words"].run({"text": np.array([text], object)}, outputs="words"),
        lambda: assorted.signatures["examples"](size=[[1, 2]], tags=[text]),
        lambda: assorted.predict({"x": array}, "total"),
        lambda: (assorted.table_statistics(), assorted.signatures["total"].obstacles, plateau.memory_report()),
    ]

    def counts_after(rounds):
        for call in calls * rounds:
            with suppress(errors.InvalidArgumentError):
                call()
        gc.collect()
        held = plateau.memory_report()["kinds"]["caller_tensors"]["bytes"]
        return sys.getallocatedblocks(), held, *map(sys.getrefcount, (array, text, array.dtype))

    blocks_before, *before = counts_after(200)
    blocks_after, *after = counts_after(1000)
    assert after == before
    assert blocks_after - blocks_before < 500
