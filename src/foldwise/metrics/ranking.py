"""Scores of the order in which a model puts the rows."""

from collections.abc import Callable

import numpy as np

from foldwise.metrics.inputs import Score, ScoringInput

OneClass = Callable[[np.ndarray, np.ndarray, ScoringInput], Score]


def _over_classes(one_class: OneClass, given: ScoringInput) -> Score:
    """The positive class's score, or the mean of each class against the rest."""
    scores, positive = given.prediction.ranking, given.schema.positive
    if scores is None or np.count_nonzero(given.support) < 2:
        return given.undefined()
    labels = np.flatnonzero(given.counted(given.support > 0)) if positive is None else [positive]
    each = [one_class(given.y == label, scores[:, label], given) for label in labels]
    each = [one for one in each if not np.isnan(one.value)] or each
    return Score(
        sum(one.value for one in each) / len(each),
        lambda: np.sum([one.influence() for one in each], axis=0) / len(each),
    )


def _share_below(others: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The share of the others' weight below each score, with ties counting half."""
    order = np.argsort(others)
    ordered, below = others[order], np.append(0, np.cumsum(weights[order]))
    ends = ordered.searchsorted(scores, "left"), ordered.searchsorted(scores, "right")
    return (below[ends[0]] + below[ends[1]]) / (2 * below[-1])


def _auc(hit: np.ndarray, scores: np.ndarray, given: ScoringInput) -> Score:
    """Rows meet only rows of their own fold: different models' scores are not on one scale."""
    weights = np.ones(len(hit)) if given.weights is None else given.weights
    folds = [True] if given.folds is None else [given.folds == n for n in np.unique(given.folds)]
    sides = [(np.flatnonzero(hit & fold), np.flatnonzero(~hit & fold)) for fold in folds]
    sides = [(hits, misses) for hits, misses in sides if len(hits) and len(misses)]
    if not sides:
        return given.undefined()

    def placements(side: int) -> tuple[np.ndarray, np.ndarray]:
        pairs = [(pair[side], pair[1 - side]) for pair in sides]
        found = [_share_below(scores[other], weights[other], scores[own]) for own, other in pairs]
        return np.concatenate([own for own, _ in pairs]), np.concatenate(found)

    hits, above = placements(0)
    value = float(weights[hits] @ above / weights[hits].sum())

    def influence() -> np.ndarray:
        result, (misses, below) = np.zeros(len(hit)), placements(1)
        for rows, wins in ((hits, above), (misses, 1 - below)):
            shares = weights[rows] / weights[rows].sum()
            result[rows] = shares * (wins - shares @ wins)
        return result

    return Score(value, influence)


def _average_precision(hit: np.ndarray, scores: np.ndarray, given: ScoringInput) -> Score:
    step = np.unique(-scores, return_inverse=True)[1]
    found = np.bincount(step, given.shares * hit)
    flagged = np.cumsum(np.bincount(step, given.shares))
    precision, total = np.cumsum(found) / flagged, found.sum()
    value = float(found @ precision / total)

    def influence() -> np.ndarray:
        def from_here_down(values: np.ndarray) -> np.ndarray:
            return np.cumsum((values * found / flagged)[::-1])[::-1][step]

        as_hit = precision[step] - value + from_here_down(1 - precision)
        return given.shares * np.where(hit, as_hit, -from_here_down(precision)) / total

    return Score(value, influence)


def roc_auc(given: ScoringInput) -> Score:
    return _over_classes(_auc, given)


def average_precision(given: ScoringInput) -> Score:
    return _over_classes(_average_precision, given)
