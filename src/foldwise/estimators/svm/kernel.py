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
from foldwise.estimators.svm.calibration import Folds, calibrate
from foldwise.estimators.svm.dual import Machine, Problem, solve_dual
from foldwise.estimators.svm.duels import class_margins, pack, pairs, unpack
from foldwise.estimators.svm.expansion import Expansion
from foldwise.estimators.svm.gram import Gram
from foldwise.estimators.svm.machine import KernelMachine, Solution

MAX_ITER = 10_000_000


class SVMClassifier(KernelMachine, MarginClassifier):
    """A soft-margin kernel SVM. Each pair of classes gets a machine, and the most wins decide.

    ``support_``, ``dual_coef_``, ``intercept_`` and ``coef_`` are laid out as in scikit-learn.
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
        """Give a line for each row: what decided between its class and the closest rival."""
        naming, queries = naming or Naming(), self._read_query(X)
        describe, n_classes = self._describer(naming), len(self.classes_)
        lines = []
        for row, (winner, rival, heading) in zip(queries, self._contests(X, naming), strict=True):
            pair = min(winner, rival), max(winner, rival)
            sign = 1 if winner == self._favoured(pair) else -1
            coefs = sign * unpack(self.dual_coef_, self.n_support_, *pair)
            intercept = sign * self.intercept_[pairs(n_classes).index(pair)]
            lines.append(f"{heading} by {describe(row, coefs, intercept)}")
        return lines

    @classmethod
    def _fit_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, folds: Folds
    ) -> None:
        cls._fit_kernels(variants, X, y, lambda variant, gram: variant._solve(gram, y, folds))

    def _setting(self) -> Hashable:
        return self.C, self.tol, self.max_iter, self.probability, *self.class_weight_

    def _keep(self, own: Expansion, support: np.ndarray, solution: Solution) -> None:
        self.calibration_ = solution.calibration
        super()._keep(own, support, solution)

    def _favoured(self, pair: tuple[int, int]) -> int:
        """Return the class that a positive decision stands for, as scikit-learn has it."""
        return pair[1] if len(self.classes_) == 2 else pair[0]

    def _solve(self, gram: Gram, y: np.ndarray, folds: Folds) -> Solution:
        n_classes, rows = len(self.classes_), np.arange(len(y))
        machines = [self._duel(gram, y, rows, pair) for pair in pairs(n_classes)]
        held_out = partial(self._held_out, gram, y)
        return Solution(
            machines,
            pack(machines, y, n_classes),
            np.array([machine.intercept_at_zero(gram) for machine in machines]),
            calibrate(held_out, folds, y) if self.probability else None,
        )

    def _duel(self, gram: Gram, y: np.ndarray, rows: np.ndarray, pair: tuple[int, int]) -> Machine:
        rows = rows[(y[rows] == pair[0]) | (y[rows] == pair[1])]
        signs = np.where(y[rows] == self._favoured(pair), 1.0, -1.0)
        if abs(signs.sum()) == len(signs):  # a calibration fold lacks a class, which then loses
            return Machine(rows[:0], signs[:0], np.copysign(np.inf, signs.sum()), 0, True)
        reach = signs * self.C * self.class_weight_[y[rows]]
        problem = Problem(rows, signs, np.minimum(reach, 0), np.maximum(reach, 0))
        return solve_dual(gram, problem, float(self.tol), int(self.max_iter))

    def _held_out(
        self, gram: Gram, y: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        machines = (self._duel(gram, y, train, pair) for pair in pairs(len(self.classes_)))
        duels = [gram.combine(one.support, one.coefs, test) + one.intercept for one in machines]
        return class_margins(np.transpose(duels), len(self.classes_))


class SVMRegressor(RegressorMixin, KernelMachine):
    """Kernel regression that ignores errors below ``epsilon``.

    ``C`` and ``epsilon`` are in the target's units; ``tol`` is in its standard deviations.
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

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_together([self], X, y)
        return self

    @classmethod
    def fit_together(cls, variants: Sequence[Self], X: Any, y: Any) -> None:
        X, y = cls._read_training(variants, X, y)
        owners = np.zeros(len(y), np.intp)
        cls._fit_kernels(variants, X, owners, lambda variant, gram: variant._solve(gram, y))

    def predict(self, X: Any) -> np.ndarray:
        return self._margins(X)[:, 0].copy()

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Give a line for each row: its prediction, and the largest parts of it."""
        naming = naming or Naming()
        queries, describe = self._read_query(X), self._describer(naming)
        coefs = self.dual_coef_[0] * naming.unit
        intercept = self.intercept_[0] * naming.unit + naming.offset
        return [describe(row, coefs, intercept) for row in queries]

    def _setting(self) -> Hashable:
        return self.C, self.tol, self.max_iter, self.epsilon

    def _solve(self, gram: Gram, y: np.ndarray) -> Solution:
        """Solve for the standardised target, which is the same problem in safe units."""
        mean, unit = y.mean(), float(y.std()) or 1.0
        reach = np.full(len(y), self.C / unit)
        problem = Problem(np.arange(len(y)), (y - mean) / unit, -reach, reach, self.epsilon / unit)
        machine = solve_dual(gram, problem, float(self.tol), int(self.max_iter))
        coefs = np.zeros((1, len(y)))
        coefs[0, machine.support] = machine.coefs * unit
        return Solution([machine], coefs, np.array([mean + unit * machine.intercept_at_zero(gram)]))
