"""Reading the ``monotone`` parameter."""

from numbers import Integral
from typing import Any

from foldwise.core.errors import FoldwiseError, suggest
from foldwise.estimators.trees.encoding import Categories

_DIRECTIONS = {1: 1, "increasing": 1, -1: -1, "decreasing": -1, 0: 0}


def monotone_directions(
    monotone: dict[Any, Any], names: list[str], categories: Categories
) -> list[int]:
    """Give each column 1, -1 or 0, from a mapping of columns' names or positions."""
    directions = [0] * len(categories)
    for column, word in monotone.items():
        if column in names:
            position = names.index(column)
        elif isinstance(column, Integral) and 0 <= int(column) < len(categories):
            position = int(column)
        else:
            known = names or [str(at) for at in range(len(categories))]
            raise FoldwiseError(f"monotone: no column is {column!r}. {suggest(str(column), known)}")
        if not isinstance(word, str | Integral) or word not in _DIRECTIONS:
            raise FoldwiseError(
                f"monotone: {column!r} is {word!r}. Use 1, -1, 'increasing' or 'decreasing'."
            )
        if _DIRECTIONS[word] and categories[position] is not None:
            raise FoldwiseError(
                f"monotone: {column!r} holds categories, which have no order. Leave it out."
            )
        directions[position] = _DIRECTIONS[word]
    return directions
