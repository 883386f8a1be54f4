"""The linear SVM, solved in the primal so that its time grows in step with the rows."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from foldwise.core.naming import Naming
from foldwise.estimators.siblings import link_siblings
from foldwise.estimators.svm.calibration import FoldWeights
from foldwise.estimators.svm.design import Columns, Design
from foldwise.estimators.svm.distinct import DistinctRows
from foldwise.estimators.svm.newton import Plane, solve_squared_hinge
from foldwise.estimators.svm.primal import PrimalClassifier
from foldwise.estimators.svm.wording import describe_sum


class LinearSVMClassifier(PrimalClassifier):
    """A linear SVM for many rows, with a plane for each class against the rest.

    It minimises C · Σ hinge² + ½‖θ‖², where θ includes the intercept.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a row inside the margin. Larger values follow the training rows more closely.
    class_weight : dict or "balanced", default=None
        Multiplies ``C`` for the rows of each class.
    probability : bool, default=False
        Whether to calibrate on five folds of the training rows, and offer ``predict_proba``.
    tol : float, default=1e-5
        The largest duality gap that counts as converged, as a share of the objective.
    max_iter : int, default=1000
        The most Newton steps for one class.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    class_weight_ : ndarray of shape (n_classes,)
        What ``C`` was multiplied by for each class.
    calibration_ : ndarray of shape (3, n_margins) or None
        With ``probability``, two slopes and an intercept for each margin.
    coef_ : ndarray of shape (n_margins, n_features)
        The weights for each class, or with two classes for ``classes_[1]`` alone.
    intercept_ : ndarray of shape (n_margins,)
        The constant of each margin.
    converged_ : bool
        Whether the optimality conditions hold, computed afresh from the solution.
    convergence_note_ : str
        What to do if they do not, or else empty.
    n_iter_ : int
        The most steps that any one solve took.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had any.

    Examples
    --------
    >>> from foldwise.estimators import LinearSVMClassifier
    >>> model = LinearSVMClassifier().fit([[-2], [-1], [1], [2]], ["no", "no", "yes", "yes"])
    >>> model.decision_function([[1]]).round(2).tolist()
    [0.8]
    """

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

    def check_state(self) -> None:
        """Raise ValueError unless the restored arrays fit together."""
        super().check_state()
        self._check_planes(self.n_features_in_)

    @classmethod
    def _fit_variants(
        cls, variants: Sequence[Self], rows: DistinctRows, folds: FoldWeights
    ) -> None:
        for variant in variants:
            variant._fit_design(Columns(rows.X), rows, folds)
        link_siblings(variants)

    def _design(self, X: np.ndarray) -> Design:
        return Columns(X)

    def _solve(self, design: Design, signs: np.ndarray, costs: np.ndarray) -> Plane:
        return solve_squared_hinge(design, signs, costs, self.tol, self.max_iter)

    def _describe(self, terms: np.ndarray, baseline: float, naming: Naming) -> str:
        return describe_sum(terms, naming.feature_names(self), baseline)
