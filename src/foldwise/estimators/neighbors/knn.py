"""k-nearest neighbours for classes and for numbers."""

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval, StrOptions
from foldwise.estimators.geometric import GeometricEstimator, row_numbers
from foldwise.estimators.neighbors.search import nearest

if TYPE_CHECKING:
    import pandas as pd

MAX_NEIGHBOURS_LISTED = 10


class _KNN(GeometricEstimator):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "weights": [StrOptions({"uniform", "distance"})],
        "metric": [StrOptions({"euclidean", "manhattan"})],
    }
    rows_: np.ndarray
    targets_: np.ndarray
    _largest_k: int

    def __init__(
        self, n_neighbors: int = 5, *, weights: str = "uniform", metric: str = "euclidean"
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric

    def shared_parameters(self) -> tuple[str, ...]:
        return ("n_neighbors", "weights")

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_together([self], X, y)
        return self

    @classmethod
    def fit_together(cls, variants: Sequence[Self], X: Any, y: Any) -> None:
        rows, targets = cls._read_training(variants, X, y)
        largest_k = max(variant.n_neighbors for variant in variants)
        _check_k(largest_k, len(rows))
        rows = rows.copy()  # the caller may go on to edit X
        for variant in variants:
            variant.rows_, variant.targets_, variant._largest_k = rows, targets, largest_k

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Return the distances to each row's neighbours, nearest first, and their positions."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        distances, positions = self._search(X, k)
        return (distances, positions) if return_distance else positions

    def account(self, row: Any, naming: Naming | None = None) -> "pd.DataFrame":
        """Tabulate one row's neighbours, with the distance, vote and share of the say of each."""
        import pandas as pd

        if isinstance(row, pd.Series):
            row = row.to_frame().T
        queries = row if isinstance(row, pd.DataFrame) else np.atleast_2d(row)
        if len(queries) != 1:
            raise FoldwiseError(f"account takes one row, not {len(queries)}. Use explain for many.")
        naming = naming or Naming()
        distances, positions = self.kneighbors(queries)
        weights = self._weigh(distances)[0]
        return pd.DataFrame(
            {
                "neighbour": row_numbers(positions[0], naming),
                "distance": distances[0],
                "vote": self._votes(positions[0], naming),
                "weight": weights / weights.sum(),
            }
        )

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Give a line for each row: the outcome, and the neighbours that voted."""
        naming = naming or Naming()
        distances, positions = self._neighbours(X)
        outcomes = self._outcomes(distances, positions, naming)
        listed = positions[:, :MAX_NEIGHBOURS_LISTED]
        unlisted = positions.shape[1] - listed.shape[1]
        ending = f", and {unlisted} more" if unlisted else ""
        numbers, votes = row_numbers(listed, naming), self._votes(listed, naming)
        return [
            f"{outcome}; nearest: {', '.join(map(_describe, *neighbours))}{ending}"
            for outcome, *neighbours in zip(outcomes, numbers, votes, distances, strict=True)
        ]

    def _search(self, X: Any, k: int) -> tuple[np.ndarray, np.ndarray]:
        queries = self._read_query(X)
        _check_k(k, len(self.rows_))
        return nearest(self.rows_, queries, k, self.metric)

    def _neighbours(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        k = self.n_neighbors
        if self._last_query is None or k > self._largest_k:
            return self._search(X, k)
        distances, positions = self._last_query.get(X, lambda: self._search(X, self._largest_k))
        return distances[:, :k], positions[:, :k]

    def _weigh(self, distances: np.ndarray) -> np.ndarray:
        """Weigh by 1 / distance, relative to the nearest, so that exact matches take all."""
        weights = np.ones(distances.shape)
        if self.weights == "distance":
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        return weights

    def _votes(self, positions: np.ndarray, naming: Naming) -> np.ndarray:
        raise NotImplementedError

    def _outcomes(self, distances: np.ndarray, positions: np.ndarray, naming: Naming) -> list[str]:
        raise NotImplementedError


class KNNClassifier(ClassifierMixin, _KNN):
    """Predicts the class with the most votes among the nearest training rows.

    Equally distant rows count in the order of the training table. A tied vote goes to the class
    that comes first in ``classes_``.
    """

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._shares(*self._neighbours(X))

    def predict(self, X: Any) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _shares(self, distances: np.ndarray, positions: np.ndarray) -> np.ndarray:
        n_rows, n_classes = len(positions), len(self.classes_)
        cells = self.targets_[positions] + n_classes * np.arange(n_rows)[:, None]
        tally = np.bincount(cells.ravel(), self._weigh(distances).ravel(), n_rows * n_classes)
        tally = tally.reshape(n_rows, n_classes)
        return tally / tally.sum(axis=1, keepdims=True)

    def _votes(self, positions: np.ndarray, naming: Naming) -> np.ndarray:
        return np.array(naming.class_names(self), dtype=object)[self.targets_[positions]]

    def _outcomes(self, distances: np.ndarray, positions: np.ndarray, naming: Naming) -> list[str]:
        names = naming.class_names(self)
        return [
            f"{names[shares.argmax()]} with {shares.max():.0%} of the vote"
            for shares in self._shares(distances, positions)
        ]


class KNNRegressor(RegressorMixin, _KNN):
    """Predicts the mean target of the nearest training rows.

    Equally distant rows count in the order of the training table.
    """

    def predict(self, X: Any) -> np.ndarray:
        return self._means(*self._neighbours(X))

    def _means(self, distances: np.ndarray, positions: np.ndarray) -> np.ndarray:
        weights = self._weigh(distances)
        return (self.targets_[positions] * weights).sum(axis=1) / weights.sum(axis=1)

    def _votes(self, positions: np.ndarray, naming: Naming) -> np.ndarray:
        return self.targets_[positions]

    def _outcomes(self, distances: np.ndarray, positions: np.ndarray, naming: Naming) -> list[str]:
        kind = "weighted mean" if self.weights == "distance" else "mean"
        return [f"{kind} {mean:.6g}" for mean in self._means(distances, positions)]


def _describe(number: int, vote: str | float, distance: float) -> str:
    shown = vote if isinstance(vote, str) else f"{vote:.6g}"
    return f"row {number} ({shown}, distance {distance:.3g})"


def _check_k(k: int, n_rows: int) -> None:
    if not 1 <= k <= n_rows:
        raise FoldwiseError(
            f"n_neighbors={k} does not suit the training rows (n_samples={n_rows}). "
            f"Choose a value from 1 to {n_rows}."
        )
