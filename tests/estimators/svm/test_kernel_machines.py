"""The dual solver against LIBSVM, and the work that it shares."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVC, SVR

from foldwise.core.errors import FoldwiseError
from foldwise.estimators import SVMClassifier, SVMRegressor
from foldwise.estimators.svm import expansion, kernel, machine, pairs
from foldwise.estimators.svm.one_vs_one import class_margins

KERNELS = [{"kernel": "rbf"}, {"kernel": "linear"}, {"kernel": "poly", "degree": 2, "coef0": 1.0}]


def table(n_rows, n_classes=2):
    return make_classification(
        n_rows, 6, n_informative=5, n_redundant=0, n_classes=n_classes, flip_y=0.1, random_state=0
    )


@pytest.mark.parametrize("params", KERNELS, ids=str)
@pytest.mark.parametrize("n_rows", [80, 900])
def test_two_classes_agree_with_libsvm(params, n_rows):
    X, y = table(n_rows)
    params = {**params, "C": 2, "class_weight": {1: 0.5}, "tol": 1e-6}
    ours, theirs = SVMClassifier(**params).fit(X, y), SVC(**params).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=2e-3)
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    np.testing.assert_array_equal(ours.support_vectors_, X[ours.support_])


@pytest.mark.parametrize("params", KERNELS, ids=str)
def test_four_classes_agree_with_libsvm(params):
    X, y = table(300, 4)
    params = {**params, "class_weight": "balanced", "tol": 1e-6}
    ours, theirs = SVMClassifier(**params).fit(X, y), SVC(**params, break_ties=True).fit(X, y)
    np.testing.assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=5e-3)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=2e-3)
    wins = np.sort(theirs.decision_function(X).round(), axis=1)
    clear = wins[:, -1] > wins[:, -2]
    np.testing.assert_array_equal(ours.predict(X)[clear], theirs.predict(X)[clear])
    np.testing.assert_array_equal(ours.decision_function(X).argmax(axis=1), ours.predict(X))
    if params["kernel"] == "linear":
        np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)
    else:
        assert not hasattr(ours, "coef_")


@pytest.mark.parametrize("params", KERNELS, ids=str)
@pytest.mark.parametrize(("n_rows", "epsilon"), [(80, 0.0), (700, 0.3)])
def test_regression_agrees_with_libsvm(params, n_rows, epsilon):
    X, noise = table(n_rows)
    y = np.sin(X[:, 0]) + X[:, 1] + noise + 50
    fits = [kind(**params, epsilon=epsilon, tol=1e-6).fit(X, y) for kind in (SVMRegressor, SVR)]
    np.testing.assert_allclose(*(fit.predict(X) for fit in fits), atol=2e-3)


@given(st.integers(4, 700), st.sampled_from([0.01, 1, 100]), st.sampled_from([0.01, 0.3, 30]))
def test_optimality_conditions_hold_on_repeated_and_contradicting_rows(n_rows, C, gamma):
    rng = np.random.default_rng(n_rows)
    X, signs = rng.integers(0, 4, (n_rows, 3)), np.r_[1, -1, rng.choice([-1, 1], n_rows - 2)]
    model = SVMClassifier(C=C, gamma=gamma).fit(X, signs)
    coefs = np.zeros(n_rows)
    coefs[model.support_] = model.dual_coef_[0]
    margins = signs * (rbf_kernel(X, gamma=gamma) @ coefs + model.intercept_)
    assert coefs.sum() == pytest.approx(0, abs=1e-8 * C)
    assert np.all((signs * coefs >= 0) & (signs * coefs <= C * (1 + 1e-12)))
    assert np.all(margins[abs(coefs) < C * (1 - 1e-12)] > 1 - 2e-3)
    assert np.all(margins[coefs != 0] < 1 + 2e-3)


@pytest.mark.parametrize("name", ["rbf", "linear"])
def test_a_large_offset_changes_nothing(name):
    X, y = table(150)
    near, far = (SVMClassifier(kernel=name, gamma=0.1, tol=1e-6).fit(X + c, y) for c in (0, 1e8))
    np.testing.assert_allclose(far.decision_function(X + 1e8), near.decision_function(X), atol=1e-3)


def test_unscaled_columns_reach_a_lower_objective_than_libsvm():
    X, y = load_breast_cancer(return_X_y=True)
    ours, theirs = (
        (fit.coef_**2).sum() / 2 + np.maximum(0, 1 - (2 * y - 1) * fit.decision_function(X)).sum()
        for fit in (kind(kernel="linear").fit(X, y) for kind in (SVMClassifier, SVC))
    )
    assert ours <= theirs


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_targets_unit_changes_nothing(unit):
    X, y = table(100)
    scaled = SVMRegressor(C=unit, epsilon=0.1 * unit).fit(X, y * unit)
    expected = SVMRegressor().fit(X, y).predict(X)
    np.testing.assert_allclose(scaled.predict(X) / unit, expected, atol=2e-3)


@pytest.mark.parametrize("params", KERNELS, ids=str)
def test_a_constant_target_needs_no_support_vectors(params):
    X, _ = table(20)
    model = SVMRegressor(**params).fit(X, np.full(20, 7.0))
    assert model.predict(X[:2]).tolist() == [7, 7]
    assert model.explain(X[:1])[0].split()[0] == "7"


def test_most_wins_decide_even_against_a_better_worst_decision():
    # Class 0 loses badly to 3 and beats the others; every other class has a milder worst decision.
    margins = class_margins(np.reshape([0.1, 0.1, 0.1, -5, 1, -1, 1, 1, 1, 1], (1, -1, 1)), 5)
    assert margins.argmax() == 0
    assert class_margins(np.reshape([2.0, 3, -1], (1, -1, 1)), 3).ravel().tolist() == [2, -2, -3]


def test_work_is_done_once_per_kernel_and_ignored_parameters_cost_nothing(monkeypatch):
    calls = []

    def count(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: calls.append(name) or real(*args))

    count(machine, "Gram"), count(kernel, "solve_pairs"), count(expansion, "KernelColumns")
    grid = {"kernel": ["rbf", "linear"], "gamma": [0.1, 1], "degree": [2, 3], "C": [1, 2, 3]}
    variants = [SVMClassifier(**params) for params in ParameterGrid(grid)]
    X, y = table(60)
    SVMClassifier.fit_together(variants, X, y)
    for variant in variants:
        variant.predict(X), variant.decision_function(X)
    assert [calls.count(name) for name in ("Gram", "solve_pairs", "KernelColumns")] == [3, 9, 2]
    calls.clear()
    SVMClassifier(probability=True).fit(X, y)
    assert [calls.count(name) for name in ("Gram", "solve_pairs")] == [1, 6]


@pytest.mark.parametrize("name", ["rbf", "linear"])
@pytest.mark.parametrize("megabytes", [0.2, 100])
def test_many_small_classes_agree_with_libsvm_in_one_compiled_loop(name, megabytes, monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(40, size=600)
    X = rng.normal(size=(40, 5))[y] + rng.normal(size=(600, 5)) + 3
    monkeypatch.delattr(pairs, "solve_dual")
    with config_context(working_memory=megabytes):
        ours = SVMClassifier(kernel=name).fit(X, y)
    theirs = SVC(kernel=name, decision_function_shape="ovo", tol=1e-6).fit(X, y)
    table = np.full((50, 40, 40), np.inf)
    first, second = np.triu_indices(40, 1)
    table[:, first, second] = theirs.decision_function(X[:50])
    table[:, second, first] = -table[:, first, second]
    found, rivals = ours.decision_function(X[:50]), np.arange(40) != ours.predict(X[:50])[:, None]
    np.testing.assert_allclose(found[rivals], table.min(axis=2)[rivals], atol=0.03)


def test_a_matrix_beyond_the_budget_is_never_made():
    X, y = table(3000)
    with config_context(working_memory=2):
        SVMClassifier().fit(X[:600], y[:600])  # so that compiling is not measured
        tracemalloc.start()
        SVMClassifier().fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 8 * 2**20  # the whole matrix takes 34 MB


def test_an_overflowing_kernel_is_refused():
    X, y = table(30)
    with pytest.raises(FoldwiseError, match="Scale the columns"):
        SVMClassifier(kernel="poly", gamma=1, degree=9).fit(X * 1e3, y)
