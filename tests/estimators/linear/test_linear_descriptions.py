"""Coefficient tables and explanations."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.preprocessing import PolynomialFeatures

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.estimators import CountRegressor, LeastSquaresRegressor, LogisticClassifier

RANDOM = np.random.default_rng(0)
RAW = np.column_stack([RANDOM.normal(40, 9, 400), RANDOM.normal(3, 0.5, 400)])
COUNTS = RANDOM.poisson(np.exp(RAW @ [0.03, -0.3]))
NAMING = Naming(["age", "价格"], center=RAW.mean(axis=0), scale=RAW.std(axis=0))
SCALED = (RAW - NAMING.center) / NAMING.scale
STATISTICS = ["estimate", "std_error", "low", "high", "p_value"]


def log_odds(model, X):
    logs = model.predict_log_proba(X)
    return np.diff(logs if logs.shape[1] == 2 else np.sort(logs))[:, -1]


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(
    ("model", "peer", "y"),
    [
        (LeastSquaresRegressor(), sm.OLS, COUNTS),
        (LogisticClassifier(C=np.inf), sm.Logit, COUNTS > 1),
        (CountRegressor(), sm.Poisson, COUNTS),
    ],
)
def test_table_is_that_of_statsmodels_on_the_raw_columns(model, peer, y, degree):
    table = clone(model).set_params(degree=degree).fit(SCALED, y).coefficient_table(NAMING, 0.9)
    fit = peer(y, PolynomialFeatures(degree).fit_transform(RAW)).fit(disp=False)
    expected = np.column_stack([fit.params, fit.bse, fit.conf_int(0.1), fit.pvalues])
    assert_allclose(table[STATISTICS], expected, rtol=1e-5)
    terms = ["intercept", "age", "价格", "age^2", "age × 价格", "价格^2"]
    assert table["term"].tolist() == terms[: len(fit.params)]
    if peer is not sm.OLS:
        ratio = "odds_ratio" if peer is sm.Logit else "rate_ratio"
        ratios = table[[ratio, "ratio_low", "ratio_high"]]
        assert_allclose(ratios, np.exp(expected[:, [0, 2, 3]]), rtol=1e-5)


def test_multinomial_table_sets_each_class_against_the_first():
    y = np.minimum(COUNTS, 2)
    naming = Naming(classes=["none", "one", "more"])
    table = LogisticClassifier(C=np.inf).fit(RAW, y).coefficient_table(naming)
    fit = sm.MNLogit(y, sm.add_constant(RAW)).fit(disp=False)
    assert table["class"].tolist() == ["one"] * 3 + ["more"] * 3
    assert_allclose(table["estimate"], fit.params.T.ravel(), rtol=1e-6)
    assert_allclose(table["std_error"], fit.bse.T.ravel(), rtol=1e-6)
    assert "against none" in table.attrs["note"]


def test_one_vs_rest_table_stacks_the_binary_fits():
    y = np.minimum(COUNTS, 2)
    table = LogisticClassifier(C=np.inf, multi_class="ovr").fit(RAW, y).coefficient_table()
    errors = [sm.Logit(y == k, sm.add_constant(RAW)).fit(disp=False).bse for k in range(3)]
    assert_allclose(table["std_error"], np.ravel(errors), rtol=1e-6)


def test_many_terms_keep_their_errors():
    X = np.random.default_rng(1).normal(size=(400, 320))
    naming = Naming(center=np.full(320, 3.0), scale=np.full(320, 2.0))
    table = LeastSquaresRegressor().fit(X, COUNTS).coefficient_table(naming)
    fit = sm.OLS(COUNTS, sm.add_constant(2 * X + 3)).fit()
    assert_allclose(table[["estimate", "std_error"]].T, [fit.params, fit.bse])


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (LeastSquaresRegressor(alpha=1), "penalty"),
        (LeastSquaresRegressor(positive=True), "above zero"),
        (LogisticClassifier(), "penalty"),
        (LogisticClassifier(C=np.inf, class_weight="balanced"), "class weights"),
        (CountRegressor(alpha=1), "penalty"),
    ],
)
def test_invalid_errors_are_withheld_with_the_reason(model, reason):
    table = model.fit(SCALED, COUNTS > 1).coefficient_table()
    assert not {"std_error", "low", "p_value", "ratio_low"} & set(table)
    assert reason in table.attrs["note"]


def test_a_level_in_per_cent_is_refused():
    with pytest.raises(FoldwiseError, match="between 0 and 1"):
        LeastSquaresRegressor().fit(RAW, COUNTS).coefficient_table(level=95)


def test_explanation_names_the_largest_term_first():
    X = pd.DataFrame({"a": [0, 1, 0, 2.0], "b": [0, 0, 1, 5.0]})
    model = LeastSquaresRegressor().fit(X, 1 + 2 * X["a"] - 3 * X["b"])
    assert model.explain(X[3:]) == ["-10 = intercept 1 - 15 (b: 5) + 4 (a: 2)"]


@pytest.mark.parametrize(
    ("model", "score"),
    [
        (LeastSquaresRegressor(degree=3), lambda m, X: m.predict(X)),
        (CountRegressor(degree=3), lambda m, X: np.log(m.predict(X))),
        (LogisticClassifier(), log_odds),
    ],
)
@pytest.mark.parametrize("most", [1, 2])
def test_explanations_add_up_to_the_prediction(model, score, most):
    model.fit(SCALED, np.minimum(COUNTS, most))
    lines = model.explain(SCALED[:20], NAMING)
    for line, expected in zip(lines, score(model, SCALED[:20]), strict=True):
        total, terms = line.split(" = intercept ")
        shares = [float(sign + size) for sign, size in re.findall(r" ([+-]) (\S+) \(", terms)]
        assert float(total.split()[-1]) == pytest.approx(expected, rel=1e-3)
        assert float(terms.split()[0]) + sum(shares) == pytest.approx(expected, abs=5e-3)
    assert any(f"age: {age:.6g}" in line for age, line in zip(RAW[:, 0], lines, strict=False))


def test_two_classes_point_to_the_second_and_name_it():
    naming = Naming(classes=["well", "ill"])
    model = LogisticClassifier(C=np.inf).fit(SCALED, COUNTS > 1)
    table = model.coefficient_table(naming)
    assert set(table["class"]) == {"ill"}
    assert "of ill against well" in table.attrs["note"]
    assert table["odds_ratio"][1] > 1
    lines = model.explain(SCALED[:30], naming)
    assert {line.split()[0] for line in lines} == {"well", "ill"}
    odds = [float(re.search(r"log odds of ill (\S+) =", line)[1]) for line in lines]
    assert_allclose(odds, model.decision_function(SCALED[:30]), rtol=1e-3)


def test_a_rescaled_target_is_described_in_its_own_units():
    plain, naming = LeastSquaresRegressor().fit(RAW, COUNTS), Naming(offset=3, unit=7)
    model = LeastSquaresRegressor().fit(RAW, (COUNTS - 3) / 7)
    pd.testing.assert_frame_equal(model.coefficient_table(naming), plain.coefficient_table())
    assert model.explain(RAW[:5], naming) == plain.explain(RAW[:5])


def test_a_summary_holds_the_facts_and_in_detail_the_table():
    model = CountRegressor().fit(SCALED, COUNTS)
    brief, full = (model.summarize(SCALED, COUNTS, NAMING, detailed) for detailed in (False, True))
    assert list(brief) == ["facts"]
    assert list(brief["facts"]) == ["theta", "deviance", "log_likelihood", "dispersion"]
    assert full["coefficients"] == model.coefficient_table(NAMING).to_dict("records")
    assert full["loss_curve"] == model.loss_curve_.tolist()


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: setattr(model, "degree", 10**9),
        lambda model: setattr(model, "n_features_in_", 10**9),
        lambda model: setattr(model, "coef_", model.coef_[..., 1:]),
        lambda model: setattr(model, "intercept_", model.intercept_ * np.nan),
        lambda model: model.uncertainty_.update(live=np.array([0, 1, 99])),
        lambda model: model.uncertainty_.update(recurrence=np.ones((3, 40, 2))),
    ],
)
@pytest.mark.parametrize(
    "model", [LeastSquaresRegressor(), LogisticClassifier(C=np.inf), CountRegressor()], ids=str
)
def test_a_damaged_state_is_refused(model, damage):
    model = clone(model).fit(SCALED, np.minimum(COUNTS, 2))
    model.check_state()
    damage(model)
    with pytest.raises(ValueError, match=r"degree|coef_|intercept_|uncertainty_"):
        model.check_state()
