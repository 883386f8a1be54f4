"""The training rows as an SVM sees them: equal rows merged, in an order that their values decide.

A solver stops near the optimum, at a point that depends on its path. Given the same distinct rows,
it takes the same path whether a row was repeated or weighted, and wherever it stood in the table.
"""

import numpy as np

from foldwise.estimators.compiled import compiled


class DistinctRows:
    """``X``, ``y`` and ``weights`` hold each distinct row once, in ascending order of ``y``.

    ``first`` gives each one's earliest position in the table. For each row of the table, ``merged``
    gives the distinct row that it went into, and ``given`` its own weight.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        counted = weights.nonzero()[0]
        order = counted[_hash_rows(X.view(np.uint64))[counted].argsort()]
        order = order[y[order].argsort(kind="stable")]
        X, y = X.take(order, axis=0), y[order]
        starts = np.r_[True, (y[1:] != y[:-1]) | (X[1:] != X[:-1]).any(axis=1)]
        self.X, self.y = X if starts.all() else X[starts], y[starts]
        self.first = np.minimum.reduceat(order, starts.nonzero()[0])
        self.given, self.merged = weights, np.zeros(len(weights), np.intp)
        self.merged[order] = starts.cumsum() - 1
        self.weights = np.bincount(self.merged, weights)

    def weights_of(self, part: np.ndarray) -> np.ndarray:
        """Return the weight that each distinct row has in a part of the table."""
        return np.bincount(self.merged[part], self.given[part], len(self.y))


@compiled()
def _hash_rows(bits: np.ndarray) -> np.ndarray:
    """Give equal rows equal numbers. These sort far faster than the rows would."""
    hashes = np.empty(len(bits), np.uint64)
    for row in range(len(bits)):
        mixed = np.uint64(1)
        for cell in bits[row]:
            mixed = (mixed ^ cell ^ (cell >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        hashes[row] = mixed
    return hashes
