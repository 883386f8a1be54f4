"""Telling when new rows as a whole no longer match the training table."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from foldwise.workflow.model import Model
from foldwise.workflow.ranges import LevelRange, NumberRange, Ranges

# Fewer rows are only flagged one by one.
MIN_ROWS = 10
MAX_ROWS_KEPT, MAX_ROWS_PROBED = 5_000, 300
CHANCE = 1e-4
# A column matters if it moves the predictions by this share of their spread.
MIN_EFFECT = 0.1
SCALE_FACTOR = 8


class MismatchCheck:
    """Takes a file piece by piece, and keeps a sample of each."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges, self.rows = ranges, 0
        self._samples: dict[str, list[Any]] = defaultdict(list)

    def add(self, X: pd.DataFrame) -> None:
        self.rows += len(X)
        step = max(-(-len(X) // MAX_ROWS_KEPT), 1)
        for name, column in X.items():
            self._samples[str(name)].append(column.array[::step].copy())

    def problems(self, model: Model) -> list[str]:
        """A sentence for each column that has changed in kind, and on which the model relies."""
        if self.rows < MIN_ROWS:
            return []
        X = pd.DataFrame({name: _joined(parts) for name, parts in self._samples.items()})
        changed = {
            name: reason
            for name, known in self.ranges.columns.items()
            if (reason := next(_changes(known, X[name]), ""))
        }
        relied = _relied_on(model, X[:: -(-len(X) // MAX_ROWS_PROBED)], self.ranges, list(changed))
        return [f"{name!r} {changed[name]}" for name in relied]


def _joined(parts: list[Any]) -> Any:
    is_category = isinstance(parts[0], pd.Categorical)
    return pd.api.types.union_categoricals(parts) if is_category else np.concatenate(parts)


def _exceeds(found: np.ndarray, usual: float, least: float) -> bool:
    """Whether a share is ``least`` above the usual one, and by more than chance."""
    usual = min(max(usual, 0.01), 1)
    return bool(
        found.mean() >= usual + least and bdtrc(found.sum() - 1, len(found), usual) < CHANCE
    )


def _changes(known: NumberRange | LevelRange, column: pd.Series) -> Iterator[str]:
    gaps = column.isna().to_numpy()
    if _exceeds(gaps, known.missing, 0.4) or (gaps.all() and known.missing ** len(gaps) < CHANCE):
        yield f"is empty in {gaps.mean():.0%} of the rows, against {known.missing:.0%} in training"
    if gaps.all():
        return
    if isinstance(known, LevelRange):
        yield from _level_changes(known, column[~gaps])
    elif not known.advances or np.abs(column).median() > SCALE_FACTOR * (
        np.abs(known.quantiles).max() + 3
    ):
        yield from _number_changes(known, column[~gaps].to_numpy())


def _level_changes(known: LevelRange, column: pd.Series) -> Iterator[str]:
    """A few new levels are ordinary. Many are not, nor one that has taken an old one's place."""
    unseen = known.strange(column)
    absent = ~pd.Index(known.levels).isin(column.unique()) & (known.shares > 0.02)
    absent &= (1 - known.shares) ** len(column) < 0.01
    if _exceeds(unseen, 2 * known.novel, 0.02 if absent.any() else 0.4):
        example = column[unseen].value_counts().index[0]
        lost = f", and never {known.levels[int((known.shares * absent).argmax())]!r}" * absent.any()
        yield (
            f"has labels not seen in training, such as {example!r}, in {unseen.mean():.0%} of the "
            f"rows{lost}"
        )


def _number_changes(known: NumberRange, values: np.ndarray) -> Iterator[str]:
    """Many values far outside the range, or all of them on another scale. A drift is neither."""
    (low, inner_low, inner_high, high), found = known.quantiles[[0, 1, -2, -1]], np.median(values)
    far = (values < low - (high - low)) | (values > high + (high - low))
    usual = np.abs(known.quantiles[1:-1])
    usual, sizes = usual[usual > 0], np.abs(values[values != 0])
    # One value throughout is a deliberate probe, as in partial dependence.
    is_shrunk = (
        len(usual) > 0
        and len(np.unique(sizes)) > 2
        and np.quantile(sizes, 0.9) * SCALE_FACTOR < np.quantile(usual, 0.5)
        and _exceeds(sizes < np.quantile(usual, 0.05), 0.05, 0.5)
    )
    is_outside = _exceeds(known.strange(pd.Series(values)), 0, 0.6) and len(np.unique(values)) > 2
    if _exceeds(far, 0, 0.1) or is_shrunk or is_outside:
        yield (
            f"runs from {values.min():.6g} to {values.max():.6g} around {found:.6g}, but in "
            "training "
            f"mostly from {inner_low:.6g} to {inner_high:.6g}"
        )


def _relied_on(model: Model, X: pd.DataFrame, ranges: Ranges, names: list[str]) -> list[str]:
    """With ordinary values in all those columns, try each as it is, and drawn afresh."""
    if not names:
        return []
    generator = np.random.default_rng(0)

    def outputs(**changes: Any) -> np.ndarray:
        prediction = model.predict(mended.assign(**changes))
        return prediction.values if prediction.ranking is None else prediction.ranking

    mended = X.assign(**{name: ranges.columns[name].draw(len(X), generator) for name in names})
    usual, relied = outputs(), []
    for name in names:
        trials = (X[name], ranges.columns[name].draw(len(X), generator))
        moved = max(np.square(outputs(**{name: values}) - usual).mean() for values in trials)
        if moved > MIN_EFFECT**2 * usual.var(axis=0).mean() + 1e-20:
            relied.append(name)
    return relied
