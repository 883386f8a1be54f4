"""What each loss needs of its target: the labels to learn and the score to start from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.errors import FoldwiseError

LOG_LINK = ("poisson", "gamma")


@dataclass(frozen=True)
class Objective:
    """A row's score is ``start`` plus ``unit`` times what the trees learn from ``labels``."""

    loss: str
    labels: np.ndarray
    weights: np.ndarray
    start: np.ndarray
    unit: float = 1.0
    offsets: np.ndarray | float = 0.0

    def initial_scores(self, rows: Any) -> np.ndarray:
        """Return the scores before any tree, on the scale of the labels."""
        shape = len(self.labels), len(self.start)
        scores = np.array(np.broadcast_to(self.offsets, shape)[rows])
        return scores if len(self.start) > 1 else scores[:, 0]


def class_target(labels: np.ndarray, classes: int, weights: np.ndarray) -> Objective:
    """Start from the classes' shares. Two classes need one score, the log-odds of the second."""
    totals = np.bincount(labels, weights, classes)
    logs = np.log(np.maximum(totals / totals.sum(), 1e-15))
    start = np.diff(logs) if classes == 2 else logs
    return Objective("log_loss", labels, weights, start, offsets=start)


def number_target(loss: str, y: np.ndarray, weights: np.ndarray, exposure: np.ndarray) -> Objective:
    """Start from the best constant, and rescale: LightGBM holds labels in single precision."""
    if loss not in LOG_LINK:
        center = (
            np.average(y, weights=weights)
            if loss == "squared_error"
            else np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
        )
        spread = np.average(np.abs(y - center), weights=weights)
        unit = float(2.0 ** np.frexp(spread)[1])  # a power of two divides without rounding
        return Objective(loss, (y - center) / unit, weights, np.array([center]), unit)
    if (y < 0).any() or not (y.all() if loss == "gamma" else y.any()):
        needs = "above 0" if loss == "gamma" else "of 0 or more, and not all 0"
        raise FoldwiseError(f"loss={loss!r} needs targets {needs}. Use loss='squared_error'.")
    rate = np.average(y, weights=weights) / np.average(exposure, weights=weights)
    return Objective(loss, y, weights, np.log([rate]), offsets=np.log(rate * exposure)[:, None])
