"""What kernel classification and regression share: a matrix per kernel, and the fitted state."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval, StrOptions
from foldwise.core.sharing import LastQuery
from foldwise.estimators.svm.base import SVM, grouped
from foldwise.estimators.svm.dual import Machine
from foldwise.estimators.svm.expansion import Expansion
from foldwise.estimators.svm.gram import GAMMA, Gram, Kernel, KernelColumns, resolve_gamma
from foldwise.estimators.svm.wording import describe_sum, row_names


@dataclass(frozen=True)
class Solution:
    """A model's machines, with their coefficients packed as (classes - 1, training rows)."""

    machines: Sequence[Machine]
    coefs: np.ndarray
    intercepts: np.ndarray
    calibration: np.ndarray | None = None


class KernelMachine(SVM):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **SVM._parameter_constraints,
        "kernel": [StrOptions({"linear", "poly", "rbf"})],
        "gamma": GAMMA,
        "degree": [Interval(Integral, 1, None, closed="left")],
        "coef0": [Interval(Real, None, None, closed="neither")],
    }
    kernel: str
    gamma: str | float
    degree: int
    coef0: float
    kernel_: dict[str, Any]
    _siblings: tuple[Expansion, int] | None = None

    def shared_parameters(self) -> tuple[str, ...]:
        return tuple(self._parameter_constraints)

    @property
    def coef_(self) -> np.ndarray:
        """A linear kernel's weight for each column, with a row for each pair of classes."""
        if self.kernel_["name"] != "linear":
            raise AttributeError('coef_ exists only with kernel="linear".')
        return self._expansion().weights()[:, 0].T

    @classmethod
    def _fit_kernels(
        cls,
        variants: Sequence[Self],
        X: np.ndarray,
        owners: np.ndarray,
        solve: Callable[[Self, Gram], Solution],
    ) -> None:
        """Solve once for each distinct setting. ``owners`` gives each row's class, or zeros."""
        gamma_of = cache(partial(resolve_gamma, X=X))
        for kernel, family in grouped(variants, lambda one: one._kernel(gamma_of)).items():
            twins = list(grouped(family, lambda one: one._setting()).values())
            gram = Gram(kernel, X)
            solutions = [solve(same[0], gram) for same in twins]
            del gram  # before the next one is made
            joint = _join(kernel, solutions, X, owners)[0] if len(variants) > 1 else None
            last_query: LastQuery[np.ndarray] = LastQuery()
            for place, (same, solution) in enumerate(zip(twins, solutions, strict=True)):
                own, support = _join(kernel, [solution], X, owners)
                for variant in same:
                    variant._keep(own, support, solution)
                    variant._siblings = (joint, place) if joint else None
                    variant._last_query = last_query if joint else None

    def _kernel(self, gamma_of: Callable[[Any], float]) -> Kernel:
        if self.kernel == "linear":
            return Kernel("linear")
        if self.kernel == "rbf":
            return Kernel("rbf", gamma_of(self.gamma))
        return Kernel("poly", gamma_of(self.gamma), int(self.degree), float(self.coef0))

    def _setting(self) -> Hashable:
        """Return all that decides the fit, the kernel aside."""
        raise NotImplementedError

    def _keep(self, own: Expansion, support: np.ndarray, solution: Solution) -> None:
        self.kernel_ = dict(vars(own.kernel))
        self.support_, self.support_vectors_, self.n_support_ = support, own.vectors, own.counts
        self.dual_coef_, self.intercept_ = own.coefs[0], own.intercepts[0]
        self._record_convergence(
            max(machine.steps for machine in solution.machines),
            all(machine.converged for machine in solution.machines),
        )

    def _expansion(self) -> Expansion:
        coefs, intercepts = self.dual_coef_[None], self.intercept_[None]
        kernel = Kernel(**self.kernel_)
        return Expansion(kernel, self.support_vectors_, self.n_support_, coefs, intercepts)

    def _margins(self, X: Any) -> np.ndarray:
        if self._siblings is None or self._last_query is None:
            queries = self._read_query(X)
            return self._expansion().margins(queries)[:, 0]
        joint, place = self._siblings
        return self._last_query.get(X, lambda: joint.margins(self._read_query(X)))[:, place]

    def _describer(self, naming: Naming) -> Callable[[np.ndarray, np.ndarray, float], str]:
        """Return what words a row's score: by columns if linear, else by support vectors."""
        vectors = self.support_vectors_
        if self.kernel_["name"] == "linear":
            columns = naming.feature_names(self)
            return lambda row, coefs, base: describe_sum(row * (coefs @ vectors), columns, base)
        names = np.array(row_names(self.support_, naming))
        kernel = KernelColumns(Kernel(**self.kernel_), vectors)

        def describe(row: np.ndarray, coefs: np.ndarray, base: float) -> str:
            used = coefs != 0
            return describe_sum((kernel(row[None])[0] * coefs)[used], names[used], base)

        return describe


def _join(
    kernel: Kernel, solutions: Sequence[Solution], X: np.ndarray, owners: np.ndarray
) -> tuple[Expansion, np.ndarray]:
    """Put solutions over the rows that any of them needs, and return those rows' positions too."""
    coefs = np.array([solution.coefs for solution in solutions])
    support = np.flatnonzero(coefs.any(axis=(0, 1)))
    support = support[owners[support].argsort(kind="stable")]
    counts = np.bincount(owners[support], minlength=owners.max() + 1)
    intercepts = np.array([solution.intercepts for solution in solutions])
    return Expansion(kernel, X[support], counts, coefs.take(support, axis=2), intercepts), support
