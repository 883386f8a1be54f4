"""Find the numbers that stand for a gap, and the gaps that stand for a number."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from foldwise.io.names import Names
from foldwise.io.options import DataOptions
from foldwise.io.scan import column_marks
from foldwise.schema.columns import Typed, count_distinct, list_override
from foldwise.schema.labels import number_in
from foldwise.schema.roles import ColumnOverrides

UNANSWERED = re.compile(r"(?i)(?:n.t|not) (?:know|appl|answer|ask)|no answer|refus|missing|^dk\b")
_NINES = re.compile(r"-9+(?:\.9+|\.25)?")
_SENTINEL = re.compile(
    r"-?9+(?:[6-9]|9\.9+|9\.25)|-[7-9]|-(?:[2-9]|10)00+|-?([6-8])\1+"
    r"|-?[67]999|-12[78]|-?3276[78]|65535"  # what loggers write, or the end of their integers
)


def _sentinels(values: np.ndarray, elsewhere: Collection[float] = ()) -> list[float]:
    """Return the customary codes, such as -999, that lie where the column's values cannot.

    A code that other columns use, listed in ``elsewhere``, need not lie so far out.
    """
    extremes = [np.fmin.reduce(values), np.fmax.reduce(values)]
    shares = (values[:1000] / end for end in extremes if _SENTINEL.fullmatch(f"{end:.12g}"))
    # Sorting takes long, and a value over halfway to the code already rules it out.
    if all(((share > 0.5) & (share < 0.66)).any() for share in shares):
        return []
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    ends = sorted({*range(len(levels))[:4], *range(len(levels))[-4:]})
    ends = [at for at in ends if _SENTINEL.fullmatch(f"{levels[at]:.12g}")]
    rest = np.delete(levels, ends)
    if len(rest) < 2 or np.delete(counts, ends).sum() < 10:
        return []
    span, found = np.ptp(rest), []
    # A few scattered values, or ones that end in 9, may be prices, and 999 the highest of them.
    priced = (len(rest) < 10 and span > 2 * len(rest)) or np.mean(np.floor(rest) % 10 == 9) > 0.5
    for at in ends:
        code, recurs = float(levels[at]), counts[at] > 1
        nines = code < 0 and _NINES.fullmatch(f"{levels[0]:.12g}") and (recurs or code <= -99)
        spans = (
            1 if code in elsewhere or (recurs and nines and code <= -99) else 3 if recurs else 10
        )
        far = max(rest[0] - code, 0 if priced else code - rest[-1]) > max(
            spans * span, abs(code) / 2
        )
        # Sensors write -200. A stake that is lost would be commoner, and gains less varied.
        sensor = code == -200 and 1 < counts[at] < counts.sum() / 4 and len(rest) >= 20
        if far or (code < 0 <= rest[0] and (nines or sensor or code in elsewhere)):
            found.append(code)
    return found


def read_gaps(
    columns: Sequence[Typed], overrides: ColumnOverrides, options: DataOptions
) -> dict[str, str]:
    """Change the features and the target in place, and return a note for each that changed."""
    lookup, notes = Names(column.name for column in columns), {}
    numbers = [c for c in columns if c.type == "number" and c.distinct and not c.problem]
    numbers = [c for c in numbers if overrides.roles.get(c.name, "target") == "target"]
    sure = {code for column in numbers for code in _sentinels(column.values)}
    for column in numbers:
        name, values = column.name, column.values
        found = {*(_sentinels(values, sure) if sure else ())}
        found |= {code for code in map(number_in, column.unanswered) if code in values}
        real = column_marks(name, lookup, options).labels if found else ()
        if codes := [code for code in sorted(found) if f"{code:.12g}" not in real]:
            marked, spelt = np.isin(values, codes), [f"{code:.12g}" for code in codes]
            column.values, column.parsing["sentinels"] = np.where(marked, np.nan, values), codes
            keep = list_override("labels", [f"{name}:{code}" for code in spelt], options)
            notes[name] = (
                f"In {name!r}, {' or '.join(spelt)} is read as missing, in {marked.sum():,} of the "
                f"rows from row {marked.argmax() + 1} ({keep} keeps it)."
            )
        # A box that is ticked or left blank, rather than a constant with a few gaps.
        elif (
            column.distinct == 1
            and 1 < column.missing < len(values) - 1
            and name not in overrides.roles
        ):
            tick = np.fmax.reduce(values)
            if tick == 1 or 20 * column.missing >= len(values):
                blank = column.parsing["blank"] = float(tick == 0)
                column.values = np.where(np.isnan(values), blank, values)
                notes[name] = f"{name!r} is {tick:g} or blank, so a blank is read as {blank:g}."
        if name in notes:
            column.missing, column.distinct = count_distinct(column.values)
    return notes
