"""Decide what each column is for. No decision looks at how a column relates to the target."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.core.dataset import ColumnType, Role
from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import RawTable
from foldwise.io.names import Names
from foldwise.io.options import DataOptions
from foldwise.schema.columns import Typed, has_fractions

NO_COLUMN = "none"
_ID_NAME = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|idx|index|key|uid)|(?:row|case|serial|record|obs)[\W_]?"
    r"(?:id|no|nr|num|number|names)?|no\.?|nr\.?|#|.*(?:编号|序号))|.*[a-z](?:Id|ID)"
)
_COUNTED = re.compile(
    r"(?:patient|subj(?:ect)?|participant|respondent|person|cust(?:omer)?|user|student|sample|"
    r"specimen|item|order|invoice|ticket|acc(?:oun)?t|case|row|record|serial|emp(?:loyee)?|client|"
    r"member|product|policy|loan|claim|transaction|number|num|no|nr|code|key|id)s?"
)
_NAMED_ID = re.compile(
    rf"(?:.* )?{_COUNTED.pattern} ?(?:id|number|num|no|nr)|patient|subj(?:ect)?|participant|"
    r"respondent|customer|mrn|ssn|[ph]id|sku|barcode|isbn"
)
_MAYBE_ID = re.compile(r"(?!(?:.*pa|a|b|ac|lip|flu|hum)id$).*(?:id|no|num)|invoice|ticket")
_AMOUNT_OR_PLACE = re.compile(
    r"salar|wage|income|pay|cost|sales|revenue|value|total|close|pop|mile|steps|zip|post|fips"
)
_MEASURED = re.compile(
    r"(?:year|yr|jahr|année|annee|año|ano|anno|rok|год|month|week|day|hour|minute|second|time|age|"
    r"dose|dosage|dosis|conc|concentration|temp|temperature|depth|distance|height|length|weight|"
    r"size|speed|pressure|level|angle|price|experience|tenure|mg|kg|ml|mm|cm|km|min|sec|pct|"
    r"rank|diameter|radius|width|thickness|area|volume|mass|load|force|rpm|voltage|frequency|layer|"
    r"floor|gestation|education|grade|duration|degree|percent|quantity|amount|cycle)s?|"
    r"t|date|period|quarter|dist|score|count|.*(?:年|剂量|温度|时间).*"
)
_SAVED_INDEX = re.compile(r"Unnamed: 0(?:\.\d+)?")
RUNNING = "a running number"
_SINGLE_ROLES: tuple[Role, ...] = ("target", "group", "time", "exposure", "weight")


@dataclass(frozen=True)
class ColumnOverrides:
    """The user's settings, with each column under its real name."""

    roles: dict[str, Role]
    left_out: dict[str, str]  # with the reason
    features: set[str]
    types: dict[str, ColumnType]

    def column(self, role: Role) -> str | None:
        return next((name for name, given in self.roles.items() if given == role), None)


