"""Check that the shortcut for short bodies of numbers answers as the general JSON reader does, to bad bodies too.

usage: short_bodies.py BUILD_FOLDER CORPUS_FOLDER
"""

from __future__ import annotations

import random
import re
import sys
from collections import Counter
from pathlib import Path

from cases import Case, read_cases, rows_of, to_json
from running_server import RunningServer

MODELS = ["serving/half_plus_two", "serving/integer_outputs", "serving/matrix_rows"]
MODELS += ["keras2/dlrm_small", "keras2/float64_pricing", "keras2/multi_task_ranker"]
TOKENS = """0 -0 -0.0 01 -01 1. .5 1.e2 +1 - 1e 1e2 1E+2 1e-60 1e-400 1e39 1e400 7.0 3.4028235e38 3.4028236e38 16777217
    2147483647 2147483648 -2147483649 9223372036854775807 9223372036854775808 0x1 inf nan NaN -Infinity true null "1"
    [] [1] [[1]] [[[[[[[[1]]]]]]]] 1,2 {} [ ] { } , : " \\ "b64" "inputs" "instances" "signature_name" """.split()
TOKENS += ["", " ", "\n", "\t", "\f", "\0", "\ufeff"]


def bodies_of(case: Case, chance: random.Random) -> list[str]:
    inputs = {key: value[:2] if value.ndim else value for key, value in case.inputs.items()}
    shuffled = dict(chance.sample(list(inputs.items()), len(inputs)))
    data: list[dict[str, object]] = [{"inputs": inputs}, {"inputs": shuffled}]
    if all(value.ndim for value in inputs.values()):
        data += [{"instances": rows_of(inputs)}, {"instances": rows_of(shuffled)}]
    if len(inputs) == 1:
        data += [{form: value} for form in ("inputs", "instances") for value in inputs.values()]
    return [to_json(members | {"signature_name": case.signature}) for members in data]


def mutate(body: str, chance: random.Random) -> str:
    """Replaces one token after the first, or a run of them, or repeats it."""
    tokens = re.findall(r'"[^"]*"|[-+.\w]+|\S', body)
    start = chance.randrange(1, len(tokens))
    end = start + chance.choice([1, 1, 1, 1, 0, 2, 3, 6, 8])
    tokens[start:end] = chance.choice([[chance.choice(TOKENS)]] * 4 + [2 * tokens[start:end], [chance.choice(tokens)]])
    return "".join(tokens)


def check_model(build: Path, model: Path) -> None:
    chance = random.Random(0)
    bodies = [body for case in read_cases(model) if not case.error for body in bodies_of(case, chance)]
    statuses: Counter[int] = Counter()
    with RunningServer(build, str(model / "model")) as server:
        connection = server.connect()

        def ask(body: str) -> tuple[int, bytes]:
            connection.request("POST", "/v1/models/default:predict", body.encode())
            reply = connection.getresponse()
            text = reply.read()
            return reply.status, text if reply.status == 200 else b""

        for body in bodies + [mutate(chance.choice(bodies), chance) for _ in range(3000)]:
            # A member that nothing reads leaves the body to the general reader.
            short, general = ask(body), ask('{"unread":0,' + body[1:])
            assert short == general, (body, short, general)
            statuses[short[0]] += 1
    assert statuses[200] > len(bodies) and statuses[400] > 0, statuses
    print(f"{model.name}: both readers agree on {statuses.total()} bodies, of which {statuses[200]} are good")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for name in MODELS:
        check_model(Path(sys.argv[1]), Path(sys.argv[2], name).resolve())
