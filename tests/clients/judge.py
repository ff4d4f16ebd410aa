#!/usr/bin/env python3
"""Compare what a client's `replay` program prints for each model of a corpus with TensorFlow's recorded answers."""

from __future__ import annotations

import argparse
import base64
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools"))
import tfc

Json = dict[str, Any]


def kinds_of_value(cases: list[Json]) -> set[str]:
    """The dtypes in the cases, and "bytes" if a string is not UTF-8."""
    entries = [entry for case in cases for part in ("inputs", "outputs") for entry in case[part].values()]
    kinds = {entry["dtype"] for entry in entries if "dtype" in entry}
    strings = [base64.b64decode(text) for entry in entries for text in entry.get("strings", [])]
    return kinds | {"bytes" for text in strings if text.decode(errors="ignore").encode() != text}


def judge_case(case: Json, answer: Json) -> str | None:
    if "error" in case:
        if "error" not in answer:
            return f"ran, where TensorFlow answers {case['error']}"
        same_code = "code" not in answer or answer["code"].upper() == case["error"].replace("_", "")  # Go hides it.
        return None if same_code else answer["error"]
    if "error" in answer:
        return answer["error"]
    outputs = case["outputs"].items()
    differences = (tfc.difference(answer["outputs"][key], want, case["tolerance"]) for key, want in outputs)
    return next(filter(None, differences), None)


def judge_model(replay: Path, folder: Path, cases: list[Json]) -> str | None:
    done = subprocess.run([replay, folder], capture_output=True, text=True, timeout=300)
    if done.returncode != 0:
        return f"status {done.returncode}: {done.stderr[:300]}"
    for case, line in zip(cases, done.stdout.splitlines(), strict=True):
        if problem := judge_case(case, json.loads(line)):
            return f"{case['name']}: {problem}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+", help="folders of models")
    parser.add_argument("--lacks", nargs="*", default=[], help="skip models with these dtypes, or `bytes`")
    arguments = parser.parse_args()

    passed = failed = skipped = 0
    for folder in tfc.find_models(arguments.corpora):
        cases = tfc.read_cases(folder)["cases"]
        if kinds_of_value(cases) & set(arguments.lacks):
            skipped += 1
        elif problem := judge_model(arguments.replay, folder, cases):
            failed += 1
            print(f"FAIL {folder.name}: {problem}")
        else:
            passed += 1
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return bool(failed or not passed)


if __name__ == "__main__":
    sys.exit(main())
