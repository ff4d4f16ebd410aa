"""TensorFlow Text's normalisers, splitters and WordPiece tokenisers."""

import itertools
import string
from typing import Any

import flatbuffers
import numpy as np
import tensorflow as tf
import tensorflow_text as text
from tensorflow.python.framework import op_def_library
from tensorflow_text.core.pybinds import pywrap_fast_wordpiece_tokenizer_model_builder as wordpiece_builder
from tensorflow_text.core.pybinds import pywrap_phrase_tokenizer_model_builder as phrase_builder
from tensorflow_text.core.pybinds import pywrap_whitespace_tokenizer_config_builder as whitespace_builder

from oracle import Oracle, array
from oracle.mixed_text import WORDS, awkward, line, pick

ROWS = 10
LETTERS = [*string.ascii_lowercase, *"0129éрми東"]
VOCABULARY = list(
    dict.fromkeys(
        [
            *["[PAD]", "[UNK]", "[CLS]", "[SEP]", *LETTERS, *".,!'$#", *WORDS[::3], "un", "work", "ship", "a.b"],
            *(f"##{end}" for end in [*LETTERS[:-6], "ing", "ed", "ly", "able", "believ", "#"]),
        ]
    )
)


def _lines(o: Oracle, broken: float = 0.05, **options: Any) -> Any:
    return array([b"", b" ", *(line(o.rng, broken=broken, **options) for _ in range(ROWS))], "string")


def _words(o: Oracle) -> Any:
    return array([b"", b"##", b"###", *b" ".join(_lines(o)).split()], "string")


def _splits(lengths: Any, dtype: str = "int64") -> Any:
    return array(np.cumsum([0, *lengths]), dtype)


def _blob(model: bytes) -> Any:
    return np.frombuffer(model, np.uint8)


def normal_forms(o: Oracle) -> None:
    def dense() -> Any:
        return array([pick(o.rng, "aeoAωᄀ가") + awkward(o.rng, 6) for _ in range(2 * ROWS)], "string")

    for texts in _lines(o), dense(), array("Ǆ", "string"), _lines(o)[:6].reshape(2, 3), array([], "string"):
        o.op("CaseFoldUTF8", texts)
        for form in "NFC", "NFD", "nfkc", "NFKD":
            o.op("NormalizeUTF8", texts, normalization_form=form)
    o.op("NormalizeUTF8", ["a"], normalization_form="NFX")
    o.op("NormalizeUTF8WithOffsetsMap", ["a"], normalization_form="NFD")
    for form, dtype in ("NFC", "int64"), ("NFKC", "int32"):
        with o.graph(f"offsets in {form}") as g:
            texts = np.concatenate([_lines(o, most=4), dense()])
            normalized, maps = text.normalize_utf8_with_offsets_map(g.input(texts, [None]), form)
            splits = g.input(_splits([40] * len(texts), dtype))
            sources = op_def_library.apply_op(
                "FindSourceOffsets",
                offsets_map=maps,
                input_offsets_values=g.input(np.tile(np.arange(-1, 39), len(texts))),
                input_offsets_splits=splits,
            )
            g.run(normalized, sources)
            g.run(sources, feeds={splits: [0, 40]})


def _small_normalizer() -> bytes:
    """A model that rewrites four bytes. The library's own are too large to seed a fuzzer."""
    changes = 1 << 30
    units = np.zeros(768, np.uint32)
    units[0] = 256 << 10
    for place, (byte, offset, size) in enumerate([(ord("a"), 0, 1), (ord("e"), 1, 3), (ord("t"), 0, 0)], 512):
        units[256 ^ byte] = byte | 0x100 | (256 ^ byte ^ place) << 10
        units[place] = 1 << 31 | changes | offset << 6 | size
    builder = flatbuffers.Builder()
    trie, pool = builder.CreateNumpyVector(units), builder.CreateByteVector("A€".encode())
    builder.StartObject(4)
    builder.PrependUOffsetTRelativeSlot(1, trie, 0)
    builder.PrependInt32Slot(2, changes | 1, 0)
    builder.PrependUOffsetTRelativeSlot(3, pool, 0)
    builder.Finish(builder.EndObject())
    return bytes(builder.Output())


def fast_bert_normalizer(o: Oracle) -> None:
    model = _blob(_small_normalizer())
    for get_offsets in False, True:
        o.op("FastBertNormalize", _lines(o, odd=0.5), model, get_offsets=get_offsets)
    with o.graph("lower case") as g:
        g.run(text.FastBertNormalizer(True).normalize_with_offsets(g.input(_lines(o, odd=0.5), [None])))


