"""A scikit-learn scorer as one of Foldwise's metrics."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from foldwise.metrics import METRICS, Metric, ScoringInput, metric_named
from foldwise.metrics.inputs import Score
from foldwise.schema.python_labels import python_labels

JACKKNIFE_PARTS = 30


class _Replay(BaseEstimator):
    """Stands in for a fitted model, and answers with its out-of-fold predictions."""

    def __init__(self, given: ScoringInput, labels: np.ndarray) -> None:
        self.given, self.labels = given, labels
        if given.schema.classes:
            self.classes_ = np.sort(labels)

    def __sklearn_tags__(self) -> Tags:
        kind = "classifier" if self.given.schema.classes else "regressor"
        return replace(super().__sklearn_tags__(), estimator_type=kind)

    def predict(self, X: Any) -> np.ndarray:
        values = self.given.prediction.values
        return self.labels[values] if self.given.schema.classes else values

    def predict_proba(self, X: Any) -> np.ndarray:
        probabilities = self.given.prediction.probabilities
        if probabilities is None:
            raise AttributeError("This model gives no probabilities.")
        return probabilities[:, np.argsort(self.labels)]


@dataclass(frozen=True)
class _Scorer:
    scorer: Any
    frame: pd.DataFrame | None

    def __call__(self, given: ScoringInput) -> Score:
        labels = pd.Series(python_labels(given.schema, self.frame)).to_numpy()
        return Score(self._value(given, labels), lambda: self._jackknife(given, labels))

    def _value(self, given: ScoringInput, labels: np.ndarray) -> float:
        assert given.rows is not None
        X = (
            pd.DataFrame(index=given.rows)
            if self.frame is None
            else self.frame.iloc[given.rows - 1]
        )
        y = labels[given.y] if given.schema.classes else given.y
        weights = {} if given.weights is None else {"sample_weight": given.weights}
        features = X.drop(columns=given.schema.target, errors="ignore")
        return float(self.scorer(_Replay(given, labels), features, y, **weights))

    def _jackknife(self, given: ScoringInput, labels: np.ndarray) -> np.ndarray:
        """Leave out whole clusters, a part at a time. A part's first row carries its influence."""
        units: Any = given.rows if given.clusters is None else given.clusters
        cluster = np.unique(units, return_inverse=True)[1]
        part = np.random.default_rng(0).permutation(cluster.max() + 1)[cluster] % JACKKNIFE_PARTS
        parts, first = np.unique(part, return_index=True)
        without = np.array([self._value(given.take(part != n), labels) for n in parts])
        influence = np.zeros(len(part))
        influence[first] = np.nan_to_num(np.nanmean(without) - without) * (1 - 1 / len(parts))
        return influence


def scorer_metric(scorer: Any, frame: pd.DataFrame | None, name: str = "") -> Metric:
    """It is named after its function, in a way that no metric of ours is."""
    made = re.match(r"make_scorer\((\w+)(, greater_is_better=False)?", repr(scorer))
    name = name or (
        f"{'neg_' * bool(made[2])}{made[1]}" if made else getattr(scorer, "__name__", "")
    )
    name = name if name.isidentifier() and name not in METRICS else "scorer"
    return replace(metric_named(name), compute=_Scorer(scorer, frame))
