"""TensorFlow Text's ops on sequences of tokens: n-grams, trimming, sentences, spans, tags, trees and ROUGE."""

import itertools
from typing import Any

import numpy as np
import tensorflow_text  # noqa: F401  Registers the ops.

from oracle import Const, Oracle, array
from oracle.mixed_text import awkward, pick

ROWS = 12
SENTENCE_PARTS = [
    *[
        "word",
        "It",
        "U.S.",
        "A.",
        "a",
        ".",
        ".",
        "!",
        "?",
        "...",
        "…",
        "。",
        "؟",
        ")",
        ")",
        "(",
        "（",
        "）",
        "]",
        ">",
        "<",
    ],
    *["''", '"', "”", ":)", ":-))", ":(", ":(|)", ";-*", "=(", "^_^;;", "D:", "O.O", "XD", "<3", ">.<", ":-."],
]


def _splits(lengths: Any, dtype: str = "int64") -> Any:
    return array(np.cumsum([0, *lengths]), dtype)


def _ragged(o: Oracle, dtype: str, splits_dtype: str = "int64", most: int = 8) -> tuple[Any, Any]:
    lengths = o.rng.integers(most + 1, size=ROWS)
    return o.rand(dtype, (int(lengths.sum()),)), _splits(lengths, splits_dtype)


def ngrams(o: Oracle) -> None:
    o.rng = np.random.default_rng(3)  # The library's kernel corrupts its heap on some inputs, but not on these.

    def words(*shape: int) -> Any:
        return array(o.rng.choice(["", "a", "kettle", "東京", "unbelievably"], shape), "string")

    for width in 1, 2, 4:
        attrs = {"width": width, "axis": -1, "string_separator": pick(o.rng, ["", " ", "→"])}
        for shape in (5,), (2, 2, 3), (0, 4):
            o.op("TFText>NgramsStringJoin", words(*shape), [], **attrs)
        splits = _ragged(o, "int32")[1]
        o.op("TFText>NgramsStringJoin", words(splits[-1]), [Const(splits)], **attrs)
        o.op("TFText>NgramsStringJoin", words(splits[-1]), [Const(_splits([2, 0, ROWS - 2])), Const(splits)], **attrs)
    o.op("TFText>NgramsStringJoin", ["a"], [], width=1, axis=0, string_separator="")


def trim(o: Oracle) -> None:
    dtypes = itertools.cycle(["int32", "string", "int64", "float32", "bool", "uint8", "float64"])
    for count, room in itertools.product([1, 2, 3, 5], [-1, 1, 7, 12, 100]):
        dtype, splits_dtype = next(dtypes), pick(o.rng, ["int32", "int64"])
        values, splits = zip(*(_ragged(o, dtype, splits_dtype) for _ in range(count)), strict=True)
        o.op("TFText>RoundRobinTrim", room, values, splits)
        o.op("TFText>RoundRobinGenerateMasks", room, values, splits)


def sentences(o: Oracle) -> None:
    def parts() -> list[str]:
        return [
            pick(o.rng, SENTENCE_PARTS) if o.rng.random() < 0.9 else awkward(o.rng, 1)
            for _ in range(o.rng.integers(16))
        ]

    for encoding in "UTF-8", "UTF-8", "UTF-16BE":
        rows = [parts() for _ in range(ROWS)]
        words = array([word.encode(encoding) for row in rows for word in row], "string")
        zeros = np.zeros(len(words), np.int64)
        properties = o.rng.choice([0, 0x80, 0x100, 0x2], len(words), p=[0.7, 0.1, 0.1, 0.1])
        o.op("SentenceFragments", [len(row) for row in rows], zeros, zeros, words, properties, input_encoding=encoding)
    o.op("SentenceFragments", [1], [0], [0], [""], [0], input_encoding="UTF-8")
    o.op("SentenceFragments", [2], [0], [0], ["a"], [0], input_encoding="UTF-8")
    gaps = [b"", b"", b"", b"", b" ", b" ", b"\n", "\u3000".encode(), b"\xe2"]
    for _ in range(3):
        texts = [b"".join(part.encode() + pick(o.rng, gaps) for part in parts()) for _ in range(ROWS)]
        o.op("SentenceFragmentsV2", array(texts, "string"))


