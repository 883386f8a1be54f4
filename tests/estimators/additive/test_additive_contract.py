"""scikit-learn's contract, shared work, input and saving."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldwise.core.describing import Describes
from foldwise.core.errors import FoldwiseError
from foldwise.core.sharing import SharesWork
from foldwise.estimators import AdditiveClassifier, AdditiveRegressor
from foldwise.estimators.additive import training


def mixed(seed=0, rows=500):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    X["count"] = rng.poisson(2, rows)
    X["town"] = pd.Categorical(rng.choice(list("pqrs"), rows), list("pqrsz"))
    X["flag"] = rng.random(rows) < 0.3
    y = np.sin(2 * X.a) + X.a * X.b + X.c * (X.town == "q") + X.flag * X["count"]
    X.loc[rng.random(rows) < 0.1, "b"] = np.nan
    return X, y.to_numpy() + rng.normal(0, 0.3, rows)


TASKS = {
    "numbers": (AdditiveRegressor(), lambda y: y, "predict"),
    "counts": (AdditiveRegressor(loss="poisson"), lambda y: np.exp(y / 2).round(), "predict"),
    "two": (AdditiveClassifier(), lambda y: y > 0.5, "predict_proba"),
    "three": (AdditiveClassifier(), lambda y: np.digitize(y, [0, 1]), "predict_proba"),
}
every_task = pytest.mark.parametrize(("model", "target", "method"), TASKS.values(), ids=TASKS)


@pytest.fixture(scope="module")
def fitted():
    return AdditiveRegressor().fit(*mixed())


@parametrize_with_checks([AdditiveClassifier(), AdditiveRegressor(), AdditiveRegressor("poisson")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_task
def test_variants_equal_lone_fits(model, target, method):
    (X, y), new = mixed(), mixed(1)[0]
    variants = [clone(model).set_params(pairs=pairs) for pairs in (12, 0, 2, 30)]
    split = np.arange(400), np.arange(400, 500)
    model.fit_together(variants, X, target(y), validation_split=split)
    assert isinstance(model, SharesWork)
    for variant in variants:
        alone = clone(variant).fit(X, target(y), validation_split=split)
        np.testing.assert_array_equal(getattr(variant, method)(new), getattr(alone, method)(new))
        assert sum("&" in name for name in variant.term_names_) <= variant.pairs


@every_task
def test_weights_count_as_repeated_rows(model, target, method):
    (X, y), new = mixed(), mixed(1)[0]
    times = np.random.default_rng(0).integers(0, 3, len(y))
    rows = np.repeat(np.arange(len(y)), times)
    weighted = clone(model).fit(X, target(y), sample_weight=times)
    repeated = clone(model).fit(X.iloc[rows], target(y)[rows])
    found, expected = getattr(weighted, method)(new), getattr(repeated, method)(new)
    np.testing.assert_allclose(found, expected, rtol=0.02, atol=0.02)


@every_task
def test_terms_sum_to_the_score_and_average_zero(model, target, method):
    X, y = mixed()
    model = clone(model).fit(X, target(y))
    scores = model.term_scores(X)
    expected = model.decision_function(X) if method == "predict_proba" else model.predict(X)
    if getattr(model, "loss", "") == "poisson":
        expected = np.log(expected)
    assert scores.shape[1] == len(model.term_names_)
    assert model.converged_
    np.testing.assert_allclose(model.intercept_ + scores.sum(axis=1), expected, atol=1e-12)
    np.testing.assert_allclose(scores.mean(axis=0), 0, atol=1e-6)


def test_stored_tables_give_the_scores_of_the_fit(monkeypatch):
    fits, finish = [], training.Backfitting.finish
    monkeypatch.setattr(
        training.Backfitting, "finish", lambda *a: fits.append(finish(*a)) or fits[0]
    )
    X, y = mixed()
    found = AdditiveRegressor().fit(X, y).predict(X)
    np.testing.assert_allclose(found, fits[0][0].scores[0] * y.std() + y.mean(), atol=1e-5)


@pytest.mark.parametrize(
    ("column", "cell"),
    [("town", "new"), ("town", "z"), ("town", None), ("a", np.nan), ("flag", None)],
)
def test_what_training_never_saw_counts_as_average(fitted, column, cell):
    X = mixed(1, 20)[0].assign(**{column: cell})
    touched = [column in name.split(" & ") for name in fitted.term_names_]
    assert sum(touched) > 1
    assert not fitted.term_scores(X)[:, touched].any()


def test_curves_stay_flat_outside_the_training_range(fitted):
    X = mixed()[0]
    for edge, beyond in ((X.a.max(), 1e300), (X.a.min(), -1e300)):
        np.testing.assert_array_equal(
            fitted.predict(X.assign(a=beyond)), fitted.predict(X.assign(a=edge))
        )


def test_a_row_scores_alike_alone_and_among_many(fitted):
    X = mixed(2, 1200)[0]
    alone = [fitted.predict(X.iloc[[row]])[0] for row in (0, 511, 512, 1199)]
    np.testing.assert_array_equal(alone, fitted.predict(X)[[0, 511, 512, 1199]])


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_change_nothing(scale):
    X, y = mixed(rows=150)
    model = AdditiveRegressor(pairs=0)
    expected = model.fit(X, y).predict(X)
    X["a"] *= scale
    np.testing.assert_allclose(model.fit(X, y * scale).predict(X) / scale, expected, atol=1e-3)


def test_columns_and_targets_with_nothing_to_learn():
    X, y = mixed(rows=200)
    odd = X.assign(empty=np.nan, same=1.0, none=pd.Categorical([None] * 200))
    model = AdditiveRegressor().fit(odd, y)
    np.testing.assert_array_equal(model.predict(odd), AdditiveRegressor().fit(X, y).predict(X))
    np.testing.assert_allclose(model.fit(X, np.full(200, 0.1)).predict(X), 0.1)
    flat = odd[["empty", "same"]]
    np.testing.assert_allclose(model.fit(flat, y).predict(flat), y.mean())
    assert model.term_scores(flat).shape == (200, 0)
    assert model.explain(flat[:1]) == [f"{y.mean():.4g} = intercept {y.mean():.4g}"]


def is_plain(value):
    if isinstance(value, dict):
        return all(map(is_plain, value.values()))
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return value is None or type(value) in (bool, int, float, str, np.ndarray)


def test_the_saved_state_is_plain_and_predicts(fitted):
    assert isinstance(fitted, Describes)
    assert is_plain(fitted.__getstate__())
    X = mixed(1)[0]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))


def first_layer(model):
    return model.terms_[0]["layers"][0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda m: m.terms_[0].update(columns=[99]),
        lambda m: m.terms_[0].update(columns=[-1]),
        lambda m: m.terms_[0].pop("layers"),
        lambda m: first_layer(m).update(scores=first_layer(m)["scores"][:1]),
        lambda m: first_layer(m)["nodes"][0].fill(np.nan),
        lambda m: first_layer(m)["nodes"][0].fill(-1),
        lambda m: m.knots_.__setitem__(0, m.knots_[0][::-1]),
        lambda m: m.knots_.__setitem__(0, m.knots_[0][1:]),
        lambda m: m.knots_.pop(),
        lambda m: setattr(m, "intercept_", np.zeros(3)),
    ],
)
def test_a_damaged_state_is_refused(fitted, damage):
    model = copy.deepcopy(fitted)
    damage(model)
    with pytest.raises(ValueError, match="damaged"):
        model.check_state()


@pytest.mark.parametrize(
    ("loss", "change", "message"),
    [
        ("squared_error", {"exposure": np.ones(50)}, "Set loss='poisson'"),
        ("poisson", {"exposure": np.zeros(50)}, "Exposure must be a positive"),
        ("poisson", {"y": -np.ones(50)}, "cannot be negative"),
        ("poisson", {"y": np.zeros(50)}, "Every count is zero"),
        ("poisson", {"validation_split": ([0, 1], [50])}, "positions among the 50 rows"),
        ("poisson", {"validation_split": ([0, 1], [1, 2])}, "both sides"),
    ],
)
def test_bad_input_names_its_cause(loss, change, message):
    X, y = mixed(rows=50)
    with pytest.raises(FoldwiseError, match=message):
        AdditiveRegressor(loss).fit(**{"X": X, "y": np.abs(y)} | change)
