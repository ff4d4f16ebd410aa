"""Threads, signals, forks, pickles and the end of the interpreter."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from conftest import FOREVER, MODELS, run_script

import plateau_runtime as plateau
from plateau_runtime import errors

# The model holds no workspace until a run begins, and another thread can see that only if the run has released the GIL.
AWAIT_RUN = """
        import os, signal, threading, time
        def runs_begun():
            return plateau.memory_report()["models"][0]["kinds"]["workspaces"]["peak_count"]
        def await_run(before=runs_begun()):
            while runs_begun() == before:
                time.sleep(0.001)
        def signal_the_run():
            threading.Thread(target=lambda: (await_run(), os.kill(os.getpid(), signal.SIGINT))).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def test_a_run_ends_at_its_timeout(assorted):
    with pytest.raises(errors.DeadlineExceededError) as caught:
        assorted.signatures["spin"].run({"rounds": FOREVER}, timeout=0.0001)
    assert isinstance(caught.value, TimeoutError) and caught.value.code == "DEADLINE_EXCEEDED"
    hasty = plateau.load(MODELS / "assorted", timeout=0.01, threads=1)
    with pytest.raises(errors.DeadlineExceededError):
        hasty.signatures["spin"](FOREVER)
    with pytest.raises(errors.DeadlineExceededError):
        hasty.predict({"rounds": [FOREVER]}, "spin")


def test_threads_share_a_model(assorted):
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda i: assorted.signatures["total"]([[i, 1]])["total"].item(), range(2000))
    assert list(totals) == list(range(1, 2001))


def test_ctrl_c_stops_a_run_and_the_model_goes_on():
    script = """
        signal_the_run()
        try:
            model.signatures["spin"](FOREVER)
        except KeyboardInterrupt:
            print("stopped", model.signatures["spin"](3)["rounds"])
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            print("again")
    """
    assert run_script(AWAIT_RUN + script).split() == ["stopped", "3", "again"]


def test_a_program_that_handles_ctrl_c_keeps_its_run():
    script = """
        seen = threading.Event()
        signal.signal(signal.SIGINT, lambda *_: seen.set())
        signal_the_run()
        print(model.signatures["spin"](3_000_000)["rounds"], seen.wait())
    """
    assert run_script(AWAIT_RUN + script) == "3000000 True"


def test_a_child_uses_a_model_that_was_running_when_it_forked():
    script = """
        threading.Thread(target=model.signatures["spin"], args=[FOREVER], daemon=True).start()
        await_run()
        if os.fork() == 0:
            print(model.signatures["mean"]([2.0] * 1_000_000)["mean"], flush=True)
            model.close()
            os._exit(0)
        print(os.wait()[1])
    """
    assert run_script(AWAIT_RUN + script).split() == ["2.0", "0"]


@pytest.mark.parametrize("x", ["[[1.0]]", "Slow()", "'not a number'"])
def test_daemon_threads_may_be_inside_a_call_at_exit(x):
    script = f"""
        import itertools, threading, time, numpy
        class Slow:
            def __array__(self, dtype=None, copy=None):
                time.sleep(0.001)
                return numpy.ones((1, 1))
        class Lingering:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)  # The daemons ask for the GIL while the interpreter is ending.
                print("ended")
        def work(call, value, started):
            while True:
                try:
                    call(value)
                except ValueError:
                    pass
                started.set()
        for _ in range(4):
            started = threading.Event()
            threading.Thread(target=work, args=[model.signatures["total"], {x}, started], daemon=True).start()
            started.wait()
        threading.Thread(target=model.signatures["spin"], args=[FOREVER], daemon=True).start()
        itertools.lingering = Lingering()
    """
    assert run_script(script) == "ended"


def test_a_pickle_holds_the_path_and_the_options(monkeypatch):
    monkeypatch.chdir(MODELS)
    model = plateau.load("assorted", memory_limit="8M")
    assert model.signatures["count"]()["count"] == 1
    pickled = pickle.dumps(model)
    monkeypatch.chdir("/")
    copy = pickle.loads(pickled)
    assert len(pickled) < 1000
    assert copy.signatures["count"]()["count"] == 1
    with pytest.raises(errors.ResourceExhaustedError):
        copy.signatures["zeros"](10**7)


def test_signatures_results_and_errors_cross_processes(assorted):
    product = plateau.load(MODELS / "frozen.pb").define_signature("product")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(assorted.predict, {"x": [[1, 2]]}, "total").result()["total"].tolist() == [3]
        assert pool.submit(assorted.signatures["words"], ["a b"]).result()["words"].to_list() == [[b"a", b"b"]]
        assert pool.submit(product, [[1, 3]]).result()["product"].numpy().tolist() == [[-2, 6]]
        with pytest.raises(errors.DeadlineExceededError, match="timeout"):
            pool.submit(assorted.signatures["spin"].run, {"rounds": FOREVER}, timeout=0.001).result()
