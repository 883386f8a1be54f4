"""Smoothing more where a validation split shows that the rows are not independent.

The marginal likelihood takes every row as fresh evidence. Rows of one group or one period are
not, and a curve that tells the groups apart fits them well and predicts nothing.
"""

from typing import NamedTuple

import numpy as np

from .newton import Fit
from .priors import FIXED

POWERS = (0.5, 0.0)  # of the cautions, tried after the cautions in full
ROUNDS = 4


class Holdout(NamedTuple):
    """Each row's weight on the training side of the split, and on the held side."""

    train: np.ndarray
    held: np.ndarray

    def caution(self, cells: np.ndarray) -> float:
        """How many rows act as one, judged by how unevenly the split divides each cell's rows.

        It is 1 under a random split, and twice the size of a group for cells that hold whole
        groups: the noise that a fit sees lacks what it has absorbed of the groups' effects.
        """
        held, total = np.bincount(cells, self.held), np.bincount(cells, self.train + self.held)
        held, total = held[total > 0], total[total > 0]
        share, freedom = held.sum() / total.sum(), len(total) - 1
        statistic = float(((held - share * total) ** 2 / total).sum() / (share * (1 - share)))
        return (
            2 * statistic / freedom if statistic > freedom + 5 * np.sqrt(2 * freedom) + 5 else 1.0
        )


def relax_cautions(fit: Fit, held: np.ndarray) -> Fit:
    """Given a fully cautious fit to the training side, be as bold as the held rows allow."""

    def is_better(scores: np.ndarray, than: np.ndarray, caution: float) -> bool:
        gains = fit.loss.losses(than) - fit.loss.losses(scores)
        return gain_in_errors(gains, held) > np.sqrt(caution)  # held rows are no more independent

    trials = [fit]
    for power in POWERS:
        trials.append(trials[-1].copy())
        for term, wary in zip(trials[-1].terms, fit.terms, strict=True):
            term.variances[:FIXED] *= term.caution / wary.caution**power
            term.caution = wary.caution**power
        trials[-1].learn(ROUNDS)
    best, typical = fit, float(np.median([t.caution for t in fit.terms if t.caution > 1] or [1]))
    for trial in trials[1:]:
        if is_better(trial.scores, best.scores, typical):
            best = trial
    best = best.copy()
    # Columns differ: the month can deserve every wiggle where the date deserves none.
    for trial in trials:
        for number, term in enumerate(trial.terms):
            if term.caution != best.terms[number].caution:
                change = term.scores() - best.terms[number].scores()
                shift = np.average(change, axis=1, weights=fit.weights, keepdims=True)
                if is_better(best.scores + change - shift, best.scores, fit.terms[number].caution):
                    best.terms[number] = term
                    best.terms[0].coefficients -= shift
                    best.scores += change - shift
    return best


def gain_in_errors(gains: np.ndarray, weights: np.ndarray) -> float:
    """The mean of the rows' gains, in standard errors."""
    mean = np.average(gains, weights=weights)
    variance = np.average((gains - mean) ** 2, weights=weights) / weights.sum()
    return float(mean / np.sqrt(variance + 1e-300))
