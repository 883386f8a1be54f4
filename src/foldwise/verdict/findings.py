"""Things that a careful analyst would point out."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from foldwise.core.records import Training, Trial
from foldwise.metrics import METRICS, mean_and_std
from foldwise.search.select import merit

GIVES_AWAY = 0.98
OVERDISPERSED = 1.5
# Nothing lies beyond these, so a best value there is no reason to widen the grid.
_NATURAL_ENDS = (0, 1, np.inf)


def findings(training: Training, tied: list[int]) -> list[str]:
    return [
        *_leaks(training),
        *_no_signal(training, tied),
        *_grid_edges(training),
        *_overfitting(training),
        *_overdispersion(training),
        *_unfinished(training.trials),
    ]


def _leaks(training: Training) -> Iterator[str]:
    if len(training.association) < 2 or len(training.held_out.y) < 20:
        return
    for name, share in list(training.association.items())[:5]:
        if share >= GIVES_AWAY:
            yield (
                f"The column “{name}” alone gives the target away (it explains {share:.0%} of it). "
                "If it is not known at the time of prediction, leave it out with --drop."
            )


def _no_signal(training: Training, tied: list[int]) -> Iterator[str]:
    trials = training.trials
    if len(trials) > 1 and any(trials[index].standing == "baseline" for index in tied):
        yield (
            "Nothing beats the dummy, which ignores every column, by more than chance could "
            "explain. The columns may say little about the target, or the rows may be too few."
        )


def _grid_edges(training: Training) -> Iterator[str]:
    winner, metric = training.trials[training.winner], training.metric
    for key, value in winner.varied.items():
        line = {
            np.inf if trial.params[key] is None else trial.params[key]: merit(trial, metric)
            for trial in training.trials
            if trial.scored and _differs_at_most_in(key, trial, winner)
        }
        if len(line) < 3 or not all(isinstance(tried, int | float) for tried in line):
            continue
        ordered = sorted(line)
        for end, edge, inner in (("smallest", *ordered[:2]), ("largest", *ordered[:-3:-1])):
            natural = edge in _NATURAL_ENDS and (edge != 1 or end == "smallest" or "ratio" in key)
            if value == edge and not natural and line[edge] > line[inner]:
                yield (
                    f"The best {key} of {winner.model}, {value:g}, is the {end} value tried. "
                    f"A wider grid for model.{key} may do better."
                )


def _differs_at_most_in(key: str, trial: Trial, other: Trial) -> bool:
    same_rest = {**trial.params, key: None} == {**other.params, key: None}
    return trial.model == other.model and key in trial.params and same_rest


def _overfitting(training: Training) -> Iterator[str]:
    winner, metric = training.trials[training.winner], METRICS[training.metric]
    train = mean_and_std(winner.train_scores)[0]
    held = mean_and_std(winner.scores[training.metric])[0]
    if held > 1.5 * train and held > 1e-9 if metric.kind == "loss" else train - held > 0.1:
        yield (
            f"{winner.name} overfits: its {metric.title} is {train:.3g} on its training rows but "
            f"{held:.3g} on held-out ones. Trust the second; more rows would probably help."
        )


def _overdispersion(training: Training) -> Iterator[str]:
    found = [p.facts["dispersion"] for p in training.portraits.values() if "dispersion" in p.facts]
    if found and min(found) > OVERDISPERSED:
        yield (
            f"The counts are overdispersed: they vary {min(found):.1f} times as much as a Poisson "
            "model allows, so its intervals are too narrow. Read the negative binomial's instead."
        )


def _unfinished(trials: list[Trial]) -> Iterator[str]:
    wording = {
        "failed": "Failed, with reasons in the leaderboard",
        "not converged": "Did not converge",
        "not tried": "Not tried within the time budget",
    }
    for status, lead in wording.items():
        counts = Counter(trial.model for trial in trials if trial.status == status)
        if counts:
            totals = Counter(trial.model for trial in trials)
            listed = (f"{name} ({count} of {totals[name]})" for name, count in counts.items())
            yield f"{lead}: {', '.join(listed)}."
