"""TensorFlow Text's SentencePiece ops, on small models that are trained here."""

import io
import itertools
import tempfile
from typing import Any

import numpy as np
import sentencepiece
import tensorflow as tf
import tensorflow_text as text
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tensorflow_text.core.pybinds import pywrap_model_converter as converter

from oracle import Oracle, array
from oracle.mixed_text import WORDS, line, pick

ROWS = 10
# From code points to code points. The built-in rules take 240 KB in each model.
RULES = "41\t61\n54\t74\n9\t20\nA0\t20 20\nFB01\t66 69\n65 301\tE9\n3000\t20\n2D\t\nBD\t20 31 20 32 20\n"
MODELS: list[dict[str, Any]] = [
    {"model_type": "unigram", "user_defined_symbols": ["<mask>", "[CLS]", "The"], "control_symbols": ["<sep>"]},
    {"model_type": "unigram", "byte_fallback": True, "remove_extra_whitespaces": False},
    {"model_type": "unigram", "treat_whitespace_as_suffix": True, "unk_surface": "?", "bos_piece": "[BOS]"},
    {"model_type": "bpe", "user_defined_symbols": ["<mask>", "ing"], "add_dummy_prefix": False},
    {"model_type": "bpe", "byte_fallback": True, "split_by_whitespace": False},
    {"model_type": "char", "user_defined_symbols": ["<mask>"]},
    {"model_type": "word", "add_dummy_prefix": False, "remove_extra_whitespaces": False},
]


def _lines(o: Oracle, **options: Any) -> Any:
    return array([b"", b" \t", b"-", *(line(o.rng, broken=0.05, **options) for _ in range(ROWS))], "string")


def _train(o: Oracle, denormalizes: bool = False, **options: Any) -> bytes:
    written = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as rules:
        print(RULES, end="", file=rules, flush=True)
        if "normalization_rule_name" not in options:
            options["normalization_rule_tsv"] = rules.name
        if denormalizes:
            options["denormalization_rule_tsv"] = rules.name
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(line(o.rng, WORDS[:36], odd=0).decode() for _ in range(200)),
            model_writer=written,
            vocab_size=420 if options.get("byte_fallback") else 160,
            hard_vocab_limit=False,
            minloglevel=2,
            num_threads=1,
            **options,
        )
    model = ModelProto.FromString(written.getvalue())
    for spec in model.normalizer_spec, model.denormalizer_spec:
        spec.ClearField("normalization_rule_tsv")  # The name of the temporary file.
    return model.SerializeToString()


def _round_trips(o: Oracle, name: str, model: bytes) -> None:
    size = len(ModelProto.FromString(model).pieces)
    with o.graph(name) as g:
        texts = g.input(_lines(o), [None])
        tokenizer = text.SentencepieceTokenizer(model)
        ids = tf.RaggedTensor.from_row_lengths(g.input(o.rand("int32", (3 * ROWS,), 0, size), [None]), [3] * ROWS)
        results = [tokenizer.vocab_size(), tokenizer.id_to_string(ids)]
        for tokenizer.out_type, framed in (
            (tf.int32, False),
            (tf.string, False),
            (pick(o.rng, [tf.int32, tf.string]), True),
        ):
            tokenizer.add_bos = tokenizer.add_eos = tokenizer.reverse = framed
            tokens = tokenizer.tokenize_with_offsets(texts)
            results = [*results, tokens, tokenizer.detokenize(tokenizer.tokenize(texts)), tokenizer.detokenize(ids)]
            if tokenizer.out_type == tf.string:
                results.append(tokenizer.string_to_id(tokens[0]))
            # The library keeps the framing in the model, so ops that differ in it must not share a run.
            g.run(results)
            results = []


def methods(o: Oracle) -> None:
    for options in MODELS:
        _round_trips(o, str(options), _train(o, **options))
    _round_trips(o, "the rules of NFKC", _train(o, normalization_rule_name="nmt_nfkc"))
    _round_trips(o, "no rules, and rules for decoding", _train(o, True, normalization_rule_name="identity"))


