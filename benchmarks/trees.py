"""Sweeps and single fits of trees against scikit-learn and Weka's J48."""

import runpy
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from measure import Race
from neighbors import INSURANCE, insurance_race
from sklearn.base import is_classifier
from sklearn.datasets import make_classification, make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sweeps import Table, search

import foldwise
from foldwise.estimators import C45Classifier, CARTClassifier, CARTRegressor

DEPTHS = {"max_depth": list(range(1, 17))}


def classes(rows: int, features: int) -> Table:
    X, y = make_classification(rows, features, n_informative=10, flip_y=0.1, random_state=0)
    return X.round(4), y


def one_hot(rows: int) -> Table:
    X, y = classes(rows, 12)
    return np.eye(5)[np.digitize(X, [-2, -0.5, 0.5, 2])].reshape(rows, -1), y


def sweep_race(work: str, data: Table, goal: float, tolerance: float) -> Race:
    ours, peer = CARTClassifier(), DecisionTreeClassifier(random_state=0)
    if data[1].dtype.kind == "f":
        ours, peer = CARTRegressor(), DecisionTreeRegressor(random_state=0)

    grid = {**DEPTHS, "criterion": ["gini", "entropy"]} if is_classifier(ours) else DEPTHS

    def agree(found: np.ndarray, expected: np.ndarray) -> str:
        np.testing.assert_allclose(found, expected, atol=tolerance)
        return f"scores within {np.abs(found - expected).max():.4f}: the peer breaks ties at random"

    return Race(
        f"CART, {work}, {len(data[0]):,} × {data[0].shape[1]}",
        "GridSearchCV",
        goal,
        partial(search, foldwise.SweepCV, ours, grid, data),
        partial(search, GridSearchCV, peer, grid, data),
        agree,
    )


def c45_races() -> Iterator[Race]:
    X, y = classes(110_000, 20)
    train, test = (X[:100_000], y[:100_000]), (X[100_000:], y[100_000:])
    work, ours = "one C4.5 fit, 100,000 × 20", partial(C45Classifier().fit, *train)

    def as_accurate(model: Any, peer: Any) -> str:
        found, expected = model.score(*test), peer.score(*test)
        assert found >= expected - 0.01
        return f"held-out accuracy {found:.3f} against {expected:.3f}"

    peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    yield Race(work, "scikit-learn's tree", 2, ours, partial(peer.fit, *train), as_accurate)

    script = Path(__file__).parents[1] / "conformance" / "j48.py"
    j48 = SimpleNamespace(**runpy.run_path(str(script)))
    if not j48.JAR.is_file():
        print("J48 is left out: install Weka, or set WEKA_JAR.")
        return
    table = pd.DataFrame(train[0]).add_prefix("x").assign(label=pd.Categorical(train[1]))
    trial = j48.Trial(work, table)

    def same_tree(model: Any, answers: list[Any]) -> str:
        difference = j48.difference(trial, model, answers[0])
        assert not difference, difference
        return f"the same tree; J48's fit alone took {answers[0].seconds:.1f} s"

    j48_fit = partial(j48.ask_j48, [trial])
    yield Race(work, "Weka's J48, with loading", 5, trial.fit, j48_fit, same_tree)


def races() -> Iterator[Race]:
    both = "16 depths × 2 criteria"
    yield sweep_race(both, classes(50_000, 20), 15, 0.005)
    yield from c45_races()
    yield sweep_race(both, classes(150, 12), 2, 0.1)
    yield sweep_race(both, classes(1_000, 300), 10, 0.05)
    yield sweep_race(f"{both}, one-hot", one_hot(20_000), 10, 0.01)
    yield sweep_race("regression, 16 depths", make_friedman1(20_000, random_state=0), 10, 0.01)
    models = CARTClassifier(), DecisionTreeClassifier(random_state=0)
    grid = {**DEPTHS, "criterion": ["gini", "entropy"]}
    for source in INSURANCE:
        yield insurance_race(f"CART, {both}", models, grid, 30, 0.02, source)
