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

from foldwise.io.cells import MISSING_WORDS, blank_out, encode, is_stored_number, spread, text_bytes
from foldwise.io.scan import Cell, Marks, Scan, first_cell

_GAPS = " \xa0\u2009\u202f'’"
# Where the code page is misjudged, £ comes as Ł or ｣, and ° as ｰ.
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£Ł｣¥￥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|元|zł|kr\.?)"
_SHAPE = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s*(?:(?P<currency>{_CURRENCY})\s*)?(?P<inner>[-−(])?"
    rf"(?P<body>(?:9|[.,]9)(?:[9.,]|[{_GAPS}]9)*(?:[eE][-+]?9+)?|(?i:inf|infinity))"
    r"(?P<minus>-)?(?P<scale>(?:[KMB]|\s?(?:k|bn|thousand|[mb]illion))(?![^\W\d]))?"
    rf"\s*(?P<unit>{_CURRENCY}|[%％‰]|[°ｰ][CF]?|(?<=\s)[^\W\d]\S{{0,7}}"
    r"|(?:[kmcµ]?[gm]|m[lL²2]|lbs?|km/h|[km]ph|b?hp|cc|ft|oz|[kMG]B|k?Wh?))?(?P<close>\))?"
)
_DASH = re.compile(rf"{_CURRENCY}\s*-|-\s*{_CURRENCY}")
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6}
_SCALES |= {"b": 1e9, "bn": 1e9, "billion": 1e9}
ONE_NUMBER = r"^\D*?([-−]?[.,]?\d(?:[\d.,]*\d)?(?:e[-+]?\d+|[kKM]\b)?)(?:\D|[a-z][23]\b)*$"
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
_ZEROS = pa.array(["0", "0.0", "0,0", "0.00", "0,00"])


class Spelling(NamedTuple):
    """``cut`` counts the characters before and after the digits; ``marks`` are those among them."""

    conventions: tuple[str, ...] = ()
    marks: str = ""
    cut: tuple[int, int] = (0, 0)
    factor: float = 1.0
    unit: str = ""


@lru_cache(maxsize=4096)
def _judge(shape: str, scaled: bool = True) -> Spelling:
    if len(shape) > 1000 or not (found := _SHAPE.fullmatch(shape)):
        return Spelling()
    opening, sign, currency, inner, body, minus, scale, unit, _ = found.groups("")
    signs = opening + sign + inner + minus
    if len(signs) > 1 or shape.count("(") != shape.count(")"):
        return Spelling()
    # After money, m is millions and not metres.
    times = _SCALES.get((scale or (currency and unit)).strip().lower(), 1) if scaled else 1
    unit = currency or unit or ("" if scaled else scale.strip())
    return Spelling(
        conventions=tuple(name for name, pattern in _BODY.items() if pattern.fullmatch(body)),
        marks="".join(mark for mark in ".," + _GAPS if mark in body),
        cut=(found.start("body"), len(shape) - found.end("body")),
        factor=times if signs in ("", "+") else -times,
        unit=unicodedata.normalize("NFKC", unit.replace("｣", "£").replace("ｰ", "°")),
    )


def singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit


def is_number(cell: str) -> bool:
    cell = unicodedata.normalize("NFKC", cell) if _FULL_WIDTH.search(cell) else cell
    return bool(_judge(cell.encode().translate(_DIGITS_AS_NINES).decode()).conventions)


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def scan_numbers(cells: pa.Array, marks: Marks) -> Scan:
    if timed := pa.types.is_duration(cells.type):
        cells = pa.array(np.asarray(cells) / np.timedelta64(1, "s"))
    if is_stored_number(cells):
        values = cells.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
        scan = Scan("number", lambda _: values, parsing={"duration": "seconds"} if timed else {})
    else:
        scan = _scan_plain(cells) or _scan_shapes(blank_out(cells, marks.gaps), marks)
    if gaps := [float(m) for m in marks.missing if re.fullmatch(r"(?i)-?(\d+(\.\d+)?|inf)", m)]:
        read = scan.read
        scan.read = lambda convention: np.where(np.isin(v := read(convention), gaps), np.nan, v)
    return scan


def _scan_plain(text: pa.Array) -> Scan | None:
    """The common case, in one pass: numbers as a program writes them."""
    try:
        text[:200].cast(pa.float64())  # Arrow is slow to fail on many cells
        values = np.asarray(text.cast(pa.float64()))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None
    for position, cell in enumerate(text[:16].to_pylist()):
        if cell and _PROVES_POINT.fullmatch(cell):
            return Scan("number", lambda _: values, proofs={"point": Cell(position, cell)})
    if (text_bytes(text)[1] == ord(".")).any():
        return None
    return Scan("number", lambda _: values, codes=_are_codes(text, values))


def _are_codes(digits: pa.Array, values: np.ndarray) -> bool:
    """Whole numbers with leading zeros, or with too many digits to hold, are names of things."""
    offsets, data = text_bytes(digits)
    lengths = np.diff(offsets)
    zeros = np.count_nonzero(data[offsets[:-1][lengths > 1]] == ord("0"))
    padded = zeros and (zeros >= max(2, len(digits) / 20) or np.ptp(lengths[lengths > 0]) == 0)
    named = padded or (np.abs(values) >= 2**53).any()
    return bool(named and ((data >= ord("0")) & (data <= ord("9"))).all())


