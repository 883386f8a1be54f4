"""Read numbers as people write them: 1,234.5 or 1.234,5, with signs, currencies and units.

A column has few shapes (its cells with every digit as 9), however many cells it has. So Python
judges each shape once, and Arrow converts the cells.
"""

import re
import unicodedata
from collections import Counter
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.io.cells import (
    MISSING_WORDS,
    TEXT,
    as_text,
    blank_out,
    encode,
    is_stored_number,
    spread,
    text_bytes,
)
from foldwise.io.scan import Cell, Marks, Scan, first_cell

_GAPS = " \xa0\u2009\u202f'’"
# A file whose only accent is £ can pass for cp1250, which has Ł in its place.
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£Ł¥￥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|元|zł|kr\.?)"
_SHAPE = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s*(?:(?P<currency>{_CURRENCY})\s*)?(?P<inner>[-−(])?"
    rf"(?P<body>(?:9|[.,]9)(?:[9.,]|[{_GAPS}]9)*(?:[eE][-+]?9+)?|(?i:inf|infinity))"
    r"(?P<minus>-)?(?P<scale>(?:[KMB]|\s?(?:k|bn|thousand|[mb]illion))(?![^\W\d]))?"
    rf"\s*(?P<unit>{_CURRENCY}|[%％‰]|°[CF]?|(?<=\s)[^\W\d]\S{{0,7}}"
    r"|(?:[kmcµ]?[gm]|m[lL²2]|lbs?|km/h))?(?P<close>\))?"
)
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6}
_SCALES |= {"b": 1e9, "bn": 1e9, "billion": 1e9}
ONE_NUMBER = r"^[^\d]*?([-−]?[.,]?\d(?:[\d.,]*\d)?(?:[eE][-+]?\d+)?)(?:[^\d]|[a-z][23]\b)*$"
_BODY = {
    convention: re.compile(
        rf"(?:9*|9{{1,3}}(?:[{group}{_GAPS}]999)+|9{{1,2}}(?:{group}99)+{group}999)"
        rf"(?:{decimal}9*)?(?:[eE][-+]?9+)?|(?i:inf|infinity)"
    )
    for convention, decimal, group in [("point", r"\.", ","), ("comma", ",", r"\.")]
}
_PROVES_POINT = re.compile(r"-?(?:\d*\.(?:\d{0,2}|\d{4,})|0\.\d+)")
_DIGITS_AS_NINES = bytes.maketrans(b"012345678", b"999999999")
_FULL_WIDTH = re.compile("[０-９]")
_EXACT_INTEGERS = 2**53


class Spelling(NamedTuple):
    """``cut`` counts the characters before and after the digits; ``marks`` are those among them."""

    conventions: tuple[str, ...] = ()
    marks: str = ""
    cut: tuple[int, int] = (0, 0)
    factor: float = 1.0
    unit: str = ""


@lru_cache(maxsize=4096)
def _judge(shape: str, scaled: bool = True) -> Spelling:
    found = _SHAPE.fullmatch(shape)
    signs = (
        [sign for sign in found.group("open", "sign", "inner", "minus") if sign] if found else []
    )
    if not found or shape.count("(") != shape.count(")") or len(signs) > 1:
        return Spelling()
    body, currency, scale, unit = (
        found[key] or "" for key in ("body", "currency", "scale", "unit")
    )
    # After money, m is millions and not metres.
    times = _SCALES.get((scale or (currency and unit)).strip().lower(), 1) if scaled else 1
    unit = currency or unit or ("" if scaled else scale.strip())
    return Spelling(
        conventions=tuple(name for name, pattern in _BODY.items() if pattern.fullmatch(body)),
        marks="".join(mark for mark in ".," + _GAPS if mark in body),
        cut=(found.start("body"), len(shape) - found.end("body")),
        factor=times if signs in ([], ["+"]) else -times,
        unit=unicodedata.normalize("NFKC", unit),
    )


def singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit


