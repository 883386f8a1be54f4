"""Sweeps over k against GridSearchCV."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from measure import Race
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sweeps import INSURED, Table, in_pipelines, search

import foldwise
from foldwise.estimators import KNNClassifier

INSURANCE = {
    "ISLR/Wage": (
        "health_ins",
        (["year", "age", "logwage"], ["maritl", "race", "education", "jobclass", "health"]),
    ),
    "Ecdat/HI": ("whi", INSURED),
}


def table(n_rows: int, n_columns: int, one_hot: bool = False) -> Table:
    """Return two noisy classes on standardised columns, or on indicators of their thirds."""
    X, y = make_classification(
        n_rows,
        n_columns,
        n_informative=min(n_columns, 10),
        n_redundant=0,
        flip_y=0.05,
        random_state=0,
    )
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return np.eye(3)[np.digitize(X, [-0.43, 0.43])].reshape(n_rows, -1) if one_hot else X, y


def within(tolerance: float, ours: np.ndarray, theirs: np.ndarray) -> str:
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
    return f"scores within {np.abs(ours - theirs).max():.0e}"


def race(
    shape: str, data: Table, goal: float, metric: str = "euclidean", slack: float = 1e-9
) -> Race:
    grid = {"n_neighbors": range(1, 21)}
    return Race(
        f"k-NN, 20 values of k, {shape}",
        "GridSearchCV",
        goal,
        partial(search, foldwise.SweepCV, KNNClassifier(metric=metric), grid, data),
        partial(search, GridSearchCV, KNeighborsClassifier(metric=metric), grid, data),
        partial(within, slack),
    )


def insurance_race(
    work: str, models: tuple[Any, Any], grid: dict[str, Any], goal: float, slack: float, source: str
) -> Race:
    """Who has health insurance. Both sides scale and encode the table in a Pipeline."""
    data, (ours, peer) = in_pipelines(source, *INSURANCE[source], models)
    grid = {f"model__{name}": values for name, values in grid.items()}
    return Race(
        f"{work}, {source} ({len(data[1]):,} rows) in a Pipeline",
        "GridSearchCV",
        goal,
        partial(search, foldwise.SweepCV, ours, grid, data),
        partial(search, GridSearchCV, peer, grid, data),
        partial(within, slack),
    )


def races() -> Iterator[Race]:
    yield race("20,000 × 20", table(20_000, 20), 20)
    yield race("150 × 4", table(150, 4), 2)
    yield race("20,000 × 2", table(20_000, 2), 10)
    yield race("3,000 × 500", table(3000, 500), 10)
    yield race("5,000 × 20, Manhattan", table(5000, 20), 10, metric="manhattan")
    # scikit-learn has no fixed rule for equally distant rows, so these scores differ a little.
    yield race("10,000 × 24, one-hot", table(10_000, 8, one_hot=True), 10, slack=0.02)
    models = KNNClassifier(), KNeighborsClassifier()
    grid = {"n_neighbors": range(1, 21), "weights": ["uniform", "distance"]}
    for source in INSURANCE:
        yield insurance_race("k-NN, 20 values of k × 2 weightings", models, grid, 40, 0.005, source)
