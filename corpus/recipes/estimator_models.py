"""A canned Estimator over serialized tf.Example. Run it under TensorFlow 1.14 and again under 2.15.

usage: estimator_models.py OUTDIR; after TensorFlow 1.14, record with `common.py OUTDIR`.
"""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from common import MODEL, RECIPES, WORDS, Call, Rng, example, main, strings, write_lines

columns = tf.feature_column


def train_and_export(estimator: Any, features: Sequence[Any], examples: Sequence[bytes], labels: Any) -> None:
    schema = columns.make_parse_example_spec(features)
    estimator.train(lambda: (tf.io.parse_example(list(examples), schema), tf.constant(labels)), steps=4)
    shutil.move(
        estimator.export_saved_model(
            "export", tf.estimator.export.build_parsing_serving_input_receiver_fn(schema)
        ).decode(),
        MODEL,
    )


def run_config() -> Any:
    return tf.estimator.RunConfig("checkpoints", tf_random_seed=7)


def estimator_wide_deep(rng: Rng) -> list[Call]:
    jobs, schools = ["nurse", "driver", "développeur", "教师", "farmer"], ["none", "school", "college", "doctorate"]
    age = columns.numeric_column("age", default_value=40.0, normalizer_fn=lambda x: (x - 40) / 15)
    spend = columns.numeric_column("spend", (3,), default_value=[0.0, 0.5, -0.5])
    bracket = columns.bucketized_column(age, [-1.0, -0.5, 0.0, 0.5, 1.5])
    job = columns.categorical_column_with_vocabulary_file(
        "job", write_lines("jobs.txt", jobs), len(jobs), num_oov_buckets=2
    )
    school = columns.categorical_column_with_vocabulary_list("school", schools)
    query = columns.categorical_column_with_hash_bucket("query", 50)
    zone = columns.categorical_column_with_hash_bucket("zone", 20, tf.int64)
    day = columns.categorical_column_with_identity("day", 7, default_value=0)
    wide = [
        bracket,
        job,
        school,
        query,
        day,
        columns.crossed_column(["job", "school"], 40),
        columns.crossed_column([bracket, "query", day], 100),
    ]
    deep = [
        age,
        spend,
        columns.indicator_column(school),
        columns.indicator_column(day),
        columns.embedding_column(job, 4),
        columns.embedding_column(query, 6, "sqrtn"),
        columns.embedding_column(zone, 3, "sum"),
    ]

    def people(n: int) -> Any:
        return strings(
            [
                example(
                    age=rng.uniform(18, 80),
                    spend=rng.randn(3),
                    job=rng.choice(jobs),
                    school=rng.choice(schools),
                    query=rng.choice(WORDS, rng.randint(1, 5)),
                    zone=rng.randint(10**6),
                    day=rng.randint(7),
                )
                for _ in range(n)
            ]
        )

    estimator = tf.estimator.DNNLinearCombinedClassifier(
        linear_feature_columns=wide,
        dnn_feature_columns=deep,
        dnn_hidden_units=[24, 12],
        config=run_config(),
        linear_optimizer=lambda: legacy_optimizer("Ftrl", 0.1),
        dnn_optimizer=lambda: legacy_optimizer("Adam", 0.02),
    )
    train_and_export(estimator, wide + deep, people(300), rng.randint(0, 2, 300))
    edges = [
        b"",
        example(job="astronaut", school="", query=["", "naïve", "naïve"], zone=[-1, 2**62], day=9),
        example(age=40.0, query=[], extra=1),
    ]
    return [
        Call("b1", {"inputs": people(1)}),
        Call("b20_predict", {"examples": people(20)}, "predict"),
        Call("regress", {"inputs": people(4)}, "regression"),
        Call("classify", {"inputs": people(3)}, "classification"),
        Call("malformed", {"inputs": strings([people(1)[0], example(job="nurse")[:-3]])}, fails=True),
        Call("missing_and_unknown", {"examples": strings(edges)}, "predict"),
    ]


def legacy_optimizer(name: str, rate: float) -> Any:
    if tf.__version__.startswith("1."):
        return getattr(tf.train, f"{name}Optimizer")(rate)
    return getattr(tf.keras.optimizers.legacy, name)(rate)


if __name__ == "__main__":
    RECIPES["estimator_wide_deep_tf" + "".join(tf.__version__.split(".")[:2])] = estimator_wide_deep
    main()
