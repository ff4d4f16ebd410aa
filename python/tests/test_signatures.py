import csv
import shutil

import numpy as np
import pytest
import scipy.sparse
from conftest import MODELS, RANKER, ROOT

import plateau_runtime as plateau
from plateau_runtime import errors

REQUEST = {"item_id": [4], "category": ["kitchen"], "price": [24.99], "rating": [4.7], "query_match": [0.93]}


def test_the_ranker_gives_tensorflows_answer(ranker):
    with open(RANKER / "tensorflow_answers.csv") as file:
        expected = next(csv.DictReader(file))
    answer = ranker.signatures["serving_default"](**REQUEST)
    assert {key: value.item() for key, value in answer.items()} == pytest.approx(
        {key: float(value) for key, value in expected.items()}, rel=1e-5
    )


def test_a_signature_describes_itself(ranker):
    signature = ranker.signature()
    assert (ranker.tags, signature.key, signature.obstacles) == (("serve",), "serving_default", [])
    assert signature.inputs["category"][:3] == ("category", "string", (None,))
    assert list(signature.outputs) == ["click", "purchase"]


def test_mistakes_in_a_call_are_named(ranker):
    with pytest.raises(errors.NotFoundError, match="no signature 'serve_it'; it has"):
        ranker.signature("serve_it")
    with pytest.raises(errors.InvalidArgumentError, match="no input 'prize'; it has .*'price'"):
        ranker.signature()(prize=[1], **REQUEST)
    with pytest.raises(errors.InvalidArgumentError, match="input 'price' is missing"):
        ranker.signature()(**{key: value for key, value in REQUEST.items() if key != "price"})
    with pytest.raises(errors.InvalidArgumentError, match="by name"):
        ranker.signature()([4])
    with pytest.raises(errors.InvalidArgumentError, match="expected some of 'click', 'purchase', got 'buy'"):
        ranker.signature().run(REQUEST, outputs="buy")


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"path": MODELS / "absent"}, errors.NotFoundError),
        ({"path": f"{MODELS}/assorted\0"}, errors.InvalidArgumentError),
        ({"tags": "train"}, errors.NotFoundError),
        ({"threads": 0}, errors.InvalidArgumentError),
        ({"timeout": 0}, errors.InvalidArgumentError),
        ({"memory_limit": "plenty"}, errors.InvalidArgumentError),
        ({"memory_limit": -1}, errors.InvalidArgumentError),
        ({"memory_limit": 1000}, errors.ResourceExhaustedError),
    ],
)
def test_a_bad_load_raises(options, kind):
    with pytest.raises(kind):
        plateau.load(**{"path": MODELS / "assorted", **options})


def test_a_sole_input_needs_no_name_and_outputs_can_be_chosen(assorted):
    assert assorted.signatures["total"]([[1, 2]])["total"].tolist() == [[3]]
    assert list(assorted.signatures["total"].run({"x": [[1, 2]]}, outputs="double")) == ["double"]


@pytest.mark.parametrize(
    "history",
    [
        {"history": [[1, 2], [], [3]]},
        {"history": [np.array([1, 2]), np.array([]), np.array([3])]},
        {"history": plateau.Ragged([1, 2, 3], [[0, 2, 2, 3]])},
        {"history": [1, 2, 3], "history_1": [0, 2, 2, 3]},
    ],
)
def test_ragged_tensors_go_in_and_out(assorted, history):
    answer = assorted.signatures["ragged"](item=[10, 20, 30], **history)
    assert answer["sum"].tolist() == [13, 20, 33]
    assert answer["shifted"].to_list() == [[2, 3], [], [4]]


@pytest.mark.parametrize("x", [[[[2.0], []], [[4.0, 6.0]]], [[[]], [[2.0]]], [[], []], []])
def test_ragged_tensors_nest(assorted, x):
    nested = assorted.signatures["nested"]
    quarters = nested(x=nested(x=x)["halves"])["halves"]
    assert quarters.to_list() == [[[value / 4 for value in inner] for inner in row] for row in x]


@pytest.mark.parametrize("x", [[1.0, 2.0], [[1.0, 2.0]], [[1.0, 2.0], [3.0, 4.0], []]])
def test_a_dense_input_is_not_taken_for_half_of_a_ragged_one(assorted, x):
    with pytest.raises(errors.InvalidArgumentError, match="input 'x_1' is missing|input 'x': expected lists of one"):
        assorted.signatures["pair"](x=x)
    with pytest.raises(errors.InvalidArgumentError, match="input 'x_1' is missing|input 'x': expected rows of shape"):
        assorted.predict({"x": x}, "pair")


