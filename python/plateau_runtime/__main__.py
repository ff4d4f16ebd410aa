"""python -m plateau_runtime score MODEL IN OUT"""

from __future__ import annotations

import argparse
import importlib.util
import signal
import sys
from typing import NoReturn

from . import Model, load
from ._arguments import listed
from ._predict import Predictor
from .errors import Error, FailedPreconditionError

# Those of the `plateau` command.
ERROR, USAGE = 3, 64


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE, f"{self.format_usage()}{self.prog}: {message}\n")


def parse_arguments() -> argparse.Namespace:
    parser = Parser(prog="python -m plateau_runtime")
    summary = "Score a Parquet file into another, which has its columns and then the outputs."
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("score", help=summary, description=summary).add_argument
    add("model", metavar="MODEL", help="the folder of a SavedModel, or the file of a frozen graph")
    add("input", metavar="IN", help="it has a column named for each input or feature")
    add("output", metavar="OUT", help="a Parquet file; it appears whole or not at all")
    add("--tags", type=lambda text: text.split(","), metavar="A,B", help="those of the meta graph")
    add("--signature", metavar="KEY", help="by default serving_default, or else the only one")
    add("--fetch", action="append", metavar="TENSOR", help="a tensor to compute, in place of a signature")
    add("--feed", action="append", default=[], metavar="TENSOR", help="a tensor to compute it from")
    add("--only", action="append", metavar="OUTPUT", help="an output to compute; by default all")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="an unread column that is no misspelling")
    add("--prefix", default="", metavar="TEXT", help="goes in front of the name of each output")
    add("--as-bytes", action="store_true", help="write the text of outputs as binary")
    add("--whole-outputs", action="store_true", help="give each row all of each output, a row at a time")
    add("--batch-size", type=int, default=256, metavar="ROWS", help="the most rows in one run")
    add("--threads", type=int, metavar="N", help="the most threads of one run")
    add("--timeout", type=float, metavar="SECONDS", help="for each run")
    add("--memory-limit", metavar="SIZE", help="for the model and its runs, such as 512M")
    arguments = parser.parse_args()
    if (arguments.fetch and arguments.signature) or (arguments.feed and not arguments.fetch):
        parser.error("--feed goes with --fetch, and --signature with neither")
    return arguments


def report_unknown_keys(model: Model) -> None:
    for table in model.table_statistics():
        if table.unknown_keys:
            counts = f"{table.unknown_keys:,} of {table.keys_looked_up:,} keys"
            note = f"the table {table.name!r} did not know {counts}, such as {listed(table.unknown_sample)}"
            print(f"plateau: note: {note}", file=sys.stderr)


def run(given: argparse.Namespace) -> None:
    if not importlib.util.find_spec("pyarrow"):
        raise FailedPreconditionError("Parquet needs pyarrow: pip install pyarrow")
    from ._score import refuse_other_formats, score

    refuse_other_formats(given.output)
    with load(given.model, given.tags, threads=given.threads, memory_limit=given.memory_limit) as model:
        signature = model.define_signature(given.fetch, given.feed) if given.fetch else model.signature(given.signature)
        predictor = Predictor(
            signature,
            given.only,
            True,
            given.ignore,
            given.prefix,
            given.as_bytes,
            given.whole_outputs,
            given.batch_size,
            given.timeout,
        )
        score(predictor, given.input, given.output)
        report_unknown_keys(model)


def main() -> int:
    arguments = parse_arguments()
    try:
        run(arguments)
    except (Error, OSError) as error:
        print(f"plateau: {error.code}: {error}" if isinstance(error, Error) else f"plateau: {error}", file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
