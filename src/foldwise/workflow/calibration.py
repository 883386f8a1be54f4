"""Turning a classifier's probabilities or margins into probabilities that can be believed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from foldwise.core.prediction import Prediction

# A correction must raise the log-likelihood by this much for each number that it estimates.
GAIN_NEEDED = 4.0
MAX_CLASSES_SHIFTED = 20
MAX_CELLS = 100_000
LEAST_DOUBT = 1e-12
_DOUBTS = np.array([0.003, 0.01, 0.03, 0.1, 0.2, 0.4])
_SLOPES = (0.02, 1000.0)


@dataclass(frozen=True)
class Calibrator:
    """``softmax(slope * logits + shifts)``, where logits are margins or log-probabilities.

    Probabilities first give up the share ``doubt`` to all classes alike, so that none is 0 or 1.
    Only ``shifts`` can change which class is the most probable.
    """

    doubt: float = LEAST_DOUBT
    slope: float = 1.0
    shifts: np.ndarray | None = None

    @classmethod
    def learn(cls, raw: Prediction, y: np.ndarray, weights: np.ndarray) -> Self:
        """Take the simplest correction that these held-out rows call for, which may be none."""
        assert raw.ranking is not None
        classes = raw.ranking.shape[1]
        if len(y) * classes > MAX_CELLS:
            rows = np.random.default_rng(0).permutation(len(y))[: max(MAX_CELLS // classes, 500)]
            raw, y, weights = raw.take(rows), y[rows], weights[rows]
        start = cls(_doubt(raw.probabilities, y, weights))
        if len(y) == 0 or np.ptp(y) == 0:
            return start
        fit = _Likelihood(start._logits(raw), y, weights)
        plain = np.append(1.0, np.zeros(classes - 1))
        # Margins have no scale of their own, so they get a slope without having to earn it.
        price = GAIN_NEEDED * (raw.probabilities is not None)
        loss, gradient, hessian = at = fit.at(plain)
        if price and gradient @ _solve(hessian, gradient) < GAIN_NEEDED:
            return start
        sloped, at = fit.minimise(plain, at, free=1)
        found = [(loss, start), (at[0] + price, cls(start.doubt, float(sloped[0])))]
        if classes <= MAX_CLASSES_SHIFTED:
            shifted, at = fit.minimise(sloped, at, free=classes)
            calibrator = cls(start.doubt, float(shifted[0]), np.append(0, shifted[1:]))
            found.append((at[0] + price + GAIN_NEEDED * classes**0.7 / 1.6, calibrator))
        return min(found, key=lambda pair: pair[0])[1]

    def probabilities(self, raw: Prediction) -> np.ndarray:
        if raw.probabilities is not None and self.slope == 1 and self.shifts is None:
            return _doubted(raw.probabilities, self.doubt)
        logits = self.slope * self._logits(raw)
        logits += 0 if self.shifts is None else self.shifts
        return _doubted(softmax(logits, axis=1), LEAST_DOUBT)

    def _logits(self, raw: Prediction) -> np.ndarray:
        if raw.probabilities is not None:
            return np.log(_doubted(raw.probabilities, self.doubt))
        assert raw.scores is not None
        return raw.scores


def _doubted(probabilities: np.ndarray, doubt: float) -> np.ndarray:
    return (1 - doubt) * probabilities + doubt / probabilities.shape[1]


def _doubt(probabilities: np.ndarray | None, y: np.ndarray, weights: np.ndarray) -> float:
    """Votes and leaves give exact zeros. As in Laplace's rule, count one more wrong row."""
    if probabilities is None or (len(y) and probabilities.min() > 0):
        return LEAST_DOUBT
    least = 1 / (weights.sum() + 2) if len(y) else _DOUBTS[0]
    doubts = np.append(least, _DOUBTS[least < _DOUBTS])[:, None]
    of_truth, share = probabilities[np.arange(len(y)), y], doubts / probabilities.shape[1]
    likelihoods = np.log((1 - doubts) * of_truth + share) @ weights
    return float(doubts[likelihoods.argmax(), 0])


def _solve(hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    return np.linalg.solve(hessian + 1e-9 * np.eye(len(gradient)), gradient)


Derivatives = tuple[float, np.ndarray, np.ndarray]


class _Likelihood:
    """The cross-entropy of a slope and shifts. Classes lie along the first axis, for speed."""

    def __init__(self, logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.logits, self.weights = np.ascontiguousarray(logits.T), weights
        self.logits = self.logits - self.logits.max(axis=0)
        classes = len(self.logits)
        # Platt's softened targets keep the slope finite when the classes do not overlap.
        doubt = (1 / (np.bincount(y, weights, classes) + 2))[y] * 2 / classes
        self.targets = (
            doubt / classes + (1 - doubt) * (y == np.arange(classes)[:, None])
        ) * weights
        self.moments = np.append(np.vdot(self.targets, self.logits), self.targets.sum(axis=1)[1:])

    def at(self, point: np.ndarray) -> Derivatives:
        scores = point[0] * self.logits
        scores[1:] += point[1:, None]
        top = scores.max(axis=0)
        odds = np.exp(scores - top)
        total = odds.sum(axis=0)
        loss = float(self.weights @ (np.log(total) + top) - point @ self.moments)
        chances = odds / total
        mean = (chances * self.logits).sum(axis=0)
        weighted, centred = chances * self.weights, self.logits - mean
        pulls, sizes = weighted * centred, weighted.sum(axis=1)
        hessian = np.diag(sizes)
        if len(point) <= MAX_CLASSES_SHIFTED:
            hessian -= weighted @ chances.T
        hessian[0, :] = hessian[:, 0] = pulls.sum(axis=1)
        hessian[0, 0] = np.vdot(pulls, centred)
        gradient = np.append(self.weights @ mean, sizes[1:]) - self.moments
        free = len(point) if len(point) <= MAX_CLASSES_SHIFTED else 1
        return loss, gradient[:free], hessian[:free, :free]

    def minimise(
        self, point: np.ndarray, at: Derivatives, free: int
    ) -> tuple[np.ndarray, Derivatives]:
        """Newton's method in the first ``free`` numbers, halving any step that goes too far."""
        step = None
        for _ in range(60):
            if step is None:
                step = np.zeros(len(point))
                step[:free] = _solve(at[2][:free, :free], at[1][:free])
                step /= max(1, np.abs(step).max() / (4 + point[0]))
            trial = point - step
            trial[0] = min(max(trial[0], _SLOPES[0]), _SLOPES[1])
            if at[1][:free] @ (point - trial)[:free] < 1e-2:
                break
            there = self.at(trial)
            point, at, step = (trial, there, None) if there[0] < at[0] else (point, at, step / 2)
        return point, at
