"""Read categories: one level for each label, however carelessly it was typed."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.io.cells import as_text, blank_out, encode, spread
from foldwise.io.names import fold, tidy
from foldwise.io.scan import Marks

YES = frozenset(["yes", "y", "true", "t", "1", "是", "ja", "oui", "sí", "si", "wahr", "vrai"])
NO = frozenset(["no", "n", "false", "f", "0", "否", "nein", "non", "falsch", "faux"])
# The labels that pandas.read_csv turns into gaps.
LOST_IN_PANDAS = frozenset(
    ["NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "<NA>", "#NA"]
)
_NUMBER = re.compile(r"[-+]?(?:\d++[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_FULL_STOP = re.compile(r"(?<=[^\W\d]{2})\.$")
_WHOLE_WITH_POINT = re.compile(r"(?<=\d)[.,]00?$")


@dataclass
class Labels:
    """``codes`` are positions in ``levels``, or -1. ``merged`` maps a variant to its level."""

    codes: np.ndarray
    levels: list[str]
    merged: dict[str, str]

    def categorical(self) -> pd.Categorical:
        make = _small_dtype if len(self.levels) <= 100 else _dtype
        return pd.Categorical.from_codes(self.codes, dtype=make(tuple(self.levels)), validate=False)


def _dtype(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(list(levels), dtype="str"))


# Making the type costs more than reading a few rows, and predictions need the same ones again.
_small_dtype = lru_cache(maxsize=1024)(_dtype)


def distinct_cells(
    cells: pa.Array, marks: Marks, value_labels: dict[str, str] | None = None
) -> tuple[np.ndarray, pa.Array]:
    """Return each cell's position (-1 if missing) among the distinct trimmed cells, and those."""
    codes, distinct = encode(as_text(cells))
    absent = marks.gaps - set(marks.labels)
    trimmed = blank_out(distinct, absent)
    if value_labels:
        named = [value_labels.get(code, code) for code in trimmed.to_pylist()]
        trimmed = blank_out(pa.array(named, distinct.type), absent)
    if trimmed.equals(distinct):
        return codes, distinct
    recodes, distinct = encode(trimmed)
    return spread(recodes, codes, -1), distinct


def number_in(label: str) -> float | None:
    return float(label.replace(",", ".")) if _NUMBER.fullmatch(label) else None


def in_order(levels: Collection[str]) -> list[str]:
    if all(number_in(level) is not None for level in levels):
        return sorted(levels, key=lambda level: (number_in(level), level))
    return sorted(levels)


def _key(label: str) -> str:
    folded = fold(label[1:-1] if label[:1] == label[-1:] == "'" else label)
    return (_WHOLE_WITH_POINT if _NUMBER.fullmatch(folded) else _FULL_STOP).sub("", folded)


def _is_variant(label: str, usual: str, counts: dict[str, int]) -> bool:
    """In short codes, such as the genotypes AA, Aa and aa, case matters unless one is a rarity."""
    key = _key(label)
    if len(key) > 2 or key in ("no", "ja", "si") or not key.isalpha():
        return True
    return counts[label] == 1 < counts[usual] or counts[label] * 20 <= counts[usual]


def read_labels(codes: np.ndarray, distinct: pa.Array, verbatim: Collection[str] = ()) -> Labels:
    """Merge the spellings of a label into its commonest one, except those in ``verbatim``."""
    typed = [tidy(label) for label in distinct.to_pylist()]
    counts: dict[str, int] = defaultdict(int)
    for label, count in zip(typed, np.bincount(codes + 1)[1:].tolist(), strict=True):
        counts[label] += count
    usual: dict[str, str] = {}
    merged = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        main = usual.setdefault(_key(label), label)
        if main != label and label not in verbatim and _is_variant(label, main, counts):
            merged[label] = main
    levels = in_order(counts.keys() - merged.keys())
    position = {level: code for code, level in enumerate(levels)}
    recodes = [position[merged.get(label, label)] for label in typed]
    return Labels(spread(recodes, codes, -1), levels, merged)


def _truth(label: str) -> bool | None:
    key = _key(label)
    return True if key in YES else False if key in NO else None


def match_levels(typed: Sequence[str], levels: Sequence[str]) -> list[str]:
    """Give each label its spelling in ``levels``. A label that is new stays as it is."""
    matched = [tidy(label) for label in typed]
    known = set(levels)
    yes_or_no = len(levels) <= 2 and all(_truth(level) is not None for level in levels)
    for likeness in (_key, number_in, _truth) if yes_or_no else (_key, number_in):
        if known.issuperset(matched):
            break
        alike = {likeness(level): level for level in reversed(levels)}
        alike.pop(None, None)
        matched = [
            label if label in known else alike.get(likeness(label), label) for label in matched
        ]
    return matched
