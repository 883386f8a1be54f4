"""Finding the new rows that a model was trained on, which would flatter it."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from foldwise.core.dataset import Dataset

RUN = 20
CHANCE = 1e-3


def seen_rows(new: Dataset, trained: Dataset) -> tuple[np.ndarray, int]:
    """Mark the rows that are in the training table. Also count the matches put down to chance.

    Where columns have few values, or many rows are alike, a new row may equal an old one and
    still be new. Such rows stay, unless they come in training's order or are too many.
    """
    own, old = _identities(new), _identities(trained)
    matched = pd.Index(own).isin(old)
    if not matched.any():
        return matched, 0
    twins = float(pd.Index(old).duplicated(keep=False).mean())
    if not twins:
        return matched, 0
    seen = _in_runs(own, old)
    rest = matched[~seen]
    if rest.any() and rest.mean() > twins:
        pooled = (rest.sum() + twins * len(old)) / (len(rest) + len(old))
        # Twins come in pairs, which doubles the variance of their share.
        error = np.sqrt(pooled * (1 - pooled) * (1 / len(rest) + 2 / len(old)))
        if ndtr((twins - rest.mean()) / error) < CHANCE:
            return matched, 0
    return seen, int(rest.sum())


def _identities(dataset: Dataset) -> np.ndarray:
    """Single precision forgives the digits that a spreadsheet drops."""
    columns = [dataset.X[name] for name in sorted(dataset.X.columns)]
    columns += [pd.Series(part) for part in (dataset.y, dataset.exposure) if part is not None]
    combined = np.zeros(len(dataset.y), dtype=np.uint64)
    for column in columns:
        if column.dtype != "category":
            with np.errstate(over="ignore"):
                column = column.astype(np.float32).fillna(np.inf) + np.float32(0)
        cells = pd.util.hash_pandas_object(column, index=False).to_numpy()
        combined = pd.util.hash_array(combined) + cells
    return combined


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


def _windows(identities: np.ndarray) -> np.ndarray:
    combined = np.zeros(len(identities) - RUN + 1, dtype=np.uint64)
    for step in range(RUN):
        combined = pd.util.hash_array(combined) + identities[step : step + len(combined)]
    return combined
