"""The numbers behind the figures and tables of held-out predictions."""

from typing import NamedTuple

import numpy as np

from foldwise.store.result import Result

MAX_POINTS = 1500


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    area: float


class ClassScores(NamedTuple):
    """An entry a class. A ratio that no row defines is NaN."""

    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    support: np.ndarray


def confusion(result: Result) -> np.ndarray:
    held_out = result.training.held_out
    n = len(result.schema.classes)
    cells = held_out.y.astype(np.intp) * n + held_out.prediction.values.astype(np.intp)
    return np.bincount(cells, minlength=n * n).reshape(n, n)


def class_scores(table: np.ndarray) -> ClassScores:
    right, support, predicted = table.diagonal(), table.sum(1), table.sum(0)
    with np.errstate(invalid="ignore"):
        f1 = 2 * right / (support + predicted)
        return ClassScores(right / predicted, right / support, f1, support)


def spread(count: int, most: int = MAX_POINTS) -> np.ndarray:
    """Evenly spaced positions, the first and last included."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _counts_above(hit: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hits and misses at or above each distinct score, from the highest down."""
    order = np.argsort(-scores)
    ordered = scores[order]
    ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
    hits = np.cumsum(hit[order])[ends]
    return hits, ends + 1 - hits


def roc(hit: np.ndarray, scores: np.ndarray) -> Curve:
    x, y = (np.append(0, counts / counts[-1]) for counts in _counts_above(hit, scores)[::-1])
    shown = spread(len(x))
    return Curve(x[shown], y[shown], float(np.trapezoid(y, x)))


def precision_recall(hit: np.ndarray, scores: np.ndarray) -> Curve:
    """Each precision holds back to the recall before it. The area is the average precision."""
    hits, misses = _counts_above(hit, scores)
    recall, precision = np.append(0, hits / hits[-1]), hits / (hits + misses)
    area = float(np.diff(recall) @ precision)
    shown = spread(len(recall))
    return Curve(recall[shown], np.append(precision[0], precision)[shown], area)


def calibration(hit: np.ndarray, probabilities: np.ndarray) -> Curve:
    """Mean probability and share of hits in bins of similar size that keep ties together.

    The area is the mean gap between the two.
    """
    count = int(np.clip(len(hit) // 25, 3, 10))
    edges = np.quantile(probabilities, np.arange(1, count) / count)
    # An edge at the largest value would put a model's certainties in the bin below.
    edges = np.minimum(edges, np.nextafter(probabilities.max(), 0))
    bins = np.unique(edges.searchsorted(probabilities), return_inverse=True)[1]
    sizes = np.bincount(bins)
    x, y = np.bincount(bins, probabilities) / sizes, np.bincount(bins, hit) / sizes
    return Curve(x, y, float(np.abs(x - y) @ sizes / len(hit)))
