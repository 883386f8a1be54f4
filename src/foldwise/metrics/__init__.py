"""Scores, in their natural sign, and how much each row moves them.

They are plain NumPy because a sweep computes thousands, and scikit-learn's spend a millisecond
each on checking their input. A score that the rows cannot define is NaN.
"""

from foldwise.metrics.catalog import (
    METRICS,
    Metric,
    choose_metric,
    mean_and_std,
    metric_named,
    metrics_for,
    score,
    score_all,
)
from foldwise.metrics.inputs import ScoringInput
from foldwise.metrics.losses import SMALLEST_COUNT

__all__ = [
    "METRICS",
    "SMALLEST_COUNT",
    "Metric",
    "ScoringInput",
    "choose_metric",
    "mean_and_std",
    "metric_named",
    "metrics_for",
    "score",
    "score_all",
]
