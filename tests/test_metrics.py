import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError
from foldwise.core.prediction import Prediction
from foldwise.metrics import choose_metric, score_all


def classes(count, positive=None):
    return Schema("classification", "y", [], [str(n) for n in range(count)], positive)


@given(st.integers(0, 10_000), st.sampled_from([(2, 0), (2, 1), (4, None)]))
def test_class_scores_match_scikit_learn_even_with_tied_probabilities(seed, kind):
    count, positive = kind
    generator = np.random.default_rng(seed)
    y = np.r_[np.arange(count), generator.integers(count, size=40)]
    weights = generator.integers(1, 4, size=(len(y), count))
    p = weights / weights.sum(axis=1, keepdims=True)
    labels = p.argmax(axis=1)
    mean = {"average": "macro"} if positive is None else {"pos_label": positive}
    auc = (
        peer.roc_auc_score(y, p, multi_class="ovr")
        if positive is None
        else peer.roc_auc_score(y == positive, p[:, positive])
    )
    assert score_all(y, Prediction(labels, p, p), classes(count, positive)) == pytest.approx(
        {
            "accuracy": peer.accuracy_score(y, labels),
            "balanced_accuracy": peer.balanced_accuracy_score(y, labels),
            "f1": peer.f1_score(y, labels, zero_division=0, **mean),
            "precision": peer.precision_score(y, labels, zero_division=0, **mean),
            "recall": peer.recall_score(y, labels, zero_division=0, **mean),
            "roc_auc": auc,
            "log_loss": peer.log_loss(y, p),
        }
    )


@given(st.integers(0, 10_000))
def test_number_scores_match_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    y, mean = generator.poisson(2, 30).astype(float), generator.uniform(0.1, 5, 30)
    assert score_all(y, Prediction(mean), Schema("count", "y", [])) == pytest.approx(
        {
            "mse": peer.mean_squared_error(y, mean),
            "rmse": peer.root_mean_squared_error(y, mean),
            "mae": peer.mean_absolute_error(y, mean),
            "r2": peer.r2_score(y, mean),
            "deviance": peer.mean_poisson_deviance(y, mean),
        }
    )


def test_auc_is_never_made_from_labels():
    y = np.array([0, 1, 1])
    assert np.isnan(score_all(y, Prediction(y), classes(2, 1))["roc_auc"])


def test_default_metrics_are_not_fooled_by_imbalance():
    assert choose_metric("auto", classes(2, 1)) == "roc_auc"
    assert choose_metric("auto", classes(3)) == "balanced_accuracy"
    with pytest.raises(FoldwiseError, match="does not suit"):
        choose_metric("rmse", classes(3))
