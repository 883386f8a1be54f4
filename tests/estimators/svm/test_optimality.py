"""Every solver against its optimality conditions and an outside solver, on hard problems.

The conditions are computed here, in double precision, from the fitted attributes alone.
"""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.svm import SVC, SVR, LinearSVC

from foldwise.estimators import (
    LandmarkSVMClassifier,
    LinearSVMClassifier,
    SVMClassifier,
    SVMRegressor,
)
from foldwise.estimators.svm import dual, pairs

SEEDS = range(6)
GRID = [(C, gamma) for C in (0.1, 1, 10, 100) for gamma in (0.1, 0.5, 2)]  # conf/model/svm.yaml
BEYOND = [(0.001, 0.1), (1000, 0.01), (1e4, 0.001), (1e7, 1e-7), (100, 50)]


def problem(seed, n_rows=120):
    """Return standardised, nearly collinear columns, a target, classes, and perhaps weights."""
    rng = np.random.default_rng(seed)
    width = rng.integers(3, 9)
    draws = rng.standard_t([30, 3][seed % 2], (n_rows, width))
    X = (
        draws
        * np.geomspace(1, 10.0 ** -rng.integers(1, 5), width)
        @ rng.normal(size=(width, width))
    )
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    if seed % 3 == 2:
        X = X.round()  # equal rows, with targets that differ
    y = X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0, 0.3, n_rows)
    labels = np.digitize(y, np.quantile(y, [[0.5], [0.9], [0.3, 0.7], [0.1]][seed % 4]))
    weights = rng.lognormal(size=n_rows) if seed % 5 > 2 else np.ones(n_rows)
    return X, (y - y.mean()) / y.std(), labels, weights


def fit_peer(peer, *data):
    """A peer that stops short still gives a feasible point, which is all that is asked of it."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return peer.fit(*data)


def kernel_of(model, X):
    given = {name: getattr(model, name) for name in ("gamma", "degree", "coef0")}
    return pairwise_kernels(X, metric=model.kernel, filter_params=True, **given)


def all_coefs(model, n_rows):
    coefs = np.zeros((len(model.dual_coef_), n_rows))
    coefs[:, model.support_] = model.dual_coef_
    return coefs


def assert_optimal(K, targets, low, high, epsilon, coefs, intercept, peer_coefs):
    size = abs(coefs).sum()
    assert abs(coefs.sum()) <= 1e-9 * size
    slack = 1e-10 * (high - low)
    assert np.all((coefs >= low - slack) & (coefs <= high + slack))
    residuals = targets - K @ coefs - intercept
    can_rise, can_fall = coefs < high - slack, coefs > low + slack
    assert np.all((residuals - np.where(coefs >= 0, epsilon, -epsilon))[can_rise] < 1.5e-3)
    assert np.all((residuals - np.where(coefs > 0, epsilon, -epsilon))[can_fall] > -1.5e-3)
    ours, theirs = (
        b @ K @ b / 2 - targets @ b + epsilon * abs(b).sum() for b in (coefs, peer_coefs)
    )
    assert ours <= theirs + 1e-4 * abs(theirs) + 1e-5


def assert_optimal_regression(model, X, y, weights):
    shared = {name: getattr(model, name) for name in ("C", "epsilon")}
    K, high = kernel_of(model, X), model.C * weights
    peer = fit_peer(SVR(kernel="precomputed", max_iter=10**5, **shared), K, y, weights)
    ours, theirs = all_coefs(model, len(y))[0], all_coefs(peer, len(y))[0]
    assert model.converged_
    assert_optimal(K, y, -high, high, model.epsilon, ours, model.intercept_[0], theirs)
    np.testing.assert_allclose(model.predict(X), K @ ours + model.intercept_, atol=1e-3)


def assert_optimal_classes(model, X, y, weights):
    K, weights = kernel_of(model, X), weights * model.class_weight_[y]
    peer = fit_peer(SVC(kernel="precomputed", C=model.C, max_iter=10**5), K, y, weights)
    assert model.converged_
    for (a, b), intercept in zip(combinations(model.classes_, 2), model.intercept_, strict=True):
        rows = np.flatnonzero((y == a) | (y == b))
        signs = np.where(y[rows] == (b if len(model.classes_) == 2 else a), 1, -1)
        lines = np.where(y[rows] == a, b - 1, a)
        ours, theirs = (all_coefs(fit, len(y))[lines, rows] for fit in (model, peer))
        low, high = np.sort([0 * signs, signs * model.C * weights[rows]], axis=0)
        assert_optimal(K[np.ix_(rows, rows)], signs, low, high, 0, ours, intercept, theirs)


def kernel_settings(width):
    rbf = [{"C": C, "gamma": gamma / width} for C, gamma in GRID + BEYOND]
    others = [{"kernel": "linear"}, {"kernel": "poly", "coef0": 1.0, "gamma": 0.3 / width}]
    return rbf + [{"gamma": 1.0, **kernel, "C": C} for kernel in others for C in (0.1, 10)]


def fit_alone_and_together(variants, X, y, weights):
    type(variants[0]).fit_together(variants, X, y, weights)
    for variant in variants[::4]:
        alone = clone(variant).fit(X, y, weights)
        np.testing.assert_array_equal(alone.intercept_, variant.intercept_)
    return variants


@pytest.mark.parametrize("seed", SEEDS)
def test_regression_is_optimal(seed):
    X, y, _, weights = problem(seed)
    epsilon = [0.1, 0.1, 0.0, 0.3][seed % 4]
    variants = [SVMRegressor(epsilon=epsilon, **params) for params in kernel_settings(X.shape[1])]
    for model in fit_alone_and_together(variants, X, y, weights):
        assert_optimal_regression(model, X, y, weights)


@pytest.mark.parametrize("seed", SEEDS)
def test_classification_is_optimal(seed):
    X, _, y, weights = problem(seed)
    balance = "balanced" if seed % 2 else None
    variants = [SVMClassifier(class_weight=balance, **p) for p in kernel_settings(X.shape[1])]
    for model in fit_alone_and_together(variants, X, y, weights):
        assert_optimal_classes(model, X, y, weights)


@pytest.mark.parametrize(("C", "gamma"), [(100, 0.1), (1e7, 1e-7)])
def test_tables_beyond_one_working_set_and_the_memory_budget_are_optimal(C, gamma):
    X, y, labels, weights = problem(0, 600)
    params = {"C": C, "gamma": gamma / X.shape[1]}
    with config_context(working_memory=1):
        assert_optimal_regression(SVMRegressor(**params).fit(X, y), X, y, weights)
        assert_optimal_classes(SVMClassifier(**params).fit(X, labels), X, labels, weights)


@pytest.mark.parametrize("seed", range(10))
def test_large_c_and_small_gamma_keep_the_coefficients_balanced(seed):
    X, y, _, _ = problem(6 * seed, 300)
    model = SVMRegressor(C=100, gamma=0.1 / X.shape[1]).fit(X, y)
    assert_optimal_regression(model, X, y, np.ones(300))


def test_auto_mpg(reference):
    cars = pd.read_csv(reference / "tables/auto-mpg.data", sep=r"\s+", header=None, na_values="?")
    cells = cars.dropna().iloc[:, :8].to_numpy(float)
    cells = (cells - cells.mean(axis=0)) / cells.std(axis=0)
    for seed in range(20):
        part = np.random.default_rng(seed).permutation(cells)[:318]
        X, y = part[:, 1:], part[:, 0]
        assert_optimal_regression(SVMRegressor(C=100, gamma=0.014).fit(X, y), X, y, np.ones(318))


@pytest.mark.parametrize("kind", [SVMClassifier, SVMRegressor])
def test_coefficients_that_do_not_sum_to_zero_are_never_called_converged(kind, monkeypatch):
    real = dual.improve

    def leaky(kernel, residuals, coefs, *rest):
        steps = real(kernel, residuals, coefs, *rest)
        coefs[coefs.argmax()] *= 1 - 1e-5
        return steps

    monkeypatch.setattr(dual, "improve", leaky)
    monkeypatch.setattr(pairs, "WORKING_SET", 0)  # so that the general solver takes every pair
    X, _, y, _ = problem(0)
    with pytest.warns(ConvergenceWarning):
        assert not kind(C=10, gamma=5, max_iter=5000).fit(X, y).converged_


def one_against_rest(model, features, y, weights):
    """Yield each plane's weights, signed rows and costs."""
    padded = np.c_[features, np.ones(len(y))]
    favoured = model.classes_[-len(model.coef_) :]
    for one, plane in zip(favoured, np.c_[model.coef_, model.intercept_], strict=True):
        signs = np.where(y == one, 1, -1)
        yield plane, signs, padded, model.C * weights * model.class_weight_[y]


