"""One algorithm for logistic and count regression: a path along the penalty, given a family."""

from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from foldwise.core.private_sklearn import Interval
from foldwise.estimators.linear.base import LinearModel
from foldwise.estimators.linear.cost import Cost, Penalty
from foldwise.estimators.linear.describe import PENALISED, Uncertainty, without_errors
from foldwise.estimators.linear.design import Compressed, Design, Standardised, Whitened
from foldwise.estimators.linear.families import Family
from foldwise.estimators.linear.solvers import (
    MAX_NEWTON_UNKNOWNS,
    Descent,
    gradient_descent,
    quickest,
    with_scipy,
)
from foldwise.estimators.linear.steps import QuadraticModel
from foldwise.estimators.linear.terms import count_terms

_TOL = 1e-6
_FLAT = 1e-14  # per row: the most curvature that an endless direction keeps at that tolerance


class Path:
    """Fits one family on one design. Each fit starts from the last, with its derivatives."""

    def __init__(self, design: Design, family: Family) -> None:
        self.design = design
        free = np.ones((family.n_equations, design.blocks.width), dtype=bool)
        if family.n_equations > 1:
            # Adding the same to every class changes nothing, unless a penalty charges for it.
            free[0] = design.penalised > 0
        self.cost = Cost(design.blocks, family, free)
        self._penalised = np.broadcast_to(design.penalised, free.shape)[free]
        self.point = self.cost.at(np.zeros(len(self._penalised)))
        self._model: QuadraticModel | None = None

    def change_family(self, family: Family) -> None:
        self.cost.family = family
        self.point = self.cost.at(self.point.position)

    def descend(
        self, strength: float, l1_ratio: float, solver: str, tol: float, max_iter: int | None
    ) -> Descent:
        penalty = Penalty(
            strength * l1_ratio * self._penalised, strength * (1 - l1_ratio) * self._penalised**2
        )
        start = (self.cost, penalty, self.point)
        if solver == "gd":
            descent = gradient_descent(*start, tol, max_iter)
        elif solver == "tnc":
            descent = with_scipy("TNC", *start, tol, max_iter)
        else:
            descent = quickest(*start, self._model, tol, max_iter)
        self.point, self._model = descent.last, descent.model
        return descent

    def coefficients(self, descent: Descent) -> np.ndarray:
        return self.design.coefficients(self.cost.weights(descent.position))

    def assess(self) -> "Assessment":
        """Find the covariance of an unpenalised fit, and whether its optimum is at infinity."""
        design, family = self.design, self.cost.family
        if not isinstance(design, Whitened):
            return Assessment(without_errors(PENALISED), False)
        if len(self._penalised) > MAX_NEWTON_UNKNOWNS:
            reason = f"there are more than {MAX_NEWTON_UNKNOWNS:,} coefficients"
            return Assessment(without_errors(reason), self.point.cost < _TOL)
        # Followed this far, a direction that never ends has lost all its curvature.
        position = self.descend(0, 0, "auto", _TOL, None).position
        values, vectors = np.linalg.eigh(self.cost.hessian(position, expected=True))
        flat = values < _FLAT * max(design.blocks.n_rows, 100) * family.scale
        if design.blocks.n_rows < len(design.live):
            reason = "there are too few rows for so many terms"
            return Assessment(without_errors(reason), bool(flat.any()))
        n_equations = max(family.n_equations - 1, 1)
        each = design.root @ vectors.reshape(n_equations, design.blocks.width, len(values))
        endless = each[..., flat] / np.linalg.norm(each[..., flat], axis=(0, 1))
        uncertainty = Uncertainty(
            recurrence=design.recurrence,
            live=design.live,
            roots=list(each[..., ~flat] / np.sqrt(values[~flat] * family.total_weight)),
            loose=[np.hstack([design.loose, directions]) for directions in endless],
            freedom=np.inf,
        )
        return Assessment(uncertainty, bool(flat.any()))


class Assessment(NamedTuple):
    uncertainty: Uncertainty
    separated: bool


class GeneralisedLinearModel(LinearModel):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **LinearModel._parameter_constraints,
        "max_iter": [Interval(Integral, 1, None, closed="left"), None],
        "tol": [Interval(Real, 1e-10, None, closed="left")],
    }
    _SEPARATED: ClassVar[str]

    def _strength(self) -> float:
        raise NotImplementedError

    @classmethod
    def _along_penalties(
        cls, variants: Sequence[Self], X: np.ndarray
    ) -> Iterator[tuple[Design, list[Self]]]:
        """Yield each design that is needed with its variants, the strongest penalty first."""
        cls._share_queries(variants, None)
        ordered = sorted(variants, key=lambda variant: (variant.l1_ratio, -variant._strength()))
        degree, intercept = ordered[0].degree, ordered[0].fit_intercept
        wide = 2 * len(X) < min(count_terms(X.shape[1], degree), MAX_NEWTON_UNKNOWNS)

        def kind(variant: Self) -> type[Design]:
            if not variant._strength():
                return Whitened
            return Compressed if wide and not variant.l1_ratio else Standardised

        for design in dict.fromkeys(map(kind, ordered)):
            yield design(X, degree, intercept), [v for v in ordered if kind(v) is design]

    def _conclude(self, paths: Sequence[Path], curve: np.ndarray, converged: bool) -> None:
        self.loss_curve_, self.n_iter_ = curve, max(len(curve) - 1, 1)
        assessments = [path.assess() for path in paths]
        self.separated_ = any(assessment.separated for assessment in assessments)
        self.uncertainty_ = uncertainty = assessments[0].uncertainty
        if not converged and "absent" not in uncertainty:
            self.uncertainty_ = without_errors("the fit did not converge")
        elif "absent" not in uncertainty:
            uncertainty["roots"] = [r for a in assessments for r in a.uncertainty["roots"]]
            uncertainty["loose"] = [d for a in assessments for d in a.uncertainty["loose"]]
        stopped = (
            f"The fit did not converge in {self.n_iter_} iterations. "
            "Raise max_iter or tol, or strengthen the penalty."
        )
        self._report(self._SEPARATED if self.separated_ else "" if converged else stopped)
