import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError
from foldwise.core.prediction import Prediction
from foldwise.metrics import METRICS, ScoringInput, choose_metric, metrics_for, score_all
from foldwise.metrics.inputs import rare_classes

SEEDS = st.integers(0, 10_000)
KINDS = st.sampled_from([(2, 0), (2, 1), (4, None)])


def classes(count, positive=None):
    return Schema("classification", "y", [], [str(n) for n in range(count)], positive)


def labelled(seed, kind, weighted):
    """Few distinct probabilities, so that many are tied."""
    count, positive = kind
    generator = np.random.default_rng(seed)
    y = np.r_[np.arange(count), generator.integers(count, size=40)]
    odds = generator.integers(1, 4, size=(len(y), count))
    p = odds / odds.sum(axis=1, keepdims=True)
    weights = generator.uniform(0.1, 3, len(y)) if weighted else None
    return ScoringInput(y, Prediction(p.argmax(axis=1), None, p), classes(count, positive), weights)


def counted(seed, weighted):
    generator = np.random.default_rng(seed)
    y, mean = generator.poisson(2, 30).astype(float), generator.uniform(0.1, 5, 30)
    weights = generator.uniform(0.1, 3, 30) if weighted else None
    return ScoringInput(y, Prediction(mean), Schema("count", "y", []), weights)


@given(SEEDS, KINDS, st.booleans())
def test_class_scores_match_scikit_learn(seed, kind, weighted):
    rows, positive = labelled(seed, kind, weighted), kind[1]
    y, (labels, _, p), weights = rows.y, rows.prediction, {"sample_weight": rows.weights}
    mean = {"average": "macro"} if positive is None else {"pos_label": positive}
    ranked = (np.eye(4)[y], p) if positive is None else (y == positive, p[:, positive])
    assert score_all(rows) == pytest.approx(
        {
            "accuracy": peer.accuracy_score(y, labels, **weights),
            "balanced_accuracy": peer.balanced_accuracy_score(y, labels, **weights),
            "f1": peer.f1_score(y, labels, zero_division=0, **mean, **weights),
            "precision": peer.precision_score(y, labels, zero_division=0, **mean, **weights),
            "recall": peer.recall_score(y, labels, zero_division=0, **mean, **weights),
            "roc_auc": peer.roc_auc_score(*ranked, **weights),
            "average_precision": peer.average_precision_score(*ranked, **weights),
            "log_loss": peer.log_loss(y, p, **weights),
            "brier": peer.brier_score_loss(y, p, **weights),
        }
    )


@given(SEEDS, st.booleans())
def test_number_scores_match_scikit_learn(seed, weighted):
    rows = counted(seed, weighted)
    functions = {
        "mse": peer.mean_squared_error,
        "rmse": peer.root_mean_squared_error,
        "mae": peer.mean_absolute_error,
        "r2": peer.r2_score,
        "deviance": peer.mean_poisson_deviance,
    }
    assert score_all(rows) == pytest.approx(
        {
            name: f(rows.y, rows.prediction.values, sample_weight=rows.weights)
            for name, f in functions.items()
        }
    )


@given(SEEDS, st.one_of(KINDS, st.none()))
def test_a_rows_influence_is_the_slope_of_the_score_in_its_weight(seed, kind):
    rows = labelled(seed, kind, True) if kind else counted(seed, True)
    push = np.random.default_rng(seed).normal(size=len(rows.y))
    moved = ScoringInput(rows.y, rows.prediction, rows.schema, rows.weights * (1 + 1e-7 * push))
    for name in metrics_for(rows.schema.task):
        score = METRICS[name].compute(rows)
        slope = (METRICS[name].compute(moved).value - score.value) / 1e-7
        assert score.influence() @ push == pytest.approx(slope, abs=1e-5), name


def test_auc_is_never_made_from_labels():
    y = np.array([0, 1, 1])
    assert np.isnan(score_all(ScoringInput(y, Prediction(y), classes(2, 1)))["roc_auc"])


def test_r2_over_small_folds_is_that_of_all_rows():
    rows = counted(0, False)
    folds = [METRICS["r2"].compute(rows.fold(slice(n, n + 3))).value for n in range(0, 30, 3)]
    assert np.mean(folds) == pytest.approx(peer.r2_score(rows.y, rows.prediction.values))


def test_a_class_of_a_few_rows_does_not_move_a_mean_over_classes():
    y = np.repeat([0, 1, 2], [200, 150, 3])
    assert rare_classes(y, 3) == [2]
    assert rare_classes(np.repeat([0, 1, 2], 5), 3) == rare_classes(y[200:] - 1, 2) == []
    for labels in (y, np.minimum(y, 1)):
        rows = ScoringInput(y, Prediction(labels), classes(3), rare=[2])
        assert score_all(rows)["balanced_accuracy"] == 1


def test_default_metrics_are_not_fooled_by_imbalance():
    assert choose_metric("auto", classes(2, 1)) == "roc_auc"
    assert choose_metric("auto", classes(3)) == "balanced_accuracy"
    with pytest.raises(FoldwiseError, match="does not suit"):
        choose_metric("rmse", classes(3))
