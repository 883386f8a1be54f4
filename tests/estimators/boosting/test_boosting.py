import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.estimators import BoostingClassifier, BoostingRegressor

RANDOM = {"subsample": 0.7, "max_features": 0.6, "max_features_per_tree": 0.8, "extra_trees": True}


@parametrize_with_checks([BoostingClassifier(), BoostingRegressor()])
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("loss", ["squared_error", "poisson", "gamma", "log_loss"])
def test_weights_count_as_repeats_where_no_rule_counts_rows(loss):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(0, 5, (400, 3)), rng.integers(0, 4, 400)
    y = 1 + rng.poisson(1 + X[:, 0] * X[:, 1] / 4)
    kind, y = (BoostingClassifier, y > 2) if loss == "log_loss" else (BoostingRegressor, y)
    model = kind(loss, max_iter=20, max_leaf_nodes=4, min_samples_leaf=1, l2_regularization=3)
    weighted = clone(model).fit(X, y, weights)._scores(X)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights))._scores(X)
    assert np.ptp(repeated) > 0.5
    np.testing.assert_allclose(weighted, repeated, atol=1e-5)


@pytest.mark.parametrize("split", [None, (np.arange(300), np.arange(300, 400))])
def test_variants_fitted_together_equal_lone_fits(mixed, split):
    (X, y), (new, _) = mixed(400), mixed(50, 1)
    y = np.digitize(y, [0, 1])
    variants = [
        BoostingClassifier(
            max_iter=rounds, min_samples_leaf=least, learning_rate=0.5, n_iter_no_change=3, **RANDOM
        )
        for rounds in (40, 1, 7)
        for least in (3, 100)  # some rounds find no split with 100
    ]
    BoostingClassifier.fit_together(variants, X, y, validation_split=split)
    for variant in variants:
        alone = clone(variant).fit(X, y, validation_split=split)
        restored = pickle.loads(pickle.dumps(variant))
        restored.check_state()
        np.testing.assert_equal(restored.__getstate__(), alone.__getstate__())
        variant.decision_function(new)[:] = 0
        for model in (variant, restored):
            np.testing.assert_array_equal(model.predict_proba(new), alone.predict_proba(new))


def test_a_seed_fixes_the_model_on_any_thread_and_nothing_is_printed(mixed, capfd):
    X, y = mixed(300)

    def predictions(seed):
        return BoostingRegressor(max_iter=20, random_state=seed, **RANDOM).fit(X, y).predict(X)

    with ThreadPoolExecutor(2) as pool:
        same, other = pool.map(predictions, [0, 1])
    np.testing.assert_array_equal(same, predictions(0))
    assert not np.allclose(same, other)
    assert capfd.readouterr() == ("", "")


def test_early_stopping_keeps_the_best_round(mixed):
    X, y = mixed(500)
    y, train, held = y > 0.3, np.arange(150, 500), np.arange(150)
    model = BoostingClassifier(max_iter=500, learning_rate=0.3, n_iter_no_change=5)
    model.fit(X, y, validation_split=(train, held))
    assert model.n_iter_ == model.validation_loss_.argmin() + 1 == len(model.validation_loss_) - 5
    chances = model.predict_proba(X.iloc[held])
    assert log_loss(y[held], chances) == pytest.approx(model.validation_loss_.min())
    facts = model.summarize(X, y, Naming(), detailed=True)["facts"]
    assert facts["rounds"] == model.n_iter_


def test_no_tree_learns_from_held_rows(mixed):
    X, y = mixed(400)
    split, model = (
        (np.arange(300), np.arange(300, 400)),
        BoostingRegressor(max_iter=1, linear_start=True),
    )
    expected = clone(model).fit(X, y, validation_split=split).predict(X)
    y[300:] = y[:299:-1]
    np.testing.assert_allclose(model.fit(X, y, validation_split=split).predict(X), expected)


