"""Losses of a model's scores. Scores have a line for each output and a column for each row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, softmax

LOG_LIMIT = 300.0


@dataclass(frozen=True)
class Loss(ABC):
    """Half the deviance of ``target``. ``offset`` is added to the scores of counts."""

    target: np.ndarray
    offset: np.ndarray
    outputs: int = 1

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, target=self.target[rows], offset=self.offset[rows])

    @abstractmethod
    def start(self, weights: np.ndarray) -> np.ndarray:
        """The best constant scores."""

    @abstractmethod
    def losses(self, scores: np.ndarray) -> np.ndarray:
        """One for each row."""

    @abstractmethod
    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The residuals, which are minus the gradient, and the Hessian's diagonal."""

    def dispersion(self, scores: np.ndarray, weights: np.ndarray, freedom: float) -> float:
        """The noise's variance beside what the loss assumes, given the freedom that a fit used."""
        residuals, curvatures = self.derivatives(scores)
        rows = weights.sum()
        left = max(rows - freedom, rows / 4)
        return max(
            float(weights @ residuals[0] ** 2 / (weights @ curvatures[0]) * rows / left), 1e-6
        )


class SquaredError(Loss):
    def start(self, weights: np.ndarray) -> np.ndarray:
        return np.array([np.average(self.target, weights=weights)])

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return (self.target - scores[0]) ** 2 / 2

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.target - scores, np.ones_like(scores)


class Poisson(Loss):
    def start(self, weights: np.ndarray) -> np.ndarray:
        return np.log([max(weights @ self.target, 1e-9) / (weights @ np.exp(self.offset))])

    def losses(self, scores: np.ndarray) -> np.ndarray:
        logs = np.minimum(scores[0] + self.offset, LOG_LIMIT)
        return np.exp(logs) - self.target * logs

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = np.exp(np.minimum(scores + self.offset, LOG_LIMIT))
        return self.target - means, means


class Logistic(Loss):
    def start(self, weights: np.ndarray) -> np.ndarray:
        totals = np.log(np.bincount(self.target, weights, 2) + 1e-9)
        return totals[1:] - totals[0]

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return (
            np.log1p(np.exp(-np.abs(scores[0])))
            + np.maximum(scores[0], 0)
            - self.target * scores[0]
        )

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = expit(scores)
        return self.target - chances, chances * (1 - chances)

    def dispersion(self, scores: np.ndarray, weights: np.ndarray, freedom: float) -> float:
        return 1.0


class Multinomial(Logistic):
    def start(self, weights: np.ndarray) -> np.ndarray:
        logs = np.log(np.bincount(self.target, weights, self.outputs) + 1e-9)
        return logs - logs.mean()

    def losses(self, scores: np.ndarray) -> np.ndarray:
        shifted = scores - scores.max(axis=0)
        return (
            np.log(np.exp(shifted).sum(axis=0)) - shifted[self.target, np.arange(len(self.target))]
        )

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = softmax(scores, axis=0)
        residuals = -chances
        residuals[self.target, np.arange(len(self.target))] += 1
        return residuals, chances * (1 - chances)
