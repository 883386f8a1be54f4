"""Fits against known curves, statsmodels, dense algebra and brute force."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, softmax

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.estimators import AdditiveClassifier, AdditiveRegressor
from foldwise.estimators.additive import banded, training


def distance(found, expected):
    return np.sqrt(np.mean((found - expected) ** 2))


def truth(X):
    return np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + (X[:, 3] > 0.3)


def draw(seed, rows=1500, columns=5):
    rng = np.random.default_rng(seed)
    return rng, rng.uniform(-2, 2, (rows, columns))


@pytest.mark.parametrize(("size", "width"), [(1, 1), (9, 1), (4, 6), (40, 5)])
def test_banded_algebra_matches_dense(size, width):
    rng = np.random.default_rng(size)
    places = np.minimum(
        rng.integers(size, size=(99, 1)) + rng.integers(width, size=(99, 4)), size - 1
    )
    factors, dense = rng.normal(size=(99, 4)), np.zeros((99, size))
    np.add.at(dense, (np.arange(99)[:, None], places), factors)
    matrix, bands = dense.T @ dense + np.eye(size), np.zeros((1, size, width))
    bands[0, :, 0] = 1
    banded.add_contrasts(bands[0], places, factors)
    assert banded.factorize(bands) == pytest.approx(np.linalg.slogdet(matrix)[1])
    right, solved = rng.normal(size=(1, size)), np.empty((1, size))
    banded.solve(bands, right, solved, 0)
    np.testing.assert_allclose(solved[0], np.linalg.solve(matrix, right[0]))
    expected = np.diag(dense @ np.linalg.solve(matrix, dense.T))
    np.testing.assert_allclose(banded.contrast_variances(bands, places, factors), expected)


@pytest.mark.parametrize("seed", range(3))
def test_finds_a_wave_a_step_and_a_product(seed):
    (rng, X), new = draw(seed), draw(9)[1]
    model = AdditiveRegressor().fit(X, truth(X) + rng.normal(0, 0.5, len(X)))
    assert set(model.term_names_[:3]) == {"x0", "x3", "x1 & x2"}
    assert distance(model.predict(new), truth(new)) < 0.16


@pytest.mark.parametrize("family", ["Gaussian", "Binomial", "Poisson"])
def test_a_linear_truth_gives_about_the_glm(family):
    rng, X = draw(0, 3000, 3)
    scores, exposure = 0.3 + X @ [0.8, -0.5, 0.2], rng.uniform(0.5, 3, len(X))
    given = {"exposure": exposure} if family == "Poisson" else {}
    model, y = {
        "Gaussian": (AdditiveRegressor(), rng.normal(scores)),
        "Binomial": (AdditiveClassifier(), rng.binomial(1, expit(scores))),
        "Poisson": (AdditiveRegressor("poisson"), rng.poisson(np.exp(scores) * exposure)),
    }[family]
    model.set_params(pairs=0).fit(X, y, **given)
    glm = sm.GLM(y, sm.add_constant(X), getattr(sm.families, family)(), **given).fit()
    found = model.intercept_ + model.term_scores(X).sum(axis=1)
    assert distance(found, sm.add_constant(X) @ glm.params) < 0.08
    if given:
        assert model.predict(X, exposure).sum() == pytest.approx(y.sum(), rel=1e-3)


@pytest.mark.parametrize("classes", [4, 35])
def test_many_classes_get_their_true_probabilities(classes):
    rng, X = draw(0, 3000, 2)
    chances = softmax(
        np.column_stack([X[:, 0], X[:, 1] ** 2 / 2]) @ rng.normal(size=(2, classes)), 1
    )
    y = (rng.random((len(X), 1)) > chances.cumsum(axis=1)).sum(axis=1)
    model = AdditiveClassifier().fit(X, y)
    assert np.abs(model.predict_proba(X) - chances[:, model.classes_]).sum(axis=1).mean() < 0.2


def test_a_wide_table_keeps_the_columns_that_matter():
    rng, X = draw(0, 300, 600)
    model = AdditiveRegressor(pairs=0).fit(X, X[:, 7] + X[:, 500] ** 2 + rng.normal(0, 0.5, 300))
    assert set(model.term_names_[:2]) == {"x7", "x500"}
    assert len(model.term_names_) < 10


def test_a_long_table_is_fitted_on_all_its_rows(monkeypatch):
    monkeypatch.setattr(training, "SAMPLE_ROWS", 500)
    rng, X = draw(0, 10_000)
    model = AdditiveRegressor().fit(X, truth(X) + rng.normal(0, 0.5, len(X)))
    assert distance(model.predict(X), truth(X)) < 0.1


@pytest.mark.parametrize(("groups", "size"), [(60, 20), (300, 4)])
def test_a_split_by_group_stops_curves_from_learning_the_groups(groups, size):
    def sample(rng):
        group = np.repeat(np.arange(groups), size)
        X = np.column_stack([rng.normal(size=(groups, 3))[group], rng.normal(size=len(group))])
        mean = X[:, 0] + np.sin(3 * X[:, 3])
        return X, mean + rng.normal(size=groups)[group] + rng.normal(0, 0.5, len(X)), mean

    errors = []
    for rng in map(np.random.default_rng, range(3)):
        (X, y, _), (new, _, mean) = sample(rng), sample(rng)
        for split in (None, np.split(np.arange(len(y)), [960])):
            model = AdditiveRegressor().fit(X, y, validation_split=split)
            errors.append(distance(model.predict(new), mean))
    assert np.mean(errors[1::2]) < 0.7 * np.mean(errors[::2])


@pytest.mark.parametrize("seed", range(4))
def test_monotone_holds_whatever_the_other_columns_are(seed):
    rng, X = draw(seed, 600, 3)
    X = pd.DataFrame(X, columns=["up", "down", "free"]).assign(town=rng.choice(list("pqr"), 600))
    y = np.sin(3 * X.up) + X.up * (X.free + 1) - X.down * (X.up + 2 * (X.town == "q"))
    X.loc[rng.random(600) < 0.1, "up"] = np.nan
    kind, y = (AdditiveClassifier, y > 0) if seed % 2 else (AdditiveRegressor, y)
    model = kind(monotonic_cst={"up": 1, "down": "decreasing"}).fit(X, y)
    assert any("&" in name and "up" in name for name in model.term_names_)
    rows = X[:60].apply(lambda cells: rng.permutation(cells.to_numpy()))
    rows.loc[:5, "town"], rows.loc[4:9, "free"] = "new", np.nan
    for column, sign in (("up", 1), ("down", -1)):
        grid = rows.loc[rows.index.repeat(300)].assign(
            **{column: np.tile(np.linspace(-3, 3, 300), 60)}
        )
        scores = model.term_scores(grid).sum(axis=1).reshape(60, 300)
        assert (sign * np.diff(scores)).min() > -1e-12
        assert (sign * (scores[:, -1] - scores[:, 0])).mean() > 0.5


@pytest.mark.parametrize(
    ("monotone", "classes", "message"),
    [
        ({"wage": 1}, 2, "no column"),
        ({"town": 1}, 2, "is a category"),
        ({"age": "up"}, 2, "Use 1 or 'increasing'"),
        ({"age": 1}, 3, "needs two classes"),
    ],
)
def test_monotone_mistakes_are_named(monotone, classes, message):
    X = pd.DataFrame({"age": range(6), "town": list("pqpqpq")})
    with pytest.raises(FoldwiseError, match=message):
        AdditiveClassifier(monotonic_cst=monotone).fit(X, np.arange(6) % classes)


def test_summary_and_accounts_are_in_the_users_units():
    rng, X = draw(0, 800, 4)
    y = truth(X) + rng.normal(0, 0.2, len(X))
    X[:80, 0] = np.nan
    model = AdditiveRegressor().fit(X, y)
    naming = Naming(list("abcd"), center=np.full(4, 5.0), scale=np.full(4, 2.0), offset=7, unit=10)
    terms = json.loads(json.dumps(model.summarize(X, y, naming, True)["terms"], allow_nan=False))
    importances = 10 * np.abs(model.term_scores(X)).mean(axis=0)
    np.testing.assert_allclose([term["importance"] for term in terms], importances, rtol=1e-4)
    for number, term in enumerate(terms):
        grid = np.meshgrid(*(axis["values"] for axis in term["axes"]), indexing="ij")
        rows = np.zeros((grid[0].size, 4))
        for axis, values in zip(term["axes"], grid, strict=True):
            rows[:, "abcd".index(axis["name"])] = (values.ravel() - 5) / 2
            assert len(axis["share"]) == len(axis["values"]) <= 64
            assert sum(axis["share"]) == pytest.approx(0.9 if axis["name"] == "a" else 1)
        expected = 10 * model.term_scores(rows)[:, number].reshape(grid[0].shape)
        np.testing.assert_allclose(term["scores"], expected, atol=1e-6)
        assert (term["missing"] is not None) == (term["columns"] == ["a"])
    row = np.array([[0.0, 1.5, -1.5, 1.0]])
    account = model.explain(row, naming)[0]
    assert account.startswith(f"{7 + 10 * model.predict(row)[0]:.4g} = intercept")
    assert "(b: 8 & c: 2)" in account


@pytest.mark.parametrize(("cuts", "odds"), [([0], "of B"), ([-1, 1], "against B")])
def test_accounts_name_the_class(cuts, odds):
    rng, X = draw(0, 400, 1)
    X = pd.DataFrame({"x": X[:, 0], "town": rng.choice(["p", "q"], 400)})
    y = np.digitize(X.x + rng.normal(0, 0.5, 400), cuts)
    model, naming = AdditiveClassifier().fit(X, y), Naming(classes=list("ABC")[: len(cuts) + 1])
    row = pd.DataFrame({"x": [-1.5], "town": ["p"]})
    chances = model.predict_proba(row)[0]
    value = np.log(chances[0] / chances[1]) * (1 if len(cuts) > 1 else -1)
    expected = f"A (p = {chances[0]:.3f}): log odds {odds} {value:.4g} = intercept"
    assert model.explain(row, naming)[0].startswith(expected)
    town = next(t for t in model.summarize(X, y, naming, True)["terms"] if t["columns"] == ["town"])
    assert town["axes"][0]["values"] == ["p", "q"]
    assert np.shape(town["scores"]) == ((2, 3) if len(cuts) > 1 else (2,))
