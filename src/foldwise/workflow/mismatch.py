"""Telling when new rows as a whole no longer match the training table.

This looks for accidents: another unit, an export that lost a column, a label spelt anew. A drift,
however clear, is none.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from foldwise.schema.labelled import stacked
from foldwise.workflow.model import Model
from foldwise.workflow.ranges import LevelRange, NumberRange, Ranges

# Fewer rows are only flagged one by one.
MIN_ROWS = 10
MAX_ROWS_KEPT, MAX_ROWS_PROBED = 5_000, 300
CHANCE = 1e-4
# A column matters if it moves the predictions by this share of their spread.
MIN_EFFECT = 0.1
# How many times larger or smaller a column's usual value is on another scale.
SCALE_FACTOR, WANDERING_SCALE_FACTOR = 8, 200
# How many times its largest value so far a column that trends may come to, at the least.
MAX_GROWTH = 30
# With more levels than this, such as names of places, most new rows may have a new one.
MANY_LEVELS = 50
# A value is far out at this many ranges from the middle, if so many values showed the range.
FAR, MIN_TRAINED = 4, 50


class MismatchCheck:
    """Takes a file piece by piece, and keeps a random sample of its rows."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self._sample: list[pd.DataFrame] = []
        self._rows = 0

    def add(self, X: pd.DataFrame) -> None:
        self._rows += len(X)
        if self._rows <= MAX_ROWS_KEPT:
            self._sample.append(X)
            return
        generator = np.random.default_rng(self._rows)
        fresh = generator.hypergeometric(len(X), self._rows - len(X), MAX_ROWS_KEPT)
        earlier = [_drawn(stacked(self._sample), MAX_ROWS_KEPT - fresh)] if self._sample else []
        self._sample = [*earlier, _drawn(X, fresh)]

    def problems(self, model: Model) -> dict[str, str]:
        """A sentence for each column that has changed in kind, and on which the model relies."""
        if self._rows < MIN_ROWS:
            return {}
        X = stacked(self._sample)
        changed = changed_columns(X, self.ranges)
        relied = _relied_on(model, _drawn(X, MAX_ROWS_PROBED), self.ranges, list(changed))
        return {name: f"{name!r} {changed[name]}" for name in relied}


def changed_columns(X: pd.DataFrame, ranges: Ranges) -> dict[str, str]:
    """Say how each column that has changed in kind did so, whether or not it matters."""
    return {
        name: reason
        for name, known in ranges.columns.items()
        if (reason := next(_changes(known, X[name].array, ranges.rows), ""))
    }


def _drawn(X: pd.DataFrame, most: int) -> pd.DataFrame:
    generator = np.random.default_rng(len(X))
    return X if len(X) <= most else X.take(generator.choice(len(X), most, replace=False))


def _exceeds(found: np.ndarray, usual: float, least: float, run: float = 1) -> bool:
    """Whether a share is ``least`` above the usual one, and by more than chance.

    Rows that come in runs of this length count as one.
    """
    usual, hits, rows = min(max(usual, 0.01), 1), found.sum() / run, len(found) / run
    return bool(found.mean() >= usual + least and betainc(hits, rows - hits + 1, usual) < CHANCE)


def _changes(known: NumberRange | LevelRange, values: Any, trained: int) -> Iterator[str]:
    gaps = values.isna()
    # A stretch of gaps is ordinary only where training had enough for the model to know them.
    run = known.gap_run if known.missing >= 0.1 else 1
    is_emptied = gaps.all() and known.missing < 0.9 and known.missing ** (len(gaps) / run) < CHANCE
    if is_emptied or _exceeds(gaps, known.missing, 0.5, known.gap_run):
        yield f"is empty in {gaps.mean():.0%} of the rows, against {known.missing:.0%} in training"
    if gaps.all():
        return
    if isinstance(known, LevelRange):
        yield from _level_changes(known, values[~gaps])
    elif _is_rescaled(known, numbers := np.asarray(values)[~gaps]) or _is_displaced(
        known, numbers, trained
    ):
        yield (
            f"runs from {numbers.min():.6g} to {numbers.max():.6g} around "
            f"{np.median(numbers):.6g}, but in training mostly from {known.quantiles[1]:.6g} to "
            f"{known.quantiles[-2]:.6g}"
        )