def is_number(cell: str) -> bool:
    if _FULL_WIDTH.search(cell):
        cell = unicodedata.normalize("NFKC", cell)
    return bool(_judge(cell.encode().translate(_DIGITS_AS_NINES).decode()).conventions)


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def scan_numbers(cells: pa.Array, marks: Marks, scaled: bool = True) -> Scan:
    """Try a column as numbers. With ``scaled``, 1.2k is 1200."""
    if pa.types.is_duration(cells.type):
        scan = _known(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    elif is_stored_number(cells):
        scan = _known(cells.to_numpy(zero_copy_only=False).astype(np.float64, copy=False))
    else:
        scan = _scan_plain(as_text(cells)) or _scan_shapes(cells, marks, scaled)
    if gaps := [float(mark) for mark in marks.missing if re.fullmatch(r"-?\d+(\.\d+)?", mark)]:
        read = scan.read
        scan.read = lambda convention: np.where(np.isin(v := read(convention), gaps), np.nan, v)
    return scan


def _known(values: np.ndarray) -> Scan:
    return Scan("number", lambda _: values)


def _floats(text: pa.Array) -> np.ndarray:
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _scan_plain(text: pa.Array) -> Scan | None:
    """The common case, in one pass: numbers as a program writes them."""
    head = text[:16].to_pylist()
    try:
        if len(text) > 2000:  # Arrow is slow to fail on many cells
            _floats(text[:500])
        values = _floats(text)
    except pa.ArrowInvalid:
        return None
    scan = _known(values)
    for position, cell in enumerate(head):
        if cell and _PROVES_POINT.fullmatch(cell):
            scan.proofs["point"] = Cell(position, cell)
            return scan
    if (text_bytes(text)[1] == ord(".")).any():
        return None
    scan.codes = _are_codes(text, values)
    return scan


def _are_codes(digits: pa.Array, values: np.ndarray) -> bool:
    """Whole numbers with leading zeros, or with too many digits to hold, are names of things."""
    offsets, data = text_bytes(digits)
    lengths = np.diff(offsets)
    zeros = np.count_nonzero(data[offsets[:-1][lengths > 1]] == ord("0"))
    padded = zeros and (zeros >= max(2, len(digits) / 20) or np.ptp(lengths[lengths > 0]) == 0)
    named = padded or (np.abs(values) >= _EXACT_INTEGERS).any()
    return bool(named and ((data >= ord("0")) & (data <= ord("9"))).all())


def _shapes(text: pa.Array) -> tuple[np.ndarray, list[str]]:
    offsets, data = text_bytes(text.fill_null(""))
    nines = pa.py_buffer(data.tobytes().translate(_DIGITS_AS_NINES))
    shaped = pa.Array.from_buffers(TEXT, len(text), [None, pa.py_buffer(offsets), nines])
    codes, shapes = encode(shaped)
    return codes, shapes.to_pylist()


def _scan_shapes(cells: pa.Array, marks: Marks, scaled: bool) -> Scan:
    text = blank_out(cells, marks.gaps)
    codes, spellings = _shapes(text)
    if any(_FULL_WIDTH.search(spelling) for spelling in spellings):
        return _scan_shapes(pc.utf8_normalize(text, "NFKC"), marks, scaled)
    shapes = [_judge(spelling, scaled) for spelling in spellings]
    if marks.strip:
        unread = ~spread([bool(shape.conventions) for shape in shapes], codes, False)
        text = pc.if_else(unread, pc.replace_substring_regex(text, ONE_NUMBER, r"\1"), text)
        codes, spellings = _shapes(text)
        shapes = [_judge(spelling, scaled)._replace(unit="") for spelling in spellings]
    zero = np.zeros(len(text), bool)
    if any(shape.unit for shape in shapes):  # nothing is nothing in any unit
        zero = np.asarray(pc.is_in(text, pa.array(["0", "0.0", "0,0", "0.00", "0,00"], TEXT)))
    unit = _main_unit(shapes, np.bincount(codes[~zero], minlength=len(shapes)))
    units = {unit, ""} if is_currency(unit) else {singular(unit)}
    fits = spread([bool(s.conventions) and singular(s.unit) in units for s in shapes], codes, False)
    absent = spread([not spelling or _is_missing(spelling) for spelling in spellings], codes, False)
    codes = np.where(fits | zero, codes, -1)
    strays = np.flatnonzero((codes < 0) & ~absent)
    scan = Scan("number", partial(_convert, text, codes, shapes), strays, unit=unit)
    used = [shapes[code] for code in np.flatnonzero(np.bincount(codes + 1)[1:])]
    scan.parsing["scaled"] = any(abs(shape.factor) > 1 for shape in used)
    _weigh_marks(scan, text, codes, shapes, used)
    if not unit and not any(shape.marks for shape in used):
        scan.codes = _are_codes(text.filter(fits), scan.read(None))
    return scan


def _is_missing(spelling: str) -> bool:
    """Accountants' sheets put the currency before their dash."""
    return re.sub(rf"^{_CURRENCY}\s*", "", spelling).casefold() in MISSING_WORDS


def _main_unit(shapes: list[Spelling], counts: np.ndarray) -> str:
    totals: Counter[str] = Counter()
    for shape, count in zip(shapes, counts, strict=True):
        if shape.conventions:
            totals[shape.unit] += count
    if any(map(is_currency, totals)):
        totals.pop("", None)
    return max(totals, key=totals.__getitem__, default="")


def _weigh_marks(
    scan: Scan, text: pa.Array, codes: np.ndarray, shapes: list[Spelling], used: list[Spelling]
) -> None:
    """Find the cells that prove a decimal mark, and one that leaves it open."""
    cell = partial(first_cell, text)

    def matching(pattern: str) -> np.ndarray:
        return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))

    for convention in _BODY:
        if proof := cell(spread([s.conventions == (convention,) for s in shapes], codes, False)):
            scan.proofs[convention] = proof
    two_ways = [len(s.conventions) == 2 and s.marks[:1] in (".", ",") for s in shapes]
    doubtful = spread(two_ways, codes, False)
    scan.doubt = cell(doubtful)
    scan.parsing["grouped"] = any("." in shape.marks and "," in shape.marks for shape in used)
    if scan.doubt is None or scan.proofs:
        return
    if proof := cell(doubtful & matching(r"^\D*0[.,]")):
        scan.proofs["comma" if "," in proof.text else "point"] = proof
    elif not any("," in shape.marks for shape in used):
        # A program writes 950.000 and 1.200, or 950 and 1.2. Only thousands give 950 and 1.200.
        bare = any(not shape.marks for shape in used)
        if not (bare and (doubtful & matching(r"0\D*$")).any()):
            scan.usual = "point"


def _convert(
    text: pa.Array, codes: np.ndarray, shapes: list[Spelling], convention: str | None
) -> np.ndarray:
    convention = convention or "point"
    decimal = "," if convention == "comma" else "."
    values = np.full(len(text), np.nan)
    readable = [shape for shape in shapes if convention in shape.conventions]
    separators = {mark for shape in readable for mark in shape.marks} - {decimal}
    for cut in {shape.cut for shape in readable}:
        alike = [shape.cut == cut and convention in shape.conventions for shape in shapes]
        chosen = spread(alike, codes, False)
        digits = text.filter(chosen)
        if cut != (0, 0):
            digits = pc.utf8_slice_codeunits(digits, cut[0], -cut[1] or None)
        for mark in separators:
            digits = pc.replace_substring(digits, mark, "")
        digits = pc.replace_substring(digits, ",", ".") if decimal == "," else digits
        values[chosen] = _floats(digits)
    factors = spread([shape.factor for shape in shapes], codes, 1.0)
    scaled = (np.abs(factors) > 1) & (np.abs(values) < 1e150)
    values[scaled] = np.round(values[scaled] * np.abs(factors[scaled]), 6)
    return values * np.sign(factors)
