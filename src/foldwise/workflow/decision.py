"""From probabilities to labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError
from foldwise.core.prediction import Prediction
from foldwise.core.records import DecisionRule
from foldwise.metrics import METRICS, ScoringInput

RARE_SHARE = 0.2
# Precision alone is best served by flagging one row, and recall by flagging all. So each gets the
# F-score that weighs it twice as much as the other.
BETAS = {"f1": 1.0, "precision": 0.5, "recall": 2.0}
_POWERS = (0, 0.25, 0.5, 0.75, 1)


def decision_rule(
    metric: str, costs: tuple[float, float] | None, schema: Schema, share: float
) -> DecisionRule:
    """Costs decide, or else a label metric that was named, or else the positive class's share."""
    if costs:
        if schema.positive is None:
            raise FoldwiseError("--costs needs a target of two classes. Leave it out.")
        return DecisionRule(goal="costs", costs=costs)
    if metric in METRICS and METRICS[metric].of_labels:
        return DecisionRule(goal="likeliest" if metric == "accuracy" else metric)
    is_rare = schema.positive is not None and share < RARE_SHARE
    return DecisionRule(goal="f1" if is_rare else "likeliest")


@dataclass(frozen=True)
class Decision:
    """Flag the ``positive`` class from the ``threshold`` up. Without one, choose the class that
    is most probable, after multiplying by any ``boosts``.
    """

    positive: int | None = None
    threshold: float | None = None
    boosts: np.ndarray | None = None

    @classmethod
    def learn(cls, rule: DecisionRule, given: ScoringInput) -> Self:
        positive, probabilities = given.schema.positive, given.prediction.probabilities
        if rule.costs:
            return cls(positive, rule.costs[0] / sum(rule.costs))
        if rule.goal == "likeliest" or probabilities is None or len(np.unique(given.y)) < 2:
            return cls(positive)
        if positive is None:
            return cls(boosts=_best_boosts(rule.goal, probabilities, given))
        if rule.goal == "balanced_accuracy":
            return cls(positive, float(given.support[positive]))
        return cls(positive, _best_threshold(BETAS[rule.goal], probabilities[:, positive], given))

    def labels(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold is not None and self.positive is not None:
            flagged = probabilities[:, self.positive] >= self.threshold
            return np.where(flagged, self.positive, 1 - self.positive)
        return (probabilities if self.boosts is None else probabilities * self.boosts).argmax(
            axis=1
        )


def _best_threshold(beta: float, chances: np.ndarray, given: ScoringInput) -> float:
    """Hits count half as observed and half as expected, which steadies the choice."""
    values, step = np.unique(-chances, return_inverse=True)
    hits = given.shares * ((given.y == given.schema.positive) + chances) / 2
    found, flagged = np.cumsum(np.bincount(step, hits)), np.cumsum(np.bincount(step, given.shares))
    best = int(np.argmax(found / (beta**2 * found[-1] + flagged)))
    below = values[best + 1] if best + 1 < len(values) else 0.0
    return float(-(values[best] + below) / 2)


def _best_boosts(goal: str, probabilities: np.ndarray, given: ScoringInput) -> np.ndarray:
    """Favour the rarer classes, by the power of their shares that scores best."""
    shares = np.where(given.counted(given.support > 0), given.support, given.support.max())

    def scored(boosts: np.ndarray) -> float:
        labels = Prediction((probabilities * boosts).argmax(axis=1))
        trial = ScoringInput(given.y, labels, given.schema, given.weights, given.rare)
        return METRICS[goal].compute(trial).value

    return max((shares**-power for power in _POWERS), key=scored)
