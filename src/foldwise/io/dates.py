"""Read dates in their usual spellings, as days since 1970, and turn them into features."""

import datetime as dt
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.io.cells import MISSING_WORDS, blank_out, encode, is_stored_date, spread
from foldwise.io.scan import Marks, Scan, first_cell

_EPOCH = dt.date(1970, 1, 1).toordinal()
_SECONDS = 86_400
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: month for month, name in enumerate(_NAMES.split(), 1) for n in range(3, 10)}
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
PERIOD = re.compile(r"(?i)(\d{4})[- /:]?(q[1-4]|[mw]\d\d)$|(q[1-4])[- /]?(\d{4})$")
SHORT_MONTH = re.compile(r"(?i)(?P<m>[a-z]{3})-(?P<y>\d\d)")
_BARE_DAYS = [*_CLEAR_DAYS, SHORT_MONTH, re.compile(r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)")]
# With dots and a short year, only 01.02.24 is a date: 1.2.24 is a version.
_EITHER_ORDER = re.compile(
    r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)"
)
_DAY_AND_CLOCK = (
    r"(?is)^(?P<day>.*?)(?:(?:,? +(?:at |- )?|[T_:-])"
    r"(?P<clock>\d\d?(?::\d\d| ?[ap]m).*?|(?:\d\d[.-]?){2}\d\d(?:[.,]\d+)?(?:z|[-+]\d{4}| [ap]m)?)"
    r"(?P<year> \d{4})?)?$"
)
_SPLIT = re.compile(_DAY_AND_CLOCK)
_OFFSET = r"(?:([-+])(\d\d?):?(\d\d)?)"
_CLOCK = re.compile(
    r"(\d\d?)(?:[:.-]?([0-5]\d)(?:[:.-]?([0-5]\d(?:[.,]\d+)?))?)?\s*(?i:([ap])\.?m\.?)?\s*"
    rf"((?i:z|utc|gmt))?\s*{_OFFSET}?\s*(?:[A-Z]{{1,4}}T|MSK|UTC|\[?[A-Z]\w+/[\w/]+\]?|\(.+\))?"
)


