"""A column's knots, and where its cells lie among them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.estimators.compiled import compiled

TAIL_KNOTS = 10  # spread over the distinct values, which quantiles pass over if ties are many


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    """A training column. Its nodes are its knots or levels, and then one for gaps.

    ``shares`` holds each node's share of the rows' weight. ``direction`` is 1 or -1 for a column
    that is held monotone.
    """

    index: int
    knots: np.ndarray
    is_category: bool
    shares: np.ndarray
    direction: int

    @cached_property
    def ranks(self) -> np.ndarray:
        """The share of filled cells below each knot, counting half of its own."""
        shares = self._filled_shares()
        return np.cumsum(shares) - shares / 2

    @cached_property
    def standard_values(self) -> np.ndarray:
        """The knots, scaled so that the column has a mean of 0 and a variance of 1."""
        shares, values = self._filled_shares(), self.knots / np.abs(self.knots).max()
        values = values - values[0]
        values -= shares @ values
        return values / np.sqrt(shares @ values**2)

    def _filled_shares(self) -> np.ndarray:
        shares = self.shares[:-1] + 1e-9  # no two ranks may round to the same number
        return shares / shares.sum()


def place_knots(cells: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """Every distinct value if there are few, or else quantiles and some values in the tails."""
    order = np.argsort(cells)[: len(cells) - np.count_nonzero(np.isnan(cells))]
    values = cells[order]
    distinct = np.concatenate([values[:1], values[1:][values[1:] > values[:-1]]])
    if len(distinct) <= most:
        return distinct
    below = np.cumsum(weights[order])
    quantiles = values[np.searchsorted(below, np.arange(1, most) * (below[-1] / most * (1 - 1e-9)))]
    spread = distinct[np.linspace(0, len(distinct) - 1, TAIL_KNOTS).astype(np.intp)]
    return np.unique(np.concatenate([quantiles, spread]))


def node_shares(positions: np.ndarray, weights: np.ndarray, nodes: int) -> np.ndarray:
    """Share each row's weight between the nodes on either side of it."""
    below = positions.astype(np.intp)
    upper = weights * (positions - below)
    shares = np.bincount(below, weights - upper, nodes)
    shares[1:] += np.bincount(below, upper, nodes)[:-1]
    return shares / shares.sum()


@compiled(error_model="numpy")
def locate(cells: np.ndarray, knots: np.ndarray, out: np.ndarray) -> None:
    """Write each cell's position among the knots, held within them. A gap's is ``len(knots)``."""
    last, one = len(knots) - 1, np.uint64(1)
    for i in range(len(cells)):
        value = cells[i]
        if np.isnan(value) or last < 0:
            out[i] = last + 1
        elif value >= knots[last]:
            out[i] = last
        elif value <= knots[0]:
            out[i] = 0
        else:
            low, span = np.uint64(0), np.uint64(last)
            while span > one:  # bisection without a branch to mispredict
                half = span >> one
                low += half * np.uint64(knots[low + half] <= value)
                span -= half
            base = knots[low] / 2  # halves, since a difference of huge numbers can overflow
            fraction = (value / 2 - base) / (knots[low + one] / 2 - base)
            out[i] = low + (fraction if fraction > 0 else 0.0)
