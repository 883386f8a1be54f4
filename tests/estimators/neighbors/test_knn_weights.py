"""A weight counts as repeated rows."""

import numpy as np
import pytest
from sklearn.base import clone

from foldwise.core.errors import FoldwiseError
from foldwise.estimators import KNNClassifier, KNNRegressor


def answers(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize("kind", [KNNClassifier, KNNRegressor])
@pytest.mark.parametrize("parts", [1, 10])
def test_weights_equal_repeated_rows_alone_and_together(kind, parts):
    """With weights in tenths, k votes are 10 k of the repeated rows."""
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 9, (200, 3)), rng.integers(0, 3, 200)
    queries = rng.integers(0, 9, (60, 3))
    repeats = rng.integers(0, 3, 200) * np.where(X[:, 0] < 5, 1, 20)  # a light and a heavy side
    variants = [kind(k, weights=w) for k in (1, 4, 15) for w in ("uniform", "distance")]
    kind.fit_together(variants, X, y, repeats / parts)
    for variant in variants:
        repeated = kind(variant.n_neighbors * parts, weights=variant.weights)
        repeated.fit(X.repeat(repeats, axis=0), y.repeat(repeats))
        found = answers(variant, queries)
        np.testing.assert_allclose(found, answers(repeated, queries), atol=1e-12)
        alone = clone(variant).fit(X, y, repeats / parts)
        np.testing.assert_array_equal(found, answers(alone, queries))
        assert variant.explain(queries)[-5:] == alone.explain(queries[-5:])


def test_the_last_neighbour_counts_in_part_and_rows_keep_their_numbers():
    model = KNNRegressor(2).fit([[0], [1], [2], [3]], [0, 10, 20, 30], [0, 0.5, 4, 1])
    account = model.account([0])
    assert (account["neighbour"].tolist(), account["weight"].tolist()) == ([1, 2], [0.25, 0.75])
    assert model.kneighbors([[0]], return_distance=False).tolist() == [[1, 2]]
    assert model.explain([[0]]) == [
        "weighted mean 17.5; nearest: row 1 (10, distance 1), row 2 (20, distance 2)"
    ]


def test_weights_of_one_change_nothing():
    X = np.random.default_rng(0).normal(size=(80, 3))
    plain, ones = (KNNRegressor(20).fit(X, X[:, 0], w).explain(X) for w in (None, np.ones(80)))
    assert plain == ones


def test_too_little_weight_is_named():
    with pytest.raises(FoldwiseError, match="total weight of 1"):
        KNNRegressor(2).fit([[0], [1]], [0, 1], [0.5, 0.5])