def _days(year: str, month: str, day: str) -> float:
    full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
    try:
        date = dt.date(full_year, _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return np.nan
    return date.toordinal() - _EPOCH


def _read_day(text: str, bare: bool = False) -> tuple[float, float]:
    """Return the value with the day first and with the month first; NaN where impossible.

    In a column known as dates, ``bare`` admits 20240131, Jan-24, serials and Unix times.
    """
    text = " ".join(text.casefold().split())
    if found := _EITHER_ORDER.fullmatch(text):
        one, _, other, year = found.groups()
        return _days(year, other, one), _days(year, one, other)
    for pattern in _BARE_DAYS if bare else _CLEAR_DAYS:
        if found := pattern.fullmatch(text):
            return (_days(found["y"], found["m"], found.groupdict().get("d") or "1"),) * 2
    if bare and re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):
        return (float(text) - _SERIAL_OF_EPOCH,) * 2
    if bare and re.fullmatch(r"1\d{9}(\d{3})?", text):
        return (float(text) / 10 ** (len(text) - 10) / _SECONDS,) * 2
    if found := PERIOD.match(text):
        year, period = found[1] or found[4], found[2] or found[3]
        kind, number = period[0], int(period[1:])
        if kind == "w":  # ISO's first week has the 4th of January
            return ((_days(year, "1", "4") + 3) // 7 * 7 + 7 * number - 10,) * 2
        return (_days(year, str(3 * number - 2 if kind == "q" else number), "1"),) * 2
    # Elsewhere four digits after a separator are a year, so the clock was not split off.
    if found := re.fullmatch(r"(\d{8})t(\d{4})z?", text):
        return (_read_day(found[1], bare=True)[0] + read_clock(found[2])[0] / _SECONDS,) * 2
    return np.nan, np.nan


def _offset(sign: str, hours: str, minutes: str | None) -> float:
    return int(sign + "60") * (int(hours) * 60 + int(minutes or 0))


def read_clock(text: str) -> tuple[float, float]:
    """Return the seconds after midnight, and those by which the zone is ahead of UTC, or NaN."""
    found = _CLOCK.fullmatch(" ".join(text.split()) or "0")
    if not found or int(found[1]) > 24:
        return np.nan, np.nan
    hour, minute, second, half, utc, *zone = found.groups("")
    hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    seconds = (hours * 60 + int(minute or 0)) * 60 + float(second.replace(",", ".") or 0)
    return seconds, _offset(*zone) if zone[0] else 0.0 if utc else np.nan


def is_date(cell: str) -> bool:
    found = _SPLIT.match(cell) if len(cell) < 80 else None
    day, clock, year = found.groups("") if found else ("", "", "")
    return not all(map(np.isnan, _read_day(day + year, bare=len(day) == 8 and bool(clock))))


def _seconds(stamps: pa.Array) -> np.ndarray:
    instants = stamps.to_numpy(zero_copy_only=False).astype("datetime64[us]")
    return (instants - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _scan_stamps(stamps: pa.Array, offsets: np.ndarray | None = None) -> Scan:
    seconds = _seconds(stamps)
    if offsets is None and getattr(stamps.type, "tz", None):
        offsets = np.round(_seconds(pc.local_timestamp(stamps)) - seconds)
    days = (seconds if offsets is None else seconds + offsets) / _SECONDS
    return Scan("date", lambda _: days, offsets=offsets)


def _scan_iso(text: pa.Array) -> Scan | None:
    for zone in (None, "UTC"):
        try:
            text[:100].cast(pa.timestamp("us", zone))  # Arrow is slow to fail on many cells
            stamps = text.cast(pa.timestamp("us", zone))
        except pa.ArrowInvalid:
            continue
        if zone is None or pc.all(pc.ends_with(text, "Z")).as_py():
            return _scan_stamps(stamps)
        codes, endings = encode(pc.utf8_slice_codeunits(text, -6))
        zones = [re.search(_OFFSET + "$", ending) for ending in endings.to_pylist()]
        offsets = [_offset(*found.groups()) if found else 0 for found in zones]
        return _scan_stamps(stamps, spread(offsets, codes, np.nan))
    return None


def scan_dates(cells: pa.Array, marks: Marks) -> Scan:
    """Try a column as dates. Each is read as its own clock showed it, whatever its zone."""
    if is_stored_date(cells):
        return _scan_stamps(cells)
    text = blank_out(cells, marks.gaps)
    return _scan_iso(text) or _scan_spellings(text)


def _scan_spellings(text: pa.Array) -> Scan:
    codes, distinct = encode(text)
    day, clock, year = pc.extract_regex(distinct, _DAY_AND_CLOCK).flatten()
    day_codes, day_texts = encode(pc.binary_join_element_wise(day, year, pa.scalar("", day.type)))
    clock_codes, clock_texts = encode(clock)
    spellings = day_texts.to_pylist()
    days = np.array([_read_day(day, bare=True) for day in spellings]).reshape(-1, 2)
    clocks = np.array(list(map(read_clock, clock_texts.to_pylist()))).reshape(-1, 2)[clock_codes]
    both = (days[day_codes] * _SECONDS + clocks[:, :1]) / _SECONDS
    by_day, by_month = (spread(values, codes, np.nan) for values in both.T)
    absent = np.array([day.casefold() in MISSING_WORDS for day in spellings], bool)[day_codes]
    fits_day, fits_month = ~np.isnan(by_day), ~np.isnan(by_month)
    only = {"day": fits_day & ~fits_month, "month": fits_month & ~fits_day}
    doubt = first_cell(text, fits_day & fits_month & (by_day != by_month))
    return Scan(
        "date",
        lambda convention: by_month if convention == "month" else by_day,
        strays=np.flatnonzero(~fits_day & ~fits_month & ~spread(absent, codes, True)),
        proofs={order: cell for order, mask in only.items() if (cell := first_cell(text, mask))},
        doubt=doubt,
        usual="day" if doubt and re.match(r"\d+\.", doubt.text) else None,
        offsets=spread(clocks[:, 1], codes, np.nan),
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
