"""The plain summary claims no more than the rows bear out."""

import numpy as np
import pandas as pd
import pytest
from support import customers

import foldwise
from foldwise.store.studies import open_result

pytestmark = pytest.mark.usefixtures("undrawn", "here")


def summary(result):
    return " ".join(open_result(result.folder).evaluation.summary)


def test_a_curve_does_not_end_on_a_value_of_two_rows():
    generator = np.random.default_rng(0)
    boats = np.append(generator.integers(0, 2, 398), [5, 5])
    frame = pd.DataFrame({"boats": boats, "y": 3 * boats + generator.normal(size=400)})
    assert "rises from 0 to 1," in summary(foldwise.compare(frame, "y", models=["linear"]))


def test_weekdays_are_named_and_large_values_told_apart():
    days = pd.date_range("2020-01-01", periods=400)
    y = 1013 - 4.0 * (days.day_of_week == 6) + np.random.default_rng(0).normal(0, 0.1, 400)
    text = summary(foldwise.compare(pd.DataFrame({"date": days, "y": y}), "y", models=["cart"]))
    assert "lowest at “Sunday” (1,009)" in text


def test_columns_that_determine_each_other_give_no_wild_curve_or_blend():
    generator = np.random.default_rng(0)
    a, x = generator.uniform(size=(2, 400))
    b = a + generator.normal(0, 1e-3, 400)
    y = 1000 * (a - b) + np.sin(6 * x) + generator.normal(0, 0.1, 400)
    frame = pd.DataFrame({"a": a, "b": b, "x": x, "y": y})
    result = foldwise.compare(frame, "y", models=["polynomial", "knn", "cart", "blend"])
    training = open_result(result.folder).training
    assert all(np.abs(one.means).max() < 1.3 * np.abs(y).max() for one in training.effects)
    assert "polynomial" not in {training.trials[index].model for index in training.members}


def test_a_small_table_says_so():
    assert "only 40 rows" in summary(foldwise.compare(customers(40), "Churn", models=["logistic"]))


def test_constraints_and_subgroups_are_stated():
    overrides = ["model=additive", "model.pairs=0", "model.monotonic_cst={tenure:-1}"]
    frame = customers(400)
    result = foldwise.compare(frame, "Churn", by="plan", overrides=overrides)
    assert "more of “tenure” can never raise its prediction" in result.verdict
    actual = (frame.Churn[frame.plan == "basic"] == "Yes").mean()
    assert f"for “basic” (actual share {actual:.0%})" in result.verdict


def test_a_driver_that_another_column_settles_is_said_to():
    generator = np.random.default_rng(0)
    miles, wind = generator.uniform(size=(2, 300))
    frame = pd.DataFrame({"miles": miles, "hours": miles + generator.normal(0, 0.05, 300)})
    frame = frame.assign(wind=wind, y=miles + wind + generator.normal(0, 0.1, 300))
    text = summary(foldwise.compare(frame, "y", models=["linear"]))
    assert "But “miles” goes closely with “hours”. " in text
    assert "goes closely" not in summary(
        foldwise.compare(frame, "y", drop="hours", models=["linear"])
    )


def test_only_years_lose_their_separator():
    generator = np.random.default_rng(0)
    year, land = generator.integers(1990, 2000, 400), generator.integers(3, 9, 400) * 1000
    frame = pd.DataFrame({"built": year, "land": land, "y": year + land / 1000})
    text = summary(foldwise.compare(frame, "y", models=["linear"]))
    assert "from 1990 to 1999," in text
    assert "from 3,000 to 8,000," in text


def test_labels_that_are_no_better_than_guessing_are_explained():
    generator = np.random.default_rng(0)
    y = generator.choice(3, 900, p=[0.84, 0.08, 0.08])
    frame = pd.DataFrame({"x": generator.normal(0.5 * (y == 1) - 0.5 * (y == 2)), "y": y})
    plain = summary(foldwise.compare(frame, "y", models=["logistic"]))
    assert "no better than guessing, even on those rows" in plain
    assert "gain next to nothing on that guess" in plain
    advised = foldwise.compare(frame, "y", models=["logistic"], metric="balanced_accuracy")
    assert advised.metrics["test"]["balanced_accuracy"] > 0.38
    assert "aims at the rarer classes" in summary(advised)
    assert "even on those rows" not in summary(advised)
