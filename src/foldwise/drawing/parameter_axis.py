"""An axis for a parameter whose values may mix numbers, words and no limit at all."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.core.formatting import number
from foldwise.drawing.fonts import shorten, width


class ParameterAxis:
    """Places a parameter's values on an axis.

    Numbers lie on a linear or a log scale, whichever spaces them more evenly. Values with no place
    on it stand apart: zero to the left of a log scale, and words or no limit to the right.
    ``spell`` writes a value that is no number.
    """

    def __init__(self, values: list[Any], spell: Callable[[Any], str] = str):
        numbers = sorted({value for value in values if is_number(value)})
        positive = [value for value in numbers if value > 0]
        self.logarithmic = (
            len(positive) > 1
            and numbers[0] >= 0
            and positive[-1] >= 16 * positive[0]
            and _unevenness(np.log(positive)) <= _unevenness(np.array(positive))
        )
        scaled = positive if self.logarithmic else numbers
        self._places = {identity(v): math.log10(v) if self.logarithmic else v for v in scaled}
        self._labels = {identity(value): _label(value, spell) for value in values}
        low, high = (f(self._places.values(), default=0) for f in (min, max))
        step = (high - low) / min(max(len(scaled) - 1, 1), 6) or 1
        if len(scaled) < len(numbers):
            self._places[identity(0)] = low - step
        self._ordered = set(self._places) | {identity(None), identity(math.inf)}
        rest = [key for key in self._labels if key not in self._places]
        self.apart = len(rest)
        for count, key in enumerate(sorted(rest, key=lambda key: key not in self._ordered), 1):
            self._places[key] = high + count * step

    def place(self, value: Any) -> float:
        return self._places[identity(value)]

    def joins(self, value: Any) -> bool:
        """Whether a line may run to this value from its neighbour."""
        return identity(value) in self._ordered

    def ticks(self, room: float) -> tuple[list[float], list[str]]:
        """Label every word, and as many of the numbers as have room."""
        places = sorted(self._places.items(), key=lambda item: item[1])
        scale = room / (places[-1][1] - places[0][1] or 1)
        split = len(places) - self.apart
        numbers, words = places[:split], places[split:]
        for stride in range(1, len(places) + 1):
            kept = self._roomy(numbers[::stride], scale)
            if len(kept) == len(numbers[::stride]) <= 12 or not self._even(numbers):
                break
        chosen = kept + words
        return [place for _, place in chosen], [self._labels[key] for key, _ in chosen]

    def _roomy(self, ticks: list[tuple[str, float]], scale: float) -> list[tuple[str, float]]:
        gap = max((width(self._labels[key]) for key, _ in ticks), default=0) + 6
        kept = ticks[:1]
        for key, place in ticks[1:]:
            if (place - kept[-1][1]) * scale >= gap:
                kept.append((key, place))
        return kept

    @staticmethod
    def _even(ticks: list[tuple[str, float]]) -> bool:
        return len(ticks) > 2 and _unevenness(np.array([place for _, place in ticks])) < 0.05


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def identity(value: Any) -> str:
    """Values may be lists, and 1 is 1.0 but not True."""
    return repr(float(value)) if is_number(value) else repr(value)


def _label(value: Any, spell: Callable[[Any], str]) -> str:
    return number(value, 3) if is_number(value) else shorten(spell(value), 90)


def _unevenness(ordered: np.ndarray) -> float:
    gaps = np.diff(ordered)
    return float(gaps.std() / gaps.mean())
