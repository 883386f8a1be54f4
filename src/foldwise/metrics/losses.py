"""Scores that are a mean of one loss a row, or follow from one."""

import numpy as np

from foldwise.metrics.inputs import Score, ScoringInput

# A tree's leaf may predict exactly zero; one such row should cost much, but not infinity.
SMALLEST_PROBABILITY = float(np.finfo(float).eps)
SMALLEST_COUNT = 1e-6


def mean_of(values: np.ndarray, given: ScoringInput) -> Score:
    mean = float(given.shares @ values)
    return Score(mean, lambda: given.shares * (values - mean))


def squared_errors(given: ScoringInput) -> np.ndarray:
    return np.square(given.y - given.prediction.values)


def absolute_errors(given: ScoringInput) -> np.ndarray:
    return np.abs(given.y - given.prediction.values)


def poisson_deviances(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    mean = np.maximum(predicted, SMALLEST_COUNT)
    return 2 * (y * np.log(np.where(y > 0, y, 1) / mean) - y + mean)


def deviances(given: ScoringInput) -> np.ndarray:
    return poisson_deviances(given.y, given.prediction.values)


def truth_probabilities(given: ScoringInput) -> np.ndarray:
    probabilities = given.prediction.probabilities
    if probabilities is None:
        return np.full(len(given.y), np.nan)
    return probabilities[np.arange(len(given.y)), given.y]


def log_losses(given: ScoringInput) -> np.ndarray:
    return -np.log(np.maximum(truth_probabilities(given), SMALLEST_PROBABILITY))


def brier_losses(given: ScoringInput) -> np.ndarray:
    """Summed over the classes; for two, the usual squared error of one probability."""
    probabilities, missed = given.prediction.probabilities, 1 - truth_probabilities(given)
    if probabilities is None or probabilities.shape[1] == 2:
        return np.square(missed)
    return np.einsum("ij,ij->i", probabilities, probabilities) + 2 * missed - 1


def root_of_mean(values: np.ndarray, given: ScoringInput) -> Score:
    mean = mean_of(values, given)
    root = mean.value**0.5
    return Score(root, lambda: mean.influence() / (2 * root or 1))


def explained_share(values: np.ndarray, given: ScoringInput) -> Score:
    if not given.spread:
        return given.undefined()
    mean = mean_of(values, given)
    left = mean.value / given.spread

    def influence() -> np.ndarray:
        spread = mean_of(np.square(given.y - given.shares @ given.y), given)
        return (left * spread.influence() - mean.influence()) / given.spread

    return Score(1 - left, influence)
