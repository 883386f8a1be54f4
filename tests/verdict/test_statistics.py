import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from foldwise.core.dataset import Schema
from foldwise.core.prediction import Prediction
from foldwise.core.records import HeldRows, Trial
from foldwise.metrics import METRICS
from foldwise.metrics.noise import Noise
from foldwise.search.select import Selector
from foldwise.verdict import contrasts
from foldwise.verdict.intervals import estimate
from foldwise.verdict.optimism import corrections

TWO, NUMBERS = Schema("classification", "y", [], ["a", "b"], 1), Schema("regression", "y", [])


def noise_of(y, schema, clusters=None, folds=1):
    rows = np.arange(len(y))
    held = HeldRows(
        rows=rows, y=y, folds=rows % folds, clusters=rows if clusters is None else clusters
    )
    return Noise.of(held, schema)


def estimates(y, values, schema, clusters=None):
    metrics = [metric for metric in METRICS.values() if schema.task in metric.tasks]
    return estimate(metrics, noise_of(y, schema, clusters), Prediction(values))


def gap(name, noise, one, other):
    predictions = Prediction(one), Prediction(other)
    scores = [METRICS[name].compute(noise.given(p)).value for p in predictions]
    return contrasts.gap(METRICS[name], noise, *predictions, scores)


@given(st.integers(0, 999))
def test_two_models_are_compared_by_a_paired_test_with_a_wider_variance(seed):
    y, one, other = np.random.default_rng(seed).uniform(size=(3, 60))
    other[0] = y[0] + 1  # No loss of the first is then large enough to be capped.
    found = gap("mae", noise_of(y, NUMBERS, folds=5), one, other)
    statistic = stats.ttest_rel(abs(y - one), abs(y - other)).statistic / contrasts.OVERLAP**0.5
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(statistic), 59))


def test_rounding_is_no_difference():
    y, values = np.random.default_rng(0).normal(size=(2, 50))
    assert (
        gap("mse", noise_of(y, NUMBERS), values * (1 + 1e-15), values)
        .contrast(METRICS["mse"])
        .outcome
        == "as good"
    )


def test_one_huge_error_does_not_hide_that_a_model_is_worse():
    generator = np.random.default_rng(0)
    y = generator.normal(size=300)
    good, bad = y + generator.normal(0, 1, 300), y + generator.normal(0, 1.5, 300)
    bad[0] = 1e4
    assert stats.ttest_rel((y - bad) ** 2, (y - good) ** 2).pvalue > 0.3
    found = gap("mse", noise_of(y, NUMBERS, folds=5), bad, good)
    assert (found.p_value < 0.001, found.unstable) == (True, True)


def test_equal_labels_on_few_rows_do_not_show_a_model_to_be_as_good():
    outcomes = []
    for rows in (60, 6000):
        y = np.arange(rows) % 2
        labels = np.where(np.arange(rows) % 10 == 0, 1 - y, y)
        outcomes.append(
            gap("accuracy", noise_of(y, TWO), labels, labels).contrast(METRICS["accuracy"]).outcome
        )
    assert outcomes == ["undecided", "as good"]


@pytest.mark.parametrize("wrong", [0, 30])
def test_an_accuracy_interval_is_close_to_the_exact_binomial_one(wrong):
    y = np.arange(200) % 2
    found = estimates(y, np.where(np.arange(200) < wrong, 1 - y, y), TWO)["accuracy"]
    exact = stats.binomtest(200 - wrong, 200).proportion_ci()
    assert (found.low, found.high) == pytest.approx(tuple(exact), abs=0.012)


def test_a_perfect_score_on_two_rare_cases_promises_little():
    y = (np.arange(200) < 2).astype(int)
    found = estimates(y, y, TWO)
    assert found["recall"].low < 0.3 < 0.97 < found["accuracy"].low


def test_copies_do_not_narrow_the_interval():
    y, values = np.random.default_rng(0).normal(size=(2, 40))
    once = estimates(y, values, NUMBERS)["rmse"]
    copied = estimates(np.tile(y, 9), np.tile(values, 9), NUMBERS, np.arange(360) % 40)["rmse"]
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_the_best_of_many_coin_tosses_is_expected_to_be_right_half_the_time():
    accuracy, raw, corrected = METRICS["accuracy"], [], []
    for seed in range(30):
        y, *tosses = np.random.default_rng(seed).integers(2, size=(31, 200))
        predictions = dict(enumerate(map(Prediction, tosses)))
        fixed = {"params": {}, "varied": {}, "standing": "contender", "named": True, "status": "ok"}
        trials = [
            Trial(
                model=f"coin{n}", complexity=[n], scores={"accuracy": [(y == toss).mean()]}, **fixed
            )
            for n, toss in enumerate(tosses)
        ]
        selector = Selector(trials, predictions, accuracy, "best", noise_of(y, TWO))
        luck = corrections(selector, selector.choose(), predictions, [accuracy])["accuracy"]
        raw.append(selector.scores.max())
        corrected.append(raw[-1] + luck)
    assert np.mean(raw) > 0.56
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.012)
