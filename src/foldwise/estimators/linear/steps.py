"""The quadratic model of a penalised cost from which Newton's method takes its steps."""

from functools import cached_property

import numpy as np

from foldwise.estimators.linear.cost import Penalty, Point
from foldwise.estimators.linear.quadratic import factor_damped, minimise_with_l1, solve_factored

_REMEMBERED = 6


class QuadraticModel:
    """One Hessian, factorised once, and corrected as in L-BFGS by the steps taken since."""

    def __init__(self, hessian: np.ndarray, penalty: Penalty, scale: float) -> None:
        self._hessian, self._penalty, self._scale = hessian, penalty, scale
        self._curved = hessian / scale
        self._curved.flat[:: len(hessian) + 1] += penalty.l2 / scale
        self._history: list[tuple[np.ndarray, np.ndarray, float]] = []

    def under(self, penalty: Penalty, scale: float) -> "QuadraticModel":
        """Return the model for the next penalty of a path, which goes on in much the same way."""
        model = QuadraticModel(self._hessian, penalty, scale)
        added = penalty.l2 - self._penalty.l2
        for move, change, _ in self._history[-_REMEMBERED:]:
            change = (change * self._scale + added * move) / scale
            if (seen := float(move @ change)) > 0:
                model._history.append((move, change, seen))
        return model

    def step(self, point: Point) -> tuple[np.ndarray, float]:
        """Return the step to the model's minimum, and its squared length in the model's metric."""
        slope, here = self._penalty.smooth_gradient(point) / self._scale, point.position
        if not self._penalty.l1.any():
            step = -self._solve(slope)
            return step, -self._scale * float(step @ slope)
        target, _ = minimise_with_l1(
            lambda position: slope + self._curved @ (position - here),
            lambda chosen: self._curved[chosen][:, chosen],
            self._penalty.l1 / self._scale,
            here,
        )
        step = target - here
        return step, self._scale * float(step @ self._curved @ step)

    def learn(self, old: Point, new: Point) -> bool:
        """Take note of a step, and say whether the Hessian still describes the cost."""
        move = new.position - old.position
        change = (new.gradient - old.gradient + self._penalty.l2 * move) / self._scale
        seen, foreseen = float(move @ change), float(move @ self._curved @ move)
        self._history.append((move, change, seen))
        return foreseen / 4 < seen < 4 * foreseen

    @cached_property
    def _factor(self) -> np.ndarray:
        return factor_damped(self._curved)

    def _solve(self, slope: np.ndarray) -> np.ndarray:
        shares = []
        for move, change, seen in reversed(self._history):
            shares.append(move @ slope / seen)
            slope = slope - shares[-1] * change
        solution = solve_factored(self._factor, slope)
        for move, change, seen in self._history:
            solution += (shares.pop() - change @ solution / seen) * move
        return solution
