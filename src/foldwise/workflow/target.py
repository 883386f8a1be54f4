"""Transforming a numeric target for the estimator, and its predictions back."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foldwise.core.errors import FoldwiseError
from foldwise.workflow.steps import TargetRecipe

# On the way back an overshoot grows exponentially, so it is held to this share of the range.
MAX_OVERSHOOT = 0.25
_FORWARD: dict[str, Any] = {"none": np.asarray, "log": np.log, "sqrt": np.sqrt}
_BACK: dict[str, Any] = {"none": np.asarray, "log": np.exp, "sqrt": np.square}


@dataclass(frozen=True)
class TargetTransform:
    """The estimator learns ``(transform(y + shift) - offset) / unit``.

    The way back falls short of the mean, which the post-processing makes up for.
    """

    transform: str = "none"
    shift: float = 0.0
    offset: float = 0.0
    unit: float = 1.0
    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def learn(cls, y: np.ndarray, recipe: TargetRecipe) -> Self:
        kind, shift, low, high = recipe.transform, 0.0, -np.inf, np.inf
        if kind != "none":
            if y.min() < 0:
                raise FoldwiseError(
                    f"A {kind} target must not be negative, but the smallest value is {y.min():g}."
                )
            if kind == "log" and y.min() == 0:
                shift = float(np.quantile(y[y > 0], 0.1)) if y.any() else 1.0
            y = _FORWARD[kind](y + shift)
            margin = MAX_OVERSHOOT * float(np.ptp(y))
            low, high = float(y.min()) - margin, float(y.max()) + margin
            low = max(low, 0.0) if kind == "sqrt" else low
        offset, unit = (float(y.mean()), float(y.std()) or 1.0) if recipe.scale else (0.0, 1.0)
        return cls(kind, shift, offset, unit, low, high)

    def forward(self, y: np.ndarray) -> np.ndarray:
        return (_FORWARD[self.transform](y + self.shift) - self.offset) / self.unit

    def back(self, predicted: np.ndarray) -> np.ndarray:
        bounded = np.clip(predicted * self.unit + self.offset, self.low, self.high)
        return _BACK[self.transform](bounded) - self.shift

    def formula(self, target: str) -> str:
        """What the estimator's terms add up to."""
        shifted = f"{target} + {self.shift:.4g}" if self.shift else target
        return target if self.transform == "none" else f"{self.transform}({shifted})"
