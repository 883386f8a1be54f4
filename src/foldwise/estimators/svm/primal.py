"""What the linear and landmark SVMs share: a plane for each class against the rest."""

from typing import Any

import numpy as np

from foldwise.core.naming import Naming
from foldwise.estimators.stored_arrays import stored_array
from foldwise.estimators.svm.base import MarginClassifier
from foldwise.estimators.svm.calibration import FoldWeights, calibrate
from foldwise.estimators.svm.design import Design
from foldwise.estimators.svm.distinct import DistinctRows
from foldwise.estimators.svm.newton import Plane


class PrimalClassifier(MarginClassifier):
    """Base of the SVMs that are solved in the primal, on features that a subclass supplies."""

    def shared_parameters(self) -> tuple[str, ...]:
        """Name the parameters in which variants fitted together may differ."""
        return ("C", "class_weight", "probability", "tol", "max_iter")

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Give a line for each row: its class, the closest rival, and what made the margin.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to explain.
        naming : Naming, default=None
            The user's names for the columns, classes and training rows.
        """
        naming = naming or Naming()
        design = self._design(self._read_query(X))
        weights = self._weights()
        if len(weights) == 1:
            weights = np.vstack([np.zeros_like(weights), weights])
        lines = []
        for row, (winner, rival, heading) in enumerate(self._contests(X, naming)):
            terms = design.take(np.array([row]))[0] * (weights[winner] - weights[rival])
            lines.append(f"{heading} by {self._describe(terms[:-1], terms[-1], naming)}")
        return lines

    def _check_planes(self, width: int) -> None:
        stored_array(self, "coef_", np.float64, self._n_margins(), width)
        stored_array(self, "intercept_", np.float64, self._n_margins())

    def _fit_design(self, design: Design, rows: DistinctRows, folds: FoldWeights) -> None:
        y, costs = rows.y, self.C * self.class_weight_[rows.y]

        def held_out(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            planes = self._planes(design, y, costs * train)
            return np.transpose([design.times(plane.weights)[test] for plane in planes])

        planes = self._planes(design, y, costs * rows.weights)
        weights = np.array([plane.weights for plane in planes])
        self.coef_, self.intercept_ = weights[:, :-1].copy(), weights[:, -1].copy()
        if self.probability:
            self.calibration_ = calibrate(held_out, folds, y)
        self._finish(max(one.steps for one in planes), all(one.converged for one in planes))

    def _planes(self, design: Design, y: np.ndarray, costs: np.ndarray) -> list[Plane]:
        favoured = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        return [self._solve(design, np.where(y == one, 1.0, -1.0), costs) for one in favoured]

    def _weights(self) -> np.ndarray:
        return np.column_stack([self.coef_, self.intercept_])

    def _margins(self, X: Any) -> np.ndarray:
        design = self._once_per_query(X, lambda: self._design(self._read_query(X)))
        return np.column_stack([design.times(weights) for weights in self._weights()])

    def _design(self, X: np.ndarray) -> Design:
        raise NotImplementedError

    def _solve(self, design: Design, signs: np.ndarray, costs: np.ndarray) -> Plane:
        raise NotImplementedError

    def _describe(self, terms: np.ndarray, baseline: float, naming: Naming) -> str:
        raise NotImplementedError
