"""How numbers and lists are written, alike in sentences, tables and figures."""

import math
from collections.abc import Sequence

ABSENT = "–"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float | None, digits: int = 4, largest: float = 1e7) -> str:
    """Round to significant digits, but keep a whole part of ordinary length in full."""
    if value is None or math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value < 0:
        return "−" + number(-value, digits, largest)
    if 1000 <= value < largest:
        whole = len(str(int(value)))
        return f"{float(f'{value:.{max(digits, whole)}g}'):,.15g}"
    if value == 0 or 1e-4 <= value < 1000:
        return f"{float(f'{abs(value):.{digits}g}'):.15g}"
    return scientific(value, digits)


def scientific(value: float, digits: int = 4) -> str:
    if value <= 0:
        return "−" + scientific(-value, digits) if value else "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPT)
    return power if float(mantissa) == 1 else f"{float(mantissa):.15g}×{power}"


def measured(value: float | None, digits: int = 4) -> str:
    """A number with its trailing zeros, so that scores side by side are equally long."""
    text = number(value, digits)
    if value is None or not 1e-4 <= abs(value) < 10 ** min(digits - 1, 3):
        return text
    return f"{value:#.{digits}g}".rstrip(".").replace("-", "−")


def rounded(value: float, digits: int = 3) -> str:
    """For a sentence: 20,700 rather than 20,693 or 2.07e+04."""
    return number(float(f"{value:.{digits}g}"), digits, largest=1e15)


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is only nearly so."""
    if 0 < share < 0.00005:
        return "under 0.01%"
    if 0.99995 <= share < 1:
        return "over 99.99%"
    digits = 0 if 0.095 <= abs(share) <= 0.99 or abs(share) >= 1 or share == 0 else 1
    digits += 0 < abs(share) < 0.00095 or 0.999 < abs(share) < 1
    return f"{share * 100:,.{digits}f}%".replace("-", "−")


def joined(items: Sequence[str], most: int = 6) -> str:
    shown = [*items[:most], *[f"{len(items) - most:,} more"] * (len(items) > most)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
