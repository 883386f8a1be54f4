"""The landmark SVM: a linear SVM on each row's likeness to some of the training rows."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from foldwise.core.naming import Naming
from foldwise.estimators.geometric import row_numbers
from foldwise.estimators.siblings import link_siblings
from foldwise.estimators.stored_arrays import require, stored_array
from foldwise.estimators.svm.base import COUNT
from foldwise.estimators.svm.calibration import FoldWeights
from foldwise.estimators.svm.design import Design, Similarities
from foldwise.estimators.svm.distinct import DistinctRows
from foldwise.estimators.svm.gram import GAMMA, resolve_gamma
from foldwise.estimators.svm.newton import Plane, solve_hinge
from foldwise.estimators.svm.primal import PrimalClassifier
from foldwise.estimators.svm.wording import describe_rows


class LandmarkSVMClassifier(PrimalClassifier):
    """A curved boundary for many rows: a linear SVM on each row's likeness to landmarks.

    It minimises C · Σ hinge + ½‖θ‖² on the features exp(−γ‖x − landmark‖²) and a constant, for
    each class against the rest.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a row inside the margin. Larger values follow the training rows more closely.
    gamma : float or {"scale", "auto"}, default="scale"
        γ itself, 1 / (columns × variance of all cells), or 1 / columns.
    n_landmarks : int or None, default=300
        How many distinct training rows to draw as landmarks. None takes all.
    class_weight : dict or "balanced", default=None
        Multiplies ``C`` for the rows of each class.
    probability : bool, default=False
        Whether to calibrate on five folds of the training rows, and offer ``predict_proba``.
    tol : float, default=1e-5
        The largest duality gap that counts as converged, as a share of the objective.
    max_iter : int, default=1000
        The most Newton steps for one class.
    random_state : int, RandomState or None, default=0
        Decides the draw.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    class_weight_ : ndarray of shape (n_classes,)
        What ``C`` was multiplied by for each class.
    calibration_ : ndarray of shape (3, n_margins) or None
        With ``probability``, two slopes and an intercept for each margin.
    landmark_rows_ : ndarray of shape (n_landmarks,)
        The positions of the landmarks among the training rows.
    landmarks_ : ndarray of shape (n_landmarks, n_features)
        Those rows.
    gamma_ : float
        The γ that was used.
    coef_ : ndarray of shape (n_margins, n_landmarks)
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
    >>> from foldwise.estimators import LandmarkSVMClassifier
    >>> X, y = [[-3], [-0.5], [0.5], [3]], ["out", "in", "in", "out"]
    >>> LandmarkSVMClassifier(gamma=1).fit(X, y).predict([[0], [3]]).tolist()
    ['in', 'out']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PrimalClassifier._parameter_constraints,
        "gamma": GAMMA,
        "n_landmarks": [*COUNT, None],
        "random_state": ["random_state"],
    }
    holds_training_rows = True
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

    def check_state(self) -> None:
        """Raise ValueError unless the restored arrays fit together."""
        super().check_state()
        n_landmarks, gamma = len(self._stored_rows("landmarks_")), getattr(self, "gamma_", None)
        require(n_landmarks > 0, "landmarks_")
        require(stored_array(self, "landmark_rows_", int, n_landmarks) >= 0, "landmark_rows_")
        require(isinstance(gamma, float) and 0 < gamma < np.inf, "gamma_")
        self._check_planes(n_landmarks)

    @classmethod
    def _fit_variants(
        cls, variants: Sequence[Self], rows: DistinctRows, folds: FoldWeights
    ) -> None:
        drawn = variants[0]._draw_landmarks(rows)
        landmarks, gamma = rows.X[drawn], resolve_gamma(variants[0].gamma, rows.X, rows.weights)
        design = Similarities(rows.X, landmarks, gamma)
        for variant in variants:
            variant.landmark_rows_, variant.landmarks_ = rows.first[drawn], landmarks
            variant.gamma_ = gamma
            variant._fit_design(design, rows, folds)
        link_siblings(variants)

    def _design(self, X: np.ndarray) -> Design:
        return Similarities(X, self.landmarks_, self.gamma_)

    def _solve(self, design: Design, signs: np.ndarray, costs: np.ndarray) -> Plane:
        return solve_hinge(design, signs, costs, self.tol, self.max_iter)

    def _describe(self, terms: np.ndarray, baseline: float, naming: Naming) -> str:
        numbers = row_numbers(self.landmark_rows_, naming)
        return describe_rows(terms, numbers, baseline, True, self._itemizes_rows)

    def _draw_landmarks(self, rows: DistinctRows) -> np.ndarray:
        """Draw distinct rows without replacement, by their weights. Keep the table's order."""
        in_order = rows.first.argsort()
        shuffled = in_order[check_random_state(self.random_state).permutation(len(in_order))]
        # Each row waits an exponential time whose rate is its weight, and the earliest are drawn.
        waits = -np.log1p(-(np.arange(len(shuffled)) + 0.5) / len(shuffled))
        drawn = shuffled[(waits / rows.weights[shuffled]).argsort()[: self.n_landmarks]]
        return drawn[rows.first[drawn].argsort()]
