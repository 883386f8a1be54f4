"""What kernel classification and regression share: a matrix per kernel, and the fitted state."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import is_classifier

from foldwise.core.describing import Description
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval, StrOptions
from foldwise.estimators.geometric import row_numbers
from foldwise.estimators.siblings import link_siblings
from foldwise.estimators.stored_arrays import require, stored_array
from foldwise.estimators.svm.base import SVM, grouped
from foldwise.estimators.svm.distinct import DistinctRows
from foldwise.estimators.svm.dual import DualSolution
from foldwise.estimators.svm.expansion import Expansion
from foldwise.estimators.svm.gram import GAMMA, Gram, Kernel, KernelColumns, resolve_gamma
from foldwise.estimators.svm.wording import describe_rows, describe_sum

KERNELS = ("linear", "poly", "rbf")
MAX_DEGREE = 100
MAX_CLASSES_JOINED = 16  # with more, kernel values are the lesser part of a prediction


class KernelMachine(SVM):
    """Base of the SVMs that are solved in the dual and keep their support vectors."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **SVM._parameter_constraints,
        "kernel": [StrOptions(set(KERNELS))],
        "gamma": GAMMA,
        "degree": [Interval(Integral, 1, MAX_DEGREE, closed="both")],
        "coef0": [Interval(Real, None, None, closed="neither")],
    }
    holds_training_rows = True
    kernel: str
    gamma: str | float
    degree: int
    coef0: float
    kernel_: dict[str, Any]
    _precise = False
    _place = 0  # among the models of the shared expansion

    def shared_parameters(self) -> tuple[str, ...]:
        """Name the parameters in which variants fitted together may differ: all of them."""
        return tuple(self._parameter_constraints)

    @property
    def coef_(self) -> np.ndarray:
        """A linear kernel's weight for each column, with a row for each pair of classes."""
        if self.kernel_["name"] != "linear":
            raise AttributeError('coef_ exists only with kernel="linear".')
        return self._expansion().weights()[0]

    def summarize(self, X: Any, y: np.ndarray, naming: Naming, detailed: bool) -> Description:
        """Describe the fit as plain data: the positions of its support vectors.

        Parameters
        ----------
        X, y : array-like
            The training rows and their target.
        naming : Naming
            The user's names and units.
        detailed : bool
            Whether to give all that there is. An SVM has no more.
        """
        return {"facts": {}, "support": self.support_}

    def check_state(self) -> None:
        """Raise ValueError unless the restored arrays fit together."""
        super().check_state()
        kernel: Any = getattr(self, "kernel_", None)
        require(isinstance(kernel, dict) and set(kernel) == set(vars(Kernel(""))), "kernel_")
        kinds = {"name": str, "gamma": float, "degree": int, "coef0": float}
        require([isinstance(kernel[name], kind) for name, kind in kinds.items()], "kernel_")
        require(kernel["name"] in KERNELS and 1 <= kernel["degree"] <= MAX_DEGREE, "kernel_")
        require(0 < kernel["gamma"] < np.inf and np.isfinite(kernel["coef0"]), "kernel_")
        n_vectors = len(self._stored_rows("support_vectors_"))
        n_classes = len(self.classes_) if is_classifier(self) else 1
        counts = stored_array(self, "n_support_", int, n_classes)
        require((counts >= 0) & (counts <= n_vectors) & (counts.sum() == n_vectors), "n_support_")
        require(stored_array(self, "support_", int, n_vectors) >= 0, "support_")
        stored_array(self, "dual_coef_", np.float64, max(1, n_classes - 1), n_vectors)
        stored_array(self, "intercept_", np.float64, max(1, n_classes * (n_classes - 1) // 2))

    @classmethod
    def _fit_kernels(
        cls,
        variants: Sequence[Self],
        rows: DistinctRows,
        owners: np.ndarray,
        solve: Callable[[Sequence[Self], Gram], DualSolution],
    ) -> None:
        """Solve once for each distinct setting. ``owners`` gives each row's class, or zeros."""
        gamma_of = cache(partial(resolve_gamma, X=rows.X, weights=rows.weights))
        joins = len(variants) > 1 and owners[-1] < MAX_CLASSES_JOINED
        for kernel, family in grouped(variants, lambda one: one._kernel(gamma_of)).items():
            gram, solved = Gram(kernel, rows.X), []
            for twins in grouped(family, lambda one: one._setting()).values():
                solution = solve(twins, gram)
                for variant in twins:
                    variant._keep(kernel, solution, rows, owners)
                if joins and not solution.precise:
                    solved.append((twins, solution))
            del gram  # before the next one is made
            if solved:
                joint = Expansion.of(kernel, [one for _, one in solved], rows.X, owners)
                link_siblings([variant for twins, _ in solved for variant in twins], joint)
            for place, (twins, _) in enumerate(solved):
                for variant in twins:
                    variant._place = place

    def _kernel(self, gamma_of: Callable[[Any], float]) -> Kernel:
        if self.kernel == "linear":
            return Kernel("linear")
        if self.kernel == "rbf":
            return Kernel("rbf", gamma_of(self.gamma))
        return Kernel("poly", gamma_of(self.gamma), int(self.degree), float(self.coef0))

    def _setting(self) -> Hashable:
        """Return all that decides the fit, the kernel aside."""
        raise NotImplementedError

    def _keep(
        self, kernel: Kernel, solution: DualSolution, rows: DistinctRows, owners: np.ndarray
    ) -> None:
        """Store the support vectors. Equal rows share their coefficient by their weights."""
        support = np.flatnonzero(
            np.take(solution.coefs.any(axis=0), rows.merged) & (rows.given > 0)
        )
        support = support[owners[rows.merged[support]].argsort(kind="stable")]
        merged = rows.merged[support]
        self.kernel_, self._precise = dict(vars(kernel)), solution.precise
        self.support_, self.support_vectors_ = support, rows.X[merged]
        self.n_support_ = np.bincount(owners[merged], minlength=owners[-1] + 1)
        self.dual_coef_ = solution.coefs.take(merged, axis=1)
        self.dual_coef_ *= rows.given[support] / rows.weights[merged]
        self.intercept_ = solution.intercepts
        self._finish(solution.steps, solution.converged)

    def _expansion(self) -> Expansion:
        kernel, vectors = Kernel(**self.kernel_), self.support_vectors_
        coefs, intercepts = self.dual_coef_[None], self.intercept_[None]
        return Expansion(kernel, vectors, self.n_support_, coefs, intercepts, self._precise)

    def _margins(self, X: Any) -> np.ndarray:
        def of_all() -> np.ndarray:
            queries = self._read_query(X)
            return (self._shared or self._expansion()).margins(queries)

        return self._once_per_query(X, of_all)[self._place if self._shared else 0]

    def _describer(self, naming: Naming) -> Callable[[np.ndarray, np.ndarray, float], str]:
        """Return what words a row's score: by columns if linear, else by support vectors."""
        vectors = self.support_vectors_
        if self.kernel_["name"] == "linear":
            columns = naming.feature_names(self)
            return lambda row, coefs, base: describe_sum(row * (coefs @ vectors), columns, base)
        numbers, classifies = row_numbers(self.support_, naming), is_classifier(self)
        kernel = KernelColumns(Kernel(**self.kernel_), vectors, self._precise)

        def describe(row: np.ndarray, coefs: np.ndarray, base: float) -> str:
            used = coefs != 0
            parts = (kernel(row[None])[0] * coefs)[used]
            rises = classifies or parts.sum() > 0
            return describe_rows(parts, numbers[used], base, rises, self._itemizes_rows)

        return describe
