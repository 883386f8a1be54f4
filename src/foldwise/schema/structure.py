"""Decide which subject and time columns govern the splits, when the user has named none.

Roles are settled in the inferred schema, and each decision is put into a note.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, islice

import numpy as np
import pandas as pd

from foldwise.core.splits import ALTERNATIVE
from foldwise.io.cells import quote
from foldwise.io.names import Names
from foldwise.io.options import DataOptions
from foldwise.schema.columns import Typed
from foldwise.schema.dependence import Correlation, sample_groups
from foldwise.schema.groupings import (
    MIN_ENTITIES,
    MIN_UNNAMED_LEVELS,
    Grouping,
    as_grouping,
    cells,
    find_groupings,
    group_codes,
    is_constant_within,
    is_panel,
    likeness,
)
from foldwise.schema.inference import InferredSchema
from foldwise.schema.labels import Labels
from foldwise.schema.name_hints import group_hint
from foldwise.schema.roles import NO_COLUMN
from foldwise.schema.target import Target
from foldwise.schema.timelines import (
    can_split,
    drift,
    filled,
    find_time_columns,
    is_calendar,
    orders_rows,
)

SUBJECTS = "identifies subjects"
MIN_ROWS_TO_MEASURE = 30
MIN_TIMES_TO_SPLIT = 5
MIN_TIMES_TO_SCORE = 3
MAX_GROUPINGS_MEASURED = 6
MAX_KEYS = 6
# Grouping by subjects loses little, so weak evidence is enough.
MIN_SUBJECT_LIKENESS = Correlation(0.02, z=1.65)
MIN_ENTITY_LIKENESS = Correlation(0.05, z=3.1)


def settle_structure(
    inferred: InferredSchema, target: Target | None, options: DataOptions
) -> list[str]:
    """Change roles in ``inferred``, and return the notes. Without a target nothing is measured."""
    structure = _Structure(inferred, target, options)
    if options.group != NO_COLUMN:
        structure.settle_subjects()
    structure.hide_subjects()
    if options.time is None:
        structure.settle_time()
    if options.group is None and not inferred.having("group"):
        structure.settle_entities()
    if structure.alternative:
        column, kind, note = structure.alternative
        column.parsing[ALTERNATIVE] = kind
        structure.notes.append(note)
    return structure.notes


class _Structure:
    """The candidate columns of one table, and the decisions on them."""

    def __init__(
        self, inferred: InferredSchema, target: Target | None, options: DataOptions
    ) -> None:
        self.inferred, self.target, self.options = inferred, target, options
        self.notes: list[str] = []
        # A study has one second reading: its column, its kind and its note.
        self.alternative: tuple[Typed, str, str] | None = None
        self.rows = np.flatnonzero(target.known) if target else np.arange(inferred.rows)
        self.measurable = len(self.rows) >= MIN_ROWS_TO_MEASURE
        names = Names(inferred.roles)
        self.wanted = {names.find(name, "data.features") for name in options.features}
        self.typed = {names.find(name, "data.types") for name in options.types}
        # A dropped column counts: leaving out the patient's id does not stop the leak.
        free = [
            column
            for column in inferred.columns
            if inferred.roles[column.name][0] in ("feature", "left out") and not column.problem
        ]
        self.times = find_time_columns(free)
        self.groupings: list[Grouping] = []
        if options.group != NO_COLUMN or (options.time is None and self.times):
            times = [*inferred.having("time"), *self.times]
            times = [column for column in times if len(column.values)]
            found = find_groupings(free, self._features(), times, self.rows, target)
            self.groupings = [
                replace(one, is_subject=False) if one.column.name in self.wanted else one
                for one in found
            ]

    def _features(self, without: Sequence[Typed] = ()) -> list[Typed]:
        columns = [*self.inferred.having("exposure"), *self.inferred.having("feature")]
        return [c for c in columns if c.type != "text" and all(c is not one for one in without)]

    def _is_feature(self, column: Typed) -> bool:
        return self.inferred.roles[column.name][0] == "feature"

    def _alike(
        self, groupings: Sequence[Grouping], least: Correlation
    ) -> list[tuple[Grouping, float]]:
        if self.target is None:
            return []
        found = [
            (one, likeness(one, self._features(), self.rows, self.target))
            for one in groupings[:MAX_GROUPINGS_MEASURED]
        ]
        return [(one, measured.value) for one, measured in found if measured.reaches(*least)]

    def settle_subjects(self) -> None:
        """No subject column is a feature, and the splits follow one whose rows are alike."""
        subjects = [one for one in self.groupings if one.is_subject]
        # Names are kept out even where too few of them recur to form groups.
        names = [
            column
            for column in self._features()
            if column.labels and column.distinct >= MIN_UNNAMED_LEVELS
            if group_hint(column.name) == "subject" and column.name not in self.wanted
        ]
        for column in (*names, *(one.column for one in subjects)):
            self.inferred.roles[column.name] = "left out", SUBJECTS
        if not subjects or self.options.group is not None:
            return
        alike = self._alike(subjects, MIN_SUBJECT_LIKENESS)
        chosen, value = max(alike, key=lambda pair: pair[1], default=(subjects[0], 0.0))
        # Keeping households whole keeps their members whole too.
        for one, its_value in alike:
            nests = is_constant_within(one.column, chosen.codes, self.rows)
            if nests and MIN_ENTITIES <= one.count < chosen.count:
                chosen, value = one, its_value
        name = chosen.column.name
        opening = f"{name!r} looks like the ids of {chosen.count:,} subjects, so it is no feature"
        if self.target is None:
            rest = ". With --target, the splits follow it if a subject's rows are alike"
        elif not alike:
            rest = ". A subject's rows show no likeness in the target, so the splits ignore it"
        elif self.inferred.having("time"):
            rest = (
                ". The splits follow --time alone, so a tested subject may have been seen before; "
                "name this column as --group to test only new ones"
            )
        else:
            self.inferred.roles[name] = "group", SUBJECTS
            rest = (
                f". A subject's rows are alike (correlation {value:.2f}), so scores are for "
                "new subjects"
            )
        self.notes.append(f"{opening}{rest} (--group none turns this off).")

    def hide_subjects(self) -> None:
        """Leave out other spellings of the subject, and the notes that quote a subject's name."""
        roles = self.inferred.roles
        for column in self.inferred.having("group"):
            if column.type == "text" or column.distinct < MIN_ENTITIES:
                continue
            subjects = as_grouping(column, self.rows)
            sample = sample_groups(self.rows, subjects.codes[self.rows])
            for other in self._features():
                labels = other.labels or group_hint(other.name) == "subject"
                if (
                    labels
                    and other.name not in self.wanted
                    and other.distinct >= 0.9 * column.distinct
                    and is_constant_within(other, subjects.codes, sample)
                ):
                    roles[other.name] = "left out", SUBJECTS
        for column in self.inferred.columns:
            if column.labels and names_subjects(self.inferred, column.name):
                levels = column.labels.levels
                self.inferred.notes = [
                    note
                    for note in self.inferred.notes
                    if repr(column.name) not in note or not any(quote(x) in note for x in levels)
                ]

    def settle_time(self) -> None:
        """Split by the likeliest time that matters, or else score the winner on later rows too."""
        if not self.measurable:
            return
        if self.target is None:
            for column in [one for one in self.times if one.type == "date"][:1]:
                self.notes.append(
                    f"With --target, the splits may follow {column.name!r}, if rows close in time "
                    "are alike (--time none turns this off)."
                )
            return
        named = [column for column in self.inferred.having("group") if column.type != "text"]
        subjects = as_grouping(named[0], self.rows) if named else None
        for column in self.times:
            if self._settle_one_time(column, subjects, self.target):
                return

    def _settle_one_time(self, column: Typed, subjects: Grouping | None, target: Target) -> bool:
        times, rows = filled(column), self.rows
        series = self._series(times)
        ordered = orders_rows(column, [*series, *([subjects.codes] if subjects else [])], rows)
        # Subjects followed through the table's time: new ones and later rows are two questions.
        followed = subjects is not None and _are_followed(subjects.codes[rows], times[rows])
        if not is_calendar(column) and (followed or not ordered):
            return False
        if not can_split(times, rows, target, MIN_TIMES_TO_SCORE):
            return False
        if subjects:
            series = [subjects.codes] if followed else []
            if not followed:
                rows = rows[np.unique(subjects.codes[rows], return_index=True)[1]]
        found = drift(column, self._features(without=self.times), series, rows, target)
        if found is None:
            return False
        name = column.name
        opening = f"Rows close in {name!r} are alike (correlation {found.value:.2f})"
        if ordered and not followed and can_split(times, rows, target, MIN_TIMES_TO_SPLIT):
            self.inferred.roles[name] = "time", "orders the rows"
            undated = " Rows without a time only train." if column.missing else ""
            self.notes.append(
                f"{opening}, so each split trains on the past and tests on what follows "
                f"(--time none turns this off).{undated}"
            )
        elif self._is_feature(column):
            self.alternative = (
                column,
                "time",
                f"{opening}. It stays a feature, and the winner is also scored on later rows "
                "(--time none turns this off).",
            )
        else:
            self.notes.append(
                f"{opening}. Scores are for the table's own period; name this column as --time "
                "to score later rows."
            )
        return True

    def _series(self, times: np.ndarray) -> list[np.ndarray]:
        """The codes of groupings that may each have a course of their own through time."""
        known = [one.codes for one in self.groupings]
        keys = [cells(c) for c in self._features() if c.labels and c.distinct < MIN_UNNAMED_LEVELS]
        candidates = [*known, *map(group_codes, keys[:MAX_KEYS])]
        # A series may take several columns to name, such as shop and product.
        joint = accumulate(candidates[:MAX_KEYS], lambda a, b: group_codes(a * (b.max() + 1) + b))
        panels = (codes for codes in chain(candidates, joint) if is_panel(codes, times, self.rows))
        return list(islice(panels, 1)) or known[:2]

    def settle_entities(self) -> None:
        """Mark the entity that matters most, so that the winner is scored on new ones too."""
        entities = [
            one
            for one in self.groupings
            if not one.is_subject and one.count >= MIN_ENTITIES and self.measurable
            if self.inferred.roles[one.column.name][0] in ("feature", "left out")
        ]
        entities.sort(key=lambda one: not group_hint(one.column.name))
        alike = self._alike(entities, MIN_ENTITY_LIKENESS)
        if not alike:
            return
        chosen, value = max(
            alike,
            key=lambda pair: (
                self._is_feature(pair[0].column),
                group_hint(pair[0].column.name) == "entity",
                round(pair[1], 2),
            ),
        )
        column = chosen.column
        opening = f"Rows with the same {column.name!r} are alike (correlation {value:.2f})"
        if not self._is_feature(column):
            self.notes.append(
                f"{opening}, and the splits mix them; name this column as --group to score only "
                "new values of it."
            )
            return
        kind = "a feature"
        if not column.labels and group_hint(column.name) and column.name not in self.typed:
            _read_as_labels(column)
            kind = "a feature, with its numbers read as labels"
        self.alternative = (
            column,
            "group",
            f"{opening}. It stays {kind}, and the winner is also scored on new values of it "
            "(--group none turns this off).",
        )


def repeated_names(inferred: InferredSchema) -> list[str]:
    """Subject columns that were taken for free text, although some of their cells recur."""
    return [
        column.name
        for column in inferred.having("left out")
        if column.type == "text"
        and group_hint(column.name) == "subject"
        and MIN_UNNAMED_LEVELS <= column.distinct <= 0.95 * (inferred.rows - column.missing)
    ]


def names_subjects(inferred: InferredSchema, name: str) -> bool:
    role, reason = inferred.roles[name]
    return role == "group" or reason == SUBJECTS


def _are_followed(codes: np.ndarray, times: np.ndarray) -> bool:
    """Does a row's subject, on average, stay for over a tenth of the table's time?"""
    ranks = pd.Series(times).rank(pct=True).groupby(codes)
    return bool(np.average(ranks.max() - ranks.min(), weights=ranks.size()) > 0.1)


def _read_as_labels(column: Typed) -> None:
    """Shop 7 does not lie between shops 6 and 8."""
    codes, numbers = pd.factorize(column.values, sort=True)
    column.labels = Labels(codes, [f"{number:.0f}" for number in numbers], {})
    column.type, column.parsing = "category", {}
