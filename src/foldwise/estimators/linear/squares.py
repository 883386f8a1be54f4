"""Least squares for many degrees and penalties from one factorisation of the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import qr_multiply, solve_triangular
from scipy.optimize import nnls

from foldwise.estimators.linear.basis import (
    EPS,
    evaluate,
    expand,
    from_monomials,
    learn_basis,
    require_finite,
    to_monomials,
)
from foldwise.estimators.linear.blocks import Blocks
from foldwise.estimators.linear.factor import Inverse, invert, triangulate
from foldwise.estimators.linear.quadratic import (
    factor_damped,
    minimise_with_l1,
    smallest_subgradient,
)
from foldwise.estimators.linear.refine import refine
from foldwise.estimators.linear.rows import WeightedRows
from foldwise.estimators.linear.terms import count_terms
from foldwise.estimators.linear.uncertainty import (
    PENALISED,
    TOO_FEW_ROWS,
    Uncertainty,
    sandwich,
    without_errors,
)

MAX_REFINED_CELLS = 500_000
# Both are shares of the target's size.
_MOST_SLOPE, _MOST_ROUNDING = 1e-9, 1e-6


@dataclass(frozen=True)
class PolynomialFit:
    """One polynomial, as ``weights`` of the stable basis and ``coefficients`` of monomials."""

    weights: np.ndarray
    coefficients: np.ndarray
    uncertainty: Uncertainty
    converged: bool


class Factorisation:
    """The expensive part: R of the QR factorisation of the terms with the target beside them."""

    def __init__(self, training: WeightedRows, degree: int, intercept: bool) -> None:
        self.training, self.intercept = training, intercept
        self.basis = learn_basis(training, degree, intercept)
        self.level = float(np.average(training.y, weights=training.weights)) if intercept else 0.0
        width = len(self.basis.live) + 1
        self.triangle = triangulate(Blocks(len(training.X), width, self._block, keep=False))
        self.spread = float(np.linalg.norm(self.triangle[:, -1]))
        self.to_monomials = to_monomials(self.basis.recurrence)

    def _block(self, rows: slice) -> np.ndarray:
        terms = evaluate(self.basis.recurrence, self.training.X[rows])
        live = terms if len(terms) == len(self.basis.live) else terms[self.basis.live]
        block = np.vstack([live, self.training.y[rows] - self.level])
        block *= np.sqrt(self.training.weights[rows])
        return block

    @cached_property
    def from_monomials(self) -> Any:
        return from_monomials(self.basis.recurrence)

    @cached_property
    def monomials(self) -> np.ndarray:
        """The monomials, rotated as the triangle's terms were."""
        rotated = self.triangle[:, :-1] @ self.from_monomials[self.basis.live]
        rotated[:, self.basis.empty] = 0
        return require_finite(rotated)


