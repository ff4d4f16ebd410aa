"""Replay each case of the corpus through the installed package, with arrays and again with lists.

usage: replay.py CORPUS_FOLDER...
"""

import base64
import sys
from pathlib import Path

import numpy as np

import plateau_runtime as plateau

sys.path.append(str(Path(__file__).resolve().parents[3] / "tools"))
import tfc


def decode(entry):
    if entry["dtype"] == "string":
        return np.array([base64.b64decode(text) for text in entry["strings"]], object).reshape(entry["shape"])
    return np.frombuffer(base64.b64decode(entry["data"]), entry["dtype"]).reshape(entry["shape"])


def decode_as_lists(entry):
    array = decode(entry)
    return array.tolist() if array.size else array  # An empty list cannot show its shape.


def encode(array):
    if array.dtype == object:
        strings = [base64.b64encode(text).decode() for text in array.flat]
        return {"dtype": "string", "shape": list(array.shape), "strings": strings}
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": base64.b64encode(array.tobytes()).decode()}


def parts_of(results):
    """Under the keys that the cases have for them."""
    for key, value in results.items():
        if isinstance(value, plateau.Sparse):
            yield from ((f"{key}/{part}", array) for part, array in vars(value).items())
        elif isinstance(value, plateau.Ragged):
            yield from ((f"{key}/{i}", array) for i, array in enumerate([value.flat_values, *value.nested_row_splits]))
        else:
            yield key, value


def answer(model, case, read):
    inputs, outputs = case["inputs"], case["outputs"]
    if case["signature"] is None:
        feeds = {entry["tensor"]: read(entry) for entry in inputs.values()}
        results = model.run([entry["tensor"] for entry in outputs.values()], feeds, targets=case["targets"])
        return dict(zip(outputs, results, strict=True))
    signature = model.signatures[case["signature"]]
    values = {key: read(entry) for key, entry in inputs.items()}
    is_whole = outputs.keys() == signature.outputs.keys()
    return dict(parts_of(signature(**values) if is_whole else signature.run(values, outputs=outputs)))


def problem_with(model, case, read):
    try:
        results = answer(model, case, read)
    except plateau.Error as error:
        return None if error.code == case.get("error") else f"{error.code}: {error}"
    if "error" in case:
        return f"ran, where TensorFlow answers {case['error']}"
    for key, expected in case["outputs"].items():
        if problem := tfc.difference(encode(results[key]), expected, case.get("tolerance")):
            return f"{key}: {problem}"
    return None


def main(*corpora):
    passed = failed = 0
    for folder in tfc.find_models(map(Path, corpora)):
        document = tfc.read_cases(folder)
        for read in (decode, decode_as_lists):
            with plateau.load(folder / "model", document["tags"]) as model:
                for case in document["cases"]:
                    if problem := problem_with(model, case, read):
                        print(f"FAIL {folder.name} {case['name']} ({read.__name__}): {problem[:300]}")
                    passed, failed = passed + (not problem), failed + bool(problem)
    print(f"replay: {passed} passed, {failed} failed")
    return bool(failed or not passed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
