"""Holds the peers of a benchmark to the instruction set that PLATEAU_MAX_ISA holds Plateau to."""

from __future__ import annotations

import os
import sys

ONEDNN_NAMES = {"sse4": "SSE41", "avx2": "AVX2", "avx512": "AVX512_CORE"}


def cap_peers() -> str | None:
    """Caps oneDNN, which TensorFlow and OpenVINO compute with, in this process and its children. Returns the cap."""
    cap = os.environ.get("PLATEAU_MAX_ISA", "").lower()
    if not cap:
        return None
    if cap not in ONEDNN_NAMES:
        sys.exit(f"PLATEAU_MAX_ISA: the peers can be held to {', '.join(ONEDNN_NAMES)}, but not to {cap}")
    os.environ["ONEDNN_MAX_CPU_ISA"] = ONEDNN_NAMES[cap]
    return cap
