"""The `plateau` command, which hands the process to the program in the wheel."""

import os
import signal
import sys

# The exit status of the program after an error.
_ERROR = 3


def main() -> None:
    if sys.argv[1:2] == ["serve"]:
        reason = "the Python wheel has no server; `plateau serve` is in the tarball, plateau-*.tar.gz"
        print(f"plateau: NOT_FOUND: {reason}", file=sys.stderr)
        sys.exit(_ERROR)
    # `plateau verify` looks there for TensorFlow.
    os.environ.setdefault("PLATEAU_PYTHON", sys.executable)
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", "plateau")
    os.execv(program, [program, *sys.argv[1:]])
