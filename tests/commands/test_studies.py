"""The textbook studies, through the same four stages as any table."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, board, metrics, runs, shell

import foldwise
from foldwise.store.studies import open_result

STUDIES = [path.stem for path in (ROOT / "conf/experiment").glob("*.yaml")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("studies")
    shell("foldwise", "run", "-m", "experiment=glob(*)", "figures.dpi=40", cwd=home)
    return home / "results"


def portraits(folder):
    training = open_result(folder).training
    return {training.trials[index].name: one for index, one in training.summaries.items()}


def estimates(portrait):
    return [row["estimate"] for row in portrait.coefficients]


def test_every_study_is_run_drawn_and_tracked(folder):
    assert sorted(set(board(folder).study)) == sorted(STUDIES)
    assert set(board(folder).status) == {"ok"}
    assert list(runs(folder.parent).status) == ["FINISHED"] * len(board(folder))
    for name in ("cosine/figures/panel", "cosine/figures/folds", "iris_svm/figures/losses"):
        assert (folder / f"{name}.png").is_file()

    assert estimates(portraits(folder / "line")["linear"]) == pytest.approx([0.22557542, 1.4474774])

    cosine = board(folder / "cosine")
    assert list(cosine.cv_mean) == pytest.approx([0.04320875, 0.40772896, 1.8147050e8], rel=1e-6)
    assert list(cosine.cv_std) == pytest.approx([0.07077939, 0.42546859, 5.4439910e8], rel=1e-6)

    fits = {name: one.fit["accuracy"] for name, one in portraits(folder / "iris_svm").items()}
    del fits["landmark_svm gamma=0.7"]
    assert fits == pytest.approx(
        {
            "svm kernel=linear gamma=scale": 0.82,
            "linear_svm": 0.80,
            "svm kernel=rbf gamma=0.7": 0.8267,
            "svm kernel=poly gamma=auto": 0.8133,
        },
        abs=1e-4,
    )

    income = portraits(folder / "trees")["id3"].gains[0][0]
    assert income["feature"] == "income ≥ 100"
    assert (income["gain"], income["gain_ratio"]) == pytest.approx((0.1981, 0.2011), abs=1e-4)

    assert len(board(folder / "knn")) == 20
    assert "generated" in open_result(folder / "exam").preparation.source
    assert any(
        "overdispersed" in text for text in open_result(folder / "counts").evaluation.findings
    )


def test_the_exam_preset_on_the_real_file(cli, undrawn, reference):
    cli("run", "experiment=exam", f"data.path='{reference}/exam/ex2data1.txt'", "tracking=off")
    found = portraits("results")
    assert len(found) == 3
    for portrait in found.values():
        assert estimates(portrait) == pytest.approx([-25.16133, 0.206232, 0.201472], rel=1e-5)
        assert portrait.fit["accuracy"] == 0.89
    chance = foldwise.load("results").predict_proba(pd.DataFrame([[45, 85]]))
    assert chance[0, 1] == pytest.approx(0.77629, abs=1e-5)


def test_quine_matches_r_from_the_raw_file(here, undrawn, reference):
    quine = reference / "counts/quine.csv"
    result = foldwise.compare(quine, "Days", overrides=["model=negative_binomial"])
    found = result.model.coefficients().set_index("term").estimate
    assert result.model.estimator.theta_ == pytest.approx(1.274893, abs=1e-6)
    np.testing.assert_allclose(
        found[["Eth = N", "Sex = M", "Age = F3", "Lrn = SL"]],
        [-0.569372, 0.082320, 0.356901, 0.292109],
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("file", "target", "task", "metric", "passes"),
    [
        ("tables/titanic_train.csv", "Survived", "classification", "roc_auc", lambda s: s > 0.85),
        ("tables/auto-mpg.data", "1", "regression", "rmse", lambda s: s < 3.1),
        ("tables/watermelon_3_gbk.csv", "好瓜", "classification", "roc_auc", lambda s: s > 0.6),
    ],
)
def test_compare_runs_on_real_tables(cli, reference, file, target, task, metric, passes):
    cli("compare", reference / file, "--target", target, "tracking=off", "figures.dpi=40")
    found = metrics("results")
    assert (found["task"], found["metric"]) == (task, metric)
    assert passes(found["cv"][metric])
    assert "failed" not in set(board("results").status)
