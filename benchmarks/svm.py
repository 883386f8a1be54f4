"""Sweeps of the SVMs against GridSearchCV, with and without scikit-learn-intelex."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from measure import Race
from neighbors import insurance_race, table, within
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR, LinearSVC
from sweeps import Table, search

import foldwise
from foldwise.estimators import LinearSVMClassifier, SVMClassifier, SVMRegressor

CS = [0.1, 0.3, 1, 3, 10, 30]


def race(
    work: str, ours: Any, peer: Any, data: Table, goal: float, name: str = "GridSearchCV"
) -> Race:
    grid: dict[str, Any] = {"C": CS}
    if "gamma" in ours.get_params():
        grid["gamma"] = np.array([0.2, 1, 4]) / data[0].shape[1]
    return Race(
        work,
        name,
        goal,
        partial(search, foldwise.SweepCV, ours, grid, data),
        partial(search, GridSearchCV, peer, grid, data),
        partial(within, max(1e-3, 1.5 / len(data[1]))),  # a row on the boundary may go either way
    )


def races() -> Iterator[Race]:
    rbf, data = "RBF SVM, 6 C × 3 γ", table(4000, 20)
    yield race(f"{rbf}, 4,000 × 20", SVMClassifier(), SVC(), data, 3)
    if find_spec("sklearnex"):
        from sklearnex.svm import SVC as IntelSVC  # the class itself: scikit-learn stays unpatched

        name = "GridSearchCV with scikit-learn-intelex"
        yield race(f"{rbf}, 4,000 × 20", SVMClassifier(), IntelSVC(n_jobs=1), data, 3, name)
    yield race(f"{rbf}, 150 × 4", SVMClassifier(), SVC(), table(150, 4), 2)
    yield race(f"{rbf}, 1,000 × 500", SVMClassifier(), SVC(), table(1000, 500), 3)
    yield race(f"{rbf}, 2,000 × 24, one-hot", SVMClassifier(), SVC(), table(2000, 8, True), 3)
    X, y = table(2000, 20)
    data = X, y + np.sin(X[:, 0])
    yield race("RBF regression, 6 C × 3 γ, 2,000 × 20", SVMRegressor(), SVR(), data, 3)
    data = table(100_000, 20)
    yield race("linear SVM, 6 C, 100,000 × 20", LinearSVMClassifier(), LinearSVC(), data, 2)
    grid = {"C": CS, "gamma": [0.01, 0.05, 0.2]}
    yield insurance_race(rbf, (SVMClassifier(), SVC()), grid, 15, 0.002, "ISLR/Wage")
