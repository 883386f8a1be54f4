"""The last step of a workflow: calibration, the decision, and intervals.

All of it is learned from out-of-fold predictions, since a model is too sure of its training rows.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.core.prediction import Prediction
from foldwise.core.records import DecisionRule
from foldwise.metrics import ScoringInput
from foldwise.workflow.calibration import Calibrator
from foldwise.workflow.conformal import Conformal
from foldwise.workflow.decision import Decision


@dataclass(frozen=True)
class Postprocessor:
    """As it is by default, it changes nothing.

    ``factor`` undoes the shortfall of predictions that come back from a transformed target.
    """

    calibrator: Calibrator | None = None
    decision: Decision | None = None
    factor: float = 1.0
    conformal: Conformal | None = None

    @classmethod
    def learn(cls, raw: ScoringInput, rule: DecisionRule, corrected: bool) -> Self:
        """``corrected`` asks for calibration of classes, and for the factor of numbers."""
        prediction, weights = raw.prediction, _weights(raw)
        if not raw.schema.classes:
            total = float(weights @ prediction.values)
            return cls(factor=float(weights @ raw.y) / total if corrected and total > 0 else 1.0)
        if prediction.ranking is None:
            return cls()
        wanted = corrected or prediction.probabilities is None
        post = cls(Calibrator.learn(prediction, raw.y, weights) if wanted else None)
        if rule.goal != "likeliest":
            raw = replace(raw, prediction=post.apply(prediction))
        return replace(post, decision=Decision.learn(rule, raw))

    def with_intervals(self, held: ScoringInput) -> Self:
        """``held`` holds out-of-fold predictions as this post-processing leaves them."""
        if held.schema.classes:
            return self
        return replace(
            self, conformal=Conformal.learn(held.prediction.values, held.y, _weights(held))
        )

    def apply(self, raw: Prediction) -> Prediction:
        if raw.ranking is None:
            return raw if self.factor == 1 else Prediction(raw.values * self.factor)
        probabilities = self.calibrator.probabilities(raw) if self.calibrator else raw.probabilities
        if probabilities is None:
            return raw
        return Prediction((self.decision or Decision()).labels(probabilities), None, probabilities)


def _weights(given: ScoringInput) -> np.ndarray:
    return np.ones(len(given.y)) if given.weights is None else given.weights
