"""Racing, widening a grid, and blending."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error

import foldwise

pytestmark = pytest.mark.usefixtures("undrawn", "here")


def table(rows, formula, noise=1.0, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.uniform(-2, 2, size=(rows, 4)), columns=list("abcd"))
    return frame.assign(y=frame.eval(formula) + generator.normal(0, noise, rows))


def test_hopeless_candidates_are_dropped_but_never_one_that_was_named():
    frame = table(1200, "3 * a + b")
    raced = foldwise.compare(frame, "y", models=["linear", "cart"]).leaderboard.set_index("name")
    stump = raced.loc["cart max_depth=1 min_samples_leaf=20"]
    assert (stump.status, np.isnan(stump.cv_mean)) == ("dropped", True)
    depths = [
        "model=cart",
        "model.max_depth=[1,2,3,4,5,6,8,12,16]",
        "model.min_samples_leaf=[1,20]",
    ]
    full = foldwise.compare(frame, "y", overrides=depths).leaderboard.set_index("name")
    assert set(full.status) == {"ok"}
    survivors = raced.query("model == 'cart' and status == 'ok'")
    assert survivors.cv_mean.min() == full.cv_mean.min()
    pd.testing.assert_series_equal(survivors.cv_mean, full.cv_mean[survivors.index])
    assert survivors.readable.any()


def test_a_grid_whose_best_is_at_its_edge_is_widened():
    narrow = "model.families.knn.search=[{grid:{n_neighbors:[1,2,4]}}]"
    result = foldwise.compare(table(300, "a", noise=2), "y", models=["knn"], overrides=[narrow])
    assert {"knn n_neighbors=8", "knn n_neighbors=16"} <= set(result.leaderboard.name)
    fixed = ["model.n_neighbors=[1,2,4]", narrow]
    assert (
        len(
            foldwise.compare(
                table(300, "a", noise=2), "y", models=["knn"], overrides=fixed
            ).leaderboard
        )
        == 3
    )


def test_a_blend_of_unlike_models_wins_and_is_the_weighted_mean_that_it_states():
    formula = "2 * a + 2 * b + 4 * (c > 0) * (d > 0)"
    frame, new = table(800, formula), table(3000, formula, seed=1)
    result = foldwise.compare(
        frame, "y", models=["linear", "cart", "blend"], overrides=["validation.repeats=1"]
    )
    assert (result.metrics["winner"], result.metrics["readable"]) == ("blend", "linear")
    errors = {
        name: root_mean_squared_error(new.y, foldwise.load(result.folder, name).predict(new))
        for name in ("blend", "linear", "cart")
    }
    assert errors["blend"] < 0.97 * min(errors["linear"], errors["cart"])
    assert result.metrics["interval"]["low"] < errors["blend"] < result.metrics["interval"]["high"]
    blend = result.model.model_
    parts = [member.predict(new[list("abcd")]).values for member in blend.members]
    np.testing.assert_allclose(
        result.predict(new), np.average(parts, axis=0, weights=blend.weights)
    )


def test_where_a_line_is_the_truth_an_ensemble_seldom_wins():
    options = {"models": ["linear", "boosting", "blend"], "overrides": ["validation.repeats=1"]}
    results = [foldwise.compare(table(300, "a - b", seed=n), "y", **options) for n in range(4)]
    assert [result.metrics["winner"] for result in results].count("linear") >= 3
    assert sum("so small a lead could be chance" in result.verdict for result in results) >= 2


def test_the_blend_can_be_asked_for_and_nested_cv_repeats_the_whole_search():
    only = ["model=blend", "validation.assessment=nested", "validation.folds=2"]
    result = foldwise.compare(table(60, "a * b"), "y", overrides=only)
    assert (result.metrics["winner"], result.metrics["assessment"]) == ("blend", "nested")
    assert set(result.leaderboard.role) == {"winner", "yardstick", "baseline"}


@pytest.mark.parametrize(("formula", "noise"), [("a", 3), ("a * b * c + sin(3 * d)", 0.05)])
def test_long_runs_are_fitted_only_while_more_rounds_help(formula, noise):
    board = foldwise.compare(table(700, formula, noise), "y", models=["boosting"]).leaderboard
    long_runs = board[board.name.str.contains("max_iter=700")]
    assert len(long_runs) == 2
    assert long_runs.note.str.contains("was not fitted").all() == (noise > 1)
    assert ("max_iter=25 " in board.name[0] or "max_iter=50 " in board.name[0]) == (noise > 1)


def test_a_family_left_out_for_its_cost_is_listed_with_the_reason():
    frame = table(200, "a").assign(y=lambda rows: pd.qcut(rows.y, 4, labels=list("klmn")))
    limit = "model.families.svm.search=[{grid:{C:[1]},max_classes:3}]"
    board = foldwise.compare(frame, "y", overrides=[limit]).leaderboard
    [svm] = board.query("model == 'svm'").itertuples()
    assert svm.status == "dropped"
    assert "slow with 4 classes" in svm.note
    named = foldwise.compare(frame, "y", models=["svm"], overrides=[limit]).leaderboard
    assert set(named.query("model == 'svm'").status) == {"ok"}
