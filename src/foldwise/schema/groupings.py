"""Find the columns that put rows into groups, and tell subjects from shops and products.

A subject, such as a patient, is never a feature, and a model is meant for new ones. An entity,
such as a shop, is a feature, and new rows may come from known or new ones.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from foldwise.schema.columns import Typed, has_fractions
from foldwise.schema.dependence import (
    Correlation,
    intraclass_correlation,
    outcomes,
    residuals,
    sample_groups,
)
from foldwise.schema.name_hints import group_hint, is_personal, says_label, words
from foldwise.schema.target import Target

MIN_SUBJECTS = 5
MIN_ENTITIES = 8
MIN_UNNAMED_LEVELS = 20
MIN_SHARE_REPEATED = 0.02
FEW_ROWS_EACH = 10
MAX_UNNAMED_COLUMNS = 20
MAX_COLUMNS_COMPARED = 100


@dataclass(frozen=True)
class Grouping:
    """``codes`` has one for each of the table's rows. A row with a gap is a group of its own."""

    column: Typed
    codes: np.ndarray
    count: int
    is_subject: bool = False


def cells(column: Typed, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The column as numbers, with NaN for a gap."""
    if not column.labels:
        return column.values[rows]
    codes = column.labels.codes[rows]
    return np.where(codes < 0, np.nan, codes)


def group_codes(values: np.ndarray, sort: bool = False) -> np.ndarray:
    """Number the values, and give each gap a number of its own."""
    codes, levels = pd.factorize(values, sort=sort)
    codes[codes < 0] = len(levels) + np.arange(np.count_nonzero(codes < 0))
    return codes


def as_grouping(column: Typed, rows: np.ndarray, is_subject: bool = False) -> Grouping:
    values = cells(column)
    count = len(pd.unique(values[rows][~np.isnan(values[rows])]))
    return Grouping(column, group_codes(values), count, is_subject)


def is_constant_within(column: Typed, codes: np.ndarray, rows: np.ndarray) -> bool:
    """Allows for a few slips, but not for a column that is nearly constant anyway."""
    values = pd.factorize(cells(column, rows))[0]
    order = np.argsort(codes[rows], kind="stable")
    same_group = np.diff(codes[rows][order]) == 0
    by_chance = 1 - np.square(np.bincount(values + 1) / len(rows)).sum()
    changes = np.count_nonzero(np.diff(values[order])[same_group])
    return bool(changes < 0.02 * by_chance * same_group.sum())


def is_panel(codes: np.ndarray, times: np.ndarray, rows: np.ndarray) -> bool:
    """Is each group seen once at each of many of the times, more neatly than chance would have?"""
    rows = sample_groups(rows, codes[rows])
    group, moment = pd.factorize(codes[rows])[0], group_codes(times[rows])
    sizes, crowds = np.bincount(group), np.bincount(moment)
    if min(len(sizes), len(crowds)) < 2:
        return False
    clashes = len(group) - len(pd.unique(group * len(crowds) + moment))
    by_chance = (sizes @ (sizes - 1.0)) * (crowds @ (crowds - 1.0)) / (2 * len(group) ** 2)
    return bool(by_chance >= 8 and clashes <= 0.02 * min(by_chance, len(group)))


def find_groupings(
    columns: Sequence[Typed],
    features: Sequence[Typed],
    times: Sequence[Typed],
    rows: np.ndarray,
    target: Target | None,
) -> list[Grouping]:
    """Those of ``columns`` that hold subjects or entities, whether or not they matter."""
    found, unnamed = [], 0
    for column in filter(_repeats, columns):
        hint = group_hint(column.name)
        if hint == "closed set" or not _may_group(column, bool(hint), bool(times)):
            continue
        unnamed += not hint
        if not hint and unnamed > MAX_UNNAMED_COLUMNS:
            continue
        grouping = as_grouping(column, rows)
        others = [other for other in features if other is not column][:MAX_COLUMNS_COMPARED]
        kind = _kind(grouping, others, [t for t in times if t is not column], rows, target)
        if kind:
            found.append(Grouping(column, grouping.codes, grouping.count, kind == "subject"))
    return found


def _repeats(column: Typed) -> bool:
    rows = len(column.labels.codes if column.labels else column.values)
    most = (1 - MIN_SHARE_REPEATED) * (rows - column.missing)
    return column.type in ("number", "category") and MIN_SUBJECTS <= column.distinct <= most


def _may_group(column: Typed, named: bool, timed: bool) -> bool:
    """A quick sieve, so that the measurements of a large table cost next to nothing."""
    if column.labels:
        return named or timed or column.distinct >= MIN_UNNAMED_LEVELS
    head = column.values[:1000]
    if "unit" in column.parsing or has_fractions(head):
        return False
    if not (named or timed or (np.diff(head) == 0).mean() >= 0.4):
        return False
    return bool(np.nanmin(column.values) >= 0 and not has_fractions(column.values))


def _kind(
    grouping: Grouping,
    others: Sequence[Typed],
    times: Sequence[Typed],
    rows: np.ndarray,
    target: Target | None,
) -> str:
    """Return "subject", "entity", or nothing for an ordinary column."""
    column, codes, count = grouping.column, grouping.codes, grouping.count
    rows = rows[~np.isnan(cells(column, rows))]
    if not MIN_SUBJECTS <= count <= (1 - MIN_SHARE_REPEATED) * len(rows):
        return ""
    sizes = np.bincount(codes[rows])
    sizes = sizes[sizes > 0]
    hint = group_hint(column.name) or _hint_of_levels(column)
    sample = sample_groups(rows, codes[rows])
    panel = any(is_panel(codes, time.values, sample) for time in times)
    if not column.labels and not panel and not _numbers_are_labels(column, hint, rows, sizes):
        return ""
    # Ordinary categories pile up on a few values. Subjects do not.
    even = sizes.max() <= max(3 * np.median(sizes), 0.05 * len(rows))
    many = count >= MIN_UNNAMED_LEVELS
    coded = not column.labels or all(any(map(str.isdigit, x)) for x in column.labels.levels[:20])
    if (hint == "subject" and (coded or even or many)) or (hint == "perhaps subject" and coded):
        return "subject"
    if hint != "entity" and many and even and _acts_as_subject(codes, others, sample, target):
        return "subject"
    return "entity" if hint in ("entity", "perhaps subject") or panel or many else ""


def _numbers_are_labels(column: Typed, hint: str, rows: np.ndarray, sizes: np.ndarray) -> bool:
    """Without "id" in the name, "mother" may be her height and "stock" an amount."""
    if says_label(column.name):
        return True
    values, typical = column.values[rows], np.median(sizes)
    in_runs = np.count_nonzero(np.diff(values) == 0) >= 0.8 * (len(rows) - len(sizes))
    numbered = values.min() <= 1 and values.max() <= 1.2 * len(sizes)
    if not hint or len(words(column.name)) > 1 or column.name[-1].isdigit():  # as in "brood3"
        return bool(in_runs and numbered and len(sizes) >= MIN_UNNAMED_LEVELS)
    # A few shuffled levels of "family" or "brood" are its size.
    least = MIN_UNNAMED_LEVELS if hint == "perhaps subject" else MIN_ENTITIES
    balanced = typical >= 3 and sizes.max() <= 1.25 * typical
    return bool(
        (in_runs and (numbered or hint == "subject" or typical >= 2))
        or balanced
        or (numbered and len(sizes) >= least and sizes.max() <= 3 * typical + 5)
    )


def _hint_of_levels(column: Typed) -> str:
    """Labels such as "Patient 12" say what the column's name does not."""
    levels = column.labels.levels[:50] if column.labels else []
    leads = Counter(word for level in levels for word in words(level)[:1])
    for word, count in leads.most_common(1):
        if count == len(levels) and group_hint(word) in ("subject", "perhaps subject", "entity"):
            return group_hint(word)
    return ""


def _acts_as_subject(
    codes: np.ndarray, others: Sequence[Typed], rows: np.ndarray, target: Target | None
) -> bool:
    """Does each level keep one sex or age, or one outcome over few or much the same rows?"""
    if any(is_personal(one.name) and is_constant_within(one, codes, rows) for one in others):
        return True
    if target is None or not others:
        return False
    if not intraclass_correlation(outcomes(target, rows), codes[rows]).reaches(0.999):
        return False
    if len(rows) <= FEW_ROWS_EACH * len(pd.unique(codes[rows])):
        return True
    traits = sum(
        is_constant_within(one, codes, rows) or _is_steady_within(one, codes, rows)
        for one in others
    )
    return 2 * traits >= len(others)


def _is_steady_within(column: Typed, codes: np.ndarray, rows: np.ndarray) -> bool:
    if column.type != "number":
        return False
    rows = rows[np.isfinite(column.values[rows])]
    return intraclass_correlation(column.values[rows, None], codes[rows]).reaches(0.5)


def likeness(
    grouping: Grouping, features: Sequence[Typed], rows: np.ndarray, target: Target
) -> Correlation:
    """How alike the targets of one group are, beyond what columns that vary within it explain.

    For subjects, plain likeness counts too: a model can know them by their measurements.
    """
    rows = sample_groups(rows, grouping.codes[rows])
    codes = grouping.codes
    varying = (
        column
        for column in features
        if column is not grouping.column and not is_constant_within(column, codes, rows)
    )
    # Numbers that act smoothly on the target are a quantity, whatever their name.
    itself = [] if grouping.column.labels or grouping.is_subject else [grouping.column]
    left = residuals(target, chain(itself, varying), rows)
    found = [intraclass_correlation(left, codes[rows])]
    if grouping.is_subject:
        found.append(intraclass_correlation(outcomes(target, rows), codes[rows]))
    return max(found)
