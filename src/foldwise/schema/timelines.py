"""Find the columns that place rows in time, and measure whether that order matters."""

from collections.abc import Sequence

import numpy as np

from foldwise.io.dates import date_part
from foldwise.schema.columns import Typed
from foldwise.schema.dependence import (
    SAMPLE_ROWS,
    Correlation,
    indicators,
    intraclass_correlation,
    residuals,
    sample_groups,
    serial_correlation,
)
from foldwise.schema.groupings import is_panel
from foldwise.schema.name_hints import time_hint
from foldwise.schema.target import Target

MAX_SHARE_UNDATED = 0.1
MAX_TIME_COLUMNS = 4
STRETCHES = 16
MIN_SERIAL_CORRELATION = 0.1
MIN_SHARE_BETWEEN_STRETCHES = 0.05
# Years, year and month run together, whole dates run together, and Unix seconds or milliseconds.
_CALENDAR_RANGES = ((1000, 2200), (1e5, 22e4), (1e7, 22e6), (1e8, 4e9), (1e11, 4e12))
# A part of a date is a cycle, and no sign of drift, once the table spans this many days.
_CYCLES = {"hour": 2, "weekday": 14, "month": 700}


def find_time_columns(columns: Sequence[Typed]) -> list[Typed]:
    """The columns that may say when a row happened, likeliest first."""
    found = [
        column
        for column in columns
        if column.distinct > 1
        and column.missing <= MAX_SHARE_UNDATED * len(column.values)
        and (
            (column.type == "date" and time_hint(column.name) != "attribute")
            or (column.type == "number" and time_hint(column.name) in ("calendar", "counter"))
        )
    ]
    found.sort(
        key=lambda c: (c.type != "date", not is_calendar(c), not _is_sorted(c.values), -c.distinct)
    )
    return found[:MAX_TIME_COLUMNS]


def is_calendar(column: Typed) -> bool:
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    return column.type == "date" or any(a <= low and high <= b for a, b in _CALENDAR_RANGES)


def filled(column: Typed) -> np.ndarray:
    """Undated rows count as the earliest, so that they are never tested."""
    times = column.values if column.instants is None else column.instants
    return np.nan_to_num(times, nan=np.nanmin(times))


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool(abs(np.sign(steps).sum()) >= 0.8 * np.count_nonzero(steps))


def orders_rows(column: Typed, series: Sequence[np.ndarray], rows: np.ndarray) -> bool:
    """Is the table laid out along it? A number may instead be a model year or a duration."""
    if column.type == "date":
        return True
    times = filled(column)
    moments = np.unique(times[rows])
    if any(is_panel(codes, times, rows) for codes in series):
        return is_calendar(column) or _is_regular(moments)
    once_each = len(moments) >= 0.95 * len(rows)
    if is_calendar(column):
        return once_each or _is_sorted(times[rows])
    # A counter that starts again, such as the month or the clock, is a cycle.
    if (np.diff(times[rows]) >= 0).all():
        return len(moments) >= 30 and _is_regular(moments)
    return once_each and _is_regular(moments, share=0.95)


def _is_regular(moments: np.ndarray, share: float = 0.8) -> bool:
    steps = np.diff(moments)
    return len(steps) > 0 and np.isclose(steps, np.median(steps), rtol=0.02).mean() >= share


def drift(
    column: Typed,
    features: Sequence[Typed],
    series: Sequence[np.ndarray],
    rows: np.ndarray,
    target: Target,
) -> Correlation | None:
    """How alike rows close in time are, overall or within one of ``series``; None if hardly.

    Weekdays, seasons and hours do not count, since any split may learn them. Nor does a straight
    line in a column of numbers, which is an ordinary feature's effect.
    """
    times = filled(column)
    # Ties are shuffled, since the file's own order may follow the target.
    rows = np.random.default_rng(0).permutation(rows[~np.isnan(column.values[rows])])
    rows = rows[np.argsort(times[rows], kind="stable")]
    if len(rows) < 2:
        return None

    def left(sample: np.ndarray) -> np.ndarray:
        return residuals(target, features, sample, _regular_terms(column, times[sample]))

    sample = rows
    if len(rows) > SAMPLE_ROWS:
        runs = np.array_split(rows, SAMPLE_ROWS // 20)
        sample = np.concatenate([run[:20] for run in runs])
    values = left(sample)
    stretch = np.searchsorted(times[sample], times[sample]) * STRETCHES // len(sample)
    found = [
        (serial_correlation(values), MIN_SERIAL_CORRELATION),
        (intraclass_correlation(values, stretch), MIN_SHARE_BETWEEN_STRETCHES),
    ]
    for groups in series:
        sample = sample_groups(rows, groups[rows])
        sample = sample[np.argsort(groups[sample], kind="stable")]
        codes = groups[sample]
        # Each change of time starts a pair: rows of one group and moment say nothing of order.
        first = np.r_[True, (np.diff(codes) != 0) | (np.diff(times[sample]) != 0)]
        within = serial_correlation(left(sample)[first], codes[first])
        found.append((within, MIN_SERIAL_CORRELATION))
    return max((one for one, least in found if one.reaches(least)), default=None)


def _regular_terms(column: Typed, times: np.ndarray) -> list[np.ndarray]:
    if column.type != "date":
        return [times - times.min()]
    cycles = [part for part, days in _CYCLES.items() if np.ptp(times) >= days]
    return [term for part in cycles for term in indicators(np.floor(date_part(times, part)))]


def can_split(times: np.ndarray, rows: np.ndarray, target: Target, moments: int) -> bool:
    """Are there this many times, well spread, and two classes both early and late?"""
    counts = np.unique(times[rows], return_counts=True)[1]
    if len(counts) < moments or 2 * counts.max() > len(rows):
        return False
    if not target.classes:
        return True
    early, late = np.quantile(times[rows], [0.4, 0.8])
    parts = (rows[times[rows] <= early], rows[times[rows] >= late])
    return all(np.count_nonzero(np.bincount(target.y[part]) >= 2) >= 2 for part in parts)
