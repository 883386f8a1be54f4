import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from threadpoolctl import threadpool_limits

from foldwise.estimators.neighbors.search import nearest

TABLES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "tied": lambda rng, shape: rng.integers(0, 2, shape) * 1.0,
    "tenths": lambda rng, shape: rng.integers(0, 4, shape) * 0.1,
    "constant": lambda rng, shape: np.full(shape, 3.0),
    "offset": lambda rng, shape: 1e12 + rng.normal(size=shape),
    "far clusters": lambda rng, shape: rng.normal(size=shape) + rng.choice([0, 1e9], (shape[0], 1)),
    "mixed scales": lambda rng, shape: rng.normal(size=shape) * np.logspace(-40, 40, shape[1]),
    "outliers": lambda rng, shape: rng.normal(size=shape) * rng.choice([1, 1, 1e30], (shape[0], 1)),
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-160,
    "sorted": lambda rng, shape: np.sort(rng.normal(size=shape), axis=0),
}


def brute_force(train, queries, k, metric):
    power = 2 if metric == "euclidean" else 1
    sums = sum(abs(q[:, None] - t) ** power for q, t in zip(queries.T, train.T, strict=True))
    rows = np.argsort(sums, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(sums, rows, axis=1) ** (1 / power), rows


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("n_columns", [1, 3, 12])
def test_search_equals_brute_force_to_the_bit(table, metric, n_columns):
    X = TABLES[table](np.random.default_rng(0), (1351, n_columns))
    train, queries = X[:1201], X[1201:]
    np.testing.assert_equal(
        nearest(train, queries, 9, metric), brute_force(train, queries, 9, metric)
    )


@given(st.sampled_from(list(TABLES)), st.integers(1, 300), st.integers(1, 40), st.data())
def test_any_shape_and_any_k(table, n_rows, n_columns, data):
    k = data.draw(st.integers(1, n_rows))
    X = TABLES[table](np.random.default_rng(n_rows), (n_rows + 70, n_columns))
    for metric in ("euclidean", "manhattan"):
        arguments = X[:n_rows], X[n_rows:], k, metric
        np.testing.assert_equal(nearest(*arguments), brute_force(*arguments))


def test_blocks_threads_and_other_queries_change_nothing():
    X = TABLES["tenths"](np.random.default_rng(1), (2500, 30))
    train, queries = X[:2200], X[2200:]
    distances, rows = nearest(train, queries, 7, "euclidean")
    with config_context(working_memory=0.01), threadpool_limits(1):
        np.testing.assert_equal(nearest(train, queries, 7, "euclidean"), (distances, rows))
    np.testing.assert_equal(nearest(train, queries[:1], 7, "euclidean"), (distances[:1], rows[:1]))