def name_words(name: str) -> list[str]:
    """Digits stay in their words, so that N2O does not begin with a word for "number"."""
    return re.split(r"[\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def find_overrides(names: Sequence[str], options: DataOptions, table: RawTable) -> ColumnOverrides:
    lookup = Names(names)
    hint = " A position, counted from 1, works too."
    if not table.encoding.startswith("utf") and not "".join(names).isascii():
        hint += f" The text was read as {table.encoding}: if that garbles it, set data.encoding."
    if not table.has_header:
        hint += " The first row was read as data: set data.header=true if it holds the names."
    elif len(names) == 1:
        hint += " Only one column was found: set data.separator if there are more."
    roles: dict[str, Role] = {}

    def unclaimed(wanted: str, setting: str) -> str:
        """A time column may be dropped or listed, which says whether it gives features."""
        name = lookup.find(wanted, setting, hint)
        if name in roles and not (roles[name] == "time" and setting in ("--drop", "data.features")):
            both = f"--{roles[name]} and {setting}"
            raise FoldwiseError(f"Column {name!r} is named for both {both}. Give it one role.")
        return name

    for role in _SINGLE_ROLES:
        wanted = getattr(options, role)
        if wanted is not None and not (wanted == NO_COLUMN and role in ("group", "time")):
            roles[unclaimed(wanted, f"--{role}")] = role
    features = {unclaimed(name, "data.features") for name in options.features}
    left_out = {name: "not in data.features" for name in names if features and name not in features}
    left_out |= {unclaimed(name, "--drop"): "dropped" for name in options.drop}
    types = {lookup.find(name, "data.types", hint): kind for name, kind in options.types.items()}
    for name in options.strip:
        lookup.find(name, "data.strip", hint)
    for mark in options.missing:
        if scoped := re.fullmatch(r"(.*[^\W\d].*):-?[\d.]+", mark):
            lookup.find(scoped[1], "data.missing")
    return ColumnOverrides(roles, left_out, features, types)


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


def _is_quantity(column: Typed, values: np.ndarray) -> bool:
    """Years and doses run as ids do. The name tells them apart, or else where they start."""
    words = name_words(column.name)
    if column.parsing.keys() & {"unit", "duration"} or any(map(_MEASURED.fullmatch, words)):
        return True
    steps, low = np.diff(np.unique(values)), values.min()
    scale = low < 100 and np.ptp(steps) == 0 and (steps[0] > 1 or low not in (0, 1))
    return (scale or 1500 <= low <= values.max() <= 2100) and not any(
        map(_COUNTED.fullmatch, words)
    )


def _names_ids(name: str) -> bool:
    """Of "account number" and "subject" there is no doubt, but "number" alone may be a count."""
    return bool(_ID_NAME.fullmatch(name) or _NAMED_ID.fullmatch(" ".join(name_words(name))))


def _number_reason(column: Typed, unnamed: bool) -> str:
    present = len(column.values) - column.missing
    saved_index = unnamed or _SAVED_INDEX.fullmatch(column.name)
    if present < 3 or (2 * column.distinct < present and not saved_index):
        return ""
    if np.floor(column.values[0]) < column.values[0]:
        return ""
    values = column.values[np.isfinite(column.values)]
    if len(values) < 3 or has_fractions(values):
        return ""
    if saved_index:
        return "a saved row index"
    # Alone, a name such as docno or invoice says little; with rising values it says enough.
    hinted = _MAYBE_ID.fullmatch(name_words(column.name)[-1])
    rising = hinted and len(values) >= 20 and (np.diff(values) > 0).all()
    if rising or (column.distinct >= 0.9 * present and _names_ids(column.name)):
        return "a row id"
    # A scale that is gone through twice, once for each sex, has each value twice.
    once = 2 * column.distinct > present or _names_ids(column.name)
    running = once and _is_running_number(values, column.distinct)
    return RUNNING if running and not _is_quantity(column, values) else ""


def holds_serial_dates(column: Typed) -> bool:
    """A spreadsheet's days of 1990 to 2049: a band so narrow that few measurements keep to it."""
    values = column.values
    if values[0] < 32_874 or column.type != "number" or "unit" in column.parsing:
        return False
    if not 32_874 <= np.fmin.reduce(values) <= np.fmax.reduce(values) < 54_789:
        return False
    words = set(name_words(column.name)) - {"day", "time", "week", "month"}
    amount = any(_MEASURED.fullmatch(word) or _AMOUNT_OR_PLACE.match(word) for word in words)
    named = amount or _names_ids(column.name) or _number_reason(column, unnamed=False)
    return "date" in words or not (named or column.distinct < 10 or has_fractions(values))


def _reason_to_leave_out(column: Typed, unnamed: bool) -> str:
    if column.problem:  # 15A among ids is one more id
        unique = column.distinct >= 0.9 * len(column.values)
        return "a row id" if unique and _ID_NAME.fullmatch(column.name) else ""
    if column.distinct == 0:
        return "empty"
    if column.type == "text":
        return "an id or free text"
    # A mark that some rows have and others lack tells them apart.
    if column.distinct == 1 and not (column.type == "category" and column.missing):
        return "constant"
    if column.type == "number" and column.distinct < 10:
        low, high = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
        if high - low < 1e-15 * abs(high) < 1:
            return "constant but for rounding"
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
        elif name in overrides.left_out:
            roles[name] = "left out", overrides.left_out[name]
        elif name in overrides.features and column.type != "text":
            roles[name] = "feature", ""
        else:
            reason = _reason_to_leave_out(column, name in unnamed)
            roles[name] = "left out" if reason else "feature", reason
    running = [column for column in columns if roles[column.name][1] == RUNNING]
    # A table has an id or two. More, each in an order of its own, are ranks.
    shuffled = [column for column in running if np.median(np.abs(np.diff(column.values))) > 3]
    if len(shuffled) > 2:
        roles |= {column.name: ("feature", "") for column in shuffled}
    features = sum(role == "feature" for role, _ in roles.values())
    # Until a target is named, one of the features is still to become it.
    if running and features <= (overrides.column("target") is None):
        roles[running[-1].name] = "feature", "looks like a running number, but is the only feature"
    return roles
