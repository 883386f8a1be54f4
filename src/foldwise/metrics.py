"""Scores, in their natural sign.

They are plain NumPy because a sweep computes thousands, and scikit-learn's spend a millisecond
each on checking their input. A score that the rows cannot define is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from foldwise.core.dataset import Schema, Task
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.prediction import Prediction

# A tree's leaf may predict exactly zero; one such row should cost much, but not infinity.
SMALLEST_PROBABILITY = float(np.finfo(float).eps)
SMALLEST_COUNT = 1e-6


@dataclass
class Judged:
    """Truth beside prediction."""

    y: np.ndarray
    prediction: Prediction
    schema: Schema

    @cached_property
    def confusion(self) -> np.ndarray:
        """Rows are true classes, and columns predicted ones."""
        n = len(self.schema.classes)
        return np.bincount(self.y * n + self.prediction.values, minlength=n * n).reshape(n, n)

    @cached_property
    def errors(self) -> np.ndarray:
        return self.y - self.prediction.values

    def over_classes(self, top: np.ndarray, bottom: np.ndarray) -> float:
        """A per-class ratio for the positive class, or its mean over the classes that occur."""
        ratios = top / np.maximum(bottom, 1)
        if self.schema.positive is not None:
            return float(ratios[self.schema.positive])
        return float(ratios[self.confusion.sum(0) + self.confusion.sum(1) > 0].mean())


def _accuracy(judged: Judged) -> float:
    return float(judged.confusion.trace() / len(judged.y))


def _balanced_accuracy(judged: Judged) -> float:
    support = judged.confusion.sum(1)
    return float((judged.confusion.diagonal()[support > 0] / support[support > 0]).mean())


def _precision(judged: Judged) -> float:
    return judged.over_classes(judged.confusion.diagonal(), judged.confusion.sum(0))


def _recall(judged: Judged) -> float:
    return judged.over_classes(judged.confusion.diagonal(), judged.confusion.sum(1))


def _f1(judged: Judged) -> float:
    table = judged.confusion
    return judged.over_classes(2 * table.diagonal(), table.sum(0) + table.sum(1))


def auc(hit: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a hit outscores a miss, with ties counting half."""
    hits, misses = np.sort(scores[hit]), np.sort(scores[~hit])
    if not len(hits) or not len(misses):
        return np.nan
    below = misses.searchsorted(hits, "left").sum() + misses.searchsorted(hits, "right").sum()
    return float(below / (2 * len(hits) * len(misses)))


def _roc_auc(judged: Judged) -> float:
    scores, positive = judged.prediction.scores, judged.schema.positive
    if scores is None:
        return np.nan
    labels = np.flatnonzero(judged.confusion.sum(1)) if positive is None else [positive]
    return sum(auc(judged.y == label, scores[:, label]) for label in labels) / len(labels)


def _log_loss(judged: Judged) -> float:
    probabilities = judged.prediction.probabilities
    if probabilities is None:
        return np.nan
    of_truth = probabilities[np.arange(len(judged.y)), judged.y]
    return float(-np.log(np.maximum(of_truth, SMALLEST_PROBABILITY)).mean())


def _mse(judged: Judged) -> float:
    return float(np.square(judged.errors).mean())


def _r2(judged: Judged) -> float:
    return 1 - _mse(judged) / float(judged.y.var()) if np.ptp(judged.y) > 0 else np.nan


def _deviance(judged: Judged) -> float:
    y, mean = judged.y, np.maximum(judged.prediction.values, SMALLEST_COUNT)
    return float(2 * (y * np.log(np.where(y > 0, y, 1) / mean) - y + mean).mean())


@dataclass(frozen=True)
class Metric:
    """``kind``: a share lies in [0, 1], a loss is at least 0, and skill is at most 1."""

    title: str
    tasks: tuple[Task, ...]
    kind: Literal["share", "loss", "skill"]
    compute: Callable[[Judged], float]
    needs_probabilities: bool = False

    @property
    def sign(self) -> int:
        """Multiply by this to make higher better."""
        return -1 if self.kind == "loss" else 1


_CLASSES: tuple[Task, ...] = ("classification",)
_NUMBERS: tuple[Task, ...] = ("regression", "count")
METRICS = {
    "accuracy": Metric("accuracy", _CLASSES, "share", _accuracy),
    "balanced_accuracy": Metric("balanced accuracy", _CLASSES, "share", _balanced_accuracy),
    "f1": Metric("F1", _CLASSES, "share", _f1),
    "precision": Metric("precision", _CLASSES, "share", _precision),
    "recall": Metric("recall", _CLASSES, "share", _recall),
    "roc_auc": Metric("ROC AUC", _CLASSES, "share", _roc_auc),
    "log_loss": Metric("log loss", _CLASSES, "loss", _log_loss, needs_probabilities=True),
    "mse": Metric("MSE", _NUMBERS, "loss", _mse),
    "rmse": Metric("RMSE", _NUMBERS, "loss", lambda judged: _mse(judged) ** 0.5),
    "mae": Metric("MAE", _NUMBERS, "loss", lambda judged: float(np.abs(judged.errors).mean())),
    "r2": Metric("R²", _NUMBERS, "skill", _r2),
    "deviance": Metric("Poisson deviance", ("count",), "loss", _deviance),
}


def metrics_for(task: Task) -> list[str]:
    return [name for name, metric in METRICS.items() if task in metric.tasks]


def choose_metric(name: str, schema: Schema) -> str:
    """Resolve "auto" to a metric that imbalance does not fool, and refuse an unsuitable one."""
    if name == "auto":
        if schema.task == "classification":
            return "roc_auc" if len(schema.classes) == 2 else "balanced_accuracy"
        return "deviance" if schema.task == "count" else "rmse"
    if name not in metrics_for(schema.task):
        raise FoldwiseError(
            f"The metric {name!r} does not suit a {schema.task} task. "
            + suggest("", metrics_for(schema.task))
        )
    return name


def score(metric: str, y: np.ndarray, prediction: Prediction, schema: Schema) -> float:
    return METRICS[metric].compute(Judged(y, prediction, schema))


def score_all(y: np.ndarray, prediction: Prediction, schema: Schema) -> dict[str, float]:
    judged = Judged(y, prediction, schema)
    return {name: METRICS[name].compute(judged) for name in metrics_for(schema.task)}


def mean_and_std(scores: list[float]) -> tuple[float, float]:
    """Summarise the folds on which the score is defined. The deviation divides by their number.

    The mean keeps twelve digits, so that the order of summing cannot break a tie.
    """
    defined = np.array([value for value in scores if not np.isnan(value)])
    if not len(defined):
        return np.nan, np.nan
    mean = float(f"{defined.mean():.12g}")
    return mean, float(defined.std()) if np.ptp(defined) else 0.0
