import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import plateau_runtime as plateau

ROOT = Path(__file__).resolve().parents[2]
MODELS = Path(__file__).resolve().parent / "models"
RANKER = ROOT / "examples/ranker"
# Rounds of the signature `spin` that no test would see the end of.
FOREVER = 2**60


@pytest.fixture
def ranker():
    return plateau.load(RANKER / "model")


@pytest.fixture(scope="session")
def assorted():
    return plateau.load(MODELS / "assorted")


@pytest.fixture(scope="session")
def declared():
    return plateau.load(MODELS / "declared")


def run_script(script: str) -> str:
    """Runs it in a new process, where `model` is the assorted one. The timeout only ends one that hangs."""
    start = (
        f"import plateau_runtime as plateau\nmodel = plateau.load({str(MODELS / 'assorted')!r})\nFOREVER = {FOREVER}\n"
    )
    command = [sys.executable, "-c", start + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
