"""The floor of a comparison: models that ignore every column."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class BaselineClassifier(ClassifierMixin, BaseEstimator):
    """Gives every row the classes' shares. Unlike scikit-learn's dummy, it stores only arrays."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        sizes = np.bincount(labels, sample_weight)
        self.shares_ = sizes / sizes.sum()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.tile(self.shares_, (len(X), 1))

    def predict(self, X: Any) -> np.ndarray:
        return np.full(len(X), self.classes_[self.shares_.argmax()])


class BaselineRegressor(RegressorMixin, BaseEstimator):
    """Gives every row the mean."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.mean_ = float(np.average(y, weights=sample_weight))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.full(len(X), self.mean_)
