"""Dropping hopeless candidates after a few folds."""

from dataclasses import dataclass

import numpy as np

from foldwise.core.records import Trial
from foldwise.metrics.noise import Noise
from foldwise.search.validate import CrossValidation
from foldwise.workflow.out_of_fold import FoldRows

MIN_ROWS = 500
ROWS_FOR_ONE_FOLD = 500
# In standard errors: behind the best of its family, or its family behind the best of all.
BEHIND_FAMILY, BEHIND_ALL = 2.0, 3.0
# As a share of the error. A steady but tiny gap is nothing to lose hope over.
MIN_GAP = 0.01
# As a share of the error: what a family's last step must have gained to call up its reserve.
MIN_GAIN = 0.003


@dataclass(frozen=True)
class _Entry:
    score: float
    influence: np.ndarray
    fold_scores: list[float]


def race(validation: CrossValidation, members: list[int]) -> dict[int, Trial]:
    """Give the trials of those that were dropped. Named candidates are never among them.

    Each family keeps its best, and its best readable candidate.
    """
    each = len(validation.folds) // validation.rows.repeats
    last = validation.folds[each - 1]
    # The last folds, since with time order they have the most to learn from.
    heats = list(range(each))[-1 if len(last.test) >= ROWS_FOR_ONE_FOLD else -2 :]
    entrants = [index for index in members if not validation.candidates[index].trial.named]
    if len(last.train) + len(last.test) < MIN_ROWS or len(heats) == each or not entrants:
        return {}
    problem = validation.problem
    rows = FoldRows(problem.fitter.splitter, [validation.folds[n] for n in heats])
    noise = Noise.of(rows.held, rows.dataset.schema)
    entries, lanes = {}, dict[tuple[str, bool], list[int]]()

    def enter(indices: list[int]) -> None:
        for index in validation.run(indices, heats):
            entry = _entry(validation, index, heats, rows, noise)
            if np.isfinite(entry.score):
                readable = all(outcome.readable for outcome in validation.outcomes(index, heats))
                lane = validation.candidates[index].trial.model, readable
                lanes.setdefault(lane, []).append(index)
                entries[index] = entry

    reserve = [index for index in entrants if validation.candidates[index].reserve]
    enter([index for index in entrants if index not in reserve])
    dropped = _needless(validation, reserve, entries)
    enter([index for index in reserve if index not in dropped])

    def leader(indices: list[int]) -> int:
        return max(sorted(indices), key=lambda index: entries[index].score)

    def behind(index: int, ahead: int, errors: float) -> bool:
        one, other = entries[index], entries[ahead]
        variance = noise.variance(one.influence - other.influence) + noise.unseen(problem.metric)
        least = MIN_GAP * problem.metric.error(problem.metric.sign * other.score)
        return bool(other.score - one.score > max(errors * np.sqrt(variance), least))

    first = leader(list(entries)) if entries else 0
    for (_, readable), lane in lanes.items():
        best = leader(lane)
        is_lost = behind(best, first, BEHIND_ALL)
        if readable:
            rivals = [index for key, other in lanes.items() if key[1] for index in other]
            is_lost = behind(best, leader(rivals), BEHIND_ALL)
        for index in lane:
            if index != best and (is_lost or behind(index, best, BEHIND_FAMILY)):
                dropped[index] = _dropped(validation, index, heats, entries[index], entries[best])
    return dropped


def _needless(
    validation: CrossValidation, reserve: list[int], entries: dict[int, _Entry]
) -> dict[int, Trial]:
    """The trials of those in reserve whose family did no better at its most complex setting."""
    metric, needless = validation.problem.metric, {}
    for index in reserve:
        candidate, scores = validation.candidates[index], dict[float, float]()
        for key in list(candidate.origin.family.simpler)[:1]:
            for other, entry in entries.items():
                if (trial := validation.candidates[other].trial).model == candidate.trial.model:
                    step = trial.complexity[2]
                    scores[step] = max(entry.score, scores.get(step, -np.inf))
            if len(scores) > 1:
                last = scores.pop(max(scores))
                if last - max(scores.values()) <= MIN_GAIN * metric.error(metric.sign * last):
                    note = f"It was not fitted, since its family had stopped gaining from {key}."
                    found = {"status": "dropped", "note": note}
                    needless[index] = candidate.trial.model_copy(update=found)
    return needless


def _entry(
    validation: CrossValidation, index: int, heats: list[int], rows: FoldRows, noise: Noise
) -> _Entry:
    problem, candidate = validation.problem, validation.candidates[index]
    raw, metric = validation.raw(index, heats), problem.metric
    post = rows.finalised(candidate.workflow, raw, problem.decision_for(candidate.trial)).post
    prediction = post.apply(raw)
    score = metric.compute(rows.given(prediction))
    folds = [metric.compute(fold).value for fold in rows.fold_inputs(prediction)]
    return _Entry(metric.sign * score.value, noise.sums(score), folds)


def _dropped(
    validation: CrossValidation, index: int, heats: list[int], entry: _Entry, best: _Entry
) -> Trial:
    metric, scores = validation.problem.metric, np.full(len(validation.folds), np.nan)
    scores[heats] = entry.fold_scores
    folds = "1 fold" if len(heats) == 1 else f"{len(heats)} folds"
    note = (
        f"After {folds} it stood at {metric.sign * entry.score:.4g}, against "
        f"{metric.sign * best.score:.4g} for the best of its kind."
    )
    found = {"status": "dropped", "note": note, "scores": {metric.name: scores.tolist()}}
    return validation.candidates[index].trial.model_copy(update=found)
