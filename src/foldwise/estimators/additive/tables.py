"""The stored form of a fitted model: look-up tables that average zero, made from a fit's terms."""

from typing import TypedDict

import numpy as np

from .newton import Fit
from .terms import Term, TermAxis

SWEEPS = 20


class Layer(TypedDict):
    """Scores on a grid, with a last dimension for outputs.

    For each axis, ``nodes`` gives the position on it of each knot of the column, and of a gap.
    """

    nodes: list[np.ndarray]
    scores: np.ndarray


class TermTable(TypedDict):
    """A term is the sum of its layers. Its importance is its mean absolute score in training."""

    columns: list[int]
    layers: list[Layer]
    importance: float


def tabulate(fit: Fit, unit: float) -> tuple[np.ndarray, list[TermTable]]:
    """Return the intercept and the terms, most important first, with scores times ``unit``.

    What a surface says of one column alone moves to that column's curve, and each curve's mean
    moves to the intercept. No row's score changes, and a score of zero then means "average".
    """
    terms = [term.copy() for term in fit.terms]
    if fit.loss.outputs > 1:
        for term in terms:
            term.coefficients -= term.coefficients.mean(axis=0)
    curves = {term.columns[0]: term for term in terms if len(term.axes) == 1}
    for term in terms:
        if len(term.axes) == 2:
            _purify(term, curves, fit.weights)
    intercept = terms[0].coefficients[:, 0]
    for curve in curves.values():
        mean = curve.coefficients[:, curve.heights()] @ curve.axes[0].column.shares
        curve.coefficients -= mean[:, None]
        intercept += mean
    layers: dict[tuple[int, ...], list[Term]] = {}
    for term in terms[1:]:
        layers.setdefault(term.columns, []).append(term)
    tables = []
    for columns, group in layers.items():
        sizes = np.abs(np.sum([term.scores() for term in group], axis=0)).mean(axis=0)
        importance = unit * float(np.average(sizes, weights=fit.weights))
        stored = [_layer(term, unit) for term in group]
        tables.append(TermTable(columns=list(columns), layers=stored, importance=importance))
    return unit * intercept, sorted(tables, key=lambda table: -table["importance"])


def _purify(surface: Term, curves: dict[int, Term], weights: np.ndarray) -> None:
    places = surface.heights()
    mass = surface.totals(weights[None])[0, places]
    if any(axis.column.direction for axis in surface.axes):
        mass = np.outer(mass.sum(axis=1), mass.sum(axis=0))  # equal mixes of slices stay monotone
    heights = surface.coefficients[:, places]
    moved = [np.zeros((len(heights), axis.size)) for axis in surface.axes]
    for _ in range(SWEEPS):
        for own, across in ((0, 1), (1, 0)):
            means = (heights * mass).sum(axis=1 + across) / (mass.sum(axis=across) + 1e-300)
            heights -= np.expand_dims(means, 1 + across)
            moved[own] += means
    surface.coefficients[:, places] = heights
    for axis, means in zip(surface.axes, moved, strict=True):
        curve = curves[axis.column.index]
        on_knots = [np.interp(axis.nodes, np.arange(axis.size), line) for line in means]
        curve.coefficients[:, curve.heights()] += on_knots


def _layer(term: Term, unit: float) -> Layer:
    """Put the axes in the order of the columns, each with a node for gaps."""
    scores = unit * np.moveaxis(term.coefficients[:, term.heights()], 0, -1)
    scores = np.pad(scores, [*((0, axis.filled + 1 - axis.size) for axis in term.axes), (0, 0)])
    for number, axis in enumerate(term.axes):
        np.moveaxis(scores, number, 0)[_unseen(axis)] = 0
    order = np.argsort([axis.column.index for axis in term.axes])
    scores = np.ascontiguousarray(scores.transpose(*order, -1))
    return Layer(nodes=[term.axes[number].nodes for number in order], scores=scores)


def _unseen(axis: TermAxis) -> np.ndarray:
    """The nodes of levels, and of gaps, that no training row had."""
    unseen = axis.column.shares == 0
    unseen[:-1] &= axis.column.is_category
    return axis.nodes[unseen].astype(np.intp)