def edited_models(o: Oracle) -> None:
    for method in "unigram", "bpe":
        model = ModelProto.FromString(_train(o, model_type=method))
        for piece in model.pieces[3::3]:
            piece.type = piece.UNUSED
        _round_trips(o, f"{method} with unused pieces", model.SerializeToString())
        model = ModelProto.FromString(_train(o, model_type=method))
        model.normalizer_spec.escape_whitespaces = False
        for piece in model.pieces:
            piece.score = round(piece.score / 4)
        _round_trips(o, f"{method} with ties and plain spaces", model.SerializeToString())


def several_ways(o: Oracle) -> None:
    model = _train(o, **MODELS[0])
    with o.graph("the best few") as g:
        texts = g.input(_lines(o, most=4), [None])
        for count in 1, 2, 7:
            tokenizer = text.SentencepieceTokenizer(model, nbest_size=count, return_nbest=True, add_eos=True)
            g.run(tokenizer.tokenize_with_offsets(texts))
    with o.graph("samples that chance has no part in") as g:
        texts = g.input(_lines(o, most=4), [None])
        tokenizer = text.SentencepieceTokenizer(model, tf.string)
        for tokenizer.nbest_size in -1, 5, g.input(np.arange(ROWS + 3, dtype=np.int32) % 8 - 1):
            g.run(tf.strings.reduce_join(tokenizer.tokenize(texts), -1))
        pairs = text.SentencepieceTokenizer(_train(o, model_type="bpe"), nbest_size=-1)
        for pairs.alpha in 0.0, 1.0:
            g.run(pairs.tokenize(texts))


def two_models_in_like_nodes(o: Oracle) -> None:
    with o.graph() as g:
        texts = g.input(_lines(o), [None])
        functions = [
            tf.function(lambda x, model=model: text.SentencepieceTokenizer(model).tokenize(x).values, autograph=False)
            for model in (_train(o, model_type="bpe"), _train(o, model_type="char"))
        ]
        g.run([function(texts) for function in functions])


def refusals(o: Oracle) -> None:
    characters = _train(o, model_type="char", bos_id=-1)
    with o.graph("what a model cannot do") as g:
        texts = g.input(["a"], [None])
        for options in (
            {"add_bos": True},
            {"nbest_size": 2},
            {"nbest_size": 513},
            {"nbest_size": 2, "return_nbest": True},
        ):
            g.run(text.SentencepieceTokenizer(characters, **options).tokenize(texts))
        g.run(text.SentencepieceTokenizer(characters).detokenize([[1, 9999]]))
    damaged = [ModelProto.FromString(characters) for _ in range(5)]
    damaged[0].pieces[0].type = ModelProto.SentencePiece.NORMAL
    damaged[1].pieces[5].piece = damaged[1].pieces[6].piece
    damaged[2].pieces[5].piece = ""
    damaged[3].trainer_spec.byte_fallback = True
    damaged[4].normalizer_spec.precompiled_charsmap = b"\xff\xff\0\0abcd"
    for model in b"", b"\xff", characters[:-9], *(one.SerializeToString() for one in damaged):
        with o.graph(f"a damaged model of {len(model)} bytes") as g:
            g.run(text.SentencepieceTokenizer(model).vocab_size())


def fast(o: Oracle) -> None:
    flags = itertools.cycle([(False, False, False), (True, True, False), (False, True, True)])
    for options in MODELS[0], MODELS[3], {"remove_extra_whitespaces": False}:
        model = _train(o, **options)
        encoder = np.frombuffer(converter.convert_sentencepiece_model(model), np.uint8)
        decoder = np.frombuffer(converter.convert_sentencepiece_model_for_decoder(model), np.uint8)
        ids, splits = o.op("TFText>FastSentencepieceTokenize", encoder, _lines(o), 0, 0.0, *next(flags))
        o.op("TFText>FastSentencepieceDetokenize", decoder, ids, splits)
    for bad_id in -1, 9999:
        o.op("TFText>FastSentencepieceDetokenize", decoder, [bad_id], array([0, 1], "int64"))