def _level_changes(known: LevelRange, values: pd.Categorical) -> Iterator[str]:
    """A few new levels are ordinary. Many are not, nor one that has taken an old one's place."""
    unseen = known.strange(values)
    if not unseen.any():
        return
    counts = values[unseen].value_counts()
    absent = ~pd.Index(known.levels).isin(values.unique())
    lost = known.shares * (absent & ((1 - known.shares) ** len(values) < 0.01))
    is_renamed = lost.max() > 0.02 and _exceeds(unseen, 2 * known.novel, 0.01)
    is_renamed = is_renamed and 3 * counts.max() > len(values) * lost[lost > 0.02].min()
    if known.wanders or len(known.levels) > MANY_LEVELS:
        # Its levels come and go, so this holds only if the other common ones are still there.
        gone = (known.shares * absent if known.wanders else lost).sum() - lost.max()
        is_changed = is_renamed and bool(gone < 0.05) and not absent.all()
        is_changed |= not known.wanders and _exceeds(unseen, 2 * known.novel, 0.85)
    else:
        is_changed = is_renamed or _exceeds(unseen, 2 * known.novel, 0.5)
    if is_changed:
        never = f", and never {known.levels[int(lost.argmax())]!r}" * bool(is_renamed)
        yield (
            f"has labels not seen in training, such as {counts.idxmax()!r}, in "
            f"{unseen.mean():.0%} of the rows{never}"
        )


def _is_rescaled(known: NumberRange, values: np.ndarray) -> bool:
    """Whether the values other than 0 are many times larger, or smaller, than they were."""
    (_, small, usual, large, largest), sizes = known.sizes, np.abs(values[values != 0])
    if not usual or not len(sizes):
        return False
    ratio, factor = np.median(sizes) / usual, SCALE_FACTOR
    if known.wanders:
        factor, large = WANDERING_SCALE_FACTOR, max(large, largest / 10)
    if known.trends:
        large = largest * max(MAX_GROWTH, largest / usual)
    is_grown = ratio > factor and _exceeds(sizes > large, 0.05, 0.5)
    # One value throughout is a deliberate probe, as in partial dependence.
    is_shrunk = ratio < 1 / factor and np.ptp(values) > 0 and _exceeds(sizes < small, 0.05, 0.5)
    return bool(is_grown or is_shrunk)


def _is_displaced(known: NumberRange, values: np.ndarray, trained: int) -> bool:
    """Whether most values are out of range, or many far out, in a column that had been steady."""
    low, high = known.quantiles[[0, -1]]
    filled = trained * (1 - known.missing)
    if known.wanders or low == high or filled < MIN_TRAINED:
        return False
    far, usual = np.abs(values - (low + high) / 2) > FAR * (high - low), 2 / (filled + 1)
    is_outside = _exceeds(known.strange(values), usual, 0.75) and np.ptp(values) > 0
    return bool(is_outside or _exceeds(far, usual, 0.2))


def _relied_on(model: Model, X: pd.DataFrame, ranges: Ranges, names: list[str]) -> list[str]:
    """With ordinary values in all those columns, try each as it is, and drawn afresh."""
    if not names:
        return []
    generator = np.random.default_rng(0)
    X = X.take(np.resize(np.arange(len(X)), MAX_ROWS_PROBED)).reset_index(drop=True)

    def replaced(rows: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
        return pd.DataFrame(dict(rows.items()) | columns, copy=False)

    def outputs(rows: pd.DataFrame) -> np.ndarray:
        prediction = model.predict(rows)
        return prediction.values if prediction.ranking is None else prediction.ranking

    mended = replaced(X, {name: ranges.columns[name].draw(len(X), generator) for name in names})
    usual, relied = outputs(mended), []
    for name in names:
        trials = (X[name], ranges.columns[name].draw(len(X), generator))
        moved = max(np.square(outputs(replaced(mended, {name: v})) - usual).mean() for v in trials)
        if moved > MIN_EFFECT**2 * usual.var(axis=0).mean() + 1e-20:
            relied.append(name)
    return relied
