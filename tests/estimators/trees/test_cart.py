"""CART against scikit-learn and against brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldwise.estimators import CARTClassifier, CARTRegressor


def numbers(seed, holes=0.0, rows=1500):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4)).astype(np.float32).astype(float)
    y = X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3] + random.normal(size=rows) / 2
    X[random.random(X.shape) < holes] = np.nan
    return X, y, random.uniform(0.1, 3, rows)


@pytest.mark.parametrize("holes", [0, 0.15])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    "limits",
    [{"max_depth": 3}, {"min_samples_leaf": 60}, {"min_samples_split": 0.2}, {"ccp_alpha": 0.015}],
)
def test_classifier_agrees_with_scikit_learn(criterion, limits, holes):
    X, y, _ = numbers(0, holes)
    y = np.digitize(y, [-0.7, 0.7])
    ours = CARTClassifier(criterion, **limits).fit(X, y)
    new = numbers(1, 0.1)[0]

    def matches(seed):
        theirs = DecisionTreeClassifier(criterion=criterion, random_state=seed, **limits).fit(X, y)
        size = ours.get_n_leaves(), ours.get_depth()
        same_size = size == (theirs.get_n_leaves(), theirs.get_depth())
        return same_size and np.allclose(ours.predict_proba(new), theirs.predict_proba(new))

    assert any(map(matches, range(8)))  # scikit-learn's seed settles tied splits


@pytest.mark.parametrize("holes", [0, 0.15])
@pytest.mark.parametrize(
    "limits",
    [{"max_depth": 5}, {"min_samples_leaf": 0.01}, {"min_samples_split": 40}, {"ccp_alpha": 0.004}],
)
def test_weighted_regressor_agrees_with_scikit_learn(limits, holes):
    X, y, weights = numbers(2, holes)
    weights[::50] = 0
    if "min_samples_leaf" in limits or "min_samples_split" in limits:  # these count weight
        weights = np.ceil(2 * weights).astype(int)
        rows = X.repeat(weights, axis=0), y.repeat(weights)
    else:
        rows = X, y, weights
    ours = CARTRegressor(**limits).fit(X, y, weights)
    theirs = DecisionTreeRegressor(random_state=0, **limits).fit(*rows)
    assert ours.get_n_leaves() == theirs.get_n_leaves()
    np.testing.assert_allclose(ours.predict(X[weights > 0]), theirs.predict(X[weights > 0]))


def cost(y, criterion):
    if criterion == "squared_error":
        return len(y) * y.var()
    p = np.unique(y, return_counts=True)[1] / len(y)
    return len(y) * (1 - p @ p if criterion == "gini" else -p @ np.log2(p))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("criterion", "classes"), [("gini", 2), ("gini", 4), ("entropy", 3), ("squared_error", 9)]
)
def test_the_best_subset_is_found(seed, criterion, classes):
    random = np.random.default_rng(seed)
    codes, y = random.integers(-1, 6, 120), random.integers(classes, size=120)
    X = pd.DataFrame({"kind": pd.Categorical.from_codes(codes, list("abcdef"))})
    kind = CARTRegressor if criterion == "squared_error" else CARTClassifier
    paths = np.array(kind(criterion, max_depth=1).fit(X, y).explain(X))
    sides = [np.isin(codes, some) for n in (1, 2, 3) for some in combinations(range(-1, 6), n)]
    best = min(cost(y[side], criterion) + cost(y[~side], criterion) for side in sides)
    assert sum(cost(y[paths == path], criterion) for path in set(paths)) == pytest.approx(best)


def test_many_categories_and_classes_are_parted_by_class():
    codes = np.arange(600) % 60
    X = pd.DataFrame({"kind": pd.Categorical(codes)})
    model = CARTClassifier().fit(X, codes % 4)
    assert (model.get_n_leaves(), model.score(X, codes % 4)) == (4, 1)


def test_ties_go_to_the_first_column_and_the_lowest_threshold():
    X = np.repeat(np.arange(4.0)[:, None], 3, axis=1)
    root, left, _ = CARTClassifier(max_depth=1).fit(X, [0, 1, 1, 0]).describe()
    assert (root["feature"], left["branch"]) == ("x0", "≤ 0.5")


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-20), (0, 1e20)])
def test_the_targets_units_do_not_change_the_splits(offset, scale):
    X, y, _ = numbers(3)
    plain, moved = (CARTRegressor(max_depth=4).fit(X, t) for t in (y, y * scale + offset))
    np.testing.assert_allclose((moved.predict(X) - offset) / scale, plain.predict(X), atol=1e-5)


def test_neighbouring_floats_are_parted():
    X = (1 + np.arange(6) * np.finfo(float).eps)[:, None]
    assert CARTClassifier().fit(X, np.arange(6) % 2).score(X, np.arange(6) % 2) == 1
