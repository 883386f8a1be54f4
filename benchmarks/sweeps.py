"""How every sweep is run, by Foldwise and by its peer alike."""

from typing import Any

import numpy as np
from sklearn.model_selection import KFold

FOLDS = KFold(5, shuffle=True, random_state=0)
# The numbers and the categories of Ecdat/HI.
INSURED = (
    ["whrswk", "experience", "kidslt6", "kids618", "husby", "wght"],
    ["hhi", "hhi2", "education", "race", "hispanic", "region"],
)
Table = tuple[Any, Any]  # the rows and the target, as arrays or from pandas


def search(
    kind: Any, model: Any, grid: dict[str, Any], data: Table, scoring: str | None = None
) -> np.ndarray:
    found = kind(model, grid, cv=FOLDS, scoring=scoring, n_jobs=2, refit=False).fit(*data)
    return found.cv_results_["mean_test_score"]
