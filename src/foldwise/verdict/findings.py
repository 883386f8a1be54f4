"""Things that a careful analyst would point out."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from foldwise.core.formatting import joined, percent, rounded
from foldwise.metrics import mean_and_std
from foldwise.search.edges import edges
from foldwise.verdict.case import Case

GIVES_AWAY = 0.98
OVERDISPERSED = 1.5
# One row with this share of the winner's loss decides the score.
DOMINANT, MIN_ROWS_TO_DOMINATE = 0.3, 100


def findings(case: Case) -> list[str]:
    parts = (
        _leaks,
        _no_signal,
        _unconstrained,
        _fit,
        _unstable,
        _dominant_row,
        _rare_classes,
        _grid_edges,
        _overdispersion,
        _unfinished,
    )
    return [sentence for part in parts for sentence in part(case)]


def _leaks(case: Case) -> Iterator[str]:
    association = case.training.association
    if len(association) < 2 or len(case.held.y) < 20:
        return
    for name, share in list(association.items())[:5]:
        if share >= GIVES_AWAY:
            yield (
                f"The column “{name}” alone gives the target away (it explains {share:.0%} of it). "
                "If it is not known at the time of prediction, leave it out with --drop."
            )


def _no_signal(case: Case) -> Iterator[str]:
    if case.beats_guessing is False:
        yield (
            "Nothing beats the dummy, which ignores every column, by more than chance could "
            "explain. The columns may say little about the target, or the rows may be too few."
        )


def _unconstrained(case: Case) -> Iterator[str]:
    """A setting that maps columns to values is a wish about the model, such as to be monotone."""
    is_blend = case.training.members and case.winner is case.trials[-1]
    parts = [case.trials[index] for index in case.training.members] if is_blend else [case.winner]
    keys = {
        key
        for trial in case.trials
        for key, value in trial.params.items()
        if isinstance(value, dict)
    }
    for key in sorted(keys):
        if not all(part.params.get(key) for part in parts):
            having = dict.fromkeys(trial.model for trial in case.trials if trial.params.get(key))
            yield (
                f"The winner is not bound by model.{key}. For one that is, set "
                f"'model.only=[{','.join(having)}]'."
            )


def _fit(case: Case) -> Iterator[str]:
    """Among the settings that the user named: one that is worse than the best of its family
    underfits if it also does worse on its training rows, and overfits if it does better there.
    """
    metric, best = case.metric, case.evaluation.reference

    def on_training(index: int) -> float:
        return metric.sign * mean_and_std(case.trials[index].train_scores)[0]

    chosen, under, over = case.trials[best], [], []
    for index, contrast in case.evaluation.contrasts.items():
        trial = case.trials[index]
        if trial.named and trial.model == chosen.model and contrast.outcome == "worse":
            if trial.complexity < chosen.complexity and on_training(index) < on_training(best):
                under.append(trial.name)
            elif trial.complexity > chosen.complexity and on_training(index) > on_training(best):
                over.append(trial.name)
    if under:
        yield (
            f"Underfitting: {joined(under)}. Simpler than {chosen.name}, and worse both on the "
            "training rows and on held-out ones."
        )
    if over:
        yield (
            f"Overfitting: {joined(over)}. More flexible than {chosen.name}, and better on the "
            "training rows, but worse on held-out ones."
        )


def _unstable(case: Case) -> Iterator[str]:
    shown = {case.training.winner, case.training.readable}
    names = [
        case.trials[index].name
        for index, contrast in case.evaluation.contrasts.items()
        if contrast.unstable and (case.trials[index].named or index in shown)
    ]
    if names:
        yield (
            f"Unstable: {joined(names)}. The error on some folds is many times that on the others."
        )


def _dominant_row(case: Case) -> Iterator[str]:
    held = case.held
    if case.schema.classes or case.metric.row_losses is None or len(held.y) < MIN_ROWS_TO_DOMINATE:
        return
    losses = case.metric.row_losses(held) * held.shares
    worst = int(losses.argmax())
    if losses[worst] > DOMINANT * losses.sum() > 1e-9 * held.spread:
        yield (
            f"Row {case.training.held_out.rows[worst]} alone makes "
            f"{percent(losses[worst] / losses.sum())} "
            f"of the winner's error: its “{case.schema.target}” is {rounded(held.y[worst], 6)}, "
            "and "
            f"{rounded(held.prediction.values[worst])} was predicted. Check its cells."
        )


def _rare_classes(case: Case) -> Iterator[str]:
    if rare := case.training.held_out.rare:
        yield (
            f"Too few rows to learn or judge: class{'es' * (len(rare) > 1)} "
            f"{joined([case.label(n) for n in rare])}. They "
            "are reported, but left out of scores that average over the classes."
        )


def _grid_edges(case: Case) -> Iterator[str]:
    """A search has widened its grids where that pays, so this is for those that the user named."""
    if case.beats_guessing is False or not case.winner.named:
        return
    for edge in edges(case.winner, case.trials, case.metric):
        yield (
            f"The best value of {edge.key} for {case.winner.model}, {rounded(edge.value, 6)}, is "
            "the "
            f"{edge.end} "
            f"value tried. A wider grid for model.{edge.key} may do better."
        )


def _overdispersion(case: Case) -> Iterator[str]:
    summaries = case.training.summaries.values()
    found = [one.facts["dispersion"] for one in summaries if "dispersion" in one.facts]
    if found and np.min(found) > OVERDISPERSED and case.beats_guessing is not False:
        yield (
            f"The counts are overdispersed: they vary {min(found):.1f} times as much as a Poisson "
            "model allows, so its usual intervals are too narrow. For intervals, read the "
            "negative binomial's."
        )


def _unfinished(case: Case) -> Iterator[str]:
    wording = {
        "failed": "Failed, with reasons in the leaderboard",
        "not converged": "Did not converge",
        "not tried": "Not tried within the time budget",
    }
    totals = Counter(trial.model for trial in case.trials)
    for status, lead in wording.items():
        counts = Counter(trial.model for trial in case.trials if trial.status == status)
        if counts:
            listed = (f"{name} ({count} of {totals[name]})" for name, count in counts.items())
            yield f"{lead}: {', '.join(listed)}."
