"""Read numbers as people write them: 1,234.5 or 1.234,5, with signs, currencies and units.

A column has few shapes (its cells with every digit as 9), however many cells it has. So Python
judges each shape once, and Arrow converts the cells.
"""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.io.cells import (
    ALWAYS_MISSING,
    MISSING_WORDS,
    TEXT,
    as_text,
    blank_out,
    encode,
    first,
    is_stored_number,
    spread,
    text_bytes,
)
from foldwise.io.scan import Cell, Scan

_GAPS = " \xa0\u2009\u202f'’"
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|元|zł|kr\.?)"
_SHAPE = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s*(?:(?P<currency>{_CURRENCY})\s*)?(?P<inner>[-−(])?"
    rf"(?P<body>(?:9|[.,]9)(?:[9.,]|[{_GAPS}]9)*(?:[eE][-+]?9+)?|(?i:inf|infinity))"
    rf"(?P<minus>-)?\s*(?P<unit>{_CURRENCY}|[%％‰]|°[CF]?|(?<=\s)[^\W\d]\S{{0,7}}"
    r"|(?:[kmcµ]?[gm]|m[lL²2]|lbs?|km/h))?(?P<close>\))?"
)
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


class Shape(NamedTuple):
    """``cut`` counts the characters before and after the digits; ``marks`` are those among them."""

    conventions: tuple[str, ...] = ()
    marks: str = ""
    cut: tuple[int, int] = (0, 0)
    negative: bool = False
    unit: str = ""


@lru_cache(maxsize=4096)
def _judge(shape: str) -> Shape:
    found = _SHAPE.fullmatch(shape)
    if not found or shape.count("(") != shape.count(")"):
        return Shape()
    signs = [found[part] for part in ("open", "sign", "inner", "minus") if found[part]]
    if len(signs) > 1:
        return Shape()
    body = found["body"]
    return Shape(
        conventions=tuple(name for name, pattern in _BODY.items() if pattern.fullmatch(body)),
        marks="".join(mark for mark in ".," + _GAPS if mark in body),
        cut=(found.start("body"), len(shape) - found.end("body")),
        negative=signs not in ([], ["+"]),
        unit=unicodedata.normalize("NFKC", found["currency"] or found["unit"] or ""),
    )


def is_number(cell: str) -> bool:
    if _FULL_WIDTH.search(cell):
        cell = unicodedata.normalize("NFKC", cell)
    return bool(_judge(cell.encode().translate(_DIGITS_AS_NINES).decode()).conventions)


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def scan_numbers(cells: pa.Array, missing: Collection[str] = ()) -> Scan:
    """Try a column as numbers. ``missing`` lists the user's own marks for a missing cell."""
    if is_stored_number(cells):
        scan = _known(cells.to_numpy(zero_copy_only=False).astype(np.float64, copy=False))
    else:
        text = as_text(cells)
        scan = _scan_plain(text) or _scan_shapes(blank_out(text, [*ALWAYS_MISSING, *missing]))
    if marks := [float(mark) for mark in missing if re.fullmatch(r"-?\d+(\.\d+)?", mark)]:
        read = scan.read
        scan.read = lambda convention: np.where(np.isin(v := read(convention), marks), np.nan, v)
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


def _scan_shapes(text: pa.Array) -> Scan:
    codes, spellings = _shapes(text)
    if any(_FULL_WIDTH.search(spelling) for spelling in spellings):
        text = pc.utf8_normalize(text, "NFKC")
        codes, spellings = _shapes(text)
    shapes = [_judge(spelling) for spelling in spellings]
    counts = np.bincount(codes, minlength=len(shapes))
    unit = _main_unit(shapes, counts)
    units = {unit, ""} if is_currency(unit) else {unit}
    shapes = [shape if shape.unit in units else Shape() for shape in shapes]
    stray = [
        not shape.conventions and spelling != "" and not _is_missing(spelling)
        for shape, spelling in zip(shapes, spellings, strict=True)
    ]
    scan = Scan("number", partial(_convert, text, codes, shapes), unit=unit)
    scan.strays = np.flatnonzero(spread(stray, codes, False))
    _weigh_marks(scan, text, codes, shapes)
    if not unit and not any(shape.marks for shape in shapes):
        digits = text.filter(spread([bool(shape.conventions) for shape in shapes], codes, False))
        scan.codes = _are_codes(digits, scan.read(None))
    return scan


def _is_missing(spelling: str) -> bool:
    """Accountants' sheets put the currency before their dash."""
    return re.sub(rf"^{_CURRENCY}\s*", "", spelling).casefold() in MISSING_WORDS


def _main_unit(shapes: list[Shape], counts: np.ndarray) -> str:
    totals: dict[str, int] = {}
    for shape, count in zip(shapes, counts, strict=True):
        if shape.conventions:
            totals[shape.unit] = totals.get(shape.unit, 0) + count
    if any(map(is_currency, totals)):
        totals.pop("", None)
    return max(totals, key=totals.__getitem__, default="")


def _weigh_marks(scan: Scan, text: pa.Array, codes: np.ndarray, shapes: list[Shape]) -> None:
    """Find the cells that prove a decimal mark, and one that leaves it open."""

    def cell(mask: np.ndarray) -> Cell | None:
        position = first(mask)
        return None if position is None else Cell(position, text[position].as_py())

    def matching(pattern: str) -> np.ndarray:
        found = pc.match_substring_regex(text, pattern)
        return found.fill_null(False).to_numpy(zero_copy_only=False)

    for convention in _BODY:
        if proof := cell(spread([s.conventions == (convention,) for s in shapes], codes, False)):
            scan.proofs[convention] = proof
    two_ways = [len(s.conventions) == 2 and s.marks[:1] in (".", ",") for s in shapes]
    doubtful = spread(two_ways, codes, False)
    scan.doubt = cell(doubtful)
    scan.grouped = any("." in shape.marks and "," in shape.marks for shape in shapes)
    if scan.doubt is None or scan.proofs:
        return
    if proof := cell(doubtful & matching(r"^\D*0[.,]")):
        scan.proofs["comma" if "," in proof.text else "point"] = proof
    elif not any("," in shape.marks for shape in shapes):
        # A program writes 950.000 and 1.200, or 950 and 1.2. Only thousands give 950 and 1.200.
        bare = any(shape.conventions and not shape.marks for shape in shapes)
        if not (bare and (doubtful & matching(r"0\D*$")).any()):
            scan.usual = "point"


def _convert(
    text: pa.Array, codes: np.ndarray, shapes: list[Shape], convention: str | None
) -> np.ndarray:
    convention = convention or "point"
    decimal = "," if convention == "comma" else "."
    values = np.full(len(text), np.nan)
    readable = [shape for shape in shapes if convention in shape.conventions]
    separators = {mark for shape in readable for mark in shape.marks} - {decimal}
    for cut in {shape.cut for shape in readable}:
        chosen = spread(
            [s.cut == cut and convention in s.conventions for s in shapes], codes, False
        )
        digits = text.filter(chosen)
        if cut != (0, 0):
            digits = pc.utf8_slice_codeunits(digits, cut[0], -cut[1] or None)
        for mark in separators:
            digits = pc.replace_substring(digits, mark, "")
        values[chosen] = _floats(
            pc.replace_substring(digits, ",", ".") if decimal == "," else digits
        )
    values[spread([shape.negative for shape in shapes], codes, False)] *= -1
    return values
