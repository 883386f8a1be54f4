"""The confusion matrix of held-out predictions, and each class's scores."""

from typing import NamedTuple

import numpy as np

from foldwise.store.result import Result


class ClassScores(NamedTuple):
    """An entry a class. A ratio that no row defines is NaN."""

    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


def confusion_matrix(result: Result) -> np.ndarray:
    """Actual classes by predicted ones. Whatever the weights and repeats, it sums to the rows."""
    held, n = result.training.held_out, len(result.schema.classes)
    cells = held.y.astype(np.intp) * n + held.prediction.values.astype(np.intp)
    table = np.bincount(cells, held.weights, minlength=n * n).reshape(n, n)
    return table * (len(np.unique(held.rows)) / table.sum())


def class_scores(table: np.ndarray) -> ClassScores:
    right, support, predicted = table.diagonal(), table.sum(1), table.sum(0)
    with np.errstate(invalid="ignore"):
        return ClassScores(right / predicted, right / support, 2 * right / (support + predicted))
