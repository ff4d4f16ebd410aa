"""Prints src/ops/text/character_tables.h, from how the ops of TensorFlow Text treat each character.

The library carries its own copy of ICU and exports none of it, so each property is read from an op that shows it.
"""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text as text
from tensorflow.python.framework import op_def_library

CODE_POINTS = np.array([c for c in range(0x110000) if not 0xD800 <= c <= 0xDFFF], np.int32)
CHARACTERS = [chr(c) for c in CODE_POINTS]
# Two marks in the wrong order, which combine with nothing.
SWAPPED_MARKS = "\u0315\u0316"


def run_op(name: str, **arguments: Any) -> list[Any]:
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        return list(session.run(op_def_library.apply_op(name, **arguments)))


def encoded(texts: Sequence[str]) -> Any:
    return np.array([one.encode() for one in texts], object)


def normalized(form: str, texts: Sequence[str]) -> list[str]:
    tensor = text.case_fold_utf8(encoded(texts)) if form == "fold" else text.normalize_utf8(encoded(texts), form)
    return [one.decode() for one in tensor.numpy()]


def differ(left: Sequence[str], right: Sequence[str]) -> Any:
    return np.array([a != b for a, b in zip(left, right, strict=True)])


def joins_next(form: str) -> Any:
    """Whether the marks after a character are rewritten together with it."""
    texts = encoded([c + SWAPPED_MARKS for c in CHARACTERS])
    _, maps = text.normalize_utf8_with_offsets_map(texts, form)
    sources = text.find_source_offsets(maps, tf.ones([len(texts), 1], tf.int64))
    return sources.numpy()[:, 0] == [len(one) for one in texts]


def normal_form_traits() -> list[Any]:
    forms = {form: normalized(form, CHARACTERS) for form in ("NFD", "NFKD", "NFC", "NFKC", "fold")}
    changed = {form: differ(results, CHARACTERS) for form, results in forms.items()}
    # U+0334 has the lowest combining class, and U+0345 the highest.
    probes = [f"\u0345{c}\u0334" for c in CHARACTERS]
    is_mark = np.array([not result.startswith("\u0345") for result in normalized("NFD", probes)])
    seconds = {ord(c) for i in np.flatnonzero(changed["NFD"] & ~changed["NFC"]) for c in forms["NFD"][i][1:]}
    return [
        *changed.values(),
        np.array([not result for result in forms["fold"]]),
        is_mark & ~changed["NFD"],
        np.isin(CODE_POINTS, list(seconds)),
        joins_next("NFC"),
        joins_next("NFKC"),
    ]


def word_traits() -> list[Any]:
    tokenizer = text.FastWordpieceTokenizer(["a", "[UNK]"])
    counts = tokenizer.tokenize(encoded([f"a{c}a" for c in CHARACTERS])).row_lengths().numpy()
    return [counts == 2, counts == 3]


def first_fragments(words: Callable[[str], list[str]]) -> tuple[Any, Any]:
    """The end and the properties of the first sentence fragment of a document that is made from each character."""
    tokens = encoded([word for c in CHARACTERS for word in words(c)])
    zeros = np.zeros(len(tokens), np.int64)
    _, ends, properties, _, counts = run_op(
        "SentenceFragments",
        row_lengths=np.full(len(CHARACTERS), len(words("")), np.int64),
        token_start=zeros,
        token_end=zeros,
        token_word=tokens,
        token_properties=zeros,
        input_encoding="UTF-8",
        errors="replace",
        replacement_char=0xFFFD,
        replace_control_characters=False,
    )
    firsts = np.cumsum(counts) - counts
    return ends[firsts], properties[firsts]


def sentence_traits() -> list[Any]:
    return [
        first_fragments(lambda c: [c])[1] & 1 != 0,
        first_fragments(lambda c: [".", ")", c])[0] == 3,
        first_fragments(lambda c: [c, ".", ")"])[1] & 8 != 0,
    ]


def scripts() -> Any:
    """Numbers the scripts as they first appear."""
    numbers = np.full(0x110000, -1)
    while (left := np.flatnonzero(numbers < 0).astype(np.int32)).size:
        first = next(c for c in left if not chr(c).isspace())  # A space is left out of its token.
        triples = np.stack([np.full_like(left, first), left, np.full_like(left, first)], 1)
        splits = run_op(
            "UnicodeScriptTokenizeWithOffsets",
            input_values=triples.ravel(),
            input_splits=np.arange(0, triples.size + 1, 3),
            keep_whitespace=False,
        )[4]
        numbers[left[np.diff(splits) == 1]] = numbers.max() + 1
    return numbers


def table(name: str, values: Any) -> str:
    rows = [f"{{{c:#x},{values[c]:#x}}}" for c in np.flatnonzero(np.diff(values, prepend=-1))]
    body = textwrap.fill(", ".join(rows), 120, initial_indent=" " * 4, subsequent_indent=" " * 4)
    return f"inline constexpr CharacterRange {name}[] = {{\n{body}}};"


def main() -> None:
    traits = np.zeros(0x110000, np.int64)
    # In the order of the bits in src/ops/text/characters.h.
    for bit, has in enumerate([*normal_form_traits(), *word_traits(), *sentence_traits()]):
        traits[CODE_POINTS[has]] |= 1 << bit
    print(f"// Generated by tools/text_tables.py with TensorFlow Text {text.__version__}. Do not edit.")
    print('#pragma once\n\n#include "ops/text/characters.h"\n\nnamespace plateau::core {\n\n// clang-format off')
    print(table("kTraitRanges", traits), table("kScriptRanges", scripts()), sep="\n\n")
    print("// clang-format on\n\n}  // namespace plateau::core")


if __name__ == "__main__":
    main()
