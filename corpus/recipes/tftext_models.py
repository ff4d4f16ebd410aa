"""Tokenizers of TensorFlow Text 2.19 inside a SavedModel."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import tensorflow as tf
import tensorflow_text as tft

from common import MODEL, Call, Rng, main, normal, recipe
from vocabularies import sentencepiece_model, text_calls, wordpieces

Outputs = dict[str, tf.Tensor]


def save(serve: Callable[[tf.Tensor], Outputs], *held: object) -> None:
    module = tf.Module()
    module.held = list(held)
    function = tf.function(serve, input_signature=[tf.TensorSpec([None], tf.string, name="text")])
    tf.saved_model.save(module, MODEL, signatures=function)


@recipe
def text_bert(rng: Rng) -> list[Call]:
    """The uncased BERT preprocessing, before a bag of embeddings."""
    Path("vocab.txt").write_text("\n".join(wordpieces()), encoding="utf-8")
    tokenizer = tft.BertTokenizer("vocab.txt", lower_case=True)
    table = tf.Variable(normal(rng, len(wordpieces()), 8))

    def serve(text: tf.Tensor) -> Outputs:
        segments = tft.RoundRobinTrimmer(22).trim([tokenizer.tokenize(text).merge_dims(-2, -1)])
        joined, _ = tft.combine_segments(segments, 2, 3)
        ids, mask = tft.pad_model_inputs(joined, 24)
        return {"ids": ids, "mask": mask, "vector": tf.reduce_mean(tf.gather(table, joined), 1)}

    save(serve, tokenizer, table)
    return text_calls(rng)


@recipe
def text_fast_bert(rng: Rng) -> list[Call]:
    tokenizer = tft.FastBertTokenizer(wordpieces(), lower_case_nfd_strip_accents=True)
    save(lambda text: {"ids": tokenizer.tokenize(text).to_tensor()}, tokenizer)
    return text_calls(rng)


@recipe
def text_sentencepiece(rng: Rng) -> list[Call]:
    """A unigram model with the default NFKC rules, as T5's."""
    tokenizer = tft.SentencepieceTokenizer(sentencepiece_model(rng, vocab_size=110), add_eos=True)

    def serve(text: tf.Tensor) -> Outputs:
        ids = tokenizer.tokenize(text)
        return {"ids": ids.to_tensor(), "again": tokenizer.detokenize(ids)}

    save(serve, tokenizer)
    return text_calls(rng)


@recipe
def text_ops(rng: Rng) -> list[Call]:
    def serve(text: tf.Tensor) -> Outputs:
        folded = tft.case_fold_utf8(text)
        words = tft.WhitespaceTokenizer().tokenize(folded)
        pairs = tft.ngrams(words, 2, reduction_type=tft.Reduction.STRING_JOIN)
        return {"folded": folded, "nfkc": tft.normalize_utf8(text), "pairs": pairs.to_tensor()}

    save(serve)
    return text_calls(rng)


if __name__ == "__main__":
    main()
