"""Reported scores are those of new rows, and the findings say what an analyst would."""

import numpy as np
import pandas as pd
import pytest
from support import claims, customers

import foldwise
from foldwise.store.studies import open_result

pytestmark = pytest.mark.usefixtures("undrawn", "here")
MEMORISERS = ["model.only=[dummy,logistic,knn,cart,svm]", "validation.repeats=1"]


def noise(rows, columns):
    generator = np.random.default_rng(1)
    frame = pd.DataFrame(generator.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=generator.integers(2, size=rows))


def assert_chance(result):
    assert result.metrics["interval"]["low"] < 0.5 < result.metrics["interval"]["high"]
    assert result.metrics["test"]["roc_auc"] < 0.65


def test_pure_noise_with_many_columns_scores_as_chance():
    result = foldwise.compare(noise(100, 300), "y", overrides=MEMORISERS)
    assert_chance(result)
    assert any("Nothing beats the dummy" in finding for finding in result.findings)


def test_copied_rows_score_as_chance():
    copied = pd.concat([noise(200, 5)] * 3, ignore_index=True)
    assert_chance(foldwise.compare(copied, "y", overrides=MEMORISERS))
    leaky = foldwise.compare(copied, "y", overrides=["model=knn", "validation.copies=apart"])
    assert leaky.metrics["test"]["roc_auc"] > 0.7


def test_repeated_subjects_score_as_chance_with_a_group():
    visits = pd.concat([noise(120, 5).assign(subject=range(120))] * 4, ignore_index=True)
    visits.iloc[:, :5] += np.random.default_rng(2).normal(0, 0.01, (480, 5))
    assert_chance(foldwise.compare(visits, "y", group="subject", overrides=MEMORISERS))


def test_a_sorted_table_with_a_running_number_does_not_score_perfectly():
    frame = noise(400, 3).sort_values("y").assign(n=range(1, 401))
    assert_chance(foldwise.compare(frame, "y", overrides=MEMORISERS))


def test_changing_the_test_rows_changes_nothing_that_was_fitted_or_chosen():
    frame = customers(600)
    tested = [*MEMORISERS, "validation.assessment=test"]
    first = foldwise.compare(frame, "Churn", overrides=tested)
    before = open_result(first.folder).training
    frame.loc[before.held_out.rows - 1, ["tenure", "plan"]] = [1e6, "unheard of"]
    frame.loc[before.held_out.rows - 1, "charge"] = np.arange(len(before.held_out.rows)) * 1e3
    second = foldwise.compare(frame, "Churn", overrides=tested)
    after = open_result(second.folder).training
    scores = [one.leaderboard.drop(columns="note") for one in (first, second)]
    pd.testing.assert_frame_equal(*scores, check_exact=True)
    assert (before.threshold, before.winner) == (after.threshold, after.winner)
    pd.testing.assert_frame_equal(first.out_of_fold(), second.out_of_fold(), check_exact=True)
    assert first.metrics["test"] != second.metrics["test"]


def test_a_class_missing_from_a_fold_still_gives_aligned_probabilities():
    frame = customers(90)
    frame.loc[0, "Churn"] = "Lapsed"
    result = foldwise.compare(frame, "Churn", overrides=["model.only=[logistic,svm]"])
    held = open_result(result.folder).training.held_out
    labels, _, probabilities = held.prediction
    assert probabilities.shape == (90, 3)
    assert 0 < probabilities[held.rows == 1, 0] < 0.02
    np.testing.assert_array_equal(probabilities.argmax(axis=1), labels)
    assert labels[held.y == 1].tolist().count(1) > (held.y == 1).sum() / 2
    assert any("class “Lapsed”" in finding for finding in result.findings)


def test_a_column_that_gives_the_target_away_is_named():
    frame = customers().assign(refund=lambda f: (f.Churn == "Yes") * 50 + f.tenure / 10)
    [finding] = foldwise.compare(frame, "Churn", overrides=["model=logistic"]).findings
    assert "“refund” alone gives the target away" in finding


def test_the_edge_of_a_named_grid_is_pointed_out():
    grid = ["model=knn", "model.weights=distance", "model.n_neighbors=[1,2,3]"]
    *_, edge = foldwise.compare(customers(), "Churn", overrides=grid).findings
    assert "n_neighbors for knn, 3, is the largest" in edge


def test_exposure_reaches_fitting_scoring_and_prediction():
    frame, only = claims(600), ["model.only=[dummy,poisson,negative_binomial,cart,knn]"]
    result = foldwise.compare(frame, "claims", exposure="years", overrides=only)
    ignored = foldwise.compare(
        frame, "claims", task="count", drop="years", overrides=["model=poisson"]
    )
    assert result.metrics["cv"]["deviance"] < 0.6 * ignored.metrics["cv"]["deviance"]
    assert any("overdispersed" in finding for finding in result.findings)
    for name in ("dummy", "poisson", "cart", "knn"):
        model = foldwise.load(result.folder, name)
        doubled = model.predict(frame.assign(years=frame.years * 2))
        np.testing.assert_allclose(doubled, 2 * model.predict(frame))
        assert doubled.sum() == pytest.approx(2 * frame.claims.sum(), rel=0.05)


def test_the_positive_class_can_be_chosen():
    yes, no = (
        foldwise.compare(customers(), "Churn", positive=label, overrides=["model=dummy"]).metrics
        for label in ("Yes", "No")
    )
    assert (yes["cv"]["recall"], no["cv"]["recall"]) == (0, 1)