def regex_split(o: Oracle) -> None:
    patterns = [
        (r"(\s+|[!-/]|[:-@]|[\[-`]|[{-~]|[\p{P}]|[\x{4E00}-\x{9FFF}])", r"([!-/]|[:-@]|[\p{P}]|[\x{4E00}-\x{9FFF}])"),
        (r"(\[unused\d+\]|\s+|\pP)", r"(\[unused\d+\]|\s+|\pP)"),
        (r"(\s)", ""),
        (r"([]a|]|\S+?|\x20\x20+)", r"(\w| +)"),
        (r"([^a-z]+|e|.+)", r"(e|\W\W)"),
        (r"('s|'t|'ll| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+)", r"(.*\S)"),
        (r"(^.|\bt|e$)", "(t)"),
        (r"((?i)k|T+)", "(k|K)"),
        (r"(,) ", "(,)"),
        (r"(a)(t|n)", "(a)"),
        (r"(\Q(\E|[[:digit:]]{2})", r"(\d+)"),
        (r"\s", ""),
    ]
    for delimiter, kept in patterns:
        o.op("RegexSplitWithOffsets", _lines(o), delimiter, kept)
    o.op("RegexSplitWithOffsets", [["a b"], ["c"]], "( )", "")
    o.op("RegexSplitWithOffsets", array([], "string"), "( )", "")
    o.op("RegexSplitWithOffsets", ["a"], "(", "")
    o.op("RegexSplitWithOffsets", ["a"], "(a)", "[")
    o.op("RegexSplitWithOffsets", ["a"], ["(a)"], "")


def wordpiece(o: Oracle) -> None:
    ids = np.arange(len(VOCABULARY))
    with o.graph("every option") as g:
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(VOCABULARY, ids), -1)
        words = g.input(_words(o), [None])
        results = [
            op_def_library.apply_op(
                "WordpieceTokenizeWithOffsets",
                input_values=words,
                vocab_lookup_table=table.resource_handle,
                suffix_indicator=pick(o.rng, ["##", "##", ""]),
                max_bytes_per_word=pick(o.rng, [8, 100]),
                max_chars_per_token=most,
                use_unknown_token=uses_unknown,
                unknown_token="[UNK]",
                split_unknown_characters=splits,
                output_row_partition_type=pick(o.rng, ["row_lengths", "row_splits"]),
            )
            for most, uses_unknown, splits in itertools.product([0, 2], [False, True], [False, True])
        ]
        g.run(results[0])
        g.run(tf.compat.v1.tables_initializer())
        g.run(results)
    with o.graph("a mutable vocabulary") as g:
        mutable = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
        g.run(mutable.insert(VOCABULARY, ids - 5))
        g.run(text.WordpieceTokenizer(mutable).tokenize_with_offsets(g.input(_words(o), [None])))
    for options in {"lower_case": True, "preserve_unused_token": True}, {"normalization_form": "NFKC"}:
        with o.graph(f"BERT with {options}", files={"words.txt": "\n".join(VOCABULARY).encode()}) as g:
            tokenizer = text.BertTokenizer("words.txt", **options)
            pieces = tokenizer.tokenize_with_offsets(g.input(_lines(o), [None]))
            g.run(tf.compat.v1.tables_initializer())
            g.run(pieces)


def fast_wordpiece(o: Oracle) -> None:
    for is_one_word, longest, prefix in (True, 100, "##"), (True, 6, ""), (False, 100, "##"), (False, 5, "##"):
        vocabulary = [word for word in VOCABULARY if word != "##" or longest < 100]
        model = _blob(
            wordpiece_builder.build_fast_wordpiece_model(vocabulary, longest, prefix, "[UNK]", is_one_word, True)
        )
        o.op("FastWordpieceTokenizeWithOffsets", _words(o) if is_one_word else _lines(o), model)
        o.op(
            "TFText>FastWordpieceDetokenize", o.rand("int32", (24,), 0, len(vocabulary)), _splits([9, 0, 1, 14]), model
        )
    model = _blob(wordpiece_builder.build_fast_wordpiece_model(["[UNK]", "a"], 9, "##", "[UNK]", True, False))
    o.op("FastWordpieceTokenizeWithOffsets", ["##", "a", "##a"], model)
    o.op("FastWordpieceTokenizeWithOffsets", array([], "string"), model)
    o.op("TFText>FastWordpieceDetokenize", [1], _splits([1]), model)


def phrases(o: Oracle) -> None:
    words = ["the", "kettle", "it's", "we'll", "is", "hot", "東京", "not."]
    vocabulary = ["<UNK>", "the", "the kettle", "the kettle is", "is", "is hot", "it", "'s", "'ll", ".", "東京", "not"]
    for percent, splits_endings in itertools.product([0, 100], [False, True]):
        model = _blob(phrase_builder.build_phrase_model(vocabulary, "<UNK>", True, percent, splits_endings))
        o.op("PhraseTokenize", np.append(_lines(o, words=words), b"the kettle is hot"), model)
        o.op("TFText>PhraseDetokenize", o.rand("int32", (20,), 0, len(vocabulary)), _splits([9, 0, 11]), model)
    o.op(
        "TFText>PhraseDetokenize",
        [1],
        _splits([1]),
        _blob(phrase_builder.build_phrase_model(vocabulary, "<UNK>", False, 0, False)),
    )


