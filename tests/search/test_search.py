"""The engine, seen through the commands that use it."""

import json
import shutil

import pandas as pd
import pytest
from support import ROOT, board, customers, metrics

from foldwise.estimators import KNNClassifier
from foldwise.search import validate

pytestmark = pytest.mark.usefixtures("undrawn")
QUICK = ("tracking=off", "validation.assessment=test", "validation.repeats=1")


@pytest.fixture
def scored(monkeypatch):
    """The size of each group that is cross-validated on a fold."""
    sizes, real = [], validate.predict_fold
    monkeypatch.setattr(
        validate,
        "predict_fold",
        lambda group, *rest: sizes.append(len(group)) or real(group, *rest),
    )
    return sizes


def test_a_multirun_is_one_plan_and_a_wider_one_computes_only_what_is_missing(cli, scored):
    cli("run", "-m", "model=knn", "model.n_neighbors=range(1,11)", *QUICK)
    narrow = board("results").set_index("params").cv_mean
    assert scored == [10] * 5
    cli("run", "-m", "model=knn", "model.n_neighbors=range(1,14)", *QUICK)
    assert scored[5:] == [3] * 5
    wide = board("results")
    assert list(wide["rank"]) == list(range(1, 14))
    assert wide.cv_mean.is_monotonic_decreasing
    pd.testing.assert_series_equal(wide.set_index("params").cv_mean[narrow.index], narrow)


def test_an_unchanged_study_fits_nothing(cli, monkeypatch):
    cli("run", "model=knn", *QUICK)
    monkeypatch.setattr(KNNClassifier, "fit_together", None)
    assert "models stand" in cli("run", "model=knn", "figures.dpi=50", *QUICK).err


def test_a_swept_parameter_applies_to_the_models_that_have_it(cli):
    cli("run", "-m", "model=id3,c45,cart", "model.criterion=gini,entropy", *QUICK)
    names = {"id3", "c45", "cart criterion=gini", "cart criterion=entropy"}
    assert sorted(board("results").name) == sorted(names)


def test_a_failing_candidate_is_listed_and_cannot_win(cli):
    cli("run", "-m", "model=knn", "model.n_neighbors=500,3", *QUICK)
    good, bad = board("results").itertuples()
    assert (good.status, good.role, bad.status) == ("ok", "winner", "failed")
    assert "500" in bad.note
    assert (
        "Every candidate failed"
        in cli("run", "model=knn", "model.n_neighbors=500", *QUICK, code=2).err
    )
    assert len(board("results")) == 2


def test_a_fit_that_did_not_converge_says_so(cli):
    cli("run", "-m", "model=logistic", "model.solver=gd", "model.max_iter=1,5000", *QUICK)
    assert list(board("results").status) == ["ok", "not converged"]


def test_the_time_budget_lists_what_was_not_tried(cli, here):
    customers().to_csv("t.csv", index=False)
    printed = cli("compare", "t.csv", "--target", "Churn", "--time-budget", "0.001", *QUICK)
    status = board(here / "results").groupby("model").status.first()
    assert (status["logistic"], status["svm"]) == ("ok", "not tried")
    assert "Not tried within the time budget" in printed.out


def test_a_large_table_is_sampled_for_quadratic_families_and_the_leaderboard_says_so(cli):
    cli("run", "model=svm", "model.max_rows=50", *QUICK)
    assert "sample of 50 rows" in board("results").note[0]


def test_one_core_and_two_agree(cli):
    for jobs in (1, 2):
        cli("run", f"engine.jobs={jobs}", f"out=on{jobs}", "engine.cache=false", *QUICK)
    pd.testing.assert_frame_equal(board("on1"), board("on2"), check_exact=True)
    assert metrics("on1") == metrics("on2")


def test_the_one_standard_error_rule_chooses_a_simpler_model(cli):
    grid = ("model=knn", "model.n_neighbors=[1,3,5,7,9,11,13,15,60]", *QUICK)
    cli("run", *grid, "selection.rule=one_se")
    found = board("results")
    found["k"] = [json.loads(params)["n_neighbors"] for params in found.params]
    close = found[found.cv_mean >= found.cv_mean[0] - found.cv_std[0] / 2]
    assert found.k[found.role == "winner"].item() == close.k.max() < 60


def test_any_scikit_learn_estimator_is_one_file(cli, here):
    shutil.copytree(ROOT / "conf", here / "conf")
    (here / "conf/model/bayes.yaml").write_text(
        "name: bayes\nestimator: {classification: sklearn.naive_bayes.GaussianNB}\n"
    )
    cli("run", "-m", "model=bayes,forest", "model.n_estimators=10", *QUICK)
    assert set(board("results").model) == {"bayes", "forest"}
    assert (board("results").cv_mean > 0.85).all()


def test_a_search_skips_polynomials_on_many_levels_unless_they_are_asked_for(cli):
    customers(200).assign(town=[f"t{n % 45}" for n in range(200)]).to_csv("t.csv", index=False)
    command = ("compare", "t.csv", "--target", "tenure", *QUICK, "validation.folds=2")
    cli(*command)
    assert "polynomial" not in set(board("results").model)
    cli(*command, "model.only=[polynomial]", "model.alpha=1")
    assert list(board("results").name) == ["polynomial degree=2 alpha=1"]


def test_the_yardstick_wins_only_when_allowed(cli):
    for setting, winner in (
        ("selection.allow_yardstick=false", "dummy"),
        ("selection.rule=readable", "dummy"),
        ("selection.rule=best", "boosting"),
    ):
        cli("run", "model.only=[dummy,boosting]", setting, *QUICK)
        assert metrics("results")["winner"] == winner
        assert board("results").model[0] == "boosting"
