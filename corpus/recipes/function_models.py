"""TensorFlow's own libraries of functions, as the preprocessing and postprocessing in a served model use them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from common import (
    MODEL,
    WORDS,
    Call,
    Feed,
    Rng,
    Sampler,
    main,
    normal,
    padded_ids,
    recipe,
    sentences,
    sized,
    uniform,
)


def save_function(function: Callable[..., Feed], sample: Sampler, **state: Any) -> list[Call]:
    """Saves `function` for batches of any size. `state` is the variables and tables that it uses."""
    module = tf.Module()
    module.state = state
    specs = {key: tf.TensorSpec((None, *x.shape[1:]), tf.as_dtype(x.dtype), key) for key, x in sample(1).items()}
    tf.saved_model.save(module, MODEL, tf.function(function).get_concrete_function(**specs))
    return sized(sample, 1, 5)


@recipe
def strings_cleanup(rng: Rng) -> list[Call]:
    def serve(text: Any, amount: Any) -> Feed:
        clean = tf.strings.strip(tf.strings.regex_replace(tf.strings.lower(text, "utf-8"), r"[[:punct:]]|\d+", " "))
        words = tf.strings.split(clean)
        printed = tf.strings.as_string(amount, precision=3)
        return {
            "ngrams": tf.strings.ngrams(words, (1, 2), pad_values=("<", ">")).to_tensor(),
            "buckets": tf.strings.to_hash_bucket_strong(words, 1000, [1, 2]).to_tensor(-1),
            "joined": tf.strings.reduce_join(tf.strings.upper(words), axis=1, separator="_"),
            "labelled": tf.strings.join([tf.strings.substr(text, 0, 4, unit="UTF8_CHAR"), printed], "="),
            "parsed": tf.strings.to_number(printed),
            "matches": tf.strings.regex_full_match(text, ".*(good|bad).*"),
            "base64": tf.io.encode_base64(text),
            "summary": tf.strings.format("lengths {}", tf.strings.length(text)),
        }

    return save_function(serve, lambda n: {"text": sentences(rng, n), "amount": normal(rng, n)})


@recipe
def strings_unicode(rng: Rng) -> list[Call]:
    def serve(text: Any) -> Feed:
        points, offsets = tf.strings.unicode_decode_with_offsets(text, "UTF-8")
        return {
            "offsets": offsets.to_tensor(),
            "scripts": tf.strings.unicode_script(points).to_tensor(-1),
            "reversed": tf.strings.unicode_encode(tf.reverse(points, [1]), "UTF-8"),
            "utf16": tf.strings.unicode_transcode(text, "UTF-8", "UTF-16-BE"),
            "characters": tf.strings.unicode_split(text, "UTF-8")[:, :5].to_tensor(),
            "bytes": tf.io.decode_raw(text, tf.uint8, fixed_length=12),
            "pieces": tf.strings.bytes_split(text).row_lengths(),
        }

    return save_function(serve, lambda n: {"text": sentences(rng, n)})


@recipe
def ragged_text(rng: Rng) -> list[Call]:
    ids = tf.range(12, dtype=tf.int64)
    table = tf.lookup.StaticVocabularyTable(tf.lookup.KeyValueTensorInitializer(WORDS[:12], ids), 4)
    embeddings = tf.Variable(normal(rng, 16, 5))

    def serve(text: Any) -> Feed:
        words = tf.strings.split(text)
        vectors = tf.gather(embeddings, tf.ragged.map_flat_values(table.lookup, words))
        spec = tf.RaggedTensorSpec([None, 5], ragged_rank=0)
        return {
            "mean": tf.reduce_mean(vectors, axis=1),
            "centred": (vectors - tf.reduce_max(vectors, axis=1, keepdims=True)).to_tensor(),
            "running": tf.map_fn(tf.cumsum, vectors, fn_output_signature=spec).to_tensor(),
            "crossed": tf.ragged.cross_hashed([words, words[:, :2]], 100).to_tensor(),
            "long": tf.ragged.boolean_mask(words, tf.strings.length(words) > 3).to_tensor(),
        }

    return save_function(serve, lambda n: {"text": sentences(rng, n)}, table=table, embeddings=embeddings)


@recipe
def ragged_arrays(rng: Rng) -> list[Call]:
    def serve(ids: Any) -> Feed:
        rows = tf.RaggedTensor.from_tensor(ids, padding=0)
        return {
            "doubled": tf.concat([rows, rows[:, ::-1]], axis=1).to_tensor(),
            "stacked": tf.ragged.stack([rows, rows[:, 1:]], axis=1).to_tensor(),
            "tiled": tf.tile(rows, [2, 2]).to_tensor(),
            "positions": tf.ragged.range(rows.row_lengths()).to_tensor(-1),
            "where": tf.where(rows % 2 == 0, rows, -rows).to_tensor(),
            "sparse": rows.to_sparse().indices,
            "columns": tf.reduce_sum(rows, axis=0),
            "counts": tf.math.bincount(rows, minlength=20, axis=-1),
            "partitions": tf.ragged.stack_dynamic_partitions(rows.values, rows.values % 3, 3).to_tensor(),
        }

    return save_function(serve, lambda n: {"ids": padded_ids(rng, n, 7, 20)})


@recipe
def sparse_features(rng: Rng) -> list[Call]:
    embeddings = tf.Variable(normal(rng, 20, 4))

    def serve(ids: Any) -> Feed:
        bags = tf.sparse.from_dense(tf.cast(ids, tf.int64))
        weights = bags.with_values(tf.sqrt(tf.cast(bags.values, tf.float32)))
        rare = tf.sparse.retain(bags, bags.values > 14)
        both = tf.sparse.concat(1, [weights, tf.sparse.softmax(weights)])
        sparse = {
            "crossed": tf.sparse.cross_hashed([bags, rare], 50),
            "reshaped": tf.sparse.transpose(tf.sparse.reshape(both, [-1, 4])),
            "sum": tf.sparse.add(*tf.sparse.split(both, 2, axis=1)),
            "largest": tf.sparse.maximum(bags, tf.sparse.slice(rare, [0, 0], bags.dense_shape)),
            "common": tf.sets.intersection(bags, rare),
        }
        return {
            "embedded": tf.nn.embedding_lookup_sparse(embeddings, bags, weights, combiner="sqrtn"),
            "safe": tf.nn.safe_embedding_lookup_sparse(embeddings, rare),
            "product": tf.sparse.sparse_dense_matmul(both, embeddings[:12]),
            "totals": tf.sparse.reduce_sum(weights, axis=1),
            **{name: tf.sparse.to_dense(value) for name, value in sparse.items()},
        }

    return save_function(serve, lambda n: {"ids": padded_ids(rng, n, 6, 20)}, embeddings=embeddings)


@recipe
def signal_speech(rng: Rng) -> list[Call]:
    def serve(audio: Any) -> Feed:
        spectrum = tf.signal.stft(audio, 100, 40, 128, pad_end=True)
        mel = tf.tensordot(tf.abs(spectrum), tf.signal.linear_to_mel_weight_matrix(16, 65, 8000, 80, 3800), 1)
        window = tf.signal.inverse_stft_window_fn(40)
        sound, rate = tf.audio.decode_wav(tf.audio.encode_wav(tf.transpose(audio) / 4, 16000))
        powers = tf.raw_ops.AudioSpectrogram(input=sound, window_size=200, stride=100, magnitude_squared=True)
        return {
            "mfcc": tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(mel + 1e-3))[..., :8],
            "restored": tf.signal.inverse_stft(spectrum, 100, 40, 128, window),
            "commands_mfcc": tf.raw_ops.Mfcc(spectrogram=powers, sample_rate=rate),
        }

    return save_function(serve, lambda n: {"audio": normal(rng, n, 600)})


@recipe
def signal_transforms(rng: Rng) -> list[Call]:
    def serve(grid: Any) -> Feed:
        spectrum = tf.signal.fft2d(tf.cast(grid, tf.complex64))
        rows = tf.reshape(grid, [-1, 140])
        return {
            "fnet": tf.math.real(spectrum),
            "shifted": tf.abs(tf.signal.fftshift(spectrum, (1, 2))),
            "correlation": tf.signal.irfft2d(tf.signal.rfft2d(grid) * tf.math.conj(tf.signal.rfft2d(grid[:, ::-1]))),
            "mdct": tf.signal.inverse_mdct(tf.signal.mdct(rows, 16)),
            "windowed": tf.signal.frame(rows, 9, 20) * tf.signal.hamming_window(9) * tf.signal.kaiser_window(9),
            **{f"dct_{kind}": tf.signal.dct(grid, kind) for kind in (1, 2, 3, 4)},
        }

    return save_function(serve, lambda n: {"grid": normal(rng, n, 10, 14)})


@recipe
def gaussian_process(rng: Rng) -> list[Call]:
    known, targets = tf.Variable(rng.normal(size=(12, 3))), tf.Variable(rng.normal(size=(12, 1)))

    def kernel(a: Any, b: Any) -> Any:
        return tf.exp(-tf.reduce_sum(tf.math.squared_difference(a[:, None], b[None]), -1) / 2)

    def serve(points: Any) -> Feed:
        gram, cross = kernel(known, known) + 0.1 * tf.eye(12, dtype=tf.float64), kernel(known, points)
        factor = tf.linalg.cholesky(gram)
        return {
            "mean": tf.matmul(cross, tf.linalg.cholesky_solve(factor, targets), transpose_a=True),
            "variance": 1 - tf.linalg.diag_part(tf.matmul(cross, tf.linalg.solve(gram, cross), transpose_a=True)),
            "evidence": tf.linalg.logdet(gram) + tf.linalg.slogdet(kernel(points, points))[1],
            "leverage": tf.linalg.trace(tf.linalg.inv(gram)),
            "basis": tf.linalg.qr(cross)[0],
        }

    return save_function(serve, lambda n: {"points": rng.normal(size=(n, 3))}, known=known, targets=targets)


@recipe
def image_files(rng: Rng) -> list[Call]:
    def load(file: Any) -> Any:
        image = tf.io.decode_image(file, channels=3, expand_animations=False)
        image = tf.image.resize_with_pad(tf.image.central_crop(image, 0.9), 12, 12, antialias=True)
        return tf.image.per_image_standardization(image)

    def serve(files: Any) -> Feed:
        return {"images": tf.map_fn(load, files, fn_output_signature=tf.float32), "jpeg": tf.io.is_jpeg(files[0])}

    def sample(n: int) -> Feed:
        images = [uniform(rng, 255, *rng.randint(10, 40, 2), 3).astype(np.uint8) for _ in range(n)]
        files = [(tf.io.encode_png if i % 2 else tf.io.encode_jpeg)(image).numpy() for i, image in enumerate(images)]
        return {"files": np.array(files, dtype=object)}

    return save_function(serve, sample)


@recipe
def image_filters(rng: Rng) -> list[Call]:
    def serve(image: Any) -> Feed:
        adjusted = tf.image.adjust_contrast(tf.image.adjust_saturation(tf.image.adjust_hue(image, 0.2), 0.7), 0.8)
        methods = ("area", "gaussian", "mitchellcubic")
        return {
            "gamma": tf.image.adjust_gamma(adjusted, 1.5),
            "hsv": tf.image.rgb_to_hsv(image),
            "yuv": tf.image.rgb_to_yuv(tf.image.rot90(image)),
            "edges": tf.image.sobel_edges(tf.image.rgb_to_grayscale(image)),
            "patches": tf.image.extract_patches(image, [1, 4, 4, 1], [1, 5, 5, 1], [1, 1, 1, 1], "SAME"),
            "bytes": tf.image.convert_image_dtype(tf.image.resize_with_crop_or_pad(image, 8, 16), tf.uint8),
            "ssim": tf.image.ssim(image, adjusted, 1.0),
            "psnr": tf.image.psnr(image, adjusted, 1.0),
            "variation": tf.image.total_variation(image),
            **{method: tf.image.resize(image, (5, 9), method) for method in methods},
        }

    return save_function(serve, lambda n: {"image": uniform(rng, 1, n, 12, 13, 3)})


@recipe
def image_detection(rng: Rng) -> list[Call]:
    def serve(image: Any, corners: Any, scores: Any) -> Feed:
        boxes = tf.concat([corners, corners + 0.4], -1)
        best = tf.reduce_max(scores, -1)
        found = tf.image.combined_non_max_suppression(boxes[:, :, None], scores, 4, 6, 0.4, 0.3)
        kept, softened = tf.image.non_max_suppression_with_scores(boxes[0], best[0], 5, soft_nms_sigma=0.5)
        padded, count = tf.image.non_max_suppression_padded(boxes, best, 6, 0.4, pad_to_max_output_size=True)
        return {
            **found._asdict(),
            "softened": softened,
            "padded": padded,
            "count": count,
            "crops": tf.image.crop_and_resize(image, tf.gather(boxes[0], kept), tf.zeros_like(kept), (3, 3)),
            "drawn": tf.image.draw_bounding_boxes(image, found.nmsed_boxes, [[1.0, 0.0, 0.0]]),
        }

    def sample(n: int) -> Feed:
        return {
            "image": uniform(rng, 1, n, 10, 10, 3),
            "corners": uniform(rng, 0.6, n, 20, 2),
            "scores": uniform(rng, 1, n, 20, 3),
        }

    return save_function(serve, sample)


if __name__ == "__main__":
    main()
