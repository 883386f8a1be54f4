"""Read the target: which task it sets, its classes, and which of them is the positive one."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from foldwise.core.dataset import Task
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.io.cells import as_text, quote
from foldwise.io.names import Names, fold
from foldwise.io.options import DataOptions
from foldwise.io.scan import Marks, check_cells, column_marks
from foldwise.schema.columns import Typed, has_fractions, list_override, type_override
from foldwise.schema.labels import NO, YES, Labels, distinct_cells, match_levels, number_in
from foldwise.schema.roles import name_words

MAX_CLASSES = 1000
_AMBIGUOUS_LABELS = {"na", "n/a", "nan", "null", "<na>", "n.a.", "\\n", "."}
_POSITIVE_WORDS = YES | {"positive", "pos", "+"}
_COUNT_WORDS = {"count", "counts", "cnt", "visits", "claims", "accidents", "defects", "次数"}
_AMOUNT_WORDS = {"price", "cost", "age", "salary", "income", "amount", "revenue", "score", "价格"}


@dataclass
class Target:
    """``y`` covers every row, and means something only where ``known``."""

    task: Task
    y: np.ndarray
    known: np.ndarray
    notes: list[str]
    classes: list[str] = field(default_factory=list)
    positive: int | None = None


def _task_of_integers(name: str, values: np.ndarray) -> tuple[Task, str]:
    levels, counts = np.unique(values, return_counts=True)
    words = name_words(name)
    counting = _COUNT_WORDS.intersection(words) or (len(words) > 1 and words[0] in ("n", "num"))
    if levels[0] >= 0 and (counting or words[:2] == ["number", "of"]):
        return "count", "holds whole numbers and is named as a count"
    thin_tail = counts[-1] <= max(2, 0.02 * len(values)) and 5 * counts[-1] <= counts.max()
    if levels[0] == 0 and 4 <= len(levels) <= 12 and levels[-1] < 2 * len(levels) and thin_tail:
        return "count", "holds whole numbers from 0 that grow rare"
    numbered = levels[0] in (0, 1) and np.ptp(levels) + 1 == len(levels)
    even = numbered and len(levels) <= 30 and 2 * counts.min() >= counts.max()
    if (len(levels) <= 10 or even) and len(values) >= 3 * len(levels):
        return "classification", f"has only {len(levels)} whole values"
    skew = np.mean((values - values.mean()) ** 3) / values.std() ** 3
    lopsided = skew > 0.5 or (skew > 0 and values.var() < 2 * values.mean())
    small = 0 <= levels[0] <= 2 and np.median(values) <= 100
    if small and lopsided and len(levels) < len(values) and not _AMOUNT_WORDS.intersection(words):
        return "count", "holds whole numbers that start near 0 and tail off"
    return "regression", "holds numbers on a scale"


def _choose_task(column: Typed, options: DataOptions) -> tuple[Task, str]:
    if column.labels:
        return "classification", "holds labels"
    if options.exposure is not None:
        return "count", "has an exposure"
    if column.distinct == 2:
        return "classification", "has two values"
    values = column.values[~np.isnan(column.values)]
    if column.parsing.keys() & {"unit", "duration"} or has_fractions(values):
        return "regression", "holds numbers on a scale"
    return _task_of_integers(column.name, values)


def _numbers_as_labels(column: Typed, cells: pa.Array) -> Labels:
    """Each value is one class, spelt as it most often is."""
    known = ~np.isnan(column.values)
    spelling, spellings = distinct_cells(as_text(cells).filter(known), Marks())
    values = np.empty(len(spellings))
    values[spelling] = column.values[known]
    class_of = np.unique(values, return_inverse=True)[1]
    levels = [""] * column.distinct
    for index in np.argsort(np.bincount(spelling), kind="stable"):
        levels[class_of[index]] = spellings[index].as_py()
    codes = np.full(len(known), -1)
    codes[known] = class_of[spelling]
    return Labels(codes, levels, {})


def _check_labels(name: str, labels: Labels, options: DataOptions) -> None:
    settled = column_marks(name, Names([name]), options).labels
    for code, level in enumerate(labels.levels):
        if level.casefold() in _AMBIGUOUS_LABELS and level not in settled:
            row, mark = int(np.argmax(labels.codes == code)) + 1, [f"{name}:{level}"]
            raise FoldwiseError(
                f"The target {name!r} is ambiguous: {level!r} in row {row} could be a class or a "
                f"missing value. Set {list_override('labels', mark, options)} if it is a class, or "
                f"{list_override('missing', mark, options)} to leave those rows out."
            )


def _positive(labels: Labels, wanted: str | None) -> tuple[int | None, list[str]]:
    levels = labels.levels
    if len(levels) != 2:
        return None, []
    if wanted is not None:
        [label] = match_levels([wanted], levels)
        if label not in levels:
            raise FoldwiseError(
                f"There is no class {wanted!r} for --positive. {suggest(wanted, levels)}"
            )
        return levels.index(label), [f"The positive class is {quote(label)}, as set."]
    numbers = [number_in(level) for level in levels]
    yes = [fold(level) in _POSITIVE_WORDS for level in levels]
    no = [fold(level) in NO for level in levels]
    counts = np.bincount(labels.codes[labels.codes >= 0])
    if None not in numbers:
        yes, no = [numbers[0] in (0, -1) and number == 1 for number in numbers], [False, False]
    elif any(len(level) > 1 for level in levels) or not (any(yes) and any(no)):
        # A lone letter says little: F may be female, and T may be tall.
        yes = [
            is_yes and not re.fullmatch("[A-Za-z]", level)
            for is_yes, level in zip(yes, levels, strict=True)
        ]
    if sum(yes) == 1:
        code, why = yes.index(True), ""
    else:
        code, why = int(counts[1] <= counts[0]), ", the rarer one" * bool(counts[0] != counts[1])
    return code, [f"The positive class is {quote(levels[code])}{why} (--positive sets it)."]


def _check_numbers(column: Typed, task: Task) -> None:
    if column.labels:
        word = next((level for level in column.labels.levels if number_in(level) is None), None)
        remedy = f"set {type_override(column.name, 'number')}"
        raise FoldwiseError(
            f"The {task} task needs numbers, but the target {column.name!r} holds labels such as "
            f"{quote(word or column.labels.levels[0])}. Use --task classification, or "
            f"{'choose another target' if word else remedy}."
        )
    if task == "count":
        rule = "A count is a whole number and not negative (--task regression takes any)"
        check_cells(column.name, column.values, (column.values < 0) | (column.values % 1 > 0), rule)


def _check_usable(column: Typed) -> None:
    if column.distinct == 0:
        raise FoldwiseError(f"The target {column.name!r} is empty. Choose another with --target.")
    if column.type in ("date", "text"):
        raise FoldwiseError(
            f"The target {column.name!r} is a {column.type} column. Choose one that holds "
            "classes or numbers with --target."
        )
    if column.distinct == 1:
        only = column.labels.levels[0] if column.labels else f"{np.nanmax(column.values):g}"
        raise FoldwiseError(
            f"The target {column.name!r} has only one class or value, {quote(only)}, so there is "
            "nothing to predict. Add rows with other outcomes, or choose another with --target."
        )


def read_target(column: Typed, cells: pa.Array, options: DataOptions) -> Target:
    _check_usable(column)
    task, why = _choose_task(column, options)
    if options.task:
        task, note = options.task, f"The task is {options.task}, as set."
    else:
        note = f"The task is {task}, because {column.name!r} {why} (--task sets it)."
    if options.exposure is not None and task != "count":
        raise FoldwiseError(
            f"--exposure is for counts, but the task is {task}. Leave it out, or predict a count."
        )
    if options.positive is not None and (task != "classification" or column.distinct != 2):
        found = f"target has {column.distinct}" if task == "classification" else f"task is {task}"
        raise FoldwiseError(f"--positive needs two classes, but the {found}. Leave it out.")
    if task != "classification":
        _check_numbers(column, task)
        return Target(task, column.values, ~np.isnan(column.values), [note])
    rows = len(cells) - column.missing
    if column.distinct > min(MAX_CLASSES, max(20, rows // 2)) or column.distinct == rows > 2:
        raise FoldwiseError(
            f"The target {column.name!r} has {column.distinct:,} different values in {rows:,} "
            "rows, too many to be classes. Choose another with --target, or use --task regression "
            "if they are numbers."
        )
    labels = column.labels or _numbers_as_labels(column, cells)
    _check_labels(column.name, labels, options)
    positive, notes = _positive(labels, options.positive)
    y = labels.codes.astype(np.int64)
    return Target(task, y, y >= 0, [note, *notes], labels.levels, positive)
