"""A fitted estimator with its preprocessing."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.core.naming import Naming
from foldwise.core.prediction import Prediction
from foldwise.workflow.encoder import Encoder


@dataclass(frozen=True)
class Model:
    """The estimator learned ``(y - offset) / unit``, per unit of exposure if there is any.

    ``rows`` holds the user's numbers of its training rows.
    """

    encoder: Encoder
    estimator: Any
    classes: list[str]
    rows: np.ndarray
    offset: float = 0.0
    unit: float = 1.0
    floor: float = -np.inf

    @property
    def naming(self) -> Naming:
        naming = self.encoder.naming(self.classes, self.rows)
        return replace(naming, offset=self.offset, unit=self.unit)

    def predict(self, X: pd.DataFrame, exposure: np.ndarray | None = None) -> Prediction:
        return self.predict_encoded(self.encoder.transform(X), exposure)

    def predict_encoded(self, encoded: Any, exposure: np.ndarray | None = None) -> Prediction:
        if self.classes:
            return self._classify(encoded)
        values = np.maximum(self.estimator.predict(encoded) * self.unit + self.offset, self.floor)
        return Prediction(values if exposure is None else values * exposure)

    def _classify(self, encoded: Any) -> Prediction:
        if hasattr(self.estimator, "predict_proba"):
            probabilities = self._aligned(self.estimator.predict_proba(encoded), absent=0.0)
            return Prediction(probabilities.argmax(axis=1), probabilities, probabilities)
        labels = self.estimator.predict(encoded).astype(np.intp)
        if not hasattr(self.estimator, "decision_function"):
            return Prediction(labels)
        scores = self.estimator.decision_function(encoded)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return Prediction(labels, self._aligned(scores, absent=-np.inf))

    def _aligned(self, columns: np.ndarray, absent: float) -> np.ndarray:
        """Give a column also to each class that the training rows lacked."""
        if columns.shape[1] == len(self.classes):
            return columns
        aligned = np.full((len(columns), len(self.classes)), absent)
        aligned[:, self.estimator.classes_] = columns
        return aligned
