"""Read lengths of time and times of day as numbers."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.io.cells import MISSING_WORDS, blank_out, encode, spread
from foldwise.io.dates import read_clock
from foldwise.io.scan import Marks, Scan

_UNIT = r"w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|ms|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?"
_STOPWATCH = re.compile(r"(-?\d+):([0-5]\d)(:[0-5]\d)?(\.\d+)?")
_SPAN = re.compile(rf"-?(?:\d+(?:\.\d+)? ?(?:{_UNIT}) ?){{1,5}}(?:\+?\d+:\d\d:\d\d(?:\.\d+)?)?")
_ISO = re.compile(r"P(?=.*\d)(?:\d+D)?(?:T(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)?")
_PANDAS_UNITS = {"w": "W", "d": "days", "h": "h", "m": "min", "s": "s", "ms": "ms"}


def _seconds(cell: str, minutes: bool) -> float:
    """With ``minutes``, 3:45 is minutes and seconds rather than hours and minutes."""
    # A lone capital stays, since 3D and 5M are no durations. 2h30 lacks only its last unit.
    span = re.sub(r"([A-Za-z]{2,})\.?,?(?: and)?", lambda word: word[1].lower(), cell)
    span = re.sub(r"(h ?\d\d)$", r"\1m", span.replace(", ", " "))
    if found := _STOPWATCH.fullmatch(cell):
        one, two, three, fraction = found.groups("")
        span = f"{one}m {two}{fraction}s" if minutes and not three else cell + ":00" * (not three)
    elif not (_SPAN.fullmatch(span) or _ISO.fullmatch(span := cell)):
        return 0.0 if cell == "0" else read_clock(cell)[0] if ":" in cell else np.nan
    with suppress(ValueError, OverflowError):  # too long to be a duration
        span = re.sub(r"(ms|[a-z])[a-z]*", lambda unit: _PANDAS_UNITS[unit[1]], span)
        return pd.Timedelta(span) / pd.Timedelta(seconds=1)
    return np.nan


def is_duration(cell: str) -> bool:
    return len(cell) < 64 and not np.isnan(_seconds(cell, minutes=True))


def _counts_minutes(cells: list[str]) -> bool:
    """Hours and minutes have no fraction, end at 24, and are not found beside 1:02:10."""
    signs = r"\d+:\d\d\.\d+|(?:2[5-9]|[3-9]\d|\d{3,}):\d\d|[1-9]:\d\d:\d\d(?:\.\d+)?"
    short = any(re.fullmatch(r"\d+:\d\d(?:\.\d+)?", cell) for cell in cells)
    return short and any(re.fullmatch(signs, cell) for cell in cells)


def scan_durations(cells: pa.Array, marks: Marks, trained: dict[str, Any] | None = None) -> Scan:
    """Try a column as times, in hours if most reach one and else in seconds, or as ``trained``."""
    if trained and pa.types.is_duration(cells.type):
        stored = np.asarray(cells) / np.timedelta64(1, trained["duration"][0])
        return Scan("number", lambda _: stored)
    codes, distinct = encode(blank_out(cells, marks.gaps))
    typed = distinct.to_pylist()
    minutes = "minutes" in trained if trained else _counts_minutes(typed)
    seconds = np.array([_seconds(cell, minutes) for cell in typed])
    usual = "hours" if np.sum(seconds >= 3600) >= np.sum(seconds < 3600) else "seconds"
    unit = trained["duration"] if trained else usual
    values = spread(seconds / (3600 if unit == "hours" else 1), codes, np.nan)
    absent = spread([cell.casefold() in MISSING_WORDS for cell in typed], codes, True)
    strays = np.flatnonzero(np.isnan(values) & ~absent)
    return Scan("number", lambda _: values, strays, parsing={"duration": unit, "minutes": minutes})
