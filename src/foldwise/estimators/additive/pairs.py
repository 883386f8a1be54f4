"""Choosing the pairs of columns whose surfaces explain most of what the curves leave."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from . import banded
from .columns import BinnedColumn
from .holdout import Holdout, gain_in_errors
from .newton import Fit
from .priors import PAIR
from .screening import score_pairs
from .terms import Resolution, Term, coarse_axis, surface_term

RESOLUTIONS = (
    Resolution(3, 9),
    Resolution(3, 9, by_value=1),  # a product of the two columns
    Resolution(8, 9, by_value=0.5),
    Resolution(24, 9, by_value=0.3),
    Resolution(32, 0.1),  # cells that have little to do with their neighbours, as in a calendar
)
MAX_COLUMNS = 48
MAX_LEVELS = 256
SHORTLIST = 2  # pairs that are fitted, for each one that is wanted
MIN_EVIDENCE = 0.0
MIN_LAYER_EVIDENCE = 2.0


@dataclass
class _Candidate:
    term: Term
    evidence: float
    is_fresh: bool = True


def add_pairs(fit: Fit, most: int, holdout: Holdout | None) -> bool:
    """Add surfaces until ``most`` pairs have one, and say whether any was worth adding.

    A pair that has a surface already can get another layer, such as fine detail on a broad shape.
    """
    columns = _pairable(fit)
    if len(columns) < 2:
        return False
    chosen = {term.columns for term in fit.terms if len(term.axes) == 2}
    residuals, curvatures = fit.derivatives()
    queue = _shortlist(fit, columns, chosen, SHORTLIST * (most - len(chosen)) + 2)
    before = len(fit.terms)
    while queue:
        queue.sort(key=lambda candidate: candidate.evidence)
        best = queue[-1]
        is_new = best.term.columns not in chosen
        if best.evidence < (MIN_EVIDENCE if is_new else MIN_LAYER_EVIDENCE) or (
            is_new and len(chosen) >= most
        ):
            queue.pop()
        elif not best.is_fresh:  # the surfaces taken since may have explained the same thing
            queue[-1] = _try_surface(best.term, residuals, curvatures)
        else:
            term = queue.pop().term
            if holdout and _fails_on(holdout, term, residuals, curvatures):
                continue
            residuals -= curvatures * term.scores()
            term.coefficients[:] = 0
            fit.terms.append(term)
            chosen.add(term.columns)
            for candidate in queue:
                candidate.is_fresh = False
    return len(fit.terms) > before


def _pairable(fit: Fit) -> list[BinnedColumn]:
    curves = [t for t in fit.terms if len(t.axes) == 1 and t.axes[0].size <= MAX_LEVELS]
    if len(curves) > MAX_COLUMNS:
        curves.sort(key=lambda term: -_spread(term.scores(), fit.weights))
    return [term.axes[0].column for term in curves[:MAX_COLUMNS]]


def _spread(scores: np.ndarray, weights: np.ndarray) -> float:
    centred = scores - np.average(scores, axis=1, weights=weights, keepdims=True)
    return float((centred**2 @ weights).sum())


def _shortlist(
    fit: Fit, columns: list[BinnedColumn], chosen: set[tuple[int, ...]], length: int
) -> list[_Candidate]:
    """The pairs that screen best and those already chosen, each at its best resolution."""
    pairs = np.array(list(combinations(range(len(columns)), 2)))
    ranked = pairs[np.argsort(-score_pairs(fit, columns, pairs).round(6), kind="stable")]
    axis = cache(lambda position, resolution: coarse_axis(columns[position], resolution))
    cautions = {term.columns: term.caution for term in fit.terms}
    derivatives, queue = fit.derivatives(), []
    for rank, pair in enumerate(ranked.tolist()):
        indices = tuple(sorted(columns[position].index for position in pair))
        if rank >= length and indices not in chosen:
            continue
        options = {}
        for resolution in RESOLUTIONS:
            first, second = (axis(position, resolution) for position in pair)
            key = first.prior.spreads.tobytes(), second.prior.spreads.tobytes()
            if key not in options:
                term = surface_term(first, second, fit.loss.outputs).place(fit.positions)
                term.caution = max(cautions[(index,)] for index in indices)
                options[key] = _try_surface(term, *derivatives)
        queue.append(max(options.values(), key=lambda option: round(option.evidence, 6)))
    return queue


def _try_surface(term: Term, residuals: np.ndarray, curvatures: np.ndarray) -> _Candidate:
    """Fit a surface and its variance to the residuals. The evidence is its log Bayes factor."""
    pull, gram = term.totals(residuals), term.gram(curvatures)
    penalty = term.penalty(
        term.prior.places, term.prior.factors / np.sqrt(term.prior.spreads)[:, None]
    )
    spread, best = np.log(term.prior.spreads).sum(), -np.inf
    for variance in 4 * len(gram) / (curvatures.sum() + 1e-9) * 5.0 ** np.arange(10):
        factors, solved = gram + penalty / variance, np.empty_like(pull)
        volume = banded.factorize(factors) + len(gram) * (spread + term.size * np.log(variance))
        banded.solve(factors, pull, solved, 0)
        evidence = (np.vdot(pull, solved) / term.caution - volume) / 2
        if not evidence > best:
            break
        best, term.coefficients, term.variances[PAIR] = evidence, solved, variance
    return _Candidate(term, best)


def _fails_on(holdout: Holdout, term: Term, residuals: np.ndarray, curvatures: np.ndarray) -> bool:
    """Whether the surface that the training side gives is harmful to the held rows."""
    train, held = holdout.train > 0, holdout.held > 0
    change = _try_surface(term.copy(), residuals * train, curvatures * train).term.scores()[:, held]
    residuals, curvatures, weights = residuals[:, held], curvatures[:, held], holdout.held[held]
    change -= np.average(change, axis=1, weights=weights, keepdims=True)
    gains = (residuals * change - curvatures * change**2 / 2).sum(axis=0) / weights
    return gain_in_errors(gains, weights) < -1
