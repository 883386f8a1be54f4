"""A term while it is being fitted: its grid, its rows' places on it, and its prior."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from . import banded, design, priors
from .columns import BinnedColumn
from .priors import CURVE_STRIDE, LEVEL, PARTS, RANK_SCALE, STEP, Contrasts

TAIL_FREEDOM = 3.0  # steps follow Student's t, so that a few can be large and the rest tiny


class Resolution(NamedTuple):
    """The knots of a surface's axis, the reach of its prior, and its leaning from rank to value."""

    knots: int
    reach: float
    by_value: float = 0.0


class TermAxis(NamedTuple):
    """A term's view of a column. ``nodes`` places each of the column's on its own ``size``."""

    column: BinnedColumn
    nodes: np.ndarray
    size: int
    prior: Contrasts

    @property
    def filled(self) -> int:
        """The number of nodes before the one for gaps."""
        return int(self.nodes[:-1].max(initial=-1)) + 1


def coarse_axis(column: BinnedColumn, resolution: Resolution) -> TermAxis:
    """An axis for a surface, which keeps some of a numeric column's knots."""
    knots, has_gaps = len(column.knots), bool(column.shares[-1])
    nodes = np.arange(knots + 1.0)
    if knots < 2 or (column.is_category and knots > 2):
        prior = priors.independent(knots + has_gaps, priors.PAIR)
    else:
        ranks, kept = column.ranks, np.arange(knots)
        if resolution.by_value:
            ranks = ranks + resolution.by_value * (
                0.5 + column.standard_values / RANK_SCALE - ranks
            )
        if knots > resolution.knots:
            wanted = np.linspace(ranks[0], ranks[-1], resolution.knots)
            kept = np.unique(np.rint(np.interp(wanted, ranks, kept) + 1e-4).astype(np.intp))
        nodes = np.append(np.interp(ranks, ranks[kept], np.arange(len(kept))), len(kept))
        prior = priors.walk_prior(ranks[kept], resolution.reach, has_gaps)
    return TermAxis(column, nodes, len(prior.places), prior)


class Term:
    """Coefficients on a grid, with a line for each output, and the variances of their prior.

    A ``caution`` of c learns the variances as if every c rows told no more than one.
    """

    def __init__(self, axes: list[TermAxis], strides: list[int], prior: Contrasts, outputs: int):
        self.axes, self.strides, self.prior = axes, strides, prior
        self.size = len(prior.places)
        self.coefficients = np.zeros((outputs, self.size))
        self.variances = np.ones(PARTS)
        self.stretches = np.ones(self.size)
        self.caution = 1.0

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(sorted(axis.column.index for axis in self.axes))

    def copy(self) -> Self:
        twin = copy(self)
        twin.coefficients, twin.variances = self.coefficients.copy(), self.variances.copy()
        return twin

    def place(self, positions: np.ndarray) -> Self:
        """Find rows on the grid, given a line of their positions for each column of the table."""
        rows = positions.shape[1]
        steps: list[int] = []
        cells, fractions = np.zeros(rows, np.uint32), np.zeros((len(self.axes), rows), np.float32)
        for axis, stride in zip(self.axes, self.strides, strict=True):
            line, shares = positions[axis.column.index], fractions[len(steps)]
            between = axis.filled < len(axis.column.knots) or (line != np.floor(line)).any()
            last = axis.size - 2 if between else axis.size - 1
            design.place_rows(line, axis.nodes, last, stride, cells, shares[: rows * between])
            steps += [stride] * int(between)
        self.design: tuple[Any, ...] = (cells, fractions[: len(steps)], *[*steps, 0, 0][:2])
        self.width = 1 + max(sum(steps), int(np.ptp(self.prior.places, axis=1).max()))
        return self

    def heights(self) -> np.ndarray:
        """The places of the coefficients that are the term's values, shaped by its axes."""
        places = np.zeros((), np.intp)
        for axis, stride in zip(self.axes, self.strides, strict=True):
            places = np.add.outer(places, stride * np.arange(axis.size))
        return places

    def scores(self) -> np.ndarray:
        scores = np.zeros((len(self.coefficients), len(self.design[0])))
        design.gather(*self.design, self.coefficients, 0, scores)
        return scores

    def totals(self, rows: np.ndarray) -> np.ndarray:
        """Share each line of the rows' values among the coefficients."""
        totals = np.zeros((len(rows), self.size))
        design.scatter(*self.design, rows, 0, totals)
        return totals

    def gram(self, curvatures: np.ndarray) -> np.ndarray:
        bands = np.zeros((len(curvatures), self.size, self.width))
        design.add_gram(*self.design, curvatures, bands)
        return bands

    def root(self) -> np.ndarray:
        """The prior's factors, scaled so that each contrast has a variance of 1."""
        return self.prior.factors / np.sqrt(self._contrast_variances())[:, None]

    def penalty(self, places: np.ndarray, factors: np.ndarray) -> np.ndarray:
        band = np.zeros((self.size, self.width))
        banded.add_contrasts(band, places, factors)
        return band

    def weigh_parts(self, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each part's sum of squares and degrees of freedom, given the factorised Hessian.

        The steps' own stretches are updated from the same numbers.
        """
        places, by, spreads, parts = self.prior
        contrasts = np.einsum("krw,rw->kr", self.coefficients[:, places], by)
        squares = np.einsum("kr,kr->r", contrasts, contrasts) / spreads / self.caution
        unexplained = banded.contrast_variances(factors, places, by) / self._contrast_variances()
        freedom = np.maximum(len(factors) - unexplained, 0)
        if parts[0] == LEVEL:
            freedom *= 1 - self.axes[0].column.shares  # the levels' mean is the intercept's
        totals = np.bincount(parts, squares / self.stretches, PARTS)
        stretches = (TAIL_FREEDOM + squares / self.variances[parts]) / (TAIL_FREEDOM + freedom)
        self.stretches = np.where(parts == STEP, stretches, 1)
        return totals, np.bincount(parts, freedom, PARTS)

    def _contrast_variances(self) -> np.ndarray:
        return self.prior.spreads * self.variances[self.prior.parts] * self.stretches


def constant_term(outputs: int) -> Term:
    term = Term([], [], priors.independent(1, priors.FIXED), outputs)
    term.variances[:] = 1e4
    return term


def curve_term(column: BinnedColumn, outputs: int) -> Term:
    nodes = np.arange(len(column.knots) + 1.0)
    if column.is_category or len(column.knots) < 2:
        prior, stride = priors.independent(len(nodes), LEVEL), 1
    else:
        prior, stride = priors.curve_prior(column), CURVE_STRIDE
    return Term([TermAxis(column, nodes, len(nodes), prior)], [stride], prior, outputs)


def surface_term(first: TermAxis, second: TermAxis, outputs: int) -> Term:
    """The inner axis sets the width of the band, unless the outer one's nodes are unrelated."""
    outer, inner = sorted((first, second), key=lambda a: (a.prior.factors[:, 1].any(), -a.size))
    prior = priors.product_prior(outer.prior, inner.prior)
    return Term([outer, inner], [inner.size, 1], prior, outputs)
