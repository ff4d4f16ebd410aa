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

# The same exit statuses as those of the `plateau` command.
ERROR, USAGE = 3, 64


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE, f"{self.format_usage()}{self.prog}: {message}\n")


def parse_arguments() -> argparse.Namespace:
    parser = Parser(prog="python -m plateau_runtime")
    summary = "Score a Parquet file, and write its columns and the model's outputs to another."
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("score", help=summary, description=summary).add_argument
    add("model", metavar="MODEL", help="the folder of a SavedModel, or the file of a frozen graph")
    add("input", metavar="IN", help="a Parquet file with a column named after each input or feature")
    add("output", metavar="OUT", help="the Parquet file to write, which appears only if the run succeeds")
    add("--tags", type=lambda text: text.split(","), metavar="A,B", help="the tags of the meta graph to load")
    add("--signature", metavar="KEY", help="the signature to run (default: serving_default, or the only one)")
    add("--fetch", action="append", metavar="TENSOR", help="compute this tensor instead of a signature; repeatable")
    add("--feed", action="append", default=[], metavar="TENSOR", help="feed this tensor for --fetch; repeatable")
    add("--only", action="append", metavar="OUTPUT", help="compute only this output; repeatable (default: all)")
    add(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="allow this unused column although its name resembles an input that the file lacks; repeatable",
    )
    add("--prefix", default="", metavar="TEXT", help="put this text in front of each output's name")
    add("--as-bytes", action="store_true", help="write string outputs as bytes instead of text")
    add("--whole-outputs", action="store_true", help="run one row at a time, and give it the whole of each output")
    add("--batch-size", type=int, default=256, metavar="ROWS", help="limit the rows in one run (default: 256)")
    add("--threads", type=int, metavar="N", help="limit the threads of one run")
    add("--timeout", type=float, metavar="SECONDS", help="limit the time of one run")
    add("--memory-limit", metavar="SIZE", help="limit the memory of the model and its runs, as in 512M")
    arguments = parser.parse_args()
    if (arguments.fetch and arguments.signature) or (arguments.feed and not arguments.fetch):
        parser.error("--feed needs --fetch, and --signature cannot be combined with either")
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
