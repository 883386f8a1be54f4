"""Rules, paths, nodes and tables of gains."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.estimators import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

every_kind = pytest.mark.parametrize(
    "kind", [ID3Classifier, C45Classifier, CARTClassifier, CARTRegressor]
)


@every_kind
def test_nodes_are_plain_json_in_preorder(kind, mixed):
    model = kind().fit(*mixed())
    nodes = model.describe()
    assert json.loads(json.dumps(nodes, allow_nan=False)) == nodes
    assert [node["id"] for node in nodes] == list(range(len(nodes)))
    assert sum(node["feature"] is None for node in nodes) == model.get_n_leaves()
    assert max(node["depth"] for node in nodes) == model.get_depth()
    for node in nodes:
        below = [child["rows"] for child in nodes if child["parent"] == node["id"]]
        assert sum(below) == pytest.approx(node["rows"] if node["feature"] else 0)
    assert model.describe(max_depth=2) == [
        {**node, "cut": node["depth"] == 2 and node["feature"] is not None}
        for node in nodes
        if node["depth"] <= 2
    ]


@every_kind
def test_each_complete_row_is_explained_by_one_of_the_rules(kind, mixed):
    X, y = mixed(holes=0)
    model = kind().fit(X, y)
    lines = model.explain(X)
    assert set(lines) == {rule for rule in model.rules() if "no training rows" not in rule}
    said = [float(line.split(" then ")[1].split()[0]) for line in lines]
    assert said == pytest.approx(list(model.predict(X)))


@pytest.mark.parametrize(
    ("model", "column"),
    [
        (ID3Classifier(max_depth=3), "gain"),
        (CARTClassifier("entropy", max_depth=3), "gain"),
        (CARTRegressor(max_depth=3), "variance_reduction"),
    ],
)
def test_every_node_splits_on_the_best_line_of_its_table(model, column, mixed):
    X, y = mixed()
    for node in model.fit(X, y).describe():
        if node["feature"]:
            gains = model.gain_table(X, y, node["id"]).set_index("feature")[column]
            assert gains[node["feature"]] == pytest.approx(gains.max())


def test_gains_below_the_root_are_those_of_its_rows(mixed):
    X, y = mixed(holes=0)
    model = CARTRegressor(max_depth=1).fit(X, y)
    left = np.array(model.explain(X)) == model.rules()[0]
    alone = CARTRegressor().fit(X[left], y[left])
    pd.testing.assert_frame_equal(model.gain_table(X, y, 1), alone.gain_table(X[left], y[left]))
    means = model.predict(X)
    assert model.gain_table(X, y)["variance_reduction"].max() == pytest.approx(means.var())


def test_naming_restores_words_and_units():
    X, y = load_iris(return_X_y=True)
    naming = Naming(list("abcd"), ["setosa", "versicolor", "virginica"], X.mean(0), X.std(0))
    scaled = (X - naming.center) / naming.scale
    model = CARTClassifier(max_depth=1).fit(scaled, y)
    assert model.rules(naming)[0] == "if c ≤ 2.45 then setosa (50 of 50 rows)"
    assert model.gain_table(scaled, y, naming=naming)["threshold"][2] == pytest.approx(2.45)


@pytest.mark.parametrize(
    ("cells", "branches"),
    [
        ([1700000001, 1700000002], ["≤ 1700000001.5", "> 1700000001.5"]),
        ([0.1, 0.2], ["≤ 0.15", "> 0.15"]),
        ([1, np.nan], ["is not missing", "is missing"]),
    ],
)
def test_branches_are_printed_faithfully(cells, branches):
    nodes = CARTClassifier().fit(np.array(cells)[:, None], [0, 1]).describe()
    assert [node["branch"] for node in nodes[1:]] == branches


def test_an_empty_branch_answers_as_its_parent():
    X = pd.DataFrame({"sky": pd.Categorical(["sun"] * 3 + ["rain"], ["fog", "rain", "sun"])})
    model, fog = ID3Classifier().fit(X, [1, 1, 1, 0]), pd.DataFrame({"sky": ["fog"]})
    assert model.predict_proba(fog).tolist() == [[0.25, 0.75]]
    assert model.explain(fog)[0].startswith("if sky = fog then 1 (75%")
    with pytest.raises(FoldwiseError, match="empty branch"):
        model.gain_table(X, [1, 1, 1, 0], node=1)
    with pytest.raises(FoldwiseError, match="Choose 0 to 3"):
        model.gain_table(X, [1, 1, 1, 0], node=4)


def test_a_lone_leaf_has_one_rule():
    assert CARTRegressor().fit([[1], [2]], [0.1, 0.1]).rules() == ["always 0.1 (2 rows)"]
