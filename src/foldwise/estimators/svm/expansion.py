"""Prediction by kernel machines. Siblings share the kernel between queries and vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.estimators.svm.dual import DualSolution
from foldwise.estimators.svm.gram import Kernel, KernelColumns, blocks
from foldwise.estimators.svm.one_vs_one import class_margins, sum_pairs


@dataclass(frozen=True, eq=False)
class Expansion:
    """Models over the same vectors, of which each class in turn has ``counts``.

    ``coefs`` is (models, classes - 1, vectors) and ``intercepts`` is (models, pairs).
    A regression counts as a single pair.
    """

    kernel: Kernel
    vectors: np.ndarray
    counts: np.ndarray
    coefs: np.ndarray
    intercepts: np.ndarray
    precise: bool

    @classmethod
    def of(
        cls, kernel: Kernel, solutions: Sequence[DualSolution], X: np.ndarray, owners: np.ndarray
    ) -> Self:
        """Put solutions over the rows that any of them needs. ``owners`` are classes, in order."""
        coefs = np.array([solution.coefs for solution in solutions])
        support = np.flatnonzero(coefs.any(axis=(0, 1)))
        counts = np.bincount(owners[support], minlength=owners[-1] + 1)
        intercepts = np.array([solution.intercepts for solution in solutions])
        precise = any(solution.precise for solution in solutions)
        return cls(kernel, X[support], counts, coefs.take(support, axis=2), intercepts, precise)

    def weights(self) -> np.ndarray:
        """Return a linear kernel's coefficients, shaped (models, pairs, columns)."""
        origin = self.vectors[:1].sum(axis=0)  # any will do, and a near one avoids cancellation
        return sum_pairs((self.vectors - origin).T, self.coefs, self.counts)

    def margins(self, queries: np.ndarray) -> np.ndarray:
        """Return the margins, shaped (models, rows, classes), or (models, rows, 1) for one pair."""
        n_classes, decide, parts = len(self.counts), self._decider(), []
        for block in blocks(len(queries), self.intercepts.size + len(self.vectors)):
            decisions = decide(queries[block])
            decisions += self.intercepts[:, :, None]
            parts.append(class_margins(decisions, n_classes).transpose(0, 2, 1))
        return np.concatenate(parts, axis=1)

    def _decider(self) -> Callable[[np.ndarray], np.ndarray]:
        if self.kernel.name == "linear":
            weights = self.weights()
            return lambda rows: weights @ rows.T
        columns = KernelColumns(self.kernel, self.vectors, self.precise)
        return lambda rows: sum_pairs(np.asarray(columns(rows), float), self.coefs, self.counts)
