"""YDF forests through `to_tensorflow_saved_model`. Needs ydf 0.13 and tensorflow_decision_forests 1.12."""

from __future__ import annotations

import numpy as np
import ydf

from common import MODEL, Call, Feed, Rng, main, recipe, sized, strings

JOBS = ("clerk", "driver", "nurse", "teacher", "welder", "farmer", "pilot")


def people(rng: Rng, n: int) -> Feed:
    age, hours = rng.uniform(18, 70, n).astype(np.float32), rng.normal(38, 9, n).astype(np.float32)
    hours[rng.rand(n) < 0.1] = np.nan
    return {"age": age, "hours": hours, "job": strings(rng.choice([*JOBS, ""], n))}


def income(rng: Rng, rows: Feed) -> np.ndarray:
    bonus = np.isin(rows["job"], ("pilot", "nurse", "welder")) * 15
    return rows["age"] * 0.5 + np.nan_to_num(rows["hours"], nan=20) + bonus + rng.normal(0, 6, len(bonus))


def calls(rng: Rng) -> list[Call]:
    odd = {"age": np.float32([np.nan, np.inf, -5, 40]), "hours": np.float32([np.nan, 0, -np.inf, 38])}
    odd["job"] = strings(["", "astronaut", "PILOT", "pilot"])
    return [*sized(lambda n: people(rng, n), 1, 7, 200), Call("missing_and_unseen", odd)]


@recipe
def ydf_gbt(rng: Rng) -> list[Call]:
    rows = people(rng, 800)
    table = rows | {"job": rows["job"].astype(str), "rich": income(rng, rows) > 65}
    model = ydf.GradientBoostedTreesLearner(label="rich", num_trees=40).train(table, verbose=0)
    model.to_tensorflow_saved_model(MODEL, mode="tf")
    return calls(rng)


@recipe
def ydf_forest(rng: Rng) -> list[Call]:
    rows = people(rng, 600)
    band = np.array(["low", "middle", "high"])[np.digitize(income(rng, rows), (55, 72))]
    table = rows | {"job": rows["job"].astype(str), "band": band}
    model = ydf.RandomForestLearner(label="band", num_trees=25, max_depth=8).train(table, verbose=0)
    model.to_tensorflow_saved_model(MODEL, mode="tf", servo_api=True)
    return calls(rng)


@recipe
def ydf_ranking(rng: Rng) -> list[Call]:
    rows = people(rng, 600)
    grade = np.digitize(income(rng, rows), (50, 60, 70, 80)).astype(np.float32)
    table = rows | {"job": rows["job"].astype(str), "grade": grade, "query": np.arange(600) // 10}
    learner = ydf.GradientBoostedTreesLearner(label="grade", task=ydf.Task.RANKING, ranking_group="query", num_trees=25)
    learner.train(table, verbose=0).to_tensorflow_saved_model(MODEL, mode="tf")
    return calls(rng)


if __name__ == "__main__":
    main()
