"""A score in words: its largest parts by name, and the rest as one sum."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.naming import Naming
from foldwise.estimators.geometric import row_numbers

MAX_PARTS = 5


def describe_sum(parts: np.ndarray, names: Sequence[str] | np.ndarray, baseline: float) -> str:
    order = np.argsort(-abs(parts), kind="stable")
    words = [f"{names[place]} {parts[place]:+.3g}" for place in order[:MAX_PARTS]]
    if len(rest := order[MAX_PARTS:]):
        words.append(f"{len(rest)} more {parts[rest].sum():+.3g}")
    words.append(f"baseline {baseline:+.3g}")
    return f"{parts.sum() + baseline:.4g} = {', '.join(words)}"


def row_names(positions: np.ndarray, naming: Naming) -> list[str]:
    return [f"row {number}" for number in row_numbers(positions, naming)]
