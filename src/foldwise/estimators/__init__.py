"""Estimators that follow scikit-learn's contract. Each loads on first use, to start quickly."""

from importlib import import_module
from typing import Any

_HOMES = {
    "LeastSquaresRegressor": "linear.least_squares",
    "LogisticClassifier": "linear.logistic",
    "CountRegressor": "linear.counts",
    "SVMClassifier": "svm.kernel",
    "SVMRegressor": "svm.kernel",
    "LinearSVMClassifier": "svm.linear",
    "LandmarkSVMClassifier": "svm.landmark",
    "KNNClassifier": "neighbors.knn",
    "KNNRegressor": "neighbors.knn",
    "ID3Classifier": "trees.id3",
    "C45Classifier": "trees.c45",
    "CARTClassifier": "trees.cart",
    "CARTRegressor": "trees.cart",
    "AdditiveClassifier": "additive.classifier",
    "AdditiveRegressor": "additive.regressor",
    "BoostingClassifier": "boosting.models",
    "BoostingRegressor": "boosting.models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
