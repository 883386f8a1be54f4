"""What the SVMs share: fitting in groups, convergence, labels and probabilities."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval, StrOptions
from foldwise.estimators.geometric import GeometricEstimator
from foldwise.estimators.svm.calibration import Folds, probabilities, usable_folds

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
POSITIVE = [Interval(Real, 0, None, closed="neither")]
COUNT = [Interval(Integral, 1, None, closed="left")]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


class SVM(GeometricEstimator):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": POSITIVE,
        "tol": POSITIVE,
        "max_iter": COUNT,
    }
    C: float
    tol: float
    max_iter: int

    def _record_convergence(self, n_iter: int, converged: bool) -> None:
        self.n_iter_, self.converged_ = n_iter, converged
        if not converged:
            warnings.warn(
                f"{type(self).__name__} with C={self.C:g} did not converge in {n_iter:,} steps. "
                "Scale the columns, lower C, or raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )

    def _margins(self, X: Any) -> np.ndarray:
        """Return a column for each class, or one column for two classes or a number."""
        raise NotImplementedError


def _offers_probabilities(model: "MarginClassifier") -> bool:
    if not model.probability:
        raise AttributeError("predict_proba needs probability=True.")
    return True


class MarginClassifier(ClassifierMixin, SVM):
    """Predicts the class with the largest margin."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **SVM._parameter_constraints,
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "probability": ["boolean"],
    }
    class_weight: str | dict[Any, float] | None
    probability: bool
    class_weight_: np.ndarray
    calibration_: np.ndarray | None

    def fit(self, X: Any, y: Any, calibration_folds: Folds | None = None) -> Self:
        """Fit. With ``probability``, calibrate on these (train, test) positions in X."""
        self.fit_together([self], X, y, calibration_folds)
        return self

    @classmethod
    def fit_together(
        cls, variants: Sequence[Self], X: Any, y: Any, calibration_folds: Folds | None = None
    ) -> None:
        X, y = cls._read_training(variants, X, y)
        classes = variants[0].classes_
        if len(classes) < 2:
            raise FoldwiseError(
                f"The training rows hold one class, {classes.tolist()[0]!r}. An SVM needs two."
            )
        for variant in variants:
            variant.class_weight_ = _class_weights(variant.class_weight, classes, y)
            variant.calibration_ = None
        wanted = any(variant.probability for variant in variants)
        cls._fit_variants(variants, X, y, usable_folds(calibration_folds, y) if wanted else [])

    @classmethod
    def _fit_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, folds: Folds
    ) -> None:
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's margin, or for two classes the margin of the second."""
        margins = self._margins(X)
        return margins[:, 0].copy() if margins.shape[1] == 1 else margins.copy()

    def predict(self, X: Any) -> np.ndarray:
        winners = self._winners(self._margins(X))
        return self.classes_[winners]

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        margins = self._margins(X)
        if self.calibration_ is None:
            raise FoldwiseError("This model was fitted without probability=True. Fit it again.")
        return probabilities(margins, self.calibration_)

    @staticmethod
    def _winners(margins: np.ndarray) -> np.ndarray:
        return (margins[:, 0] > 0).astype(np.intp) if margins.shape[1] == 1 else margins.argmax(1)

    def _contests(self, X: Any, naming: Naming) -> list[tuple[int, int, str]]:
        """Return each row's predicted class, its closest rival, and a heading that names both."""
        margins, names = self._margins(X), naming.class_names(self)
        winners = self._winners(margins)
        rivals = 1 - winners
        if margins.shape[1] > 1:
            rivals = np.argsort(-margins, axis=1, kind="stable")[:, 1]
        return [
            (winner, rival, f"{names[winner]} rather than {names[rival]}")
            for winner, rival in zip(winners, rivals, strict=True)
        ]


def _class_weights(class_weight: Any, classes: np.ndarray, y: np.ndarray) -> np.ndarray:
    if class_weight is None:
        return np.ones(len(classes))
    weights = compute_class_weight(class_weight, classes=classes, y=classes[y])
    if not np.all(np.isfinite(weights) & (weights > 0)):
        raise FoldwiseError(f"class_weight={class_weight!r}: give every class a weight above 0.")
    return weights
