"""The linear SVM, solved in the primal so that its time grows in step with the rows."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from foldwise.core.naming import Naming
from foldwise.estimators.svm.calibration import Folds
from foldwise.estimators.svm.design import Columns, Design
from foldwise.estimators.svm.newton import Plane, solve_squared_hinge
from foldwise.estimators.svm.primal import PrimalClassifier


class LinearSVMClassifier(PrimalClassifier):
    """Minimises C · Σ hinge² + ½‖θ‖² for each class against the rest. θ includes the intercept."""

    def __init__(
        self,
        *,
        C: float = 1.0,
        class_weight: str | dict[Any, float] | None = None,
        probability: bool = False,
        tol: float = 1e-5,
        max_iter: int = 1000,
    ) -> None:
        self.C = C
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.max_iter = max_iter

    @classmethod
    def _fit_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, folds: Folds
    ) -> None:
        for variant in variants:
            variant._fit_design(Columns(X), y, folds)

    def _design(self, X: np.ndarray) -> Design:
        return Columns(X)

    def _solve(self, design: Design, signs: np.ndarray, costs: np.ndarray) -> Plane:
        return solve_squared_hinge(design, signs, costs, self.tol, self.max_iter)

    def _term_names(self, naming: Naming) -> Sequence[str]:
        return naming.feature_names(self)
