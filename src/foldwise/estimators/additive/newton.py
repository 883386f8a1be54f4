"""Fitting all terms at once by Newton steps, and their priors' variances by empirical Bayes."""

from copy import copy
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from . import banded, design
from .losses import Loss
from .monotone import violations
from .priors import FIXED
from .terms import constant_term

POOLING = 0.2  # in degrees of freedom: the say of the other terms in a term's variances
TOLERANCE = 0.05  # about twice the log posterior that conjugate gradients may leave
ITERATIONS = 15
HISTORY = 200_000  # numbers of earlier gradients that are kept


class Fit:
    """The terms so far, with the scores that they give the rows at ``positions``."""

    def __init__(self, positions: np.ndarray, loss: Loss, weights: np.ndarray) -> None:
        self.positions, self.loss, self.weights = positions, loss, weights
        intercept = constant_term(loss.outputs).place(positions)
        intercept.coefficients[:, 0] = loss.start(weights)
        self.terms, self.scores = [intercept], intercept.scores()
        self.dispersion = loss.dispersion(self.scores, weights, 1)

    def copy(self) -> Self:
        twin = copy(self)
        twin.terms, twin.scores = [term.copy() for term in self.terms], self.scores.copy()
        return twin

    def move_to(self, positions: np.ndarray, loss: Loss, weights: np.ndarray) -> None:
        """Go on with other rows."""
        self.positions, self.loss, self.weights = positions, loss, weights
        self.scores = np.zeros((loss.outputs, len(weights)))
        for term in self.terms:
            design.gather(*term.place(positions).design, term.coefficients, 0, self.scores)

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows' residuals and curvatures, times their weights and over the noise's variance."""
        residuals, curvatures = self.loss.derivatives(self.scores)
        trust = self.weights / self.dispersion
        return residuals * trust, curvatures * trust

    def learn(self, rounds: int, iterations: int | None = None) -> None:
        """Fit the coefficients and the variances in turn."""
        for _ in range(rounds):
            self._update_variances(self.step(iterations or ITERATIONS)[1])

    def step(self, iterations: int, stiffness: float = 0.0) -> tuple[float, list[np.ndarray]]:
        """Take a Newton step. Return its gain in log posterior, and each term's factorised Hessian.

        With a ``stiffness``, differences that break a monotone column's order are penalised.
        """
        residuals, curvatures = self.derivatives()
        starts = np.cumsum([0] + [term.size for term in self.terms]).tolist()
        factors, root = self._factorize(curvatures, starts, stiffness)
        coefficients = np.hstack([term.coefficients for term in self.terms])
        step, moved = self._solve(
            residuals, curvatures, coefficients, factors, root, starts, iterations
        )

        def cost(length: float) -> float:
            contrasts = root @ (coefficients + length * step).T
            losses = self.loss.losses(self.scores + length * moved)
            return self.weights @ losses / self.dispersion + np.vdot(contrasts, contrasts) / 2

        before = cost(0.0)
        for length in 0.5 ** np.arange(30):
            gain = before - cost(length)
            if gain > -1e-6:
                self.scores += length * moved
                for term, start in zip(self.terms, starts, strict=False):
                    term.coefficients += length * step[:, start : start + term.size]
                return gain, factors
        return 0.0, factors

    def _factorize(
        self, curvatures: np.ndarray, starts: list[int], stiffness: float
    ) -> tuple[list[np.ndarray], sparse.csr_array]:
        """Each term's own block of the Hessian, and the square root of the whole penalty."""
        factors, all_places, all_by = [], [], []
        for term, start in zip(self.terms, starts, strict=False):
            places, by = term.prior.places, term.root()
            if stiffness:
                wrong, signs = violations(term)
                places = np.concatenate([places, wrong])
                by = np.concatenate([by, signs * np.sqrt(stiffness * curvatures.sum())])
            factor = term.gram(curvatures)
            factor += term.penalty(places, by)
            banded.factorize(factor)
            factors.append(factor)
            all_places.append(places + start)
            all_by.append(by)
        by, places = np.concatenate(all_by), np.concatenate(all_places)
        entries = by.ravel(), places.ravel(), np.arange(0, by.size + 1, by.shape[1])
        root = sparse.csr_array(entries, (len(by), starts[-1]))
        root.eliminate_zeros()
        return factors, root

    def _solve(
        self,
        residuals: np.ndarray,
        curvatures: np.ndarray,
        coefficients: np.ndarray,
        factors: list[np.ndarray],
        root: sparse.csr_array,
        starts: list[int],
        iterations: int,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Conjugate gradients, preconditioned by term: the step in coefficients and in scores."""
        designs = [(term.design, start) for term, start in zip(self.terms, starts, strict=False)]
        chances = softmax(self.scores, axis=0) if self.loss.outputs > 1 else None
        transposed = root.T

        def pull(rows: np.ndarray, nodes: np.ndarray) -> np.ndarray:
            total = np.ascontiguousarray((transposed @ (root @ nodes.T)).T)
            for places, start in designs:
                design.scatter(*places, rows, start, total)
            return total

        left = pull(residuals, -coefficients)
        step, moved = np.zeros_like(left), np.zeros_like(self.scores)
        direction, solved, previous = np.zeros_like(left), np.empty_like(left), 1.0
        # Rounding errors grow fast along the first directions unless they are taken out again.
        earlier = np.empty((2, min(iterations, HISTORY // left.size), left.size))
        for count in range(iterations):
            left -= ((earlier[1, :count] @ left.ravel()) @ earlier[0, :count]).reshape(left.shape)
            for factor, start in zip(factors, starts, strict=False):
                banded.solve(factor, left, solved, start)
            size = np.vdot(left, solved)
            if size < TOLERANCE:
                break
            if count < earlier.shape[1]:
                earlier[0, count], earlier[1, count] = left.ravel(), solved.ravel() / size
            direction, previous = solved + size / previous * direction, size
            change = np.zeros_like(moved)
            for places, start in designs:
                design.gather(*places, direction, start, change)
            if chances is None:
                bent = curvatures * change
            else:
                bent = chances * (change - np.einsum("kn,kn->n", chances, change)) * self.weights
            product = pull(bent, direction)
            length = size / np.vdot(direction, product)
            step += length * direction
            moved += length * change
            left -= length * product
        return step, moved

    def _update_variances(self, factors: list[np.ndarray]) -> None:
        """MacKay's update, drawn towards what is typical of the same part in the other terms."""
        found = np.array([t.weigh_parts(f) for t, f in zip(self.terms, factors, strict=True)])
        squares, freedom = found[1:, 0, :FIXED], found[1:, 1, :FIXED]
        if self.loss.outputs > 1:
            freedom = freedom * (
                1 - 1 / self.loss.outputs
            )  # a shift of all classes changes nothing
        own = np.log((squares + 1e-30) / (freedom + 1e-30))
        say = freedom / (freedom + POOLING)
        typical = (say * own).sum(axis=0) / (say.sum(axis=0) + 1e-30)
        self.dispersion = self.loss.dispersion(self.scores, self.weights, 1 + freedom.sum())
        least = min(0.1 * self.dispersion / self.weights.sum(), 1.0)
        variances = np.exp(say * own + (1 - say) * typical).clip(least, 1e3)
        for term, learned in zip(self.terms[1:], variances, strict=True):
            term.variances[:FIXED] = learned
