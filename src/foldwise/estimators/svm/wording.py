"""A score in words: its largest parts by name, or the training rows that did most for it."""

from collections.abc import Sequence

import numpy as np

MAX_PARTS = 5
MAX_ROWS = 3
NEGLIGIBLE = 1e-15  # a row this far away has no real part


def describe_sum(parts: np.ndarray, names: Sequence[str] | np.ndarray, baseline: float) -> str:
    order = np.argsort(-abs(parts), kind="stable")
    words = [f"{names[place]} {parts[place]:+.3g}" for place in order[:MAX_PARTS]]
    if len(rest := order[MAX_PARTS:]):
        words.append(f"{len(rest)} more {parts[rest].sum():+.3g}")
    words.append(f"baseline {baseline:+.3g}")
    return f"{parts.sum() + baseline:.4g} = {', '.join(words)}"


def describe_rows(
    parts: np.ndarray, numbers: np.ndarray, baseline: float, rises: bool, itemized: bool
) -> str:
    """Word a score whose parts come from training rows. Name those that raise it, or lower it."""
    if itemized:
        return describe_sum(parts, [f"row {number}" for number in numbers], baseline)
    score, pushes = f"{parts.sum() + baseline:.4g}", parts if rises else -parts
    strongest = np.argsort(-pushes, kind="stable")[:MAX_ROWS]
    named = [str(numbers[place]) for place in strongest if pushes[place] > NEGLIGIBLE]
    if not named:
        return score
    rows = f"training row{'s' * (len(named) > 1)} {', '.join(named)}"
    return f"{score}, {'raised' if rises else 'lowered'} most by {rows}"
