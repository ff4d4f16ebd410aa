"""KerasHub 0.32 (on Keras 3) tasks with their preprocessors, from text to scores. Needs TensorFlow Text."""

from __future__ import annotations

import keras
import keras_hub
import tensorflow as tf

from common import MODEL, Call, Rng, jiggle, main, recipe
from vocabularies import byte_pairs, text_calls, wordpieces


def export(rng: Rng, task: keras.Model) -> list[Call]:
    jiggle(rng, task.trainable_weights)
    archive = keras.export.ExportArchive()
    archive.track(task)
    spec = [tf.TensorSpec([None], tf.string, name="text")]
    archive.add_endpoint("serve", lambda text: task(task.preprocessor(text)), input_signature=spec)
    archive.write_out(MODEL, verbose=False)
    return text_calls(rng)


@recipe
def kerashub_wordpiece(rng: Rng) -> list[Call]:
    models = keras_hub.models
    preprocessor = models.BertTextClassifierPreprocessor(models.BertTokenizer(wordpieces(), lowercase=True), 24)
    backbone = models.BertBackbone(len(wordpieces()), 1, 2, 16, 32, max_sequence_length=24)
    return export(rng, models.BertTextClassifier(backbone, num_classes=3, preprocessor=preprocessor))


@recipe
def kerashub_subword(rng: Rng) -> list[Call]:
    """RoBERTa, with byte-level BPE."""
    models = keras_hub.models
    vocabulary, merges = byte_pairs(["<s>", "<pad>", "</s>", "<mask>"])
    preprocessor = models.RobertaTextClassifierPreprocessor(models.RobertaTokenizer(vocabulary, merges), 32)
    backbone = models.RobertaBackbone(len(vocabulary), 1, 2, 16, 32, max_sequence_length=32)
    return export(rng, models.RobertaTextClassifier(backbone, num_classes=2, preprocessor=preprocessor))


if __name__ == "__main__":
    main()
