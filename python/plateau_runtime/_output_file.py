"""The output of a command. It takes over the signals that end the process, so it is not for a library to use."""

from __future__ import annotations

import os
import secrets
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from .errors import InvalidArgumentError


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _remove_on_signals(path: str) -> None:
    def remove_and_end(number: int, frame: object) -> None:
        _remove(path)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        os._exit(128 + number)  # The first process of a container survives that signal.

    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, remove_and_end)


@contextmanager
def whole_or_not_at_all(path: str) -> Iterator[IO[bytes]]:
    """Writes a file atomically. A link to it is kept, and a replaced file keeps its permissions."""
    exists = os.path.exists(path)
    if exists and not os.path.isfile(path):
        raise InvalidArgumentError(f"{path} is not a plain file")
    if exists:
        open(path, "ab").close()  # Checks that the file is writable, which a rename would not.
    mode = stat.S_IMODE(os.stat(path).st_mode) if exists else 0o666
    path = os.path.realpath(path)
    hidden = os.path.join(os.path.dirname(path), f".plateau-{secrets.token_hex(8)}")
    _remove_on_signals(hidden)
    try:
        with open(hidden, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if exists:
            with suppress(OSError):  # Some file systems have no modes.
                os.chmod(hidden, mode)
        os.replace(hidden, path)
    finally:
        _remove(hidden)