def objective(plane, signs, features, costs, power):
    return plane @ plane / 2 + costs @ np.maximum(1 - signs * (features @ plane), 0) ** power


@pytest.mark.parametrize("seed", SEEDS)
def test_the_linear_svm_is_optimal(seed):
    X, _, y, weights = problem(seed)
    X = X * np.geomspace(1, 10 ** (seed % 4), X.shape[1]) + seed % 3 * 10
    variants = [LinearSVMClassifier(C=C) for C in (1e-5, 0.001, 0.01, 0.1, 1, 10, 1e4)]
    for model in fit_alone_and_together(variants, X, y, weights):
        assert model.converged_
        for plane, signs, features, costs in one_against_rest(model, X, y, weights):
            ours, rows = objective(plane, signs, features, costs, 2), signs[:, None] * features
            gradient = plane - 2 * (costs * np.maximum(1 - rows @ plane, 0)) @ rows
            assert gradient @ gradient / 2 <= 1e-5 * ours
            # The dual is a least squares problem with no negative coefficients.
            roots = np.sqrt(2 * costs)
            stacked = np.vstack([rows.T, np.diag(1 / roots)])
            forces = nnls(stacked, np.r_[0 * plane, roots], maxiter=10**5)[0]
            assert ours <= objective(forces @ rows, signs, features, costs, 2) * (1 + 1e-7)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_landmark_svm_is_optimal(seed):
    X, _, y, weights = problem(seed)
    gamma = [0.1, 0.5, 0.001, 20][seed % 4] / X.shape[1]
    variants = [LandmarkSVMClassifier(C=C, gamma=gamma, n_landmarks=30) for C in (0.1, 1, 10, 1e3)]
    for model in fit_alone_and_together(variants, X, y, weights):
        assert model.converged_
        likeness = rbf_kernel(X, model.landmarks_, gamma=gamma)
        for plane, signs, features, costs in one_against_rest(model, likeness, y, weights):
            peer = LinearSVC(loss="hinge", fit_intercept=False, tol=1e-7, max_iter=20_000)
            theirs = fit_peer(peer.set_params(random_state=0), features, signs, costs).coef_[0]
            ours, best = (objective(one, signs, features, costs, 1) for one in (plane, theirs))
            assert ours <= best * (1 + 2e-5)