def _scan_shapes(text: pa.Array, marks: Marks) -> Scan:
    offsets, data = text_bytes(text.fill_null(""))
    nines = pa.py_buffer(data.tobytes().translate(_DIGITS_AS_NINES))
    shaped = pa.Array.from_buffers(text.type, len(text), [None, pa.py_buffer(offsets), nines])
    codes, distinct = encode(shaped)
    if pc.any(pc.match_substring_regex(distinct, _FULL_WIDTH.pattern)).as_py():
        return _scan_shapes(pc.utf8_normalize(text, "NFKC"), marks)
    spelt = distinct.to_pylist()
    if marks.dash_is_zero and any(dashes := [bool(_DASH.fullmatch(shape)) for shape in spelt]):
        return _scan_shapes(pc.if_else(spread(dashes, codes, False), "0", text), marks)
    shapes = [_judge(shape, marks.scaled) for shape in spelt]
    shapes = _with_magnitudes(shapes, spelt) if marks.scaled else shapes
    if marks.strip:
        read = spread([bool(shape.conventions) for shape in shapes], codes, False)
        bare = pc.if_else(read, text, pc.replace_substring_regex(text, ONE_NUMBER, r"\1"))
        if not bare.equals(text):
            return _scan_shapes(bare, marks)
        shapes = [shape._replace(unit="") for shape in shapes]
    zero = np.asarray(pc.is_in(text, _ZEROS))  # nothing is nothing in any unit
    unit = _main_unit(shapes, np.bincount(codes[~zero], minlength=len(shapes)))
    units = {unit, ""} if is_currency(unit) else {singular(unit)}
    fits = spread([bool(s.conventions) and singular(s.unit) in units for s in shapes], codes, False)
    words = [re.sub(rf"^{_CURRENCY}\s*", "", shape).casefold() for shape in spelt]
    absent = spread([not word or word in MISSING_WORDS for word in words], codes, False)
    codes = np.where(fits | zero, codes, -1)
    strays = np.flatnonzero((codes < 0) & ~absent)
    scan = Scan("number", partial(_convert, text, codes, shapes), strays, unit=unit)
    _weigh_marks(scan, text, codes, shapes)
    return scan


def _with_magnitudes(shapes: list[Spelling], spelt: list[str]) -> list[Spelling]:
    """Beside 950k, the m of 1.2m is millions, but not that of 800m. Alone, 12B is a flat."""
    scales, units = {abs(shape.factor) for shape in shapes}, {shape.unit for shape in shapes}
    if scales == {1, 1e9} and not any(shape.marks or shape.unit for shape in shapes):
        return [shape if shape.factor == 1 else Spelling() for shape in shapes]
    if not (1e3 in scales or units >= {"K", "M"}) or {"999m", "9999m"}.intersection(spelt):
        return shapes
    return [
        s._replace(unit="", factor=s.factor * times)
        if (times := _SCALES.get(s.unit.lower()))
        else s
        for s in shapes
    ]


def _main_unit(shapes: list[Spelling], counts: np.ndarray) -> str:
    totals: Counter[str] = Counter()
    for shape, count in zip(shapes, counts, strict=True):
        totals[shape.unit] += count * bool(shape.conventions)
    if any(map(is_currency, totals)):
        del totals[""]
    return max(+totals, key=totals.__getitem__, default="")


def _weigh_marks(scan: Scan, text: pa.Array, codes: np.ndarray, shapes: list[Spelling]) -> None:
    """Find the cells that prove a decimal mark, and one that leaves it open."""
    used = [shapes[code] for code in np.flatnonzero(np.bincount(codes + 1)[1:])]
    marks = {shape.marks for shape in used}
    scan.parsing["scaled"] = any(abs(shape.factor) > 1 for shape in used)
    scan.parsing["grouped"] = any(mark.startswith(".,") for mark in marks)
    if not scan.unit and marks == {""}:
        scan.codes = _are_codes(text.filter(codes >= 0), scan.read(None))
    only = {way: spread([s.conventions == (way,) for s in shapes], codes, False) for way in _BODY}
    scan.proofs = {way: cell for way, mask in only.items() if (cell := first_cell(text, mask))}
    two_ways = [len(s.conventions) == 2 and s.marks[:1] in (".", ",") for s in shapes]
    doubtful = spread(two_ways, codes, False)
    scan.doubt = first_cell(text, doubtful)
    if scan.doubt is None or scan.proofs:
        return
    in_doubt = pc.if_else(doubtful, text, "")
    if proof := first_cell(text, np.asarray(pc.match_substring_regex(in_doubt, r"^\D*0[.,]"))):
        scan.proofs["comma" if "," in proof.text else "point"] = proof
    elif "," not in "".join(marks):
        # A program writes 950.000 and 1.200, or 950 and 1.2. Only thousands give 950 and 1.200.
        thousands = "" in marks and pc.any(pc.match_substring_regex(in_doubt, r"0\D*$")).as_py()
        scan.usual = None if thousands else "point"


def _convert(
    text: pa.Array, codes: np.ndarray, shapes: list[Spelling], way: str | None
) -> np.ndarray:
    way, decimal = way or "point", "," if way == "comma" else "."
    values = np.full(len(text), np.nan)
    kinds = [s._replace(conventions=(), unit="") if way in s.conventions else None for s in shapes]
    for kind in filter(None, set(kinds)):
        chosen = spread([each == kind for each in kinds], codes, False)
        digits = text.filter(chosen)
        if kind.cut != (0, 0):
            digits = pc.utf8_slice_codeunits(digits, kind.cut[0], -kind.cut[1] or None)
        for mark in sorted(kind.marks, key=decimal.__eq__):
            digits = pc.replace_substring(digits, mark, "." if mark == decimal else "")
        with np.errstate(over="ignore"):
            numbers = np.asarray(digits.cast(pa.float64())) * kind.factor
            values[chosen] = numbers if abs(kind.factor) == 1 else numbers.round(6)
    return values
