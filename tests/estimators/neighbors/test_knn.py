import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.sharing import SharesWork
from foldwise.estimators import KNNClassifier, KNNRegressor
from foldwise.estimators.neighbors import voters

POINTS = np.array([[1.0, 2.0], [1.2, 0.1], [0.1, 1.4], [0.3, 3.5]])
LABELS = ["A", "A", "B", "B"]
QUERY = [1.1, 0.3]


@parametrize_with_checks([KNNClassifier(), KNNRegressor(weights="distance", metric="manhattan")])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_the_textbook_query():
    model = KNNClassifier(3).fit(POINTS, LABELS)
    distances, positions = model.kneighbors([QUERY], n_neighbors=4)
    by_row = distances[0, positions[0].argsort()]
    np.testing.assert_allclose(by_row, [1.70293864, 0.2236068, 1.48660687, 3.2984845], atol=1e-8)
    account = model.account(QUERY)
    assert account["neighbour"].tolist() == [1, 2, 0]
    assert account["vote"].tolist() == ["A", "B", "A"]
    np.testing.assert_array_equal(account["distance"], distances[0, :3])
    assert model.predict([QUERY]).tolist() == ["A"]


def test_explanations_use_the_users_words():
    frame = pd.DataFrame(POINTS, columns=["a", "b"])
    model = KNNClassifier(3).fit(frame, [0, 0, 1, 1])
    naming = Naming(classes=["是", "否"], rows=np.array([11, 12, 13, 14]))
    query = pd.DataFrame([QUERY], columns=["a", "b"])
    assert model.explain(query, naming) == [
        "是 with 67% of the vote; nearest: row 12 (是, distance 0.224), "
        "row 13 (否, distance 1.49), row 11 (是, distance 1.7)"
    ]
    assert model.account(query.iloc[0], naming)["neighbour"].tolist() == [12, 13, 11]


def test_a_regression_account_adds_up_to_the_prediction():
    X = np.random.default_rng(0).normal(size=(40, 2))
    model = KNNRegressor(12, weights="distance").fit(X, X[:, 0])
    account, prediction = model.account(QUERY), model.predict([QUERY])[0]
    assert account["vote"] @ account["weight"] == pytest.approx(prediction)
    (line,) = model.explain([QUERY])
    assert line.startswith(f"weighted mean {prediction:.6g}; nearest: row ")
    assert line.endswith(", and 2 more")


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_agrees_with_scikit_learn_where_no_distances_tie(metric, weights):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 7)), rng.integers(0, 3, 300)
    for ours, theirs, method in [
        (KNNClassifier, KNeighborsClassifier, "predict_proba"),
        (KNNClassifier, KNeighborsClassifier, "predict"),
        (KNNRegressor, KNeighborsRegressor, "predict"),
    ]:
        fits = [kind(6, weights=weights, metric=metric).fit(X[:300], y) for kind in (ours, theirs)]
        np.testing.assert_allclose(*(getattr(fit, method)(X[250:]) for fit in fits), atol=1e-12)


def test_ties_go_to_the_earlier_row_and_then_the_first_class():
    X, y = [[1.0], [-1.0], [1.0]], ["b", "a", "c"]
    assert KNNClassifier(1).fit(X, y).predict([[0]]).tolist() == ["b"]
    assert KNNClassifier(2).fit(X, y).predict([[0]]).tolist() == ["a"]


def test_exact_matches_share_the_whole_vote():
    model = KNNRegressor(3, weights="distance").fit([[0], [0], [1]], [1, 2, 100])
    assert model.predict([[0]]).tolist() == [1.5]


@pytest.mark.parametrize("kind", [KNNClassifier, KNNRegressor])
def test_variants_search_once_and_equal_lone_fits_on_tied_data(kind, monkeypatch):
    rng = np.random.default_rng(0)
    X, y, queries = rng.integers(0, 2, (300, 8)), rng.integers(0, 3, 300), rng.random((50, 8)) > 0.5
    variants = [kind(k, weights=w) for k in (7, 1, 25, 2) for w in ("uniform", "distance")]
    alone = [clone(variant).fit(X, y).predict(queries) for variant in variants]
    searches, nearest = [], voters.nearest
    monkeypatch.setattr(voters, "nearest", lambda *a: searches.append(a[2]) or nearest(*a))
    kind.fit_together(variants, X, y)
    np.testing.assert_array_equal([variant.predict(queries) for variant in variants], alone)
    assert searches == [25]
    assert isinstance(variants[0], SharesWork)


def test_a_lone_model_is_unmoved_by_edits_in_place():
    X, query = POINTS.copy(), np.array([QUERY])
    model = KNNClassifier(1).fit(X, LABELS)
    X[:] = 0
    assert model.predict(query).tolist() == ["A"]
    query[0] = POINTS[3]
    assert model.predict(query).tolist() == ["B"]


@pytest.mark.parametrize("kind", [KNNClassifier, KNNRegressor])
def test_a_saved_variant_holds_only_plain_state(kind):
    variants = [kind(1), kind(3)]
    kind.fit_together(variants, POINTS, [0, 0, 1, 1])
    loaded = skops.io.loads(skops.io.dumps(variants[0]), trusted=[kind])
    assert loaded.predict(POINTS).tolist() == [0, 0, 1, 1]


def test_mistakes_are_named():
    with pytest.raises(FoldwiseError, match="from 1 to 4"):
        KNNClassifier(5).fit(POINTS, LABELS)
    model = KNNClassifier(1).fit(POINTS, LABELS)
    with pytest.raises(FoldwiseError, match="one row"):
        model.account(POINTS)
    with pytest.raises(FoldwiseError, match="rescale"):
        model.predict([[1e200, 0]])
