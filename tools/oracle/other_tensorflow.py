"""Has another TensorFlow answer the cases that the recorder's own cannot run."""

from __future__ import annotations

import copy
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oracle.answer import read_tensor, spell, spell_tensor
from oracle.recording import Run, session_config, tidy


class OtherTensorFlow:
    """A process that runs answer.py. It ends with the recorder, when its input closes."""

    def __init__(self, python: str, version: str, onednn: bool) -> None:
        environment = os.environ | {"TF_ENABLE_ONEDNN_OPTS": str(int(onednn))}
        command = [python, "-I", str(Path(__file__).with_name("answer.py"))]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
        assert process.stdin and process.stdout
        self._questions, self._answers = process.stdin, process.stdout
        if not (found := self._answers.readline().strip()).startswith(version):
            raise RuntimeError(f"{python} has TensorFlow {found or 'in no version'}, not {version}")

    def ask(self, graph: Any, runs: Sequence[Run], optimized: bool) -> None:
        """Fills in the answer of each run."""
        graph = copy.deepcopy(graph)
        tidy(graph, strip_defaults=True)  # An older version lacks the newer attributes.
        questions = [
            {
                "feeds": {k: spell_tensor(v) for k, v in run.feeds.items()},
                "fetches": run.fetches,
                "targets": run.targets,
            }
            for run in runs
        ]
        case = {"graph": spell(graph), "config": spell(session_config(optimized)), "runs": questions}
        print(json.dumps(case), file=self._questions, flush=True)
        for run, answer in zip(runs, json.loads(self._answers.readline()), strict=True):
            run.code, run.message = answer["code"], answer["message"]
            run.results = [read_tensor(text) for text in answer["results"]]
