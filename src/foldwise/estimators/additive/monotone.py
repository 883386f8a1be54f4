"""Holding the score monotone in a column, by holding every term of that column monotone."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from foldwise.core.errors import FoldwiseError

from .terms import Term

_DIRECTIONS = {1: 1, "increasing": 1, -1: -1, "decreasing": -1, 0: 0}


def read_directions(
    monotonic_cst: Any, names: Sequence[Any], categories: Sequence[Any]
) -> list[int]:
    """Give each column 1, -1 or 0. A key that is no column's name may be its position."""
    directions = [0] * len(names)
    listed = () if monotonic_cst is None else monotonic_cst
    given = listed if isinstance(listed, Mapping) else dict(enumerate(listed))
    for key, word in given.items():
        if key in names:
            column = names.index(key)
        elif isinstance(key, Integral) and 0 <= int(key) < len(names):
            column = int(key)
        else:
            known = ", ".join(map(repr, names[:20])) + ", ..." * (len(names) > 20)
            raise FoldwiseError(
                f"monotonic_cst names {key!r}, which is no column. Use any of {known}."
            )
        if not np.isscalar(word) or word not in _DIRECTIONS:
            raise FoldwiseError(
                f"monotonic_cst gives {key!r} the direction {word!r}. "
                "Use 1 or 'increasing', or -1 or 'decreasing'."
            )
        directions[column] = _DIRECTIONS[word]
        if directions[column] and categories[column] is not None:
            raise FoldwiseError(
                f"monotonic_cst names {key!r}, which is a category and has no order. "
                "Give it as numbers, or leave it out of monotonic_cst."
            )
    return directions


def _ordered_places(term: Term) -> list[np.ndarray]:
    """For each monotone axis, the places of heights that must not fall along the first index."""
    return [
        np.moveaxis(term.heights(), number, 0)[: axis.filled][:: axis.column.direction]
        for number, axis in enumerate(term.axes)
        if axis.column.direction
    ]


def violations(term: Term) -> tuple[np.ndarray, np.ndarray]:
    """The places and factors of the differences between neighbours that go the wrong way."""
    found = [np.empty((0, 4), np.intp)]
    for places in _ordered_places(term):
        lower, upper = places[:-1].ravel(), places[1:].ravel()
        wrong = term.coefficients[0, upper] < term.coefficients[0, lower]
        found.append(np.column_stack([lower, upper, upper, upper])[wrong])
    places = np.concatenate(found)
    return places, np.tile([-1.0, 1, 0, 0], (len(places), 1))


def remove_violations(term: Term) -> None:
    """Level what little a penalty has left. Doing so along one axis keeps the other in order."""
    for places in _ordered_places(term):
        heights = term.coefficients[0, places]
        from_below = np.maximum.accumulate(heights)
        from_above = np.minimum.accumulate(heights[::-1])[::-1]
        term.coefficients[0, places] = (from_below + from_above) / 2