def test_early_stopping_needs_a_split_or_a_request(mixed):
    X, y = mixed(300)
    model, split = BoostingRegressor(learning_rate=1, max_iter=60), (range(200), range(200, 300))
    assert model.fit(X, y).n_iter_ == 60
    assert model.set_params(early_stopping=False).fit(X, y, validation_split=split).n_iter_ == 60
    assert model.set_params(early_stopping=True).fit(X, y).n_iter_ < 60


def test_a_split_skips_rows_without_weight(mixed):
    X, y = mixed(400)
    weights, split = np.arange(400) % 2, (np.arange(300), np.arange(300, 400))
    model = BoostingRegressor(max_iter=20)
    found = clone(model).fit(X, y, weights, validation_split=split).predict(X)
    model.fit(X[1::2], y[1::2], validation_split=(np.arange(150), np.arange(150, 200)))
    np.testing.assert_array_equal(found, model.predict(X))


def test_exposure_is_an_offset():
    rng = np.random.default_rng(0)
    group, years = rng.integers(0, 3, 600), rng.uniform(0.1, 9, 600)
    counts = rng.poisson(np.array([0.1, 1, 30])[group] * years)
    model = BoostingRegressor("poisson", max_iter=200, min_samples_leaf=1)
    model.fit(group[:, None], counts, exposure=years)
    rates = np.bincount(group, counts) / np.bincount(group, years)
    np.testing.assert_allclose(model.predict([[0], [1], [2]]), rates, rtol=1e-4)
    np.testing.assert_allclose(model.predict([[1], [1]], [0, 3]), [0, 3 * rates[1]], rtol=1e-4)


def test_absolute_error_finds_medians():
    group, y = np.arange(202) % 2, np.random.default_rng(0).exponential(size=202)
    y += 5 * group
    model = BoostingRegressor("absolute_error").fit(group[:, None], y)
    expected = [np.median(y[::2]), np.median(y[1::2])]
    np.testing.assert_allclose(model.predict([[0], [1]]), expected, atol=0.02)


@pytest.mark.parametrize(("offset", "unit"), [(1e10, 1), (0, 2.0**-200), (0, 2.0**200)])
def test_the_targets_units_do_not_matter(mixed, offset, unit):
    X, y = mixed(300)
    model = BoostingRegressor(max_iter=10, max_leaf_nodes=4, linear_start=True)
    found = (clone(model).fit(X, offset + unit * y).predict(X) - offset) / unit
    np.testing.assert_allclose(found, model.fit(X, y).predict(X), atol=1e-4)


def test_the_linear_start_is_a_bounded_ridge_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4)) * [1, 1e3, 1e-3, 1] + [0, 1e6, 0, 0]
    y = X @ [3, 2e-3, -1e3, 0] + 0.1 * rng.normal(size=300)
    X[::9, 3] = np.nan
    model = BoostingRegressor(linear_start=True, min_samples_leaf=300).fit(X, y)  # no tree
    peer = make_pipeline(SimpleImputer(), StandardScaler(), Ridge(3)).fit(X, y)
    np.testing.assert_allclose(model.predict(X), peer.predict(X), atol=1e-4)
    assert model.predict([[1e9, 1e9, -1e9, 0]]) < y.max() + 3 * np.ptp(y)
    model.set_params(min_samples_leaf=20)
    new = rng.normal(size=(300, 4)) * [1, 1e3, 1e-3, 1] + [0, 1e6, 0, 0]
    assert np.std(model.fit(X, y).predict(new) - new @ [3, 2e-3, -1e3, 0]) < 0.3


def test_the_linear_start_leaves_monotone_columns_to_the_trees():
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = BoostingRegressor(linear_start=True, monotonic_cst={0: -1}).fit(X, X.sum(axis=1))
    assert np.diff(model.predict(np.c_[np.linspace(-2, 2, 50), np.zeros(50)])).max() <= 0


def test_a_first_gap_is_read_as_the_median_and_a_new_category_as_a_gap(mixed):
    X, y = mixed(401)
    X["step"] += 2000
    model = BoostingRegressor(max_iter=20).fit(X, y)
    found = model.predict(X.assign(step=np.nan, few="never seen"))
    expected = model.predict(X.assign(step=X["step"].median(), few=None))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("X", [[[1.0]], [[1.0]] * 50, [[np.nan]] * 50])
