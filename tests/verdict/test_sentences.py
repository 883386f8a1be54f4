"""No sentence of a verdict is contradicted by the numbers beside it."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from support import claims, customers

import foldwise
from foldwise.store.studies import open_result

pytestmark = pytest.mark.usefixtures("undrawn", "here")
NUMBER = r"(−?\d[\d,]*(?:\.\d+)?)"


def numbers(pattern, text):
    found = re.search(pattern.replace("#", NUMBER), text)
    return found and [float(one.replace(",", "").replace("−", "-")) for one in found.groups()]


def assert_consistent(result):
    board, text, stored = result.leaderboard, repr(result), open_result(result.folder)
    sign, metric = stored.metric.sign, result.metrics["metric"]
    winner, best = board[board.role == "winner"].iloc[0], board[board.standing == "best"].iloc[0]
    assert not re.search(r"\de[+-]\d|\bnan\b|\binf\b|None|“”", text), text
    assert numbers(r"cross-validated [^.]*? of #", text) == pytest.approx(
        [winner.cv_mean], rel=1e-3
    )
    assert ("The best of" in text) <= (winner["name"] == best["name"])

    assert set(board.standing[board.tied_with_best]) <= {"best", "as good", "better"}
    error = board.cv_mean.map(stored.metric.error) / max(stored.metric.error(best.cv_mean), 1e-300)
    assert (error[board.standing == "as good"] <= 1 + stored.metric.margin + 1e-9).all()
    assert (sign * (board.cv_mean[board.standing == "worse"] - best.cv_mean) < 0).all()
    steady = board[(board.role != "baseline") & ~board.unstable]
    poorer = steady[steady.standing == "worse"].cv_mean
    is_low = stored.metric.kind == "share" and best.cv_mean < 0.5
    behind = 1 - poorer / best.cv_mean if is_low else error[poorer.index] - 1
    assert (behind > stored.metric.margin).all()
    contenders = board[board.role != "yardstick"]
    for word in ("as good", "undecided", "worse"):
        said = numbers(rf"# (?:is|are) {word}", text) or [0]
        assert said == [(contenders.standing == word).sum()]
    if offered := re.search(r"is as good(?: is|:) (.*?), at ", text):
        assert board.set_index("name").standing[offered[1]] in ("as good", "best")

    if expected := numbers(r"expect # \(95% interval # to #\)", text):
        value, low, high = expected
        assert low <= value <= high
        assert value == pytest.approx(result.metrics["test"][metric], rel=1e-3)
        if "judging by the test rows" in text and sign * winner.cv_mean < min(
            sign * low, sign * high
        ):
            assert "may be easier than most" in text
    dummy = board[board.role == "baseline"]
    if "Nothing beats the dummy" in text:
        assert "worse" not in set(dummy.standing)
        ends = [sign * result.metrics["interval"][end] for end in ("low", "high")]
        assert min(ends) <= sign * dummy.cv_mean.item()
        assert "rely on none" in text or winner.model == "dummy"
        assert "relies most" not in text
    for start, end in re.findall(rf"rises from {NUMBER}%? to {NUMBER}%?\.(?!\d)", result.summary):
        assert numbers("# #", f"{start} {end}") == sorted(numbers("# #", f"{start} {end}"))
    if found := numbers(r"finds # of 100 .*? is right for # of 100", text):
        test = result.metrics["test"]
        assert found == pytest.approx([100 * test["recall"], 100 * test["precision"]], abs=0.51)
    if result.metrics["readable"] and "best readable model is" in text:
        assert sign * board.cv_mean[board.readable].iloc[0] <= sign * best.cv_mean


def noise(rows):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(rows, 5))).add_prefix("x")
    return frame.assign(y=frame.pop("x0") * 1e7)


@pytest.mark.parametrize(
    ("table", "target", "options"),
    [
        (customers(300), "Churn", {}),
        (customers(300), "Churn", {"metric": "f1", "overrides": ["selection.rule=one_se"]}),
        (customers(200), "plan", {"overrides": ["selection.rule=readable"]}),
        (customers(200), "tenure", {"overrides": ["selection.allow_yardstick=false"]}),
        (claims(200), "claims", {"exposure": "years", "overrides": ["validation=holdout"]}),
        (noise(100), "y", {}),
    ],
)
def test_generated_tables(table, target, options):
    linear = {"claims": "poisson", "tenure": "linear", "y": "linear"}.get(target, "logistic")
    options = options | {"overrides": ["validation.repeats=1", *options.get("overrides", ())]}
    models = ["dummy", linear, "cart", "knn", "boosting", "blend"]
    assert_consistent(foldwise.compare(table, target, models=models, **options))


def test_red_wine_beats_the_dummy_and_its_rare_grades_do_not_decide(reference):
    wine = reference / "tables/winequality-red.csv"
    result = foldwise.compare(wine, "quality", models=["dummy", "logistic", "cart"])
    assert_consistent(result)
    assert "Nothing beats" not in repr(result)
    assert "“3” and “8”" in repr(result)


def test_the_cosine_lesson(cli):
    cli("run", "experiment=cosine", "tracking=off")
    result = foldwise.Comparison("results")
    assert_consistent(result)
    assert list(result.leaderboard.standing) == ["best", "worse", "worse"]
    under, over, unstable = result.findings
    assert under.startswith("Underfitting: polynomial degree=1.")
    assert over.startswith("Overfitting: polynomial degree=15.")
    assert unstable.startswith("Unstable: polynomial degree=15.")


def test_a_model_that_loses_every_fold_is_worse_despite_one_outlying_row():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(1500, 2)), columns=["a", "b"])
    frame["y"] = 3 * frame.a + 2 * frame.b + generator.normal(size=1500)
    frame.loc[100, "a"] = 19
    result = foldwise.compare(frame, "y", overrides=["model=linear", "model.alpha=[0,10000]"])
    assert list(result.leaderboard.standing) == ["best", "worse"]
    assert any(finding.startswith("Row 101 alone") for finding in result.findings)


def test_two_groups_give_the_winners_own_score_and_say_why_it_has_no_interval():
    frame = noise(200).assign(g=np.arange(200) % 2, y=lambda f: f.x1 + f.x2 / 3)
    result = foldwise.compare(frame, "y", group="g", drop="x2", models=["dummy", "linear"])
    assert result.metrics["test"]["rmse"] == pytest.approx(result.metrics["cv"]["rmse"], rel=0.05)
    assert "only 2 independent groups" in result.verdict
    assert "Nothing beats" not in repr(result)


def test_shops_are_scored_both_as_known_and_as_new():
    generator = np.random.default_rng(0)
    shop, x = np.arange(900) % 30, generator.normal(size=900)
    y = x + generator.normal(0, 3, 30)[shop] + generator.normal(size=900)
    frame = pd.DataFrame({"shop": [f"s{n}" for n in shop], "x": x, "y": y})
    result = foldwise.compare(frame, "y", models=["linear"])
    known, new = (float(value) for value in re.findall(r"expect ([\d.]+\d)", result.verdict))
    assert known < 1.2 < 2 < new


@pytest.mark.parametrize("late_noise", [0.3, 1])
def test_a_lucky_test_set_is_pointed_out(cli, late_noise):
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    noise[400:] *= late_noise
    pd.DataFrame({"day": range(500), "x": x, "y": x + noise}).to_csv("days.csv", index=False)
    flags = ("--target", "y", "--time", "day", "model=linear", "validation=holdout", "tracking=off")
    cli("compare", "days.csv", *flags)
    verdict = foldwise.Comparison("results").verdict
    assert ("the test rows may be easier than most" in verdict) == (late_noise < 1)


def test_a_fifth_less_of_a_low_score_is_worse():
    X, y = make_blobs(6000, 10, centers=150, cluster_std=9, random_state=0)
    chosen = ["model=knn", "model.n_neighbors=[20,150]"]
    board = foldwise.compare(X, y.astype(str), task="classification", overrides=chosen).leaderboard
    best, other = board.cv_mean
    assert (1 - other) / (1 - best) < 1.1
    assert other < 0.85 * best
    assert list(board.standing) == ["best", "worse"]
