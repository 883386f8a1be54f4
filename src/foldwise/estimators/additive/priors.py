"""What curves and surfaces are expected to look like, as independent normal contrasts."""

from typing import NamedTuple

import numpy as np

from .columns import BinnedColumn

# The parts of a term. Each part's variance is learned from the rows, except that of FIXED.
LINE, RANK_LINE, BEND, RANK_BEND, STEP, SPIKE, GAP, LEVEL, PAIR, FIXED = range(10)
PARTS = FIXED + 1
CURVE_STRIDE = 4  # a knot holds its height, the trend's height, and the trend's two slopes
RANK_SCALE = 12**0.5  # gives ranks a variance of 1
SPIKE_SPREAD = 0.01
MIDDLE_SPREAD = 0.1  # a surface is small along its middle, where the curves do the work


class Contrasts(NamedTuple):
    """Contrast r is the sum of ``factors[r]`` times the coefficients at ``places[r]``.

    Its variance is ``spreads[r]`` times that of the part ``parts[r]``. There are as many contrasts
    as coefficients, and the determinant of their matrix is 1 or -1.
    """

    places: np.ndarray
    factors: np.ndarray
    spreads: np.ndarray
    parts: np.ndarray


def independent(size: int, part: int) -> Contrasts:
    """Unrelated coefficients, such as those of a category's levels."""
    places = np.repeat(np.arange(size), 4).reshape(size, 4)
    factors = np.zeros((size, 4))
    factors[:, 0] = 1
    return Contrasts(places, factors, np.ones(size), np.full(size, part))


def curve_prior(column: BinnedColumn) -> Contrasts:
    """A straight line in the values and one in their ranks, each free to bend, plus steps.

    A single knot may also spike away from that trend, as a zero or a holiday does.
    """
    knots, ranks = len(column.knots), column.ranks
    places, factors, spreads, parts = prior = independent(CURVE_STRIDE * knots + 1, FIXED)
    heights = CURVE_STRIDE * np.arange(knots)
    places[heights, 1], factors[heights, 1] = heights + 1, -1
    spreads[heights], parts[heights] = SPIKE_SPREAD, SPIKE

    # The trend starts at the middle knot, and every other knot holds one interval's change.
    trends, middle = heights + 1, min(_middle(ranks), knots - 2)
    rows, lower = np.delete(trends, middle), trends[:-1, None]
    by_rank, by_value = np.diff(ranks), np.diff(column.standard_values)
    places[rows], factors[rows] = lower + np.array([0, 1, 2, CURVE_STRIDE]), (-1, 0, 0, 1)
    factors[rows, 1], factors[rows, 2] = -by_value, -RANK_SCALE * by_rank
    spreads[rows], parts[rows] = by_rank, STEP
    for slope, line, bend in ((1, LINE, BEND), (2, RANK_LINE, RANK_BEND)):
        places[rows + slope] = lower + slope + np.array([0, CURVE_STRIDE, 0, 0])
        factors[rows + slope] = -1, 1, 0, 0
        spreads[rows + slope], parts[rows + slope] = by_rank, bend
        parts[trends[middle] + slope] = line
    if column.shares[-1]:
        parts[[trends[middle], -1]] = GAP
    return prior


def walk_prior(ranks: np.ndarray, reach: float, has_gaps: bool) -> Contrasts:
    """One axis of a surface: a random walk out from the middle, which forgets over ``reach``."""
    places, factors, spreads, _ = prior = independent(len(ranks) + has_gaps, PAIR)
    middle = min(_middle(ranks), len(ranks) - 1)
    rows = np.delete(np.arange(len(ranks)), middle)
    kept = np.exp(-np.diff(ranks) / reach)
    places[rows, 1], factors[rows, 1] = rows + np.sign(middle - rows), -kept
    spreads[rows] = (1 - kept**2 + 1e-6) / (1 - np.exp(-0.5 / reach))
    spreads[middle] = MIDDLE_SPREAD if reach > 1 else 1
    return prior


def product_prior(outer: Contrasts, inner: Contrasts) -> Contrasts:
    """The prior of a surface, whose contrasts are all the products of those of its two axes."""
    places = outer.places[:, None, :2, None] * len(inner.places) + inner.places[None, :, None, :2]
    factors = outer.factors[:, None, :2, None] * inner.factors[None, :, None, :2]
    spreads = np.outer(outer.spreads, inner.spreads).ravel()
    parts = np.full(len(spreads), PAIR)
    return Contrasts(places.reshape(-1, 4), factors.reshape(-1, 4), spreads, parts)


def _middle(ranks: np.ndarray) -> int:
    return int(np.searchsorted(ranks, 0.5 - 1e-7))