def words(o: Oracle) -> None:
    spaces = whitespace_builder.build_whitespace_tokenizer_config()
    for texts in _lines(o, broken=0.2), array([], "string"):
        o.op("TFText>WhitespaceTokenizeWithOffsetsV2", texts, array(spaces, "string"))
    for dtype in "int32", "int64":
        rows = [[*map(ord, one.decode())] for one in _lines(o, broken=0, odd=0.4)] + [
            [-1, 97, 0x110000, -2, 0xD800, 32]
        ]
        inputs = array(sum(rows, []), "int32"), _splits(map(len, rows), dtype)
        o.op("WhitespaceTokenizeWithOffsets", *inputs)
        for keep_whitespace in False, True:
            o.op("UnicodeScriptTokenizeWithOffsets", *inputs, keep_whitespace=keep_whitespace)


def chosen_splits(o: Oracle) -> None:
    for force in False, True:
        texts = _lines(o, broken=0, most=4)
        lengths = [len(one.decode()) + 1 for one in texts]
        labels = o.rand("int32", (sum(lengths),), 0, 4)
        o.op(
            "SplitMergeTokenizeWithOffsets",
            texts,
            labels,
            _splits(lengths, "int32"),
            force_split_at_break_character=force,
        )
        o.op("TokenizerFromLogits", texts, o.rand("float32", (len(texts), max(lengths), 2)).round(), force)
    o.op("SplitMergeTokenizeWithOffsets", ["abc"], [0, 1], [0, 2])
    o.op("SplitMergeTokenizeWithOffsets", ["a"], [0, 1], [0, 1, 2])
    for shape in (1, 2, 2), (2, 3, 2), (1, 3, 3):
        o.op("TokenizerFromLogits", ["abc"], o.rand("float32", shape), True)


def bytes_and_bits(o: Oracle) -> None:
    for texts in _lines(o, most=3), array([], "string"):
        o.op("TFText>ByteSplitWithOffsets", texts)
        for characters, bits in (4, 8), (3, 34):
            o.op("TFText>Utf8Binarize", texts, word_length=characters, bits_per_char=bits, replacement_char=0xFFFD)
    for begins, ends in ([0, 2, 0], [2, 5, 0]), ([0, 2, 0], [2, 6, 0]), ([-1, 2, 0], [2, 5, 0]), ([3, 2, 0], [2, 5, 0]):
        o.op("TFText>ByteSplitByOffsets", ["hello", "x", ""], begins, ends, _splits([2, 0, 1]))


def in_python(o: Oracle) -> None:
    """Those that the library builds from TensorFlow's own ops, or around the ops above."""
    with o.graph("coercion") as g:
        g.run(text.coerce_to_structurally_valid_utf8(g.input(_lines(o, broken=0.3), [None])))
    tokenizers = [text.UnicodeCharTokenizer(), text.UnicodeScriptTokenizer(), text.WhitespaceTokenizer()]
    for tokenizer in tokenizers:
        with o.graph(type(tokenizer).__name__) as g:
            g.run(tokenizer.tokenize_with_offsets(g.input(_lines(o, broken=0, most=4)[:6].reshape(2, 3), [None, 3])))
    with o.graph("characters and bytes back to text") as g:
        texts = g.input(_lines(o, broken=0, most=4), [None])
        g.run(tokenizers[0].detokenize(tokenizers[0].tokenize(texts)))
        g.run(text.ByteSplitter().split_with_offsets(texts))
    with o.graph("pieces back to words") as g:
        table = tf.lookup.StaticVocabularyTable(
            tf.lookup.KeyValueTensorInitializer(VOCABULARY, np.arange(len(VOCABULARY))), 1
        )
        tokenizer = text.BertTokenizer(table)
        g.run(tf.compat.v1.tables_initializer())
        g.run(tokenizer.detokenize(tokenizer.tokenize(g.input(_lines(o), [None]))))
    with o.graph("sentences, word shapes and a waterfall") as g:
        texts = g.input(_lines(o, broken=0), [None])
        g.run(text.RegexSplitter(r"[.!?]\s").split_with_offsets(texts))
        g.run(text.StateBasedSentenceBreaker().break_sentences_with_offsets(texts))
        tokens = text.WhitespaceTokenizer().tokenize(texts)
        g.run(text.wordshape([tokens.values], list(text.WordShape)))
        g.run(
            text.WaterfallTrimmer(5).trim([tokens, tokens]), text.ShrinkLongestTrimmer(5).trim([tokens, tokens[:, :2]])
        )
