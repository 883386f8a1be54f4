"""Scores of predicted labels."""

import numpy as np

from foldwise.metrics.inputs import Score, ScoringInput
from foldwise.metrics.losses import mean_of


def accuracy(given: ScoringInput) -> Score:
    right = given.y == given.prediction.values
    # Counting, where there are no weights, keeps 89 of 100 at exactly 0.89.
    return mean_of(right, given)._replace(value=float(np.average(right, weights=given.weights)))


def _class_ratios(given: ScoringInput, actual: int, flagged: int, every: bool = False) -> Score:
    """Right predictions over a mix of a class's actual and flagged rows.

    It is the positive class's ratio or else, or with ``every``, the mean over the classes.
    """
    y, labels, classes = given.y, given.prediction.values, len(given.schema.classes)
    weights = np.ones(len(y)) if given.weights is None else given.weights
    support, predicted = np.bincount(y, weights, classes), np.bincount(labels, weights, classes)
    hits = (actual + flagged) * (y == labels)
    bottom = actual * support + flagged * predicted
    bottom[bottom == 0] = np.inf
    ratios = np.bincount(y, weights * hits, classes) / bottom
    if every or given.schema.positive is None:
        counted = given.counted((support if every else support + predicted) > 0)
    else:
        counted = np.arange(classes) == given.schema.positive

    def influence() -> np.ndarray:
        pull = counted / bottom / counted.sum()
        own = (hits - actual * ratios[y]) * pull[y]
        return weights * (own - flagged * (ratios * pull)[labels])

    return Score(float(ratios[counted].mean()), influence)


def balanced_accuracy(given: ScoringInput) -> Score:
    return _class_ratios(given, actual=1, flagged=0, every=True)


def recall(given: ScoringInput) -> Score:
    return _class_ratios(given, actual=1, flagged=0)


def precision(given: ScoringInput) -> Score:
    return _class_ratios(given, actual=0, flagged=1)


def f1(given: ScoringInput) -> Score:
    return _class_ratios(given, actual=1, flagged=1)
