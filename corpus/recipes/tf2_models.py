"""Models written as plain tf.Module and tf.function. Needs TensorFlow 2.19.

usage: tf2_models.py OUTDIR [NAME...]
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from common import (
    MODEL,
    WORDS,
    Call,
    Feed,
    Rng,
    batches,
    example,
    main,
    normal,
    recipe,
    sentences,
    strings,
    write_lines,
)

Spec = tf.TensorSpec


def module(rng: Rng, **shapes: tuple[int, ...]) -> tf.Module:
    """A module with a random variable for each shape, scaled by its fan-in."""
    root = tf.Module()
    for name, shape in shapes.items():
        scale = 0.5 if len(shape) == 1 or "table" in name else np.prod(shape[:-1]) ** -0.5
        setattr(root, name, tf.Variable(normal(rng, *shape, scale=scale), name=name))
    return root


def takes(*specs: tf.TypeSpec) -> Callable[[Callable[..., Feed]], Callable[..., Feed]]:
    return tf.function(input_signature=specs)


def picture(rng: Rng, height: int, width: int, channels: int = 3) -> tf.Tensor:
    """Smooth random colours, as a photograph has."""
    coarse = tf.image.resize(rng.uniform(0, 255, (4, 4, channels)), (height, width))
    return tf.saturate_cast(coarse + normal(rng, height, width, channels, scale=4), tf.uint8)


@recipe
def ragged_inputs(rng: Rng) -> list[Call]:
    """Attention over a ragged history. A ragged argument becomes two plain signature inputs."""
    m = module(rng, table=(150, 8), key=(8, 8), out=(24, 2), bias=(2,))

    @takes(tf.RaggedTensorSpec([None, None], tf.int64, 1), Spec([None], tf.int64))
    def serve(history: tf.RaggedTensor, item: tf.Tensor) -> Feed:
        seen, query, rows = tf.gather(m.table, history), tf.gather(m.table, item), history.value_rowids()
        energy = history.with_values(tf.exp(tf.reduce_sum((seen.values @ m.key) * tf.gather(query, rows), 1)))
        weights = energy / tf.reduce_sum(energy, 1, keepdims=True)
        interest = tf.math.unsorted_segment_sum(seen.values * weights.values[:, None], rows, history.nrows())
        x = tf.concat([interest, tf.reduce_sum(seen[:, -3:], 1), query], 1)
        return {"logits": x @ m.out + m.bias, "weights": weights, "padded": history.to_tensor(-1, shape=[None, 4])}

    def rows(lengths: list[int]) -> Feed:
        return {
            "history": rng.randint(0, 150, sum(lengths)),
            "history_1": np.cumsum([0, *lengths]),
            "item": rng.randint(0, 150, len(lengths)),
        }

    tf.saved_model.save(m, MODEL, serve)
    return [
        *batches(lambda n: rows(list(rng.randint(1, 9, n))), 10),
        Call("empty_rows", rows([0, 3, 0, 0, 1, 0])),
        Call("splits_past_the_end", {**rows([2, 2]), "history_1": [0, 2, 9]}, fails=True),
    ]


@recipe
def example_text_classifier(rng: Rng) -> list[Call]:
    """tf.Example parsed in a function, as TFX exports it: sparse, ragged and defaulted features."""
    m = module(rng, word_table=(len(WORDS) + 4, 8), gram_table=(64, 8), tag_table=(32, 8), out=(26, 3), bias=(3,))
    words = tf.lookup.TextFileInitializer(write_lines("words.txt", WORDS), tf.string, -2, tf.int64, -1)
    m.words, m.labels = tf.lookup.StaticVocabularyTable(words, 4), tf.constant(["spam", "question", "praise"])
    schema = {
        "text": tf.io.FixedLenFeature([], tf.string),
        "stars": tf.io.FixedLenFeature([1], tf.float32, [3.0]),
        "tags": tf.io.VarLenFeature(tf.int64),
        "dwell": tf.io.RaggedFeature(tf.float32),
    }

    @takes(Spec([None], tf.string))
    def serve(examples: tf.Tensor) -> Feed:
        f = tf.io.parse_example(examples, schema)
        tokens = tf.strings.split(
            tf.strings.regex_replace(tf.strings.lower(f["text"], "utf-8"), r"[^\p{L}\p{N}]+", " ")
        )
        grams = tf.strings.to_hash_bucket_fast(tf.strings.ngrams(tokens, 2, pad_values=("<s>", "</s>")), 64)
        parts = [
            tf.nn.safe_embedding_lookup_sparse(m.word_table, m.words.lookup(tokens.to_sparse()), combiner="sqrtn"),
            tf.reduce_sum(tf.gather(m.gram_table, grams), 1) * 0.3,
            tf.nn.safe_embedding_lookup_sparse(m.tag_table, f["tags"]),
            f["stars"] - 3,
            tf.math.log1p(tf.reduce_sum(f["dwell"], 1, keepdims=True)),
        ]
        scores = tf.nn.softmax(tf.concat(parts, 1) @ m.out + m.bias)
        return {
            "scores": scores,
            "label": tf.gather(m.labels, tf.argmax(scores, 1)),
            "clean": tf.strings.reduce_join(tokens, 1, separator=" "),
        }

    def sample(n: int) -> Feed:
        rows = [
            example(text=text, stars=rng.uniform(1, 5), tags=rng.randint(0, 32, 3), dwell=rng.rand(2))
            for text in sentences(rng, n)
        ]
        return {"examples": strings(rows)}

    tf.saved_model.save(m, MODEL, serve)
    edges = [
        example(text=""),
        example(text="CAFÉ—Naïve ÜBER 東京!!", tags=[-1, 4], unused="x"),
        example(text="good", tags=[], dwell=[]),
    ]
    return [
        *batches(sample, 12),
        Call("required_feature_missing", {"examples": strings([example(stars=1.0)])}, fails=True),
        Call("wrong_feature_type", {"examples": strings([example(text="a", stars=4)])}, fails=True),
        Call("edges", {"examples": strings(edges)}),
    ]


@recipe
def detector_nms(rng: Rng) -> list[Call]:
    m = module(rng, stem=(5, 5, 3, 8), depthwise=(3, 3, 8, 1), pointwise=(1, 1, 8, 12), bias=(12,), head=(3, 3, 12, 7))
    centres = (
        np.stack(np.meshgrid(*[(np.arange(6) + 0.5) / 6] * 2, indexing="ij"), -1).reshape(36, 2).astype(np.float32)
    )

    def propose(images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        x = tf.nn.leaky_relu(tf.nn.conv2d(images, m.stem, 2, "SAME"))
        x = tf.nn.relu6(
            tf.nn.bias_add(tf.nn.separable_conv2d(x, m.depthwise * 3, m.pointwise, [1, 2, 2, 1], "SAME"), m.bias)
        )
        shift, size, logits = tf.split(tf.reshape(tf.nn.conv2d(x, m.head, 1, "SAME"), [-1, 36, 7]), [2, 2, 3], -1)
        centre, half = centres + 0.1 * tf.tanh(shift), 0.2 * tf.exp(0.3 * size)
        return tf.concat([centre - half, centre + half], -1), tf.sigmoid(logits)

    @takes(Spec([None, 24, 24, 3]), Spec([]))
    def serve(images: tf.Tensor, threshold: tf.Tensor) -> Feed:
        boxes, scores = propose(images)
        kept = tf.image.combined_non_max_suppression(boxes[:, :, None], scores, 4, 8, 0.3, threshold)
        return dict(zip(("boxes", "scores", "classes", "count"), kept, strict=False))

    @takes(Spec([1, 24, 24, 3]), Spec([]))
    def single(images: tf.Tensor, threshold: tf.Tensor) -> Feed:
        boxes, scores = propose(images)
        kept = tf.image.non_max_suppression(boxes[0], tf.reduce_max(scores[0], 1), 6, 0.3, threshold)
        boxes = tf.gather(boxes[0], kept)
        return {
            "anchors": kept,
            "boxes": boxes,
            "crops": tf.image.crop_and_resize(images, boxes, tf.zeros_like(kept), [4, 4]),
        }

    def sample(n: int, threshold: float = 0.55) -> Feed:
        return {"images": normal(rng, n, 24, 24, 3), "threshold": threshold}

    tf.saved_model.save(m, MODEL, {"serving_default": serve, "single": single})
    return [
        *batches(sample, 4, empty=False),
        Call("single", sample(1), "single"),
        Call("nothing_found", sample(1, 1.0)),
        Call("single_nothing_found", sample(1, 1.0), "single"),
    ]


@recipe
def image_bytes(rng: Rng) -> list[Call]:
    m = module(rng, first=(3, 3, 3, 8), first_bias=(8,), second=(3, 3, 8, 12), out=(12, 5), bias=(5,))

    def load(data: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        image = tf.io.decode_image(data, 3, expand_animations=False)
        return tf.image.resize(tf.image.convert_image_dtype(image, tf.float32), [24, 24]), tf.shape(image)

    @takes(Spec([None], tf.string))
    def serve(image_bytes: tf.Tensor) -> Feed:
        images, shapes = tf.map_fn(load, image_bytes, fn_output_signature=(Spec([24, 24, 3]), Spec([3], tf.int32)))
        x = tf.nn.max_pool2d(
            tf.nn.relu(tf.nn.conv2d(images * 6 - 3, m.first, 1, "VALID") + m.first_bias), 2, 2, "VALID"
        )
        x = tf.reduce_mean(tf.nn.relu(tf.nn.conv2d(x, m.second, 2, "SAME")), [1, 2])
        return {"probabilities": tf.nn.softmax(x @ m.out + m.bias), "shapes": shapes}

    def call(name: str, *files: tf.Tensor | bytes, fails: bool = False) -> Call:
        return Call(name, {"image_bytes": strings([tf.constant(f).numpy() for f in files])}, fails=fails)

    tf.saved_model.save(m, MODEL, serve)
    jpeg, png = tf.io.encode_jpeg, tf.io.encode_png
    return [
        call("b1", png(picture(rng, 30, 40))),
        call("png_grey_and_alpha", png(picture(rng, 17, 9, 1)), png(picture(rng, 24, 24, 4)), png(picture(rng, 1, 1))),
        call("empty"),
        call("not_an_image", png(picture(rng, 8, 8)), b"<html>404</html>", fails=True),
        call("jpeg", jpeg(picture(rng, 48, 64))),
        call(
            "jpeg_kinds",
            jpeg(picture(rng, 37, 29), progressive=True),
            jpeg(picture(rng, 20, 33, 1)),
            jpeg(picture(rng, 31, 31), quality=60, chroma_downsampling=False),
        ),
    ]


@recipe
def stateful_resources(rng: Rng) -> list[Call]:
    """Requests change variables and a mutable table, and the table was saved with entries in it."""
    m = module(rng, table=(20, 4), out=(4, 1))
    m.requests, m.mean = tf.Variable(100, dtype=tf.int64), tf.Variable(normal(rng, 4))
    m.seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    m.seen.insert(["ann", "bo"], tf.constant([3, 17], tf.int64))

    @takes(Spec([None], tf.string), Spec([None, 4]))
    def serve(user: tf.Tensor, x: tf.Tensor) -> Feed:
        before, visits = m.mean.read_value(), m.seen.lookup(user)
        tf.debugging.assert_all_finite(x, "x must be finite")
        m.seen.insert(user, visits + 1)
        m.mean.assign_sub(0.1 * tf.reduce_sum(before - x, 0))
        m.table.scatter_add(tf.IndexedSlices(0.1 * x, visits % 20))
        score = (x - m.mean + tf.gather(m.table, visits % 20)) @ m.out
        return {"score": score, "visits": visits, "mean_before": before, "request": m.requests.assign_add(1)}

    @takes()
    def statistics() -> Feed:
        return {"requests": m.requests.read_value(), "mean": m.mean.read_value(), "users": m.seen.size()}

    def call(name: str, *users: str) -> Call:
        return Call(name, {"user": strings(users), "x": normal(rng, len(users), 4)})

    tf.saved_model.save(m, MODEL, {"serving_default": serve, "statistics": statistics})
    return [
        call("b1", "ann"),
        call("b4", "ann", "bo", "çem", ""),
        call("empty"),
        call("again", "çem", "ann"),
        Call("statistics", {}, "statistics"),
    ]


@recipe
def greedy_decoder(rng: Rng) -> list[Call]:
    """A loop whose length depends on the data, with a branch and an assertion."""
    m = module(rng, table=(12, 16), recur=(16, 16), bias=(16,), out=(16, 12))

    @takes(Spec([None, 16]), Spec([], tf.int32))
    def serve(state: tf.Tensor, limit: tf.Tensor) -> Feed:
        tf.debugging.assert_positive(limit, "limit must be positive")
        token = tf.ones(tf.shape(state)[:1], tf.int32)
        done, score = token < 0, tf.zeros_like(token, tf.float32)
        written = tf.TensorArray(tf.int32, 0, dynamic_size=True, element_shape=[None])
        for step in tf.range(limit):
            state = tf.tanh(state @ m.recur + tf.gather(m.table, token) + 0.3 * m.bias)
            logits = 2 * state @ m.out
            if step < 2:
                logits -= 1e4 * tf.one_hot(0, 12)
            token = tf.where(done, 0, tf.argmax(logits, 1, tf.int32))
            score += tf.where(done, 0.0, tf.gather(tf.nn.log_softmax(logits), token, batch_dims=1))
            written, done = written.write(step, token), done | (token % 4 == 0)
            if tf.reduce_all(done):
                break
        return {"tokens": tf.transpose(written.stack()), "score": score}

    def sample(n: int, limit: int = 16) -> Feed:
        return {"state": normal(rng, n, 16), "limit": limit}

    tf.saved_model.save(m, MODEL, serve)
    return [*batches(sample, 6), Call("limit_zero", sample(1, 0), fails=True), Call("cut_short", sample(3, 2))]


@recipe
def data_function_loop(rng: Rng) -> list[Call]:
    """Datasets made and consumed inside one request: a `for` loop, `reduce` and an iterator."""
    m = module(rng, weights=(5, 3), bias=(3,))

    def score(rows: tf.Tensor) -> tf.Tensor:
        return tf.tanh(rows @ m.weights + m.bias)

    @takes(Spec([None, 5]), Spec([], tf.int64))
    def serve(x: tf.Tensor, chunk: tf.Tensor) -> Feed:
        results = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False, element_shape=[None, 3])
        for i, scores in (
            tf.data.Dataset.from_tensor_slices(x).batch(chunk).map(score, tf.data.AUTOTUNE).prefetch(2).enumerate()
        ):
            results = results.write(tf.cast(i, tf.int32), scores)
        return {"scores": results.concat(), "chunks": results.size()}

    @takes(Spec([None, 5]))
    def total(x: tf.Tensor) -> Feed:
        rows = tf.data.Dataset.from_tensor_slices(x).filter(lambda row: row[0] > 0).batch(1).map(score)
        count, summed = rows.reduce((0, tf.zeros([1, 3])), lambda state, row: (state[0] + 1, state[1] + row))
        return {"count": count, "sum": summed, "first": next(iter(rows))}

    def sample(n: int) -> Feed:
        return {"x": normal(rng, n, 5), "chunk": 4}

    tf.saved_model.save(m, MODEL, {"serving_default": serve, "total": total})
    return [
        *batches(sample, 18),
        Call("chunk_zero", {**sample(2), "chunk": 0}, fails=True),
        Call("total_of_nothing", {"x": -np.ones((3, 5))}, "total", fails=True),
        Call("total", {"x": normal(rng, 25, 5)}, "total"),
    ]


if __name__ == "__main__":
    main()