class Polynomial:
    """The cheap part. Terms are ordered by degree, so each degree is a corner of the triangle."""

    def __init__(self, shared: Factorisation, degree: int) -> None:
        self._shared = shared
        self._size = count_terms(shared.training.X.shape[1], degree)
        self._live = shared.basis.live[shared.basis.live < self._size]
        self._recurrence = shared.basis.recurrence[:, :degree]
        self._rows = slice(int(shared.intercept), len(self._live))  # row 0 settles the intercept
        self._target = shared.triangle[self._rows, -1]
        self._lasso_start = np.zeros(self._size - 1)

    def unpenalised(self, exact: bool) -> PolynomialFit:
        shared, live, training = self._shared, self._live, self._shared.training
        inverse = invert(shared.triangle[: len(live), : len(live)], self._recurrence, live)
        target, beyond = np.split(shared.triangle[:, -1], [len(live)])
        squares = float(beyond @ beyond)
        if inverse.left is not None:
            squares += np.sum((target - inverse.left @ (target @ inverse.left)) ** 2)
            target = target @ inverse.left
        weights = np.zeros(self._size)
        weights[live] = inverse.root @ target
        weights[0] += shared.level
        change = shared.to_monomials[: self._size, : self._size]
        coefficients = change @ weights
        if exact and len(training.X) * self._size <= MAX_REFINED_CELLS:
            error = EPS * inverse.condition**2 * np.abs(training.y).max() * abs(change).sum(axis=1)
            if (error > 1e-12 * np.abs(coefficients))[live].any():
                coefficients, squares = refine(
                    training, self._recurrence, weights, live, inverse.root
                )
        sizes = np.linalg.norm(shared.triangle[: len(live), : len(live)], axis=0)
        exact_enough = self._keeps_digits((weights[live] * sizes)[int(shared.intercept) :])
        uncertainty = self._uncertainty(inverse, weights, squares)
        return PolynomialFit(weights, coefficients, uncertainty, exact_enough)

    def _keeps_digits(self, shares: np.ndarray) -> bool:
        """Say whether terms of these sizes add up to the fit without drowning it in rounding."""
        return bool(EPS * np.abs(shares).sum() <= _MOST_ROUNDING * self._shared.spread)

    def _is_optimal(self, slopes: np.ndarray, l1: float, l2: float, positive: bool) -> bool:
        slope = (self._design @ slopes - self._target) @ self._design + l2 * slopes
        breach = smallest_subgradient(slope, slopes, np.asarray(l1), positive)
        shares = slopes * self._norms
        # A direct solve may be off by rounding. For the lasso, rounding can hide a better support.
        allowed = _MOST_SLOPE * self._shared.spread + (0 if l1 else 4 * EPS * np.abs(shares).sum())
        flat = np.abs(breach) <= allowed * np.hypot(self._norms, np.sqrt(l2))
        return bool(flat.all()) and self._keeps_digits(shares)

    def _uncertainty(self, inverse: Inverse, weights: np.ndarray, squares: float) -> Uncertainty:
        training, root = self._shared.training, inverse.root
        freedom = float(training.weights.sum()) - root.shape[1]
        if len(training.X) < len(self._live) or (freedom < 1 and training.groups is None):
            return without_errors(TOO_FEW_ROWS)

        def scores() -> Iterator[tuple[slice, np.ndarray]]:
            for rows, terms in expand(self._recurrence, training.X, keep=False):
                pull = training.weights[rows] * (training.y[rows] - weights @ terms)
                yield rows, root.T @ terms[self._live] * pull

        plain = Uncertainty(
            recurrence=self._recurrence,
            live=self._live,
            roots=[root],
            loose=[inverse.loose],
            freedom=freedom,
        )
        if training.groups is not None:
            return sandwich(plain, scores(), training)
        plain["roots"] = [root * np.sqrt(squares / freedom)]
        return plain

    def penalised(self, l1: float, l2: float, positive: bool) -> PolynomialFit:
        """Minimise ``½‖residual‖² + l1 ‖w‖₁ + ½ l2 ‖w‖²`` over the monomials' coefficients."""
        converged = True
        if not self._design.any():
            slopes = np.zeros(self._size - 1)
        elif l1:
            slopes, converged = self._lasso(l1, l2, positive)
        elif positive:
            design, target = self._stacked(l2)
            slopes = nnls(design / self._norms, target, maxiter=30 * self._size)[0] / self._norms
        else:
            slopes = self._ridge(l2)
        converged = converged and self._is_optimal(slopes, l1, l2, positive)
        shared, intercept = self._shared, 0.0
        if shared.intercept:
            unexplained = shared.triangle[0, -1] - shared.monomials[0, 1 : self._size] @ slopes
            intercept = shared.level + unexplained / shared.triangle[0, 0]
        coefficients = np.concatenate([[intercept], slopes])
        note = PENALISED if l1 or l2 else "the coefficients are held at or above zero"
        return PolynomialFit(
            self._to_weights @ coefficients, coefficients, without_errors(note), converged
        )

    @cached_property
    def _to_weights(self) -> Any:
        return self._shared.from_monomials[: self._size, : self._size]

    @cached_property
    def _design(self) -> np.ndarray:
        return self._shared.monomials[self._rows, 1 : self._size]

    @cached_property
    def _norms(self) -> np.ndarray:
        norms = np.linalg.norm(self._design, axis=0)
        return np.where(norms > 0, norms, 1)

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        left, values, right = np.linalg.svd(self._design, full_matrices=False)
        return values, values * (self._target @ left), right

    def _stacked(self, l2: float) -> tuple[np.ndarray, np.ndarray]:
        if not l2:
            return self._design, self._target
        penalty = np.sqrt(l2) * np.eye(self._size - 1)
        return np.vstack([self._design, penalty]), np.append(self._target, np.zeros(len(penalty)))

    def _ridge(self, l2: float) -> np.ndarray:
        values, projected, right = self._spectrum
        if values[0] < 1e6 * np.sqrt(values[-1] ** 2 + l2):
            return (projected / (values**2 + l2)) @ right
        # The SVD blurs small columns that stand beside huge ones; QR does not.
        design, target = self._stacked(l2)
        rotated, triangle = qr_multiply(design, target)
        return solve_triangular(triangle, rotated)

    def _lasso(self, l1: float, l2: float, positive: bool) -> tuple[np.ndarray, bool]:
        design, ridge = self._design / self._norms, l2 / self._norms**2

        def gradient(point: np.ndarray) -> np.ndarray:
            return (design @ point - self._target) @ design + ridge * point

        def factor(chosen: np.ndarray) -> np.ndarray:
            part = design[:, chosen]
            lower = factor_damped(part.T @ part + np.diag(ridge[chosen]))
            if lower.diagonal().min(initial=1) > 1e-3:
                return lower
            # Products of nearly collinear terms lose the digits that tell them apart; QR does not.
            damping = np.diag(np.sqrt(ridge[chosen] + 1e-22))
            return np.transpose(np.linalg.qr(np.vstack([part, damping]), mode="r"))

        self._lasso_start, converged = minimise_with_l1(
            gradient, factor, l1 / self._norms, self._lasso_start, positive
        )
        return self._lasso_start / self._norms, converged
