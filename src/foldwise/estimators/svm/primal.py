"""What the linear and landmark SVMs share: a plane for each class against the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.core.naming import Naming
from foldwise.estimators.svm.base import MarginClassifier
from foldwise.estimators.svm.calibration import Folds, calibrate
from foldwise.estimators.svm.design import Design
from foldwise.estimators.svm.newton import Plane
from foldwise.estimators.svm.wording import describe_sum


class PrimalClassifier(MarginClassifier):
    def shared_parameters(self) -> tuple[str, ...]:
        return ("C", "class_weight", "probability", "tol", "max_iter")

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Give a line for each row: the terms that put its class ahead of the closest rival."""
        naming = naming or Naming()
        design, names = self._design(self._read_query(X)), self._term_names(naming)
        weights = self._weights()
        if len(weights) == 1:
            weights = np.vstack([np.zeros_like(weights), weights])
        lines = []
        for row, (winner, rival, heading) in enumerate(self._contests(X, naming)):
            terms = design.take(np.array([row]))[0] * (weights[winner] - weights[rival])
            lines.append(f"{heading} by {describe_sum(terms[:-1], names, terms[-1])}")
        return lines

    def _fit_design(self, design: Design, y: np.ndarray, folds: Folds) -> None:
        costs = self.C * self.class_weight_[y]

        def held_out(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            planes = self._planes(design, y, costs * np.bincount(train, minlength=len(y)))
            return np.transpose([design.times(plane.weights)[test] for plane in planes])

        planes = self._planes(design, y, costs)
        weights = np.array([plane.weights for plane in planes])
        self.coef_, self.intercept_ = weights[:, :-1].copy(), weights[:, -1].copy()
        if self.probability:
            self.calibration_ = calibrate(held_out, folds, y)
        self._record_convergence(
            max(plane.steps for plane in planes), all(plane.converged for plane in planes)
        )

    def _planes(self, design: Design, y: np.ndarray, costs: np.ndarray) -> list[Plane]:
        favoured = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        return [self._solve(design, np.where(y == one, 1.0, -1.0), costs) for one in favoured]

    def _weights(self) -> np.ndarray:
        return np.column_stack([self.coef_, self.intercept_])

    def _margins(self, X: Any) -> np.ndarray:
        def read() -> Design:
            return self._design(self._read_query(X))

        design = read() if self._last_query is None else self._last_query.get(X, read)
        return np.column_stack([design.times(weights) for weights in self._weights()])

    def _design(self, X: np.ndarray) -> Design:
        raise NotImplementedError

    def _solve(self, design: Design, signs: np.ndarray, costs: np.ndarray) -> Plane:
        raise NotImplementedError

    def _term_names(self, naming: Naming) -> Sequence[str]:
        raise NotImplementedError
