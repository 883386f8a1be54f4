"""The mean cost of a generalised linear model, its derivatives, and its penalty."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foldwise.estimators.linear.blocks import Blocks
from foldwise.estimators.linear.likelihoods import Likelihood


class Point(NamedTuple):
    """A position with its unpenalised cost and gradient, which hold for every penalty."""

    position: np.ndarray
    cost: float
    gradient: np.ndarray


class Penalty(NamedTuple):
    l1: np.ndarray
    l2: np.ndarray

    def total(self, point: Point) -> float:
        position = point.position
        return point.cost + float(self.l1 @ np.abs(position) + self.l2 @ position**2 / 2)

    def smooth_gradient(self, point: Point) -> np.ndarray:
        return point.gradient + self.l2 * point.position

    def steepest(self, point: Point) -> np.ndarray:
        """Return the smallest subgradient, which is zero at the optimum."""
        slope, signs = self.smooth_gradient(point), np.sign(point.position)
        return slope + np.where(signs, self.l1 * signs, -np.clip(slope, -self.l1, self.l1))


class Cost:
    """A position lists the ``free`` entries of the weights (equations, terms); others are zero."""

    def __init__(self, blocks: Blocks, likelihood: Likelihood, free: np.ndarray) -> None:
        self.blocks, self.likelihood, self.free = blocks, likelihood, free

    def weights(self, position: np.ndarray) -> np.ndarray:
        weights = np.zeros(self.free.shape)
        weights[self.free] = position
        return weights

    def restricted(self, chosen: np.ndarray) -> "Cost":
        """Return this cost as a function of the chosen coordinates, the others being zero."""
        free = self.weights(chosen) != 0
        terms = np.flatnonzero(free.any(axis=0))
        return Cost(self.blocks.select(terms), self.likelihood, free[:, terms])

    def at(self, position: np.ndarray) -> Point:
        weights = self.weights(position)
        total, gradient = 0.0, np.zeros(weights.shape)
        # A trial step may overshoot. Its cost is then not finite, and the solver steps back.
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            for rows, block in self.blocks:
                cost, slopes = self.likelihood.cost(weights @ block, rows)
                total += cost
                gradient += slopes @ block.T
        share = 1 / self.likelihood.total_weight
        mean = total * share if np.isfinite(total) else np.inf
        return Point(position, mean, gradient[self.free] * share)

    def row_gradients(self, position: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield blocks that have a column for each row: the gradient of its weighted cost."""
        weights, (equations, terms) = self.weights(position), np.nonzero(self.free)
        for rows, block in self.blocks.pieces(len(position)):
            yield rows, self.likelihood.cost(weights @ block, rows)[1][equations] * block[terms]

    def hessian(self, position: np.ndarray, expected: bool = False) -> np.ndarray:
        weights = self.weights(position)
        n_equations, width = weights.shape
        hessian = np.zeros((weights.size, weights.size))
        within = np.zeros((n_equations, width, width))
        for rows, block in self.blocks:
            own, mixed = self.likelihood.curvature(weights @ block, rows, expected)
            for equation, root in enumerate(np.sqrt(own)):
                weighted = block * root
                within[equation] += weighted @ weighted.T
            if mixed is not None and width:
                for start in range(0, block.shape[1], 2048):
                    part = slice(start, start + 2048)
                    weighted = (mixed[:, None, part] * block[:, part]).reshape(weights.size, -1)
                    hessian -= weighted @ weighted.T
        each = np.arange(n_equations)
        hessian.reshape(n_equations, width, n_equations, width)[each, :, each] = within
        free = self.free.ravel()
        return (hessian if free.all() else hessian[free][:, free]) / self.likelihood.total_weight
