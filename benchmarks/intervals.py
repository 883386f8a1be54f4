"""The coverage of prediction intervals on unseen rows, and their width beside MAPIE's.

The tables and their splits are the numeric ones of accuracy.py. MAPIE gets the same model and the
same rows, and gives cross-conformal (CV+) intervals from five folds. Coverage should be within 3
points of the level, and within 6 in each quarter of the predictions. A table's own sampling error
is about 30 / √rows points at a level of 0.9, and twice that in a quarter.
"""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd
from accuracy import TABLES, Table, split_rows
from mapie.regression import CrossConformalRegressor
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import KFold

import foldwise


class ByPosition(RegressorMixin, BaseEstimator):
    """MAPIE wants arrays of numbers, so it is given the rows' positions in a table."""

    def __init__(self, model: Any, rows: pd.DataFrame) -> None:
        self.model, self.rows = model, rows

    def fit(self, X: np.ndarray, y: np.ndarray) -> "ByPosition":
        self.fitted_ = clone(self.model).fit(self.rows.iloc[X[:, 0]], y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.fitted_.predict(self.rows.iloc[X[:, 0]], force=True)


def coverage(truth: np.ndarray, middle: Any, low: Any, high: Any, level: float) -> list[float]:
    """Overall, in the quarter of the predictions that is furthest off, and the mean width."""
    covered = (truth >= low) & (truth <= high)
    quarters = [covered[part].mean() for part in np.array_split(np.argsort(middle), 4)]
    return [covered.mean(), max(quarters, key=lambda one: abs(one - level)), np.mean(high - low)]


def measure(table: Table, seed: int, level: float, models: list[str], peer: bool) -> list[Any]:
    train, unseen = split_rows(table, seed)
    truth, flags = unseen[table.target].to_numpy(), {"group": "none", "time": "none"}
    model = foldwise.compare(
        train, table.target, task="regression", models=models, verbose=False, **flags
    ).model
    found = model.table(unseen, interval=level)
    ours = coverage(truth, *found[["prediction", "low", "high"]].to_numpy().T, level)
    theirs = [np.nan] * 3
    if peer:
        wrapped, folds = ByPosition(model, pd.concat([train, unseen])), KFold(5)
        old, new = np.split(np.arange(len(wrapped.rows))[:, None], [len(train)])
        mapie = CrossConformalRegressor(wrapped, level, cv=folds)
        middle, ends = mapie.fit_conformalize(old, train[table.target]).predict_interval(new)
        theirs = coverage(truth, middle, ends[:, 0, 0], ends[:, 1, 0], level)
    return [table.name, model.name, len(truth), *ours[:2], *theirs[:2], ours[2] / theirs[2]]


def main() -> None:
    numeric = {table.name: table for table in TABLES if table.metric == "rmse"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=numeric, default=list(numeric))
    parser.add_argument("--models", nargs="+", default=[], help="families (default: all)")
    parser.add_argument("--level", type=float, default=0.9)
    parser.add_argument("--split", type=int, default=0)
    parser.add_argument("--no-peer", action="store_true", help="skip MAPIE, which refits often")
    given = parser.parse_args()
    warnings.filterwarnings("ignore", ".*unlike the training rows")
    board = pd.DataFrame(
        [
            measure(numeric[name], given.split, given.level, given.models, not given.no_peer)
            for name in given.tables
        ],
        columns=["table", "model", "rows", "coverage", "quarter", "MAPIE", "its quarter", "width"],
    )
    print(board.to_string(index=False, float_format="{:.3f}".format))
    for column, points in (("coverage", 3), ("quarter", 6)):
        within = int(((board[column] - given.level).abs() <= points / 100).sum())
        print(f"{column}: within {points} points on {within} of {len(board)} tables")
    print(f"width / MAPIE's, geometric mean: {np.exp(np.log(board['width']).mean()):.2f}")


if __name__ == "__main__":
    main()
