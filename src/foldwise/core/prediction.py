"""What a model says about some rows."""

from typing import NamedTuple

import numpy as np


class Prediction(NamedTuple):
    """``values`` are class positions or numbers. The rest have a column for each known class."""

    values: np.ndarray
    scores: np.ndarray | None = None
    probabilities: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> "Prediction":
        rest = (self.scores, self.probabilities)
        return Prediction(self.values[rows], *(a if a is None else a[rows] for a in rest))
