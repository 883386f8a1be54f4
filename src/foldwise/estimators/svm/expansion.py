"""Prediction by kernel machines. Siblings share the kernel between queries and vectors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldwise.estimators.svm.duels import class_margins, sum_duels
from foldwise.estimators.svm.gram import Kernel, KernelColumns, blocks


@dataclass(frozen=True, eq=False)
class Expansion:
    """Models over the same vectors, of which each class in turn has ``counts``.

    ``coefs`` is (models, classes - 1, vectors) and ``intercepts`` is (models, duels).
    A regression counts as a single duel.
    """

    kernel: Kernel
    vectors: np.ndarray
    counts: np.ndarray
    coefs: np.ndarray
    intercepts: np.ndarray

    def weights(self) -> np.ndarray:
        """Return a linear kernel's coefficients, shaped (columns, models, duels)."""
        origin = self.vectors[:1].sum(axis=0)  # any will do, and a near one avoids cancellation
        return sum_duels((self.vectors - origin).T, self.coefs, self.counts)

    def margins(self, queries: np.ndarray) -> np.ndarray:
        """Return the margins, shaped (rows, models, classes), or (rows, models, 1) for one duel."""
        n_classes, duels_of = len(self.counts), self._decider()
        width = len(self.coefs) * n_classes**2 + len(self.vectors)
        duels = (duels_of(queries[block]) for block in blocks(len(queries), width))
        return np.concatenate([class_margins(part + self.intercepts, n_classes) for part in duels])

    def _decider(self) -> Callable[[np.ndarray], np.ndarray]:
        if self.kernel.name == "linear":
            weights = self.weights()
            return lambda rows: np.tensordot(rows, weights, axes=1)
        columns = KernelColumns(self.kernel, self.vectors)
        return lambda rows: sum_duels(columns(rows).astype(np.float64), self.coefs, self.counts)
