#!/usr/bin/env python3
"""Run or compile each fenced block of the manual, and follow its links, here and where it is installed.

usage: check_docs.py BUILD_FOLDER [PAGE...]

`sh` is run, `console` is run and its output compared, and any other language goes to the script of that name in
tests/docs. A comment on the line above a block changes that:

    <!-- excerpt of FILE -->    It stands in a file that the tests build, apart from white space.
    <!-- keeps running -->      It is a server, which the page may ask until it starts another.
    <!-- not run: REASON -->
"""

from __future__ import annotations

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["*.md", "docs/*.md", "examples/*/README.md"]
BLOCK = re.compile(r"^(?:<!-- (?P<note>[^\n]*) -->\n)? *```(?P<language>\w*)\n(?P<text>.*?)^ *```$", re.M | re.S)
SECONDS = 120

# What the reader is meant to supply, and shorter waits.
STAND_INS = {
    r"\bMODEL\b": "examples/ranker/model",
    r"rows\.csv": "examples/ranker/candidates.csv",
    r"plateau verify (?!.*--against).*": r"\g<0> --against /path/to/libtensorflow.so",  # Python may lack TensorFlow.
    r"/\S*/libtensorflow\.so\b": "build/lib/compat/libtensorflow.so.2",
    r"\./your-service": """python3 -c 'import ctypes; ctypes.CDLL("libtensorflow.so.2").TF_NewStatus()'""",
    r"java -jar service\.jar": "sleep 0.5",
    r"--pid \d+": "--pid $$",
    r"--duration \w+": "--duration 0.5s",
    r"plateau (soak|watch) .*": r"\g<0> || [[ $? == 2 ]]",  # So short a time gives no verdict.
    r"plateau serve": "plateau serve --port=0 --rest_api_port=$PORT",
    r"localhost:8501": "localhost:$PORT",
}


class Fault(Exception):
    pass


class Sandbox:
    """A folder that looks like the root of the checkout, and takes what one page's examples write."""

    def __init__(self, build: Path, cleanup: ExitStack) -> None:
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.server = cleanup.enter_context(ExitStack())
        for name, target in {**{path.name: path for path in ROOT.iterdir()}, "build": build}.items():
            (self.folder / name).symlink_to(target)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.environment = {**os.environ, "PATH": f"{build}/bin:{os.environ['PATH']}", "PORT": str(self.port)}

    def run(self, command: list[str], text: str = "") -> str:
        done = subprocess.run(
            command, input=text, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=SECONDS
        )
        if done.returncode != 0:
            raise Fault(f"status {done.returncode}\n{done.stdout[-1000:]}{done.stderr[-2000:]}")
        return done.stdout

    def serve(self, command: list[str]) -> None:
        self.server.close()
        server = subprocess.Popen(command, cwd=self.folder, env=self.environment, start_new_session=True)
        self.server.callback(stop, server)
        deadline = time.monotonic() + SECONDS
        while server.poll() is None and time.monotonic() < deadline:
            # The port opens only once the models have loaded.
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.1)
        raise Fault("the server did not become ready")


def stop(server: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGTERM)
    server.wait()


def shell(script: str) -> list[str]:
    steps_of_ci = (ROOT / ".ci/run").read_text().splitlines()
    lines = (re.sub(r"\s+# .*", "", line) for line in script.splitlines())
    script = "\n".join(line for line in lines if not (line.startswith("make") and line in steps_of_ci))
    for pattern, stand_in in STAND_INS.items():
        script = re.sub(pattern, stand_in, script)
    return ["bash", "-euo", "pipefail", "-c", script]


def same_output(got: str, want: str) -> bool:
    """The last digits of a float depend on the CPU."""
    ours, theirs = (re.split(r"(\d+\.\d+)", text.strip()) for text in (got, want))
    numbers = zip(ours[1::2], theirs[1::2], strict=True)
    return ours[::2] == theirs[::2] and all(abs(float(a) - float(b)) < 1e-5 for a, b in numbers)


def check_block(note: str, language: str, text: str, sandbox: Sandbox) -> None:
    if note.startswith("excerpt of "):
        if "".join(text.split()) not in "".join((ROOT / note.split()[-1]).read_text().split()):
            raise Fault(f"this is no {note}")
    elif note == "keeps running":
        sandbox.serve(shell(text))
    elif language == "sh":
        sandbox.run(shell(text))
    elif language == "console":
        for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
            command, _, want = step.partition("\n")
            if not same_output(got := sandbox.run(shell(command)), want):
                raise Fault(f"it prints {got}")
    elif (script := ROOT / "tests/docs" / language).is_file():
        sandbox.run([str(script)], text)
    else:
        raise Fault("nothing checks this block; see tools/check_docs.py")


def broken_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\(([^):]+)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists():
            yield link
        elif anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            if anchor not in (re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings):
                yield link


def report_broken_links(page: Path) -> int:
    links = list(broken_links(page))
    for link in links:
        print(f"FAIL {page}: the link {link} leads nowhere")
    return len(links)


def report_broken_installed_links(build: str) -> int:
    with tempfile.TemporaryDirectory() as root:
        subprocess.run(["cmake", "--install", build, "--prefix", root], check=True, stdout=subprocess.DEVNULL)
        return sum(map(report_broken_links, Path(root).rglob("*.md")))


def main(build: str, *names: str) -> int:
    passed = skipped = 0
    failed = 0 if names else report_broken_installed_links(build)
    for page in [Path(name) for name in names] or sorted(page for pattern in PAGES for page in ROOT.glob(pattern)):
        failed += report_broken_links(page)
        with ExitStack() as cleanup:
            sandbox = Sandbox(Path(build).resolve(), cleanup)
            for block in BLOCK.finditer(page.read_text()):
                note = block["note"] or ""
                if note.startswith("not run: "):
                    skipped += 1
                    continue
                try:
                    check_block(note, block["language"], block["text"], sandbox)
                    passed += 1
                except Fault as fault:
                    failed += 1
                    line = block.string.count("\n", 0, block.start("text"))
                    print(f"FAIL {page}:{line}: {fault}")
    print(f"docs: {passed} passed, {failed} failed, {skipped} skipped")
    return bool(failed or not passed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
