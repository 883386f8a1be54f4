"""Whole workflows, through ``compare``."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from support import claims, customers

import foldwise
from foldwise.store.studies import open_result

pytestmark = pytest.mark.usefixtures("undrawn", "here")


def buyers(rows, seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, 3)), columns=["a", "b", "c"])
    return frame.assign(
        y=np.where(generator.random(rows) < expit(frame.a + frame.b / 2 - 3.2), "Yes", "No")
    )


def test_a_log_target_and_another_scaler_are_searched_from_yaml_alone(cli, here):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 3, 4000)
    frame = pd.DataFrame({"x": x, "y": np.exp(x + generator.normal(0, 0.7, 4000))})
    frame[:900].to_csv("t.csv", index=False)
    steps = ("model.preprocess.target=[none,log]", "model.preprocess.scaler=[standard,rank]")
    cli("compare", "t.csv", "--target", "y", "model=linear", *steps, "tracking=off")
    result = foldwise.Comparison("results")
    names = {"linear", "linear target=log", "linear scaler=rank", "linear scaler=rank target=log"}
    assert set(result.leaderboard.name) == names
    assert result.metrics["candidate"] == "linear target=log"
    assert json.loads(result.leaderboard.params[0])["preprocess.target"] == "log"
    # Plain exponentiation would fall 22% short.
    assert result.predict(frame[900:]).mean() == pytest.approx(frame.y[900:].mean(), rel=0.07)
    assert "log(y)" in result.model.coefficients().attrs["note"]


def test_a_category_of_thousands_of_small_levels_is_used():
    generator = np.random.default_rng(0)
    level = generator.permutation(np.arange(5000) // 5)
    y = generator.normal(0, 5, 1000)[level] + generator.normal(size=5000)
    frame = pd.DataFrame({"product": [f"p{n}" for n in level], "y": y})
    result = foldwise.compare(frame, "y", overrides=["model=linear"], group="none")
    assert result.metrics["cv"]["rmse"] < 1.35
    assert "Target-encoded: product" in result.leaderboard.note[0]


def test_one_wild_cell_is_named_and_does_not_spoil_the_model(capsys):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(300, 2)), columns=["a", "b"])
    frame["y"] = 3 * frame.a + generator.normal(0, 0.1, 300)
    frame.loc[16, "a"] = 4321.5
    model = foldwise.compare(frame, "y", overrides=["model=linear"]).model
    assert "4321.5 in row 17" in capsys.readouterr().err
    new = pd.DataFrame({"a": [-2, 0, 2], "b": 0})
    np.testing.assert_allclose(model.predict(new), [-6, 0, 6], atol=0.05)

    kept = foldwise.compare(frame, "y", overrides=["model=linear", "data.labels=[a:4321.5]"])
    assert "the model of one validated fold is saved" in kept.leaderboard.note[0]
    np.testing.assert_allclose(kept.predict(new), [-6, 0, 6], atol=0.05)


@pytest.mark.parametrize("positive", ["dead", "living"])
def test_all_that_has_a_direction_points_to_the_positive_class(positive):
    generator = np.random.default_rng(0)
    smokes = generator.uniform(0, 2, 500)
    is_dead = generator.random(500) < expit(2 * smokes - 2)
    frame = pd.DataFrame({"smokes": smokes, "y": np.where(is_dead, "dead", "living")})
    sign = 1 if positive == "dead" else -1
    models = ["model=logistic,boosting", "model.C=inf", f"model.monotonic_cst={{smokes:{sign}}}"]
    result = foldwise.compare(frame, "y", positive=positive, overrides=models)
    peer = sm.Logit(frame.y == positive, sm.add_constant(smokes)).fit(disp=0)
    table = foldwise.load(result.folder, "logistic").coefficients()
    np.testing.assert_allclose(table.estimate, peer.params, rtol=1e-4)
    ends = foldwise.load(result.folder, "boosting").table(pd.DataFrame({"smokes": [0.1, 1.9]}))
    assert ends.p_dead[0] < 0.3 < 0.7 < ends.p_dead[1]
    assert f"is “{positive}” {'rises' if sign > 0 else 'falls'}" in result.summary


def test_with_groups_the_report_and_the_model_give_the_same_clustered_errors():
    generator = np.random.default_rng(0)
    person = np.arange(600) // 6
    x = generator.normal(size=100)[person] + generator.normal(0, 0.3, 600)
    frame = pd.DataFrame({"x": x, "id": person, "y": x + generator.normal(size=100)[person]})
    result = foldwise.compare(
        frame, "y", group="id", overrides=["model=linear", "validation=holdout"]
    )
    peer = sm.OLS(frame.y, sm.add_constant(x)).fit(cov_type="cluster", cov_kwds={"groups": person})
    shown = pd.DataFrame(open_result(result.folder).training.summaries[0].coefficients)
    pd.testing.assert_frame_equal(shown, result.model.coefficients())
    np.testing.assert_allclose(shown.std_error, peer.bse)


def test_every_familys_probabilities_add_up_and_the_metric_moves_only_the_cutoff():
    frame, new = buyers(1500, 0), buyers(6000, 1).query("abs(a) < 3 and abs(b) < 3 and abs(c) < 3")
    families = ["logistic", "linear_svm", "svm", "knn", "cart"]
    results = [
        foldwise.compare(frame, "y", overrides=[f"model={','.join(families)}"], **asked)
        for asked in ({}, {"metric": "accuracy"}, {"costs": (1, 9)})
    ]
    for name in families:
        tables = [foldwise.load(result.folder, name).table(new) for result in results]
        p = tables[0].p_Yes
        assert p.mean() == pytest.approx((frame.y == "Yes").mean(), rel=0.2), name
        assert 0 < p.min() <= p.max() < 1
        for table in tables[1:]:
            np.testing.assert_array_equal(table.p_Yes, p)
        assert list(tables[2].prediction == "Yes") == list(p >= 0.1)
    usual, by_accuracy, by_costs = (result.metrics for result in results)
    assert usual["threshold"] < 0.35
    assert (by_accuracy["threshold"], by_costs["threshold"]) == (0.5, 0.1)
    assert usual["test"]["recall"] > 0.2 > by_accuracy["test"]["recall"]
    assert results[2].cutoffs.query("chosen").cost.item() < 9 * (frame.y == "Yes").mean()


def test_weights_reach_every_family_and_every_score():
    frame = customers(240)
    flipped = customers(240, seed=1)
    flipped["Churn"] = flipped.Churn.map({"Yes": "No", "No": "Yes"})
    both = pd.concat([frame.assign(w=1.0), flipped.assign(w=0.001)]).drop(columns="id")
    families = "model=logistic,linear_svm,svm,knn,cart,c45,id3,additive,boosting,forest"
    quick = ["model.n_estimators=10", "model.max_depth=2", "validation.folds=2"]
    result = foldwise.compare(both, "Churn", weight="w", overrides=[families, *quick])
    assert (result.leaderboard.cv_mean > 0.7).all(), result.leaderboard[["name", "cv_mean"]]
    assert result.metrics["interval"]["low"] > 0.75


def test_a_weighted_fit_has_weighted_estimates_and_sandwich_errors():
    frame = claims(300).assign(w=lambda f: 1 + f.years)
    result = foldwise.compare(
        frame, "age", weight="w", drop=["region", "years"], overrides=["model=linear"]
    )
    peer = sm.WLS(frame.age, sm.add_constant(frame.claims), frame.w).fit(cov_type="HC1")
    found = result.model.coefficients()
    np.testing.assert_allclose(found.estimate, peer.params)
    np.testing.assert_allclose(found.std_error, peer.bse, rtol=1e-6)


def test_subgroups_are_scored_also_by_a_dropped_column():
    frame = customers(400)
    result = foldwise.compare(
        frame, "Churn", by="plan", drop="plan", overrides=["model=logistic", "validation.repeats=1"]
    )
    held = result.out_of_fold().assign(plan=lambda t: frame.plan[t.row - 1].to_numpy())
    leavers = held[held.actual == "Yes"]
    found = result.subgroups.query("measure == 'false negative rate'").set_index("level")
    np.testing.assert_allclose(
        found.value, (leavers.predicted == "No").groupby(leavers.plan).mean()
    )
    assert ((found.low < found.value) & (found.value < found.high)).all()
    gaps = result.subgroups.query("measure == 'predicted − actual'").set_index("level")
    assert gaps.high["basic"] < 0
