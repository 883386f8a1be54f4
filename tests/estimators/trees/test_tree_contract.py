"""scikit-learn's contract, shared work, input and saving."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldwise.core.errors import FoldwiseError
from foldwise.core.sharing import SharesWork
from foldwise.estimators import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from foldwise.estimators.trees import base

DEPTHS = {"max_depth": [3, None, 1, 5]}
CART_GRID = {**DEPTHS, "ccp_alpha": [0, 0.01], "min_samples_leaf": [1, 4]}
GRIDS = {
    ID3Classifier: (DEPTHS, 1),
    C45Classifier: ({**DEPTHS, "confidence": [0.05, 0.4], "prune": [True, False]}, 1),
    CARTClassifier: ({**CART_GRID, "criterion": ["gini", "entropy"]}, 4),
    CARTRegressor: (CART_GRID, 2),
}
every_kind = pytest.mark.parametrize("kind", GRIDS)


@parametrize_with_checks([kind() for kind in GRIDS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def record_calls(monkeypatch, name):
    calls, real = [], getattr(base, name)
    monkeypatch.setattr(base, name, lambda *given: calls.append(given) or real(*given))
    return calls


@every_kind
@pytest.mark.parametrize("holes", [0, 0.2])
def test_variants_share_work_and_equal_lone_fits(kind, holes, mixed, monkeypatch):
    X, y = mixed(holes=holes)
    new = mixed(1)[0]
    grid, growths = GRIDS[kind]
    variants = [kind(**params) for params in ParameterGrid(grid)]
    calls = [record_calls(monkeypatch, name) for name in ("sort_columns", "grow", "encode")]
    kind.fit_together(variants, X, y)
    predictions = [variant.predict(new) for variant in variants]
    assert [len(made) for made in calls] == [1, growths, 2]
    assert isinstance(variants[0], SharesWork)
    for variant, predicted in zip(variants, predictions, strict=True):
        alone = clone(variant).fit(X, y)
        assert variant.describe() == alone.describe()
        np.testing.assert_array_equal(predicted, alone.predict(new))


def test_growth_stops_at_the_deepest_variant(mixed, monkeypatch):
    calls = record_calls(monkeypatch, "grow")
    CARTClassifier.fit_together([CARTClassifier(max_depth=d) for d in (2, 4, 1)], *mixed())
    assert [call[-1] for call in calls] == [4]


@every_kind
def test_categories_are_matched_by_value(kind, mixed):
    X, y = mixed()
    model = kind().fit(X, y)
    recoded = X.assign(
        colour=X["colour"].cat.set_categories(list("zykbgr")), shape=X["shape"].astype("category")
    )
    for other in (recoded, X.astype(object), X.convert_dtypes()):
        np.testing.assert_array_equal(model.predict(other), model.predict(X))
    rows = [model.predict(X[i : i + 1].astype(object))[0] for i in range(20)]
    np.testing.assert_array_equal(rows, model.predict(X[:20]))


@pytest.mark.parametrize(
    "cells",
    [[True, False], pd.array([True, False]), pd.Categorical([7, 3]), pd.cut([1, 9], 2), ["a", 1]],
)
def test_other_kinds_of_category(cells):
    X = pd.DataFrame({"cell": cells}).iloc[[0, 1] * 3]
    assert list(ID3Classifier().fit(X, [1, 0] * 3).predict(X[1:3])) == [0, 1]


@every_kind
def test_empty_and_constant_columns_change_nothing(kind, mixed):
    X, y = mixed()
    padded = X.assign(blank=np.nan, none=None, same=1.0, word="a")
    assert kind().fit(padded, y).rules() == kind().fit(X, y).rules()


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_unseen_and_missing_values_blend_the_branches(kind):
    X = pd.DataFrame({"sky": ["sun"] * 6 + ["rain"] * 4})
    model = kind().fit(X, [0] * 6 + [1] * 4)
    new = pd.DataFrame({"sky": ["fog", None]})
    np.testing.assert_allclose(model.predict_proba(new), [[0.6, 0.4]] * 2)
    assert model.explain(new) == [
        "if sky has a value not seen in training then 0 (60% over all its branches)",
        "if sky is missing then 0 (60% over all its branches)",
    ]


def test_cart_sends_unseen_and_missing_values_down_the_larger_branch():
    model = CARTClassifier().fit(
        pd.DataFrame({"sky": ["sun"] * 6 + ["rain"] * 4}), [0] * 6 + [1] * 4
    )
    rule = "if sky not in {rain} then 0 (6 of 6 rows)"
    assert model.explain(pd.DataFrame({"sky": ["fog", None]})) == [
        rule,
        f"{rule}; sky is missing, so the larger branch was taken",
    ]


def test_c45_splits_columns_in_tiny_units(mixed):
    X, y = mixed()
    tiny = X.assign(smooth=X["smooth"] * 1e-9, tied=X["tied"] * 1e-12)
    expected = C45Classifier().fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(C45Classifier().fit(tiny, y).predict_proba(tiny), expected)


@every_kind
def test_skops_round_trip(kind, mixed):
    X, y = mixed()
    model = kind().fit(X, y)
    loaded = skops.io.loads(skops.io.dumps(model), trusted=[kind])
    assert loaded.explain(X) == model.explain(X)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier, CARTRegressor])
def test_deep_trees_meet_no_recursion_limit(kind):
    X, y = np.arange(1200.0)[:, None], np.arange(1200) % 2
    model = kind().fit(X, y)
    model = pickle.loads(pickle.dumps(skops.io.loads(skops.io.dumps(model), trusted=[kind])))
    assert (model.get_depth(), model.score(X, y), len(model.rules())) == (1199, 1, 1200)
    assert model.explain(X[-1:])[0].startswith("if x0 > 1198.5 then 1")
    assert model.gain_table(X, y, node=2396)["threshold"][0] == 1198.5


@pytest.mark.parametrize(
    ("cells", "message"),
    [([1, np.inf], "'x' holds infinity"), (pd.to_datetime(["2020", "2021"]), "'x' holds datetime")],
)
def test_bad_columns_are_named(cells, message):
    with pytest.raises(FoldwiseError, match=message):
        CARTClassifier().fit(pd.DataFrame({"x": cells}), [0, 1])


def test_text_in_a_numeric_column_is_named():
    model = CARTClassifier().fit(pd.DataFrame({"x": [1, 2]}), [0, 1])
    with pytest.raises(FoldwiseError, match="'x' must hold numbers"):
        model.predict(pd.DataFrame({"x": ["two"]}))
