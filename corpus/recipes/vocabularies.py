"""The words, the requests and the tiny vocabularies of the recipes that tokenise text."""

from __future__ import annotations

import io
import string
from typing import Any

import sentencepiece

from common import Call, Rng, sized, strings

WORDS = (
    "the a an and but or of to in on for with is was not very quite really good bad great awful cheap "
    "costly fast slow parcel order refund arrived broken working kettle jacket laptop charger screen "
    "battery shipping unbelievable returned running happily recommend café über niño 東京 привет"
).split()
AWKWARD = (
    "",
    "   ",
    "The KETTLE wasn't working!!! Refund: $24.99, please...",
    "Caf\u00e9 cafe\u0301 \u00dcBER Stra\u00dfe \u0130stanbul "
    "\ufb01ne \uff21\uff22\uff23 \u2460 \u00bd \u03a3\u039f\u03a6\u039f\u03a3",
    "東京タワー 한국어 привет مرحبا नमस्ते ภาษาไทย",
    "tab\there\nnew line\u00a0nbsp\u200bzero\u00adsoft \x07bell \U0001f600\U0001f44d\U0001f3fd",
    "un" + "believ" * 25 + "able",
)


def reviews(rng: Rng, count: int) -> Any:
    return strings([" ".join(rng.choice(WORDS, rng.randint(2, 13))) for _ in range(count)])


def text_calls(rng: Rng) -> list[Call]:
    return [
        *sized(lambda n: {"text": reviews(rng, n)}, 1, 9),
        Call("awkward", {"text": strings(AWKWARD)}),
        Call("one_empty_string", {"text": strings([""])}),
    ]


def wordpieces() -> list[str]:
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *".,!?'$:-東京", *WORDS[::2]]
    pieces += [f"##{end}" for end in (*letters, "ing", "ed", "ly", "able", "believ", "er")] + ["un", "work", "ship"]
    return list(dict.fromkeys(pieces))


def sentencepiece_model(rng: Rng, **options: Any) -> bytes:
    written = io.BytesIO()
    lines = iter([*reviews(rng, 400), "The KETTLE wasn't $24.99, please!"])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=written, hard_vocab_limit=False, minloglevel=2, num_threads=1, **options
    )
    return written.getvalue()


def byte_pairs(specials: list[str]) -> tuple[dict[str, int], list[str]]:
    """A byte-level vocabulary and its merges, which spell out every other word after a space."""
    shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
    tokens = [*specials, *map(chr, shown), *map(chr, range(256, 512 - len(shown)))]
    merges = []
    for word in filter(str.isascii, WORDS[::2]):
        left = "\u0120"
        for letter in word:
            if left + letter not in tokens:
                tokens.append(left + letter)
                merges.append(f"{left} {letter}")
            left += letter
    return {token: i for i, token in enumerate(tokens)}, merges
