"""Weights and groups, against repeated rows and against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import PoissonRegressor
from statsmodels.stats.sandwich_covariance import cov_cluster

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.estimators import CountRegressor, LeastSquaresRegressor, LogisticClassifier
from foldwise.estimators.linear import blocks

RANDOM = np.random.default_rng(0)
GROUPS = RANDOM.integers(0, 60, 1300)
X = RANDOM.normal(size=(1300, 3)) + RANDOM.normal(2, 1, (60, 3))[GROUPS]
COUNTS = RANDOM.poisson(np.exp(X @ [0.3, -0.2, 0.1] + RANDOM.normal(0, 0.6, 60)[GROUPS]))
REPEATS, WEIGHTS = RANDOM.integers(0, 4, 1300), RANDOM.lognormal(size=1300)
UNPENALISED = {
    "least squares": (LeastSquaresRegressor(), COUNTS),
    "logistic": (LogisticClassifier(C=np.inf), (COUNTS > 1).astype(int)),
    "multinomial": (LogisticClassifier(C=np.inf), np.minimum(COUNTS, 2)),
    "poisson": (CountRegressor(), COUNTS),
    "negative binomial": (CountRegressor("negative_binomial"), COUNTS),
}
OTHERS = [
    (LeastSquaresRegressor(degree=3), COUNTS),
    (LeastSquaresRegressor(degree=2, alpha=30, fit_intercept=False), COUNTS),
    (LeastSquaresRegressor(alpha=0.1, l1_ratio=0.5, positive=True), COUNTS),
    (LogisticClassifier(C=0.01, l1_ratio=0.5, class_weight="balanced"), np.minimum(COUNTS, 2)),
    (LogisticClassifier(C=np.inf, multi_class="ovr"), np.minimum(COUNTS, 2)),
    (CountRegressor("negative_binomial", alpha=0.1, degree=2), COUNTS),
]


@pytest.mark.parametrize(("model", "y"), [*UNPENALISED.values(), *OTHERS])
def test_weights_count_as_repeated_rows(model, y):
    weighted = clone(model).fit(X, y, sample_weight=REPEATS)
    repeated = clone(model).fit(X.repeat(REPEATS, axis=0), y.repeat(REPEATS))
    tables = [one.coefficient_table() for one in (weighted, repeated)]
    pd.testing.assert_frame_equal(*tables, rtol=1e-5, atol=1e-8)
    facts = [one.summarize(X, y, Naming(), False)["facts"] for one in (weighted, repeated)]
    assert facts[0] == pytest.approx(facts[1], rel=1e-6)


def peer_fit(name, model, y, weights, **covariance):
    design = sm.add_constant(X)
    if name == "least squares":
        return sm.WLS(y, design, weights).fit(use_t=True, **covariance)
    if name == "negative binomial":
        family = sm.families.NegativeBinomial(alpha=1 / model.theta_)
    else:
        family = sm.families.Poisson() if name == "poisson" else sm.families.Binomial()
    return sm.GLM(y, design, family, var_weights=weights).fit(tol=1e-13, use_t=True, **covariance)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported with var_weights")
@pytest.mark.parametrize("weights", [np.ones(1300), WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("name", [name for name in UNPENALISED if name != "multinomial"])
def test_cluster_robust_errors_are_those_of_statsmodels(name, weights, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)  # so that groups straddle blocks
    model, y = UNPENALISED[name]
    model = clone(model).fit(X, y, sample_weight=weights, groups=GROUPS)
    peer = peer_fit(name, model, y, weights, cov_type="cluster", cov_kwds={"groups": GROUPS})
    table = model.coefficient_table()
    expected = np.column_stack([peer.params, peer.bse, peer.conf_int(), peer.pvalues])
    assert_allclose(
        table[["estimate", "std_error", "low", "high", "p_value"]], expected, 1e-5, 1e-8
    )
    assert "cluster-robust, over 60 groups" in table.attrs["note"]
    assert "unreliable" not in table.attrs["note"]
    assert "too narrow" not in table.attrs["note"]


@pytest.mark.parametrize("repeats", [np.ones(1300, int), REPEATS], ids=["plain", "weighted"])
def test_multinomial_cluster_robust_errors_are_those_of_statsmodels(repeats):
    model, y = UNPENALISED["multinomial"]
    table = clone(model).fit(X, y, sample_weight=repeats, groups=GROUPS).coefficient_table()
    peer = sm.MNLogit(y.repeat(repeats), sm.add_constant(X).repeat(repeats, axis=0)).fit(disp=False)
    # The correction for small samples counts rows, not their weights.
    n_rows = np.count_nonzero(repeats)
    correction = 60 / 59 * (n_rows - 1) / (n_rows - 8)
    covariance = cov_cluster(peer, GROUPS.repeat(repeats), use_correction=False) * correction
    assert_allclose(table["std_error"], np.sqrt(covariance.diagonal()), rtol=1e-6)


def test_rows_that_are_their_own_groups_give_sandwich_errors_at_any_scale_of_the_weights():
    model = LeastSquaresRegressor().fit(X, COUNTS, WEIGHTS / 1e6, groups=np.arange(1300))
    peer = peer_fit("least squares", model, COUNTS, WEIGHTS, cov_type="HC1")
    table = model.coefficient_table()
    assert_allclose(table[["std_error", "p_value"]].T, [peer.bse, peer.pvalues], rtol=1e-8)
    assert "sandwich" in table.attrs["note"]
    assert "groups" not in table.attrs["note"]


@pytest.mark.parametrize(("model", "y"), UNPENALISED.values())
def test_few_groups_are_doubted_or_refused(model, y):
    table = clone(model).fit(X, y, groups=GROUPS % 12).coefficient_table()
    assert "12 groups. With so few groups they are unreliable" in table.attrs["note"]
    table = clone(model).fit(X, y, groups=np.array(list("abc"))[GROUPS % 3]).coefficient_table()
    assert "std_error" not in table
    assert "at least 5 groups, and these rows have 3" in table.attrs["note"]


@pytest.mark.parametrize(("model", "y"), UNPENALISED.values())
def test_a_term_that_rests_on_one_group_gets_no_error(model, y):
    table = (
        clone(model).fit(np.column_stack([X, GROUPS == 7]), y, groups=GROUPS).coefficient_table()
    )
    assert table["std_error"].isna().tolist() == (table["term"] == "x3").tolist()
    assert "single row or group" in table.attrs["note"]


def test_groups_of_the_wrong_length_are_refused():
    with pytest.raises(FoldwiseError, match="one group for each"):
        LeastSquaresRegressor().fit(X, COUNTS, groups=GROUPS[1:])


def test_the_score_of_counts_is_the_share_of_deviance_explained():
    model, peer = (
        CountRegressor().fit(X, COUNTS),
        PoissonRegressor(alpha=0, tol=1e-10).fit(X, COUNTS),
    )
    assert model.score(X, COUNTS, WEIGHTS) == pytest.approx(peer.score(X, COUNTS, WEIGHTS))
    model.fit(X, COUNTS, exposure=WEIGHTS)
    null = CountRegressor().fit(np.zeros_like(X), COUNTS, exposure=WEIGHTS)
    share = 1 - model.deviance_ / null.deviance_
    assert model.score(X, COUNTS, exposure=WEIGHTS) == pytest.approx(share)
