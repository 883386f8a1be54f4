"""Which columns of the new rows are distributed unlike those of the training table.

Each column is asked a few questions, such as "is it at most 30?" or "is it empty?". Fisher's exact
test compares the old and the new share of yes, so ties, small samples and categories need no
cases of their own.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from foldwise.core.dataset import Column, Dataset
from foldwise.core.formatting import number, percent
from foldwise.schema.labelled import feature_names
from foldwise.scoring.records import ColumnDrift

# The chance that any column of an ordinary sample is called shifted is at most this.
LEVEL = 0.005
# A shift is at least Cohen's small effect (50% to 60%, or 6% to 12%), and two points.
MIN_EFFECT, MIN_GAP = 0.2, 0.02
CUTS = np.linspace(0.05, 0.95, 19)
MAX_LEVELS, MAX_ROWS = 20, 50_000


class _Question(NamedTuple):
    """Each sample's answers, with NaN where the question does not apply."""

    wording: str
    old: np.ndarray
    new: np.ndarray


def drift(new: Dataset, trained: Dataset, mismatches: dict[str, str]) -> list[ColumnDrift]:
    """The target comes first. ``mismatches`` holds a sentence for some features, by name."""
    columns = [c for c in new.schema.columns if c.role == "target"] + new.schema.inputs
    samples = [_sample(trained), _sample(new)]
    groups = [
        None if one.groups is None else pd.factorize(one.groups[rows])[0]
        for one, rows in zip((trained, new), samples, strict=True)
    ]
    found = []
    for column in columns:
        mismatch = "; ".join(filter(None, map(mismatches.get, feature_names(column))))
        if column.type == "date" or column.role == "time":
            one = ColumnDrift(column=column.name, shifted=False, change="not tested: time moves on")
        else:
            old, now = _values(trained, column)[samples[0]], _values(new, column)[samples[1]]
            one = _tested(column.name, _questions(old, now), groups, len(columns))
        shifted = one.shifted or bool(mismatch)
        found.append(one.model_copy(update={"shifted": shifted, "mismatch": mismatch}))
    return found


def _sample(dataset: Dataset) -> np.ndarray:
    rows = len(dataset.y)
    return np.random.default_rng(0).choice(rows, min(rows, MAX_ROWS), replace=False)


def _values(dataset: Dataset, column: Column) -> Any:
    if column.role == "target":
        classes = dataset.schema.classes
        return pd.Categorical.from_codes(dataset.y, classes) if classes else dataset.y
    if column.role == "exposure":
        return dataset.exposure
    found = dataset.X[column.name]
    return found.array if found.dtype == "category" else found.to_numpy()


def _questions(old: Any, new: Any) -> list[_Question]:
    gaps = pd.isna(old), pd.isna(new)
    questions = [_Question("empty", 1.0 * gaps[0], 1.0 * gaps[1])] * any(map(np.any, gaps))
    if any(map(np.all, gaps)):
        return questions

    def ask(wording: str, *answers: np.ndarray) -> None:
        pairs = zip(gaps, answers, strict=True)
        questions.append(_Question(wording, *(np.where(gap, np.nan, yes) for gap, yes in pairs)))

    if isinstance(old, pd.Categorical):
        counts = old.value_counts().sort_values(ascending=False, kind="stable")
        counts = counts[counts > 0]
        for level in counts.index[:MAX_LEVELS]:
            ask(f"“{level}”", old.isin([level]), new.isin([level]))
        # A level that training saw once would have been new, had that row come later.
        unseen = ~new.isin(counts.index)
        if (unseen & ~gaps[1]).any():
            ask("a new label", old.isin(counts.index[counts == 1]), unseen)
        return questions
    both = np.concatenate([old[~gaps[0]], new[~gaps[1]]])
    if np.ptp(both):
        # A cut at the largest value would part nothing.
        cuts = np.minimum(np.quantile(both, CUTS, method="lower"), both[both < both.max()].max())
        for cut in np.unique(cuts):
            ask(f"at most {number(cut, 6)}", old <= cut, new <= cut)
    return questions


def _tested(name: str, questions: list[_Question], groups: list[Any], columns: int) -> ColumnDrift:
    if not questions:
        return ColumnDrift(column=name, shifted=False, size=0, p_value=1)
    old, new, trained, rows = np.array([_shares(one, *groups) for one in questions]).T
    p_values = np.minimum(_fisher(old, new, trained, rows) * len(questions) * columns, 1)
    gaps, effects = np.abs(new - old), 2 * np.abs(np.arcsin(new**0.5) - np.arcsin(old**0.5))
    is_shifted = (p_values < LEVEL) & (effects >= MIN_EFFECT) & (gaps >= MIN_GAP)
    n = int(np.argmax(gaps + is_shifted))
    return ColumnDrift(
        column=name,
        shifted=bool(is_shifted[n]),
        size=gaps[n],
        p_value=p_values[n],
        change=f"{questions[n].wording} in {percent(new[n])} of the rows, against "
        f"{percent(old[n])} in training",
    )


def _shares(question: _Question, old_groups: Any, new_groups: Any) -> list[float]:
    """The old and the new share of yes, and how many independent rows each rests on."""
    known = [~np.isnan(answers) for answers in question[1:]]
    old, new = question.old[known[0]], question.new[known[1]]
    rows = [float(len(old)), float(len(new))]
    if old_groups is not None:
        sizes = np.bincount(old_groups[known[0]])
        # Rows without the column of groups are taken to come in groups as large as the old ones.
        new_sizes = sizes if new_groups is None else np.bincount(new_groups[known[1]])
        likeness = _likeness(old, old_groups[known[0]])
        for n, one in enumerate((sizes, new_sizes)):
            rows[n] /= 1 + (one @ one / one.sum() - 1) * likeness
    return [old.mean(), new.mean(), *rows]


def _likeness(answers: np.ndarray, groups: np.ndarray) -> float:
    """The correlation between two answers of one group. Where none differ, assume the worst."""
    sizes, sums = np.bincount(groups), np.bincount(groups, answers)
    pairs = sizes @ (sizes - 1)
    if not pairs or not np.ptp(answers):
        return 1.0
    return float(np.clip(1 - sums @ (sizes - sums) / pairs / answers.var(), 0, 1))


def _fisher(old: np.ndarray, new: np.ndarray, trained: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Twice the smaller tail."""
    trained, rows = np.ceil(trained), np.ceil(rows)
    hits = np.round(new * rows)
    shape = trained + rows, np.round(old * trained) + hits, rows
    return 2 * np.minimum(hypergeom.cdf(hits, *shape), hypergeom.sf(hits - 1, *shape))
