"""Exports real tokenisers, and records TensorFlow Text's answers for `conform` or `race`.

usage: text_models.py check|bench FOLDER

The vocabularies come from the Hugging Face Hub: BERT's 30,522 pieces, T5's 32,000 and XLM-R's 250,000.
"""

from __future__ import annotations

import io
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
import tensorflow as tf
import tensorflow_text as text
from huggingface_hub import hf_hub_download

sys.path.append(str(Path(__file__).resolve().parents[1]))
from oracle.mixed_text import WORDS, line
from record import Call, record

Serve = Callable[[Any], dict[str, Any]]
BERT = Path(hf_hub_download("google-bert/bert-base-uncased", "vocab.txt"))
T5 = Path(hf_hub_download("google-t5/t5-small", "spiece.model")).read_bytes()
XLM_R = Path(hf_hub_download("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model")).read_bytes()


def words_of(model: bytes) -> list[str]:
    """Those of a SentencePiece model, the commonest first."""
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    return [piece[1:] for piece in processor.id_to_piece(list(range(len(processor)))) if piece.startswith("▁")]


def train_pairs(lines: Sequence[bytes]) -> bytes:
    """Byte-pair encoding that falls back on bytes, as recent language models have it."""
    written = io.BytesIO()
    options = {"model_type": "bpe", "vocab_size": 16000, "byte_fallback": True, "character_coverage": 0.99}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=written, minloglevel=2, **options
    )
    return written.getvalue()


def export(folder: Path, serve: Serve, held: Any, batches: dict[str, Sequence[bytes]]) -> None:
    module = tf.Module()
    module.held = held
    signature = [tf.TensorSpec([None], tf.string, name="text")]
    shutil.rmtree(folder, ignore_errors=True)
    tf.saved_model.save(module, str(folder / "model"), tf.function(serve, input_signature=signature, autograph=False))
    record(folder, [Call(name, {"text": np.array(texts, object)}) for name, texts in batches.items()], __file__)


def tokenizers(pairs: bytes) -> dict[str, Any]:
    vocabulary = BERT.read_text(encoding="utf-8").splitlines()
    return {
        "bert": text.BertTokenizer(str(BERT), lower_case=True),
        "fast_bert": text.FastBertTokenizer(vocabulary, lower_case_nfd_strip_accents=True, support_detokenization=True),
        "sentencepiece_t5": text.SentencepieceTokenizer(T5, add_eos=True),
        "sentencepiece_xlm_r": text.SentencepieceTokenizer(XLM_R, add_bos=True, add_eos=True),
        "sentencepiece_bpe": text.SentencepieceTokenizer(pairs),
        "fast_sentencepiece_t5": text.FastSentencepieceTokenizer(T5, add_eos=True),
    }


def preprocessor(name: str, tokenizer: Any) -> Serve:
    """From text to 128 ids for each row, as a model takes them."""

    def serve(texts: Any) -> dict[str, Any]:
        ids = tokenizer.tokenize(texts)
        if name != "bert":
            return {"ids": ids.to_tensor(shape=[None, 128])}
        joined, _ = text.combine_segments(text.RoundRobinTrimmer(126).trim([ids.merge_dims(-2, -1)]), 101, 102)
        return dict(zip(["ids", "mask"], text.pad_model_inputs(joined, 128), strict=True))

    return serve


def inspector(name: str, tokenizer: Any) -> Serve:
    """All ids, their offsets where the tokeniser has them, and the text that they spell."""

    def serve(texts: Any) -> dict[str, Any]:
        has_offsets = not name.startswith("fast_sentencepiece")
        ids, *offsets = tokenizer.tokenize_with_offsets(texts) if has_offsets else [tokenizer.tokenize(texts)]
        parts = tf.nest.flatten([ids, offsets, tokenizer.detokenize(ids)], expand_composites=True)
        return preprocessor(name, tokenizer)(texts) | {f"part_{i}": part for i, part in enumerate(parts)}

    return serve


def export_normalizers(folder: Path) -> None:
    """Every code point, alone and in company that it may combine with."""
    fast = [text.FastBertNormalizer(lower_case) for lower_case in (False, True)]

    def serve(texts: Any) -> dict[str, Any]:
        results = {form: text.normalize_utf8(texts, form) for form in ("NFC", "NFD", "NFKC", "NFKD")}
        results |= {f"fast_{i}": normalizer.normalize(texts) for i, normalizer in enumerate(fast)}
        return results | {"folded": text.case_fold_utf8(texts)}

    characters = [chr(c) for c in range(0x110000) if not 0xD800 <= c <= 0xDFFF]
    blocks = [characters[first : first + 256] for first in range(0, len(characters), 256)]
    frames = {"alone": "{} ", "among_marks": "A\u0345{}\u0323\u0301", "among_jamo": "\u1100{0}\uac00{0}\u1161"}
    batches = {name: ["".join(map(frame.format, block)).encode() for block in blocks] for name, frame in frames.items()}
    export(folder, serve, fast, dict(batches))


def main(purpose: str, folder: Path) -> None:
    rng = np.random.default_rng(0)
    all_scripts = words_of(XLM_R) + WORDS * 100
    pairs = train_pairs([line(rng, all_scripts, most=40, odd=0) for _ in range(4000)])
    batches: dict[str, Sequence[bytes]]
    if purpose == "check":
        export_normalizers(folder / "normalizers")
        # FastSentencepieceTokenizer counts the tokens of a batch in 16 bits.
        batches = {f"b{i}": [line(rng, all_scripts, most=30, odd=0.05) for _ in range(250)] for i in range(40)}
    else:
        # Half the words are among the commonest hundred, as in English.
        english = words_of(T5)[:100] * 150 + words_of(T5)[:15000]
        lines = [one for _ in range(4000) if 150 < len(one := line(rng, english, most=60, odd=0)) < 250]
        mixed = [line(rng, all_scripts, most=40, odd=0) for _ in range(32)]
        batches = {"b1": lines[:1], "b32": lines[:32], "b256": lines[:256], "mixed": mixed}
    for name, tokenizer in tokenizers(pairs).items():
        export(folder / name, (inspector if purpose == "check" else preprocessor)(name, tokenizer), tokenizer, batches)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("check", "bench"):
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
