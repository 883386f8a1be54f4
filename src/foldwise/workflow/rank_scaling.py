"""Replacing numbers by their ranks, spread like a normal variable."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

MAX_KNOTS = 200


@dataclass(frozen=True)
class RankScaler:
    """``knots`` maps each column to some of its values and, below them, their normal scores."""

    knots: dict[str, np.ndarray]

    @classmethod
    def learn(cls, X: pd.DataFrame) -> Self:
        knots = {}
        for name, column in X.select_dtypes("number").items():
            values, counts = np.unique(column.dropna(), return_counts=True)
            if len(values) > 2:
                scores = ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
                kept = scores.searchsorted(np.linspace(scores[0], scores[-1], MAX_KNOTS))
                knots[str(name)] = np.array([values, scores])[:, np.unique(kept)]
        return cls(knots)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        ranks = {f"{name} (rank)": np.interp(X[name], *knots) for name, knots in self.knots.items()}
        return pd.concat([X.drop(columns=list(self.knots)), pd.DataFrame(ranks, X.index)], axis=1)
