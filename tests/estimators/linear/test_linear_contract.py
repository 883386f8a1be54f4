"""scikit-learn's contract, shared work, memory budgets and saving."""

import tracemalloc
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldwise.core.errors import FoldwiseError
from foldwise.core.sharing import SharesWork
from foldwise.estimators import CountRegressor, LeastSquaresRegressor, LogisticClassifier
from foldwise.estimators.linear import base, blocks, squares
from foldwise.estimators.linear.cost import Cost

SWEEPS = [
    (LeastSquaresRegressor(), {"degree": [3, 1, 2], "alpha": [0.1, 0, 5], "l1_ratio": [0, 0.9]}),
    (LogisticClassifier(), {"C": [1, np.inf, 0.01, 100], "l1_ratio": [0, 1]}),
    (LogisticClassifier(multi_class="ovr", degree=2), {"C": [1, 0.01, 100]}),
    (CountRegressor(degree=2), {"alpha": [0.1, 0, 5], "l1_ratio": [0, 0.5]}),
    (CountRegressor("negative_binomial"), {"alpha": [0.1, 0, 5], "l1_ratio": [0, 1]}),
]


def tied(n_rows, seed=0):
    random = np.random.default_rng(seed)
    X = np.column_stack([random.integers(0, 4, (n_rows, 3)), random.random((n_rows, 3)) < 0.4])
    y = np.minimum(random.poisson(np.exp(X[:, 0] / 3 - X[:, 3]) * random.gamma(1, 1, n_rows)), 3)
    return pd.DataFrame(X, columns=list("abcdef")), y


def fit_sweep(model, grid, X, y):
    variants = [clone(model).set_params(**settings) for settings in ParameterGrid(grid)]
    type(model).fit_together(variants, X, y)
    return variants


def output(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


def spy(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


# Some checks fit counts on tiny tables whose zeros are separable, which rightly warns.
@pytest.mark.filterwarnings("ignore:Some rows with a count of zero")
@parametrize_with_checks(
    [
        LeastSquaresRegressor(),
        LeastSquaresRegressor(degree=2, alpha=0.01, l1_ratio=0.5),
        LogisticClassifier(),
        LogisticClassifier(multi_class="ovr", l1_ratio=0.5),
        CountRegressor(),
        CountRegressor("negative_binomial"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("n_rows", "tolerance"), [(200, 1e-7), (3000, 1e-6), (12_000, 2e-5)])
@pytest.mark.parametrize(("model", "grid"), SWEEPS, ids=str)
def test_a_variant_does_not_depend_on_its_siblings(model, grid, n_rows, tolerance):
    (X, y), (new, _) = tied(n_rows), tied(50, seed=1)
    assert isinstance(model, SharesWork)
    assert set(grid) <= set(model.shared_parameters())
    for variant in fit_sweep(model, grid, X, y):
        alone = clone(variant).fit(X, y)
        assert_allclose(output(variant, new), output(alone, new), atol=tolerance)


def test_least_squares_factorises_and_expands_once():
    X, y = tied(200)
    with spy(squares, "triangulate") as factorised, spy(base, "expand") as expanded:
        for variant in fit_sweep(*SWEEPS[0], X, y):
            variant.predict(X)
    assert (factorised.call_count, expanded.call_count) == (1, 1)


@pytest.mark.parametrize(
    ("model", "name"), [(LogisticClassifier(), "C"), (CountRegressor(), "alpha")]
)
def test_a_path_takes_few_passes_over_the_rows(model, name):
    X, y = tied(20_000)
    with spy(Cost, "at") as costs, spy(Cost, "hessian") as hessians:
        fit_sweep(model, {name: np.geomspace(1e-4, 100, 20)}, X, y > 0)
    assert costs.call_count <= 50
    assert hessians.call_count <= 6


def test_many_classes_take_few_passes_and_no_whole_hessian():
    random, y = np.random.default_rng(0), np.arange(1200) % 120
    X = 0.4 * random.normal(size=(120, 20))[y] + random.normal(size=(1200, 20))
    with spy(Cost, "at") as costs, spy(Cost, "hessian") as hessians:
        variants = fit_sweep(LogisticClassifier(), {"C": np.geomspace(1e-3, 1e3, 7)}, X, y)
    assert all(variant.converged_ for variant in variants)
    assert costs.call_count <= 100
    assert not hessians.called


def test_the_lasso_on_many_classes_needs_memory_only_for_the_coefficients_in_play():
    random, y = np.random.default_rng(0), np.arange(400) % 40
    X = 3 * np.eye(40, 200)[y] + random.normal(size=(400, 200))
    tracemalloc.start()
    model = LogisticClassifier(C=0.1, l1_ratio=1).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.score(X, y) > 0.6
    assert peak < 10e6


@pytest.mark.parametrize("model", [LeastSquaresRegressor(), LogisticClassifier(), CountRegressor()])
def test_a_clean_array_is_predicted_without_scikit_learns_checks(model):
    X, y = tied(50)
    X = X.to_numpy(float)
    expected = output(model.fit(X, y), X[:1].tolist())
    with spy(base, "validate_data") as checks:
        assert_array_equal(output(model, X[:1]), expected)
    assert not checks.called


def test_a_sibling_refitted_alone_forgets_the_others():
    X, y = tied(200)
    variant = fit_sweep(*SWEEPS[0], X, y)[0]
    variant.predict(X)
    assert_allclose(
        variant.fit(X[:99], y[:99]).predict(X), clone(variant).fit(X[:99], y[:99]).predict(X)
    )


@pytest.mark.parametrize(("model", "grid"), SWEEPS, ids=str)
def test_terms_past_the_memory_budget_give_the_same_fit(model, grid, monkeypatch):
    X, y = tied(2500)
    expected = [output(variant, X) for variant in fit_sweep(model, grid, X, y)]
    monkeypatch.setattr(blocks, "KEPT_CELLS", 0)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    assert_allclose([output(v, X) for v in fit_sweep(model, grid, X, y)], expected, atol=1e-6)


@pytest.mark.parametrize(("model", "grid"), SWEEPS, ids=str)
def test_skops_round_trip_trusts_only_the_estimator(model, grid):
    X, y = tied(200)
    trusted = [f"{type(model).__module__}.{type(model).__name__}"]
    for variant in fit_sweep(model, grid, X, y)[::3]:
        loaded = skops.io.loads(skops.io.dumps(variant), trusted=trusted)
        assert_allclose(output(loaded, X), output(variant, X), rtol=1e-12, atol=1e-12)
        pd.testing.assert_frame_equal(loaded.coefficient_table(), variant.coefficient_table())


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("model", "grid"), SWEEPS, ids=str)
def test_columns_of_zeros_get_no_weight(model, grid, intercept):
    model, y = clone(model).set_params(fit_intercept=intercept), tied(30)[1]
    for variant in fit_sweep(model, grid, np.zeros((30, 2)), y):
        assert_array_equal(variant.coef_, 0)
        assert np.isfinite(variant.coefficient_table()["estimate"]).all()


@pytest.mark.parametrize("model", [LeastSquaresRegressor(), LogisticClassifier(), CountRegressor()])
def test_terms_that_overflow_are_refused(model):
    X, y = tied(30)
    with pytest.raises(FoldwiseError, match="Rescale"):
        model.set_params(degree=2).fit(X * 1e200, y)