@pytest.mark.parametrize(
    "x",
    [
        plateau.Sparse([[0, 0], [0, 1], [2, 0]], [1, 2, 3], [3, 2]),
        scipy.sparse.csc_matrix([[1, 2], [0, 0], [3, 0]]),
        [[1, 2], [], [3]],
    ],
)
def test_sparse_tensors_go_in_and_out(assorted, declared, x):
    answer = assorted.signatures["sparse"](x=x)
    assert answer["sum"].tolist() == [3, 0, 3]
    assert answer["large"].to_dense().tolist() == [[0, 2], [0, 0], [3, 0]]
    assert declared.signatures["sparse"](x)["dense"].tolist() == [[1, 2], [0, 0], [3, 0]]


def test_declared_composites_go_in_whole_or_in_parts(declared):
    ragged = declared.signatures["ragged"]
    assert ragged(history=[[1, 2], [3]])["sum"].tolist() == [3, 3]
    assert ragged.run({"history/0": [1, 2, 3], "history/1": [0, 2, 3]})["sum"].tolist() == [3, 3]
    with pytest.raises(errors.InvalidArgumentError, match="input 'history': expected a Ragged"):
        ragged(history=[1, 2])
    with pytest.raises(errors.InvalidArgumentError, match="given whole, and also as 'history/1'"):
        ragged.run({"history": [[1]], "history/1": [0, 1]})


def test_examples_are_built_from_features(assorted):
    examples = assorted.signatures["examples"]
    assert examples.features["size"][:3] == ("size", "int64", (2,))
    answer = examples(price=[1.5, None], size=np.array([[1, -2], [3, 4]]), tags=[["a", "b"], "c"])
    assert answer["parsed_price"].tolist() == [1.5, -1]
    assert answer["parsed_size"].tolist() == [[1, -2], [3, 4]]
    assert answer["parsed_tags"].to_list() == [[b"a", b"b"], [b"c"]]


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        ({"size": [[1.5, 2]]}, "feature 'size': expected a whole number"),
        ({"size": [[1, 2]], "price": [1, 2]}, "differ in length"),
        ({"size": [[1, 2]], "tags": "a"}, "feature 'tags': expected a list"),
        ({"size": [[1, 2]], "examples": [b""]}, "so are features"),
        ({"examples": [b""]}, "size"),
    ],
)
def test_bad_features_are_refused(assorted, inputs, reason):
    with pytest.raises(errors.InvalidArgumentError, match=reason):
        assorted.signatures["examples"](**inputs)


def test_a_frozen_graph_runs_by_the_names_of_its_tensors():
    model = plateau.load(MODELS / "frozen.pb")
    assert not model.signatures
    assert model.run("y:0", {"x": [[1, 3]]}).tolist() == [[0, 6]]
    assert [each.tolist() for each in model.run(["product", "y"], {"x:0": [[1, 3]]})] == [[[-2, 6]], [[0, 6]]]
    assert model.run("y", {"product": [[-1, 1]]}).tolist() == [[0, 1]]
    assert model.define_signature("product")(x=[[1, 3]])["product"].tolist() == [[-2, 6]]
    with pytest.raises(errors.NotFoundError, match="z"):
        model.run("z", {"x": [[1, 3]]})
    with pytest.raises(errors.InvalidArgumentError):
        model.run("y", {"x:7": [[1, 3]]})


def test_check_lists_what_a_signature_lacks(declared):
    assert plateau.check(RANKER / "model") and plateau.check(MODELS / "frozen.pb")
    verdict = plateau.check(MODELS / "declared")
    (obstacle,) = verdict.signatures["python"]
    assert not verdict and verdict.signatures["sparse"] == []
    assert obstacle[:2] == ("op", "UNIMPLEMENTED") and "PyFunc" in obstacle.explanation
    assert "Signature python cannot run" in str(verdict)
    assert declared.signatures["python"].obstacles == [obstacle]
    with pytest.raises(errors.UnimplementedError, match="PyFunc"):
        declared.signatures["python"]()


def test_check_judges_a_model_that_cannot_load(tmp_path):
    model = shutil.copytree(ROOT / "corpus/tf1/tf1_legacy_init_op/model", tmp_path / "model")
    shutil.rmtree(model / "assets")
    with pytest.raises(errors.NotFoundError):
        plateau.load(model)
    assert plateau.check(model).obstacles[0].kind == "file"


def test_unknown_keys_are_counted(ranker):
    for category in ("kitchen", "Kitchen", "Kitchen"):
        ranker.signature()(**{**REQUEST, "category": [category]})
    (table,) = ranker.table_statistics()
    assert (table.keys_looked_up, table.unknown_keys, table.unknown_sample) == (3, 2, ["Kitchen"])
    ranker.reset_table_statistics()
    assert ranker.table_statistics()[0].keys_looked_up == 0
