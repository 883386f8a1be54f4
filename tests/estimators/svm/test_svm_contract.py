"""What every SVM promises: the contract, the study, sharing, budgets and saving."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skops.io
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.sharing import SharesWork
from foldwise.estimators import (
    LandmarkSVMClassifier,
    LinearSVMClassifier,
    SVMClassifier,
    SVMRegressor,
)

CLASSIFIERS = [SVMClassifier, LinearSVMClassifier, LandmarkSVMClassifier]
KINDS = [*CLASSIFIERS, SVMRegressor]
GRIDS = {
    SVMClassifier: {"kernel": ["rbf", "linear", "poly"], "class_weight": [None, "balanced"]},
    SVMRegressor: {"kernel": ["rbf", "linear"], "gamma": [0.1, "scale"], "epsilon": [0, 0.3]},
    LinearSVMClassifier: {"class_weight": [None, "balanced"]},
    LandmarkSVMClassifier: {"probability": [False, True]},
}


def tied_table(n_rows=200, n_classes=3):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (n_rows, 6)) * 1.0
    return X, (X[:, :2].sum(axis=1) + (rng.random(n_rows) < 0.2)).astype(int) % n_classes


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@parametrize_with_checks(
    [kind() for kind in KINDS]
    + [kind(probability=True) for kind in (SVMClassifier, LinearSVMClassifier)]
    + [SVMClassifier(kernel="linear"), SVMRegressor(kernel="linear")]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("model", "accuracy"),
    [
        (SVMClassifier(kernel="linear"), 0.82),
        (LinearSVMClassifier(), 0.80),
        (SVMClassifier(gamma=0.7), 0.8267),
        (SVMClassifier(kernel="poly"), 0.8133),
        (SVMClassifier(kernel="poly", gamma="auto"), 0.8133),
    ],
    ids=repr,
)
def test_the_iris_study(model, accuracy):
    X, y = load_iris(return_X_y=True)
    assert model.fit(X[:, :2], y).score(X[:, :2], y) == pytest.approx(accuracy, abs=5e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_variants_equal_lone_fits_on_tied_data(kind):
    X, y = tied_table()
    variants = [kind(**params) for params in ParameterGrid({"C": [3, 0.1], **GRIDS[kind]})]
    assert isinstance(variants[0], SharesWork)
    assert {"C", *GRIDS[kind]} <= set(variants[0].shared_parameters())
    kind.fit_together(variants, X, y)
    for variant in variants:
        alone = clone(variant).fit(X, y)
        np.testing.assert_array_equal(variant.intercept_, alone.intercept_)
        np.testing.assert_allclose(scores(variant, X), scores(alone, X), atol=1e-10)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_the_memory_budget_changes_no_answer(kind, n_classes):
    X = np.random.default_rng(0).normal(size=(700, 4))
    y = np.digitize(X[:, 0] * X[:, 1] + X[:, 2], [0, 1, 2]) % n_classes
    expected = scores(kind().fit(X, y), X)
    with config_context(working_memory=0.2):
        np.testing.assert_allclose(scores(kind().fit(X, y), X), expected, atol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_weights_equal_repeated_rows(kind):
    X, y = tied_table()
    X[:100] += np.random.default_rng(0).normal(size=(100, 6))
    weights = np.arange(200) % 3 + 1
    model = kind(class_weight="balanced", probability=True) if kind in CLASSIFIERS else kind()
    if kind is LandmarkSVMClassifier:
        model.set_params(n_landmarks=30)
    weighted = clone(model).fit(np.r_[X + 9, X], np.r_[y + 9, y], np.r_[0 * weights, weights])
    repeated = clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights))
    method = "predict_proba" if kind in CLASSIFIERS else "predict"
    np.testing.assert_allclose(*(getattr(fit, method)(X) for fit in (weighted, repeated)))
    assert min(weighted.summarize(X, y, Naming(), True).get("support", [200])) >= 200


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_class_with_no_weight_is_never_predicted(kind):
    X, y = tied_table()
    model = kind(class_weight={1: 0}, probability=True).fit(X, y)
    model.check_state()
    assert set(model.predict(X)) == set(model.predict_proba(X).argmax(axis=1)) == {0, 2}


@pytest.mark.parametrize("kind", KINDS)
def test_threads_change_no_answer(kind):
    X, y = tied_table()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: scores(kind().fit(X, y), X), range(3)))
    np.testing.assert_array_equal(results, [scores(kind().fit(X, y), X)] * 3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_variant_holds_only_plain_state(kind):
    X, y = tied_table(60)
    extra = {"probability": True} if kind in CLASSIFIERS else {}
    variants = [kind(C=C, **extra) for C in (1, 2)]
    kind.fit_together(variants, X, y)
    loaded = skops.io.loads(skops.io.dumps(variants[1]), trusted=[kind])
    method = "predict_proba" if extra else "predict"
    np.testing.assert_allclose(getattr(loaded, method)(X), getattr(variants[1], method)(X))


@pytest.mark.parametrize("kind", KINDS)
def test_an_unfinished_fit_says_so(kind):
    X, y = tied_table()
    assert kind().fit(X, y).converged_ is True
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        assert kind(max_iter=1).fit(X, y).converged_ is False


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("model", "term"),
    [
        (SVMClassifier(), "raised most by training rows 10"),
        (SVMClassifier(kernel="linear"), "列"),
        (LinearSVMClassifier(), "列"),
        (LandmarkSVMClassifier(), "raised most by training rows 10"),
    ],
)
def test_an_explanation_names_the_label_and_adds_up_to_its_lead(model, term, n_classes):
    X, y = load_iris(return_X_y=True)
    model.fit(X, np.minimum(y, n_classes - 1))
    naming = Naming(["列a", "列b", "列c", "列d"], "ABC"[:n_classes], rows=np.arange(10000, 10150))
    lines = model.explain(X[::15], naming)
    assert [line[0] for line in lines] == ["ABC"[label] for label in model.predict(X[::15])]
    leads = [float(re.search(r" by ([^ ,]+)", line)[1]) for line in lines]
    if term == "列":
        sums = [sum(map(float, re.findall(r" ([+-][\d.e+-]+)", line))) for line in lines]
        np.testing.assert_allclose(sums, leads, atol=0.1)
    assert min(leads) > 0
    assert all(term in line for line in lines)
    if n_classes == 2:
        np.testing.assert_allclose(leads, abs(model.decision_function(X[::15])), rtol=1e-3)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_regression_explanation_starts_with_the_prediction(kernel):
    X, y = tied_table()
    model = SVMRegressor(kernel=kernel).fit(X, y + 1)
    totals = [float(re.split("[ ,]", line)[0]) for line in model.explain(X[:5])]
    np.testing.assert_allclose(totals, model.predict(X[:5]), rtol=1e-3)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_mistakes_are_named(kind):
    X, y = tied_table(30)
    with pytest.raises(FoldwiseError, match="one class, 'a'"):
        kind().fit(X, ["a"] * 30)
    with pytest.raises(FoldwiseError, match="above 0"):
        kind(class_weight={0: 0, 1: 0}).fit(X, y)
    model = kind().fit(X, y)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(FoldwiseError, match="Fit it again"):
        model.set_params(probability=True).predict_proba(X)
