"""Finding the new rows that a model was trained on, which would flatter it."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from foldwise.core.dataset import Dataset

RUN = 20
CHANCE = 1e-3


def seen_rows(new: Dataset, trained: Dataset) -> tuple[np.ndarray, int]:
    """Mark the rows that are in the training table. Also count the matches put down to chance.

    Where columns have few values, or many rows are alike, a new row may equal an old one and
    still be new. Such rows stay, unless they come in training's order or are too many.
    """
    own_cells, old_cells = _cells(new), _cells(trained)
    own, old = _combined(own_cells), _combined(old_cells)
    matched = pd.Index(own).isin(old)
    if not matched.any():
        return matched, 0
    seen, twins = _in_runs(own, old), int(pd.Index(old).duplicated(keep=False).sum())
    if not twins:
        chances = [_chances(a[matched], b) for a, b in zip(own_cells, old_cells, strict=True)]
        seen[matched] |= np.prod(chances, axis=0) * len(own) * len(old) < CHANCE
    alike, rest = int(np.sum(matched & ~seen)), int(np.sum(~seen))
    # Fisher's test. Twins come in pairs, so the training rows count half.
    chance = hypergeom.sf(alike - 1, rest + len(old) // 2, alike + twins // 2, rest) if alike else 1
    return (matched, 0) if chance < CHANCE else (seen, alike)


def _cells(dataset: Dataset) -> list[np.ndarray]:
    """Each column's hashes. Single precision forgives the digits that a spreadsheet drops."""
    columns = [dataset.X[name] for name in sorted(dataset.X.columns)]
    columns += [pd.Series(part) for part in (dataset.y, dataset.exposure) if part is not None]
    with np.errstate(over="ignore"):
        plain = [
            one if one.dtype == "category" else one.astype("f4").fillna(np.inf) + np.float32(0)
            for one in columns
        ]
    return [pd.util.hash_pandas_object(one, index=False).to_numpy() for one in plain]


def _combined(hashes: Sequence[np.ndarray]) -> np.ndarray:
    return reduce(lambda so_far, more: pd.util.hash_array(so_far) + more, hashes)


def _chances(cells: np.ndarray, old: np.ndarray) -> np.ndarray:
    """How likely a new row is to have each of these old values: not at all, if none recurs."""
    counts = pd.Series(old).value_counts()
    recurring = counts[counts > 1].sum() / len(old)
    return (counts.reindex(cells).to_numpy() - 1 + recurring) / len(old)


def _in_runs(own: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Mark the stretches that training has row for row, and that are too varied to be luck."""
    if min(len(own), len(old)) < RUN:
        return np.zeros(len(own), dtype=bool)
    shares = pd.Series(old).value_counts(normalize=True).reindex(own, fill_value=1).to_numpy()
    # A sorted table repeats its rows, and that is no surprise.
    surprise = -np.log(shares) * np.append(True, own[1:] != own[:-1])
    is_odd = np.convolve(surprise, np.ones(RUN), "valid") > np.log(len(own) * len(old) / CHANCE)
    starts = is_odd & pd.Index(_windows(own)).isin(_windows(old))
    return np.convolve(starts, np.ones(RUN)) > 0


def _windows(rows: np.ndarray) -> np.ndarray:
    return _combined([rows[step : len(rows) - RUN + 1 + step] for step in range(RUN)])
