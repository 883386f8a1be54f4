"""Decide what each column is for. No decision looks at how a column relates to the target."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.core.dataset import ColumnType, Role
from foldwise.core.errors import FoldwiseError
from foldwise.io.names import Names
from foldwise.io.options import DataOptions
from foldwise.schema.columns import Typed

NO_COLUMN = "none"
_ID_NAME = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|idx|index|key|uid)|(?:row|case|serial|record|obs)[\W_]?"
    r"(?:id|no|nr|num|number|names)?|no\.?|nr\.?|#|.*(?:编号|序号))|.*[a-z](?:Id|ID)"
)
_SAVED_INDEX = re.compile(r"Unnamed: 0(?:\.\d+)?")
_RUNNING = "a running number"
_SINGLE_ROLES: tuple[Role, ...] = ("target", "group", "time", "exposure", "weight")


@dataclass(frozen=True)
class ColumnOverrides:
    """The user's settings, with each column under its real name."""

    roles: dict[str, Role]
    dropped: set[str]
    features: set[str]
    types: dict[str, ColumnType]

    def column(self, role: Role) -> str | None:
        return next((name for name, given in self.roles.items() if given == role), None)

    def excludes(self, name: str) -> bool:
        unlisted = bool(self.features) and name not in self.features
        return name not in self.roles and (name in self.dropped or unlisted)


def find_overrides(names: Sequence[str], options: DataOptions, has_header: bool) -> ColumnOverrides:
    lookup = Names(names)
    hint = " A position, counted from 1, works too."
    if not has_header:
        hint += " The first row was read as data: set data.header=true if it holds the names."
    elif len(names) == 1:
        hint += " Only one column was found: set data.separator if there are more."
    roles: dict[str, Role] = {}
    for role in _SINGLE_ROLES:
        wanted = getattr(options, role)
        if wanted is not None and not (wanted == NO_COLUMN and role in ("group", "time")):
            name = lookup.find(wanted, f"--{role}", hint)
            if name in roles:
                raise FoldwiseError(
                    f"Column {name!r} is named for both --{roles[name]} and --{role}. "
                    "Give it one role."
                )
            roles[name] = role
    dropped = {lookup.find(name, "--drop", hint) for name in options.drop}
    features = {lookup.find(name, "data.features", hint) for name in options.features}
    for setting, listed in (("--drop", dropped), ("data.features", features)):
        if clash := sorted(listed & roles.keys()):
            raise FoldwiseError(
                f"Column {clash[0]!r} is named for both --{roles[clash[0]]} and {setting}. "
                "Give it one role."
            )
    types = {lookup.find(name, "data.types", hint): kind for name, kind in options.types.items()}
    return ColumnOverrides(roles, dropped, features, types)


def _is_running_number(values: np.ndarray, distinct: int) -> bool:
    """Ids stay ids when rows are shuffled, filtered, or a few of them repeated."""
    rows, steps = len(values), np.diff(values)
    if abs(np.sum(steps == 1) - np.sum(steps == -1)) >= 0.9 * len(steps):
        return True
    span = np.ptp(values) + 1
    if distinct == rows and ((span == rows >= 10) or (rows >= 30 and np.ptp(steps) == 0)):
        return True
    # Measurements packed this closely would have had many more ties.
    return distinct >= 0.9 * rows and rows**2 / (2 * span) >= 6 + 5 * (rows - distinct)


def _number_reason(column: Typed, unnamed: bool) -> str:
    present = len(column.values) - column.missing
    saved_index = unnamed or _SAVED_INDEX.fullmatch(column.name)
    if present < 3 or (2 * column.distinct < present and not saved_index):
        return ""
    if np.floor(column.values[0]) < column.values[0]:
        return ""
    values = column.values[np.isfinite(column.values)]
    if len(values) < 3 or (values != np.floor(values)).any():
        return ""
    if saved_index:
        return "a saved row index"
    if _ID_NAME.fullmatch(column.name) and column.distinct >= 0.9 * present:
        return "a row id"
    return _RUNNING if _is_running_number(values, column.distinct) else ""


def _reason_to_leave_out(column: Typed, unnamed: bool) -> str:
    if column.problem:
        return ""
    if column.distinct == 0:
        return "empty"
    if column.type == "text":
        return "an id or free text"
    # A mark that some rows have and others lack tells them apart.
    if column.distinct == 1 and not (column.type == "category" and column.missing):
        return "constant"
    return _number_reason(column, unnamed) if column.type == "number" else ""


def assign_roles(
    columns: Sequence[Typed], overrides: ColumnOverrides, unnamed: Collection[str]
) -> dict[str, tuple[Role, str]]:
    """Return each column's role and the reason for it."""
    roles: dict[str, tuple[Role, str]] = {}
    for column in columns:
        name = column.name
        if name in overrides.roles:
            roles[name] = overrides.roles[name], ""
        elif overrides.excludes(name):
            roles[name] = (
                "left out",
                "dropped" if name in overrides.dropped else "not in data.features",
            )
        elif name in overrides.features and column.type != "text":
            roles[name] = "feature", ""
        else:
            reason = _reason_to_leave_out(column, name in unnamed)
            roles[name] = "left out" if reason else "feature", reason
    running = [name for name, (_, reason) in roles.items() if reason == _RUNNING]
    features = sum(role == "feature" for role, _ in roles.values())
    # Until a target is named, one of the features is still to become it.
    if running and features <= (overrides.column("target") is None):
        roles[running[-1]] = "feature", "looks like a running number, but is the only feature"
    return roles
