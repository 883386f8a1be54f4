"""The landmark SVM: a linear SVM on each row's likeness to some of the training rows."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from foldwise.core.naming import Naming
from foldwise.estimators.svm.base import COUNT
from foldwise.estimators.svm.calibration import Folds
from foldwise.estimators.svm.design import Design, Similarities
from foldwise.estimators.svm.gram import GAMMA, resolve_gamma
from foldwise.estimators.svm.newton import Plane, solve_hinge
from foldwise.estimators.svm.primal import PrimalClassifier
from foldwise.estimators.svm.wording import row_names


class LandmarkSVMClassifier(PrimalClassifier):
    """Minimises C · Σ hinge + ½‖θ‖² on the features exp(−γ‖x − landmark‖²) and a constant.

    The landmarks are a sample of the training rows, or all of them if ``n_landmarks`` is None or
    at least their number. Each class is fitted against the rest.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PrimalClassifier._parameter_constraints,
        "gamma": GAMMA,
        "n_landmarks": [*COUNT, None],
        "random_state": ["random_state"],
    }
    landmark_rows_: np.ndarray
    landmarks_: np.ndarray
    gamma_: float

    def __init__(
        self,
        *,
        C: float = 1.0,
        gamma: str | float = "scale",
        n_landmarks: int | None = 300,
        class_weight: str | dict[Any, float] | None = None,
        probability: bool = False,
        tol: float = 1e-5,
        max_iter: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    @classmethod
    def _fit_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, folds: Folds
    ) -> None:
        first = variants[0]
        rows = np.sort(
            check_random_state(first.random_state).permutation(len(X))[: first.n_landmarks]
        )
        landmarks, gamma = X[rows], resolve_gamma(first.gamma, X)
        design = Similarities(X, landmarks, gamma)
        for variant in variants:
            variant.landmark_rows_, variant.landmarks_, variant.gamma_ = rows, landmarks, gamma
            variant._fit_design(design, y, folds)

    def _design(self, X: np.ndarray) -> Design:
        return Similarities(X, self.landmarks_, self.gamma_)

    def _solve(self, design: Design, signs: np.ndarray, costs: np.ndarray) -> Plane:
        return solve_hinge(design, signs, costs, self.tol, self.max_iter)

    def _term_names(self, naming: Naming) -> Sequence[str]:
        return row_names(self.landmark_rows_, naming)
