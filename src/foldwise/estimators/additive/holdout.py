"""Smoothing more where held-out rows show that the training rows are not independent.

The marginal likelihood takes every row as fresh evidence. Rows of one group or one period are
not, and a curve that tells the groups apart fits them well and predicts nothing.
"""

import numpy as np

from .newton import Fit
from .priors import FIXED

CAUTIONS = (4, 16, 64, 256, 1024)
ROUNDS = 3
CLEAR = 1.5


def gain_in_errors(gains: np.ndarray, weights: np.ndarray) -> float:
    """The mean of the rows' gains, in standard errors."""
    mean = np.average(gains, weights=weights)
    variance = np.average((gains - mean) ** 2, weights=weights) / weights.sum()
    return float(mean / np.sqrt(variance + 1e-300))


def choose_cautions(fit: Fit, held: np.ndarray, weights: np.ndarray) -> Fit:
    """Go on from a fit in which the ``held`` rows have no weight, to one that suits them."""
    loss, weights = fit.loss.take(held), weights[held]

    def losses(scores: np.ndarray) -> np.ndarray:
        return loss.losses(scores[:, held])

    best = trial = fit
    for caution in CAUTIONS:
        trial = trial.copy()
        for term in trial.terms[1:]:
            term.variances[:FIXED] *= term.caution / caution
            term.caution = caution
        trial.learn(ROUNDS)
        gain = gain_in_errors(losses(best.scores) - losses(trial.scores), weights)
        if gain > (CLEAR if best is fit else 0):
            best = trial
        elif gain < -1:
            break
    if best is fit:
        return fit
    # A column that varies within the groups needs no caution: give it back its bolder curve.
    for number, bold in enumerate(fit.terms[1:], 1):
        change = bold.scores() - best.terms[number].scores()
        shift = np.average(change, axis=1, weights=fit.weights, keepdims=True)
        if weights @ (losses(best.scores) - losses(best.scores + change - shift)) > 0:
            best.terms[number] = bold
            best.terms[0].coefficients -= shift
            best.scores += change - shift
    return best