def test_with_nothing_to_split_it_predicts_the_mean(X):
    y = np.arange(len(X)) + 3
    model = BoostingRegressor(max_leaf_nodes=None, linear_start=True).fit(X, y)
    model.check_state()
    assert model.predict([[7.0]]) == pytest.approx(y.mean())


@pytest.mark.parametrize("settings", [{}, RANDOM | {"path_smoothing": 5}])
def test_monotone_columns_hold_for_every_row(mixed, settings):
    X, y = mixed(500)
    wavy, grid = X.columns[0], np.linspace(-3, 3, 40)
    monotone = {wavy: "increasing", "高度": -1}
    model = BoostingClassifier(max_iter=40, monotonic_cst=monotone, **settings).fit(X, y > 0.3)
    for column, sign in ((wavy, 1), ("高度", -1)):
        rows = X.iloc[np.arange(100).repeat(40)].assign(**{column: np.tile(grid, 100)})
        rises = sign * np.diff(model.predict_proba(rows)[:, 1].reshape(100, 40))
        assert rises.min() >= 0
        assert rises.max() > 0 or sign < 0


@pytest.mark.parametrize(
    ("model", "extras", "message"),
    [
        (BoostingRegressor(monotonic_cst={"stepp": 1}), {}, "'stepp'"),
        (BoostingRegressor(monotonic_cst={"few": 1}), {}, "categor"),
        (BoostingRegressor(monotonic_cst={"step": "up"}), {}, "increasing"),
        (BoostingClassifier(monotonic_cst={"step": 1}), {}, "two classes"),
        (BoostingRegressor("poisson"), {}, "0 or more"),
        (BoostingRegressor(), {"exposure": np.ones(60)}, "loss='poisson'"),
        (BoostingRegressor(), {"validation_split": ([0, 1], [60])}, "below 60"),
        (BoostingRegressor(), {"validation_split": ([0, 1], [1])}, "in both"),
        (BoostingRegressor(early_stopping=True, validation_fraction=0.01), {}, "too few"),
    ],
)
def test_mistakes_are_named(mixed, model, extras, message):
    with pytest.raises(FoldwiseError, match=message):
        model.fit(mixed(60)[0], np.arange(60) % 3 - 1, **extras)


def test_damaged_arrays_are_refused_or_harmless(mixed):
    X, y = mixed(400)
    model = BoostingRegressor(max_iter=4, category_smoothing=1, linear_start=True).fit(X, y)
    for name, array in model.ensemble_.items():
        for wrong in (array[None], None, *([array[:-1]] if name != "slopes" else [])):
            damaged = copy.deepcopy(model)
            damaged.ensemble_[name] = wrong
            with pytest.raises(ValueError, match="damaged"):
                damaged.check_state()
    for value in (-1, 30_000):
        for name, field in (("splits", "column"), ("splits", "words"), ("slopes", "column")):
            damaged = copy.deepcopy(model)
            damaged.ensemble_[name][field][0] = value
            with pytest.raises(ValueError, match="damaged"):
                damaged.check_state()
        damaged = copy.deepcopy(model)
        damaged.ensemble_["splits"]["leaf"] = value  # no row is in such a leaf, so none moves
        damaged.check_state()
        assert np.isfinite(damaged.predict(X)).all()


def test_a_saved_model_is_plain_data_and_predicts_without_lightgbm():
    X = pd.DataFrame({"x": range(60)})
    model = BoostingRegressor().fit(X, X.x)
    saved = pickle.dumps((model, X, model.predict(X)))
    assert b"CompiledTrees" not in saved
    code = (
        "import pickle, sys; model, X, expected = pickle.load(sys.stdin.buffer);"
        "assert (model.predict(X) == expected).all() and 'lightgbm' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], input=saved, check=True)
