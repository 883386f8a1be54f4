"""Read dates in their usual spellings, as days since 1970, and turn them into features."""

import datetime as dt
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.io.cells import (
    ALWAYS_MISSING,
    MISSING_WORDS,
    as_text,
    blank_out,
    encode,
    first,
    is_stored_date,
    spread,
)
from foldwise.io.scan import Cell, Scan

_EPOCH = dt.date(1970, 1, 1).toordinal()
_SECONDS = 86_400
_MONTHS = "january february march april may june july august september october november december"
_SERIAL_OF_EPOCH = 25_569
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<m>[a-z]{3,9})\.?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_CLEAR_DAYS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?|[a-z]{3,9})\2(?P<d>\d\d?)",
        r"(?P<y>\d{4})年(?P<m>\d\d?)月(?:(?P<d>\d\d?)日)?",
        r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)",
        r"(?P<m>\d\d?)/(?P<y>(?:19|20)\d\d)",
        rf"{_WEEKDAY}{_DAY}[- /]?{_NAME},?[- /]?{_YEAR}",
        rf"{_WEEKDAY}{_NAME}[- /]{_DAY},?[- /]{_YEAR}",
        rf"{_NAME},?[- /](?P<y>\d{{4}})",
    )
]
_COMPACT_DAY = re.compile(r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)")
# With dots and a short year, only 01.02.24 is a date: 1.2.24 is a version.
_EITHER_ORDER = re.compile(
    r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)"
)
_DAY_AND_CLOCK = r"(?s)^(?P<day>.*?)(?:(?:,? +|T)(?P<clock>\d\d?:\d\d.*))?$"
_SPLIT = re.compile(_DAY_AND_CLOCK)
_CLOCK = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*"
    r"(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?"
)


class Day(NamedTuple):
    """One spelling's value with the day first and with the month first; NaN where impossible."""

    day: float = np.nan
    month: float = np.nan


def _days(year: str, month: str, day: str) -> float:
    full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
    named = (number for number, name in enumerate(_MONTHS.split(), 1) if name.startswith(month))
    try:
        date = dt.date(full_year, int(month) if month.isdecimal() else next(named, 0), int(day))
    except ValueError:
        return np.nan
    return date.toordinal() - _EPOCH


def _read_day(text: str, bare: bool = False) -> Day:
    """With ``bare``, 20240131 and a spreadsheet's 45322 count too: the column is known as dates."""
    text = " ".join(text.casefold().split())
    if bare and re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):
        return Day(*[float(text) - _SERIAL_OF_EPOCH] * 2)
    if found := _EITHER_ORDER.fullmatch(text):
        one, _, other, year = found.groups()
        return Day(_days(year, other, one), _days(year, one, other))
    for pattern in [*_CLEAR_DAYS, _COMPACT_DAY] if bare else _CLEAR_DAYS:
        if found := pattern.fullmatch(text):
            days = _days(found["y"], found["m"], found.groupdict().get("d") or "1")
            return Day(days, days)
    return Day()


def _read_clock(text: str) -> float:
    """Seconds after midnight; in UTC if the text names its zone."""
    if not text:
        return 0.0
    found = _CLOCK.fullmatch(text.casefold())
    if not found or int(found[1]) > 24:
        return np.nan
    hour, minute, second, half, sign, zone_hours, zone_minutes = found.groups()
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    zone = int(sign + "1") * (int(zone_hours) * 60 + int(zone_minutes or 0)) if sign else 0
    return (hours * 60 + int(minute) - zone) * 60 + float((second or "0").replace(",", "."))


def is_date(cell: str) -> bool:
    found = _SPLIT.match(cell) if len(cell) < 64 else None
    return found is not None and not all(map(np.isnan, _read_day(found["day"])))


def _stored(stamps: pa.Array) -> Scan:
    if pa.types.is_date(stamps.type):
        stamps = stamps.cast(pa.timestamp("s"))
    instants = stamps.to_numpy(zero_copy_only=False).astype("datetime64[us]")
    days = (instants - np.datetime64(0, "us")) / np.timedelta64(1, "s") / _SECONDS
    return Scan("date", lambda _: days)


def _scan_iso(text: pa.Array) -> Scan | None:
    for zone in (None, "UTC"):
        try:
            text[:100].cast(pa.timestamp("us", zone))  # Arrow is slow to fail on many cells
            return _stored(text.cast(pa.timestamp("us", zone)))
        except pa.ArrowInvalid:
            continue
    return None


def scan_dates(cells: pa.Array, missing: Collection[str] = ()) -> Scan:
    """Try a column as dates. ``missing`` lists the user's own marks for a missing cell."""
    if is_stored_date(cells):
        return _stored(cells)
    text = blank_out(as_text(cells), [*ALWAYS_MISSING, *missing])
    return _scan_iso(text) or _scan_spellings(text)


def _scan_spellings(text: pa.Array) -> Scan:
    codes, distinct = encode(text)
    parts = pc.extract_regex(distinct, _DAY_AND_CLOCK)
    day_codes, day_texts = encode(parts.field("day"))
    clock_codes, clock_texts = encode(parts.field("clock"))
    spellings = day_texts.to_pylist()
    days = np.array([_read_day(day, bare=True) for day in spellings]).reshape(-1, 2)
    clocks = np.array([_read_clock(clock) for clock in clock_texts.to_pylist()])
    both = (days[day_codes] * _SECONDS + clocks[clock_codes, None]) / _SECONDS
    by_day, by_month = (spread(values, codes, np.nan) for values in both.T)
    absent = np.array([day.casefold() in MISSING_WORDS for day in spellings], bool)[day_codes]

    def cell(mask: np.ndarray) -> Cell | None:
        position = first(mask)
        return None if position is None else Cell(position, text[position].as_py())

    fits_day, fits_month = ~np.isnan(by_day), ~np.isnan(by_month)
    proofs = {"day": cell(fits_day & ~fits_month), "month": cell(fits_month & ~fits_day)}
    doubt = cell(fits_day & fits_month & (by_day != by_month))
    return Scan(
        "date",
        lambda convention: by_month if convention == "month" else by_day,
        strays=np.flatnonzero(~fits_day & ~fits_month & ~spread(absent, codes, True)),
        proofs={convention: proof for convention, proof in proofs.items() if proof},
        doubt=doubt,
        usual="day" if doubt and re.match(r"\d+\.", doubt.text) else None,
    )


DATE_PARTS = ("year", "month", "weekday", "hour")


def date_part(days: np.ndarray, part: str) -> np.ndarray:
    """The year has a fraction, so it carries the trend. Monday is weekday 1."""
    if part == "year":
        return 1970 + days / 365.2425
    if part == "hour":
        return np.round(days % 1 * _SECONDS) / 3600
    if part == "weekday":
        return (np.floor(days) + 3) % 7 + 1
    known = np.floor(np.nan_to_num(days)).astype("datetime64[D]")
    return np.where(np.isnan(days), np.nan, known.astype("datetime64[M]").astype(int) % 12 + 1)
