#!/usr/bin/env python3
"""Fail when an include points up the layers of src, or when a front end reaches past the facade in src/session."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

STACK = ["base", "simd", "memory", "tensor", "format", "graph", "resource", "ops", "stablehlo", "exec"]
STACK += ["compile", "eager", "session"]
# The highest layer that a folder may include, where that is not simply the one below it.
CEILINGS = {"memory": "base", "eager": "exec"}

# Each front end, and the folders that it may include besides its own.
FRONT_ENDS = {
    "src/api": ["src/portable"],
    "src/io": [],
    "compat": [],
    "java/jni": ["compat"],
    "java/glue": ["compat", "java/jni"],
    "cli": ["src/io"],
    "server": ["src/io"],
    "python/native": ["src/io"],
}
# Tests look inside, and these have nothing of the runtime to include but its public headers.
NOT_FRONT_ENDS = {"tests": None, "include": [], "examples": [], "tools": ["cli/peer"]}

FACADE = re.compile(r"src/session/\w+\.h|include/plateau/\w+\.h")
# What the facade takes and gives: plain data, tensors, and the accounts that their memory is charged to.
VALUE_TYPES = """
    base/callback base/dtype base/error base/float8 base/half base/shape base/step_report
    memory/block memory/budget memory/byte_size memory/charged_containers memory/headroom memory/ledger
    memory/spare_inputs tensor/copy tensor/string tensor/tensor
    graph/attr graph/device graph/function_request graph/import_options graph/node graph/signature_def
    eager/tape eager/value
"""
# These know nothing of models: text, time, logs, files and wire formats.
PLUMBING = """
    base/cgroup base/deadline base/local_path base/log base/mutex base/fork base/pace base/signal base/text
    format/base64 format/file format/inflater format/input_file format/proto_reader format/proto_writer
    format/tensor_proto format/tfrecord
"""
# Value types are made of these, but no front end names them.
PARTS_OF_VALUES = {"src/memory/blob.h", "src/memory/workspace.h", "src/tensor/object.h"}
OPEN_HEADERS = {f"src/{name}.h" for name in (VALUE_TYPES + PLUMBING).split()}


def is_open(path: str) -> bool:
    return path in OPEN_HEADERS or FACADE.fullmatch(path) is not None


def is_in(path: str, folders: list[str]) -> bool:
    return any(path.startswith(folder + "/") for folder in folders)


def includes(root: Path, path: str) -> Iterator[str]:
    """The project's files that `path` includes, however they are spelt."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', (root / path).read_text(), re.MULTILINE):
        places = (os.path.normpath(Path(folder) / name) for folder in (Path(path).parent, "include", "src", "."))
        if header := next((place for place in places if (root / place).is_file()), None):
            yield header


def fault(path: str, header: str) -> str | None:
    if is_open(path) and not is_open(header) and header not in PARTS_OF_VALUES:
        return "which front ends would then see"
    for folder, others in NOT_FRONT_ENDS.items():
        if is_in(path, [folder]):
            return None if others is None or is_in(header, ["include", folder, *others]) else "which is not public"
    layer = path.split("/")[1] if path.startswith("src/") else ""
    if layer in STACK:
        below = STACK[: STACK.index(CEILINGS.get(layer, layer)) + 1]
        is_below = is_in(header, ["include", *(f"src/{name}" for name in [layer, *below])])
        return None if is_below else "which is not below it"
    # A folder that is new is a front end too.
    home = next(
        (folder for folder in FRONT_ENDS if is_in(path, [folder])), path.split("/")[0] + f"/{layer}".rstrip("/")
    )
    if is_open(header) or is_in(header, [home, *FRONT_ENDS.get(home, [])]):
        return None
    return "which is neither the facade in src/session nor a value type"


def sources(root: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name[0] != "." and not (Path(folder, name, "CMakeCache.txt")).exists()]
        yield from (os.path.relpath(Path(folder, name), root) for name in names if name.endswith((".cc", ".h", ".def")))


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    faults = [
        f"{path}: includes {header}, {reason}"
        for path in sorted(sources(root))
        for header in includes(root, path)
        if (reason := fault(path, header))
    ]
    print("\n".join(faults) or "layers: every include points down, and front ends see only the facade")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
