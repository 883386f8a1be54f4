"""The schedule of a sweep, as data: which candidates are fitted together, on which rows."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from foldwise.core.candidate import Candidate
from foldwise.core.splits import Split, Splits, unpack
from foldwise.execution.together import sharing_key


@dataclass(frozen=True)
class Fold:
    """``outer`` is None for a fold that ranks, or the nested round that the fold chooses for."""

    split: Split
    outer: int | None


@dataclass(frozen=True)
class Step:
    """Fit ``members`` together on one fold. Both are positions in the study's lists."""

    members: tuple[int, ...]
    fold: int


def list_folds(splits: Splits) -> list[Fold]:
    folds = [Fold(split, None) for split in unpack(splits.folds)]
    for outer, inner in enumerate(splits.inner):
        folds += [Fold(split, outer) for split in unpack(inner)]
    return folds


def group(candidates: Sequence[Candidate], members: Iterable[int]) -> list[tuple[int, ...]]:
    """Gather those that can share work. Simple families come first, in case time runs out."""
    groups: dict[Hashable, list[int]] = {}
    for index in sorted(members, key=lambda index: candidates[index].trial.complexity[0]):
        one = candidates[index]
        key = (sharing_key(one.estimator), one.recipe, one.scale_target, one.max_rows)
        groups.setdefault(key, []).append(index)
    return [tuple(members) for members in groups.values()]


def plan(candidates: Sequence[Candidate], folds: Sequence[Fold]) -> list[list[Step]]:
    """List each group's steps. Inner folds are only for candidates among which to choose."""
    eligible = [candidate.trial.standing != "yardstick" for candidate in candidates]
    schedule = []
    for members in group(candidates, range(len(candidates))):
        choosing = tuple(index for index in members if eligible[index] and sum(eligible) > 1)
        steps = [Step(members if f.outer is None else choosing, n) for n, f in enumerate(folds)]
        schedule.append([step for step in steps if step.members])
    return schedule
