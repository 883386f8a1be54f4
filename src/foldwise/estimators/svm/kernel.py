"""Support vector classification and regression with linear, polynomial and RBF kernels."""

from collections.abc import Hashable, Sequence
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval
from foldwise.estimators.svm.base import MarginClassifier
from foldwise.estimators.svm.calibration import FoldWeights, calibrate
from foldwise.estimators.svm.distinct import DistinctRows
from foldwise.estimators.svm.dual import DualProblem, DualSolution, solve_dual
from foldwise.estimators.svm.expansion import Expansion
from foldwise.estimators.svm.gram import Gram
from foldwise.estimators.svm.machine import KernelMachine
from foldwise.estimators.svm.one_vs_one import pair_coefs, pair_index
from foldwise.estimators.svm.pairs import solve_pairs

MAX_ITER = 10_000_000


class SVMClassifier(KernelMachine, MarginClassifier):
    """A soft-margin kernel SVM. Each pair of classes gets a machine, and the most wins decide.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly"}, default="rbf"
        exp(−γ‖x − z‖²), x·z, or (γ x·z + ``coef0``) to the power ``degree``.
    C : float, default=1.0
        The cost of a row inside the margin. Larger values follow the training rows more closely.
    gamma : float or {"scale", "auto"}, default="scale"
        γ itself, 1 / (columns × variance of all cells), or 1 / columns.
    degree : int, default=3
        The power of the polynomial kernel, up to 100.
    coef0 : float, default=0.0
        The constant in the polynomial kernel.
    class_weight : dict or "balanced", default=None
        Multiplies ``C`` for the rows of each class.
    probability : bool, default=False
        Whether to calibrate on five folds of the training rows, and offer ``predict_proba``.
    tol : float, default=1e-3
        The largest violation of the optimality conditions that counts as converged.
    max_iter : int, default=10_000_000
        The most steps for one machine.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    class_weight_ : ndarray of shape (n_classes,)
        What ``C`` was multiplied by for each class.
    calibration_ : ndarray of shape (3, n_margins) or None
        With ``probability``, two slopes and an intercept for each margin.
    kernel_ : dict
        The kernel's name, gamma, degree and coef0, as used.
    support_ : ndarray of shape (n_vectors,)
        The positions of the support vectors among the training rows.
    support_vectors_ : ndarray of shape (n_vectors, n_features)
        Those rows.
    n_support_ : ndarray of shape (n_classes,)
        How many of them each class has. They lie in the order of the classes.
    dual_coef_ : ndarray of shape (n_classes - 1, n_vectors)
        Their coefficients, laid out as in scikit-learn.
    intercept_ : ndarray of shape (n_pairs,)
        The constant of each pair's decision. A decision is positive for ``classes_[1]`` if there
        are two classes, and otherwise for the earlier class of its pair.
    coef_ : ndarray of shape (n_pairs, n_features)
        With a linear kernel, each column's weight in each decision.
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
    >>> from foldwise.estimators import SVMClassifier
    >>> model = SVMClassifier().fit([[0], [1], [4], [5]], ["low", "low", "high", "high"])
    >>> model.predict([[0.5], [6]]).tolist()
    ['low', 'high']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **KernelMachine._parameter_constraints,
        **MarginClassifier._parameter_constraints,
    }

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        C: float = 1.0,
        gamma: str | float = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: str | dict[Any, float] | None = None,
        probability: bool = False,
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.max_iter = max_iter

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Give a line for each row: its class, the closest rival, and what made the margin.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to explain.
        naming : Naming, default=None
            The user's names for the columns, classes and training rows.
        """
        naming, queries = naming or Naming(), self._read_query(X)
        describe, n_classes = self._describer(naming), len(self.classes_)
        lines = []
        for row, (winner, rival, heading) in zip(queries, self._contests(X, naming), strict=True):
            pair = min(winner, rival), max(winner, rival)
            sign = 1 if winner == pair[n_classes == 2] else -1
            coefs = sign * pair_coefs(self.dual_coef_, self.n_support_, *pair)
            intercept = sign * self.intercept_[pair_index(*pair, n_classes)]
            lines.append(f"{heading} by {describe(row, coefs, intercept)}")
        return lines

    @classmethod
    def _fit_variants(
        cls, variants: Sequence[Self], rows: DistinctRows, folds: FoldWeights
    ) -> None:
        def solve(twins: Sequence[Self], gram: Gram) -> DualSolution:
            first = twins[0]
            if first.probability:
                lines = calibrate(partial(first._held_out, gram, rows), folds, rows.y)
                for variant in twins:
                    variant.calibration_ = lines
            solution = first._solve(gram, rows.y, rows.weights)
            # A class whose weight is zero loses by the margin's width.
            np.nan_to_num(solution.intercepts, copy=False, posinf=1, neginf=-1)
            return solution

        cls._fit_kernels(variants, rows, rows.y, solve)

    def _setting(self) -> Hashable:
        return self.C, self.tol, self.max_iter, self.probability, self.class_weight_.tobytes()

    def _solve(self, gram: Gram, y: np.ndarray, weights: np.ndarray) -> DualSolution:
        costs = self.C * self.class_weight_[y] * weights
        return solve_pairs(gram, y, costs, float(self.tol), int(self.max_iter))

    def _held_out(
        self, gram: Gram, rows: DistinctRows, weights: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        solution = self._solve(gram, rows.y, weights)
        return Expansion.of(gram.kernel, [solution], rows.X, rows.y).margins(rows.X[test])[0]


class SVMRegressor(RegressorMixin, KernelMachine):
    """Kernel regression that ignores errors below ``epsilon``.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly"}, default="rbf"
        exp(−γ‖x − z‖²), x·z, or (γ x·z + ``coef0``) to the power ``degree``.
    C : float, default=1.0
        The cost of an error beyond ``epsilon``, in the target's units.
    gamma : float or {"scale", "auto"}, default="scale"
        γ itself, 1 / (columns × variance of all cells), or 1 / columns.
    degree : int, default=3
        The power of the polynomial kernel, up to 100.
    coef0 : float, default=0.0
        The constant in the polynomial kernel.
    epsilon : float, default=0.1
        Errors up to this size cost nothing, in the target's units.
    tol : float, default=1e-3
        The largest violation of the optimality conditions that counts as converged, in standard
        deviations of the target.
    max_iter : int, default=10_000_000
        The most steps.

    Attributes
    ----------
    kernel_ : dict
        The kernel's name, gamma, degree and coef0, as used.
    support_ : ndarray of shape (n_vectors,)
        The positions of the support vectors among the training rows.
    support_vectors_ : ndarray of shape (n_vectors, n_features)
        Those rows.
    n_support_ : ndarray of shape (1,)
        How many there are.
    dual_coef_ : ndarray of shape (1, n_vectors)
        Their coefficients, which sum to zero.
    intercept_ : ndarray of shape (1,)
        The constant of the prediction.
    coef_ : ndarray of shape (1, n_features)
        With a linear kernel, each column's weight.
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
    >>> from foldwise.estimators import SVMRegressor
    >>> model = SVMRegressor(kernel="linear", C=10, epsilon=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[4]]).round(1).tolist()
    [9.0]
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **KernelMachine._parameter_constraints,
        "epsilon": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        C: float = 1.0,
        gamma: str | float = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.epsilon = epsilon
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to rows and their numbers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Complete numeric rows.
        y : array-like of shape (n_samples,)
            Their targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts as the row twice, and 0 as no row.
        """
        self.fit_together([self], X, y, sample_weight)
        return self

    @classmethod
    def fit_together(
        cls, variants: Sequence[Self], X: Any, y: Any, sample_weight: Any = None
    ) -> None:
        """Fit each variant in place, as its own ``fit`` would, with one matrix for each kernel.

        Parameters
        ----------
        variants : sequence of estimators
            Of this class, with any parameters.
        X, y, sample_weight
            As in ``fit``.
        """
        rows = DistinctRows(*cls._read_training(variants, X, y, sample_weight))
        owners = np.zeros(len(rows.y), np.intp)
        cls._fit_kernels(variants, rows, owners, lambda twins, gram: twins[0]._solve(gram, rows))

    def predict(self, X: Any) -> np.ndarray:
        """Return a number for each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to predict.
        """
        return self._margins(X)[:, 0].copy()

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Give a line for each row: its prediction, and what did most to make it.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to explain.
        naming : Naming, default=None
            The user's names for the columns, classes and training rows.
        """
        naming = naming or Naming()
        queries, describe = self._read_query(X), self._describer(naming)
        coefs = self.dual_coef_[0] * naming.unit
        intercept = self.intercept_[0] * naming.unit + naming.offset
        return [describe(row, coefs, intercept) for row in queries]

    def _setting(self) -> Hashable:
        return self.C, self.tol, self.max_iter, self.epsilon

    def _solve(self, gram: Gram, rows: DistinctRows) -> DualSolution:
        """Solve for the standardised target, which is the same problem in safe units."""
        y, weights = rows.y, rows.weights
        mean = y[0] + np.average(y - y[0], weights=weights)  # exact for a constant target
        unit = float(np.average((y - mean) ** 2, weights=weights)) ** 0.5 or 1.0
        high, epsilon = self.C / unit * weights, float(self.epsilon / unit)
        problem = DualProblem(np.arange(len(y)), (y - mean) / unit, -high, high, epsilon)
        solution = solve_dual(gram, problem, float(self.tol), int(self.max_iter))
        solution.coefs *= unit
        solution.intercepts = mean + unit * solution.intercepts
        return solution