def span_tags(o: Oracle) -> None:
    def ranges(most: int) -> tuple[Any, Any, Any]:
        rows = [np.sort(o.rng.integers(16, size=2 * o.rng.integers(most))) for _ in range(ROWS)]
        offsets = array(np.concatenate(rows), "int32")
        return offsets[::2], offsets[1::2], _splits(len(row) // 2 for row in rows)

    for is_strict in False, True, False, True:
        (begins, ends, splits), (span_begins, span_ends, span_splits) = ranges(8), ranges(4)
        types = array([pick(o.rng, ["who", "where", ""]) for _ in span_begins], "string")
        all_splits = [splits] * 2 + [span_splits] * 3
        o.op("TFText>OffsetsToBoiseTags", begins, ends, span_begins, span_ends, types, *all_splits, is_strict)
        tags = array([pick(o.rng, ["O", "O", "B-a", "I-b", "I-", "E-c", "S-d", "", "X-e"]) for _ in begins], "string")
        o.op("TFText>BoiseTagsToOffsets", begins, ends, tags, splits, splits, splits)
    o.op("TFText>BoiseTagsToOffsets", [0], [1, 2], ["O"], [0, 1], [0, 1], [0, 1])


def constrained_sequences(o: Oracle) -> None:
    for viterbi, logs, ends, has_rules, has_weights in itertools.product([False, True], repeat=5):
        side = 4 + ends
        o.op(
            "ConstrainedSequence",
            o.rand("float32", (ROWS // 3, 5, 4), -3 if logs else 0, 3).round(1),
            o.rand(pick(o.rng, ["int32", "int64"]), (ROWS // 3,), 0, 6),
            o.rng.random((side, side) if has_rules else (0, 0)) < 0.5,
            o.rand("float32", (side, side) if has_weights else (0,), -2 if logs else 0, 2).round(1),
            use_viterbi=viterbi,
            use_log_space=logs,
            use_start_and_end_states=ends,
            Tsplits=pick(o.rng, ["int32", "int64"]),
        )
    attrs = {"use_viterbi": True, "use_log_space": False, "use_start_and_end_states": False}
    scores, nothing = o.rand("float32", (3, 2), 0, 1), array([], "bool")
    for length, weights in (3, [[1, 2], [3, 0]]), (4, [[1, 2], [3, 0]]), (3, [[1, 2], [-3, 0]]), (3, [[1]]):
        o.op("ConstrainedSequence", scores, [length], nothing, weights, **attrs)


def spanning_trees(o: Oracle) -> None:
    for dtype, forest in itertools.product(["float32", "float64", "int32"], [False, True]):
        o.op("MaxSpanningTree", o.rand("int32", (ROWS // 3,), 1, 9), o.rand(dtype, (ROWS // 3, 8, 8)), forest=forest)
    for forest in False, True:
        o.op("MaxSpanningTree", [2], array([[[1, -np.inf], [np.nan, 1]]], "float32"), forest=forest)
        o.op("MaxSpanningTree", [2], array([[[-np.inf, 1], [1, -np.inf]]], "float32"), forest=forest)
    for count in 0, 3:
        o.op("MaxSpanningTree", [count], o.rand("float32", (1, 2, 2)))


def rouge(o: Oracle) -> None:
    for dtype, alpha in ("int32", 0.5), ("int64", -1.0), ("string", 0.0), ("int32", 1.0), ("int32", 1.5):
        inputs = [*_ragged(o, "int32", most=12), *_ragged(o, "int32", most=12)]
        inputs[::2] = [array(values.astype(str) if dtype == "string" else values, dtype) for values in inputs[::2]]
        o.op("RougeL", *inputs, alpha)
    o.op("RougeL", [1], _splits([1]), [1], _splits([1, 0]), 0.5)
