import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from foldwise.core.dataset import Schema
from foldwise.core.records import HeldOut
from foldwise.verdict.intervals import estimate
from foldwise.verdict.significance import adjust, compare_with_best, corrected_t_test

TWO = Schema("classification", "y", [], ["a", "b"], 1)


def held_out(y, values, blocks=None):
    rows = np.arange(len(y))
    return HeldOut(
        source="test",
        rows=rows,
        y=y,
        values=values,
        scores=None,
        probabilities=None,
        rounds=rows * 0,
        blocks=rows if blocks is None else blocks,
    )


@given(st.integers(0, 999))
def test_the_corrected_test_is_the_paired_one_with_a_wider_variance(seed):
    differences = np.random.default_rng(seed).normal(0.3, 1, 10)
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_t_test(differences, 0) == pytest.approx(plain.pvalue)
    corrected = plain.statistic / np.sqrt(1 + 10 / 4)
    assert corrected_t_test(differences, 1 / 4) == pytest.approx(2 * stats.t.sf(abs(corrected), 9))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_the_adjustment_matches_scipy(p_values):
    np.testing.assert_allclose(adjust(p_values), stats.false_discovery_control(p_values))


def test_rounding_is_no_difference():
    scores = np.array([0.7, 0.8, 0.9])
    assert compare_with_best({0: scores + 1e-15, 1: scores}, 0, 0.5) == {1: 1.0}


@pytest.mark.parametrize("wrong", [0, 30])
def test_an_accuracy_interval_is_close_to_the_exact_binomial_one(wrong):
    y = np.arange(200) % 2
    found = estimate(held_out(y, np.where(np.arange(200) < wrong, 1 - y, y)), TWO)["accuracy"]
    exact = stats.binomtest(200 - wrong, 200).proportion_ci()
    assert (found.low, found.high) == pytest.approx(tuple(exact), abs=0.012)


def test_a_perfect_score_on_two_rare_cases_promises_little():
    y = (np.arange(200) < 2).astype(int)
    found = estimate(held_out(y, y), TWO)
    assert found["recall"].low < 0.2 < 0.97 < found["accuracy"].low


def test_copies_do_not_narrow_the_interval():
    y, values = np.random.default_rng(0).normal(size=(2, 40))
    schema = Schema("regression", "y", [])
    once = estimate(held_out(y, values), schema)["rmse"]
    copied = estimate(held_out(np.tile(y, 9), np.tile(values, 9), np.arange(360) % 40), schema)
    assert (copied["rmse"].low, copied["rmse"].high) == pytest.approx((once.low, once.high))
