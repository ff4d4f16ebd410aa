"""Random lines of text in many scripts, with the characters that tokenisers get wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

WORDS = (
    "the a of and is was not it's don't we'll kettle unbelievable working worked shipped shipping quickly U.S. $24.99 "
    "The KETTLE Straße naïve café Ünïcödé İstanbul ǅ ﬁne Ｆｕｌｌ ½ ㍿ Привет мир ΟΔΥΣΣΕΎΣ ᾈδης שָׁלוֹם مرحبا नमस्ते क़ি "
    "สวัสดี 東京 都 こんにちは ｶﾞｷﾞ が 한국어 Tiếng Việt 🙂 👩‍👩‍👧 𠮷 [unused7] [CLS] <mask> ## ##ing"
).split()
SEPARATORS = [
    *" " * 24,
    "",
    "",
    ", ",
    ". ",
    "! ",
    "? ",
    "... ",
    " (",
    ".) ",
    "-",
    "  ",
    "\t",
    "\n",
    "\u00a0",
    "\u3000",
    "。",
]
# Controls, marks, jamo, compatibility forms, and characters on either side of Unicode 12.1.
AWKWARD = [
    *[(0x1, 0x250), (0x300, 0x370), (0x300, 0x330), (0x370, 0x1100), (0x1100, 0x1113), (0x1161, 0x1176)],
    *[(0x11A7, 0x11C3), (0x1E00, 0x2070), (0x2100, 0x2200), (0x3000, 0x3400), (0xAC00, 0xAC40), (0xF900, 0x10000)],
    *[(0x11000, 0x11A00), (0x1D15E, 0x1D1C1), (0xE0000, 0xE0200)],
]
MALFORMED = [b"\xff", b"\x80", b"\xe2\x82", b"\xf0\x9f\x8f", b"\xc0\x80", b"\xed\xa0\x80", b"\0"]


def pick(rng: Any, choices: Sequence[Any]) -> Any:
    return choices[rng.integers(len(choices))]


def awkward(rng: Any, length: int) -> str:
    return "".join(chr(rng.integers(*pick(rng, AWKWARD))) for _ in range(length))


def line(rng: Any, words: Sequence[str] = WORDS, most: int = 10, odd: float = 0.15, broken: float = 0) -> bytes:
    """Up to `most` words. `odd` is the chance of awkward characters after each, and `broken` that of bad bytes."""
    parts = [pick(rng, SEPARATORS).encode()] if rng.random() < 0.2 else []
    for _ in range(rng.integers(most + 1)):
        parts.append(pick(rng, words).encode())
        if rng.random() < odd:
            parts.append(awkward(rng, rng.integers(1, 4)).encode())
        if rng.random() < broken:
            parts.append(pick(rng, MALFORMED))
        parts.append(pick(rng, SEPARATORS).encode())
    return b"".join(parts[: len(parts) - rng.integers(2)])
