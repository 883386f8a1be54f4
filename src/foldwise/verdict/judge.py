"""The verdict: which model, how good, whether a simpler one would do, and what drives it."""

from collections.abc import Iterator

import numpy as np

from foldwise.core.dataset import Schema
from foldwise.core.records import Estimate, Evaluation, Training
from foldwise.core.splits import TEST, Splits
from foldwise.metrics import METRICS, mean_and_std
from foldwise.search.select import eligible, merit, rank, simplest
from foldwise.verdict.findings import findings
from foldwise.verdict.intervals import estimate
from foldwise.verdict.significance import LEVEL, compare_with_best


def judge(training: Training, splits: Splits, schema: Schema) -> Evaluation:
    trials, metric = training.trials, training.metric
    contenders = eligible(trials, metric)
    scores = {index: trial.scores[metric] for index, trial in enumerate(trials) if trial.scored}
    p_values = compare_with_best(scores, contenders[0], splits.test_to_train)
    ranking = rank(trials, metric)
    tied = [index for index in ranking if index in scores and p_values.get(index, 1) >= LEVEL]
    rivals = [index for index in tied if index in contenders]
    plainest = simplest(trials, rivals)
    test = {} if splits.assessment == "none" else estimate(training.held_out, schema)
    return Evaluation(
        ranking=ranking,
        p_values=p_values,
        tied=tied,
        simplest=plainest,
        test=test,
        protocol=_protocol(splits),
        verdict=[
            *_choice(training, len(contenders), contenders[0]),
            *_performance(training, test.get(metric)),
            *_rivals(training, rivals, plainest, len(contenders)),
            *_yardsticks(training, tied),
            *_drivers(training),
        ],
        findings=findings(training, tied),
    )


def _protocol(splits: Splits) -> str:
    repeated = f", repeated {splits.repeats} times" if splits.repeats > 1 else ""
    ranked = (
        f"Candidates were ranked on {len(splits.folds) // splits.repeats} {splits.scheme} folds "
        f"of {len(splits.development):,} rows{repeated}."
    )
    assessed = {
        "test": f"{np.count_nonzero(splits.outer == TEST):,} other rows tested the winner.",
        "nested": f"The whole choice was made again in each of {len(splits.outer)} outer folds, "
        "and tested on that fold's rows.",
        "none": "No rows were kept from the choice.",
    }
    return f"{ranked} {assessed[splits.assessment]} Saved models are refitted on all rows."


def _cv(training: Training, index: int) -> str:
    return f"{mean_and_std(training.trials[index].scores[training.metric])[0]:.4g}"


def _choice(training: Training, contenders: int, best: int) -> Iterator[str]:
    name = training.trials[training.winner].name
    scored = (
        f"a cross-validated {METRICS[training.metric].title} of {_cv(training, training.winner)}"
    )
    if contenders == 1:
        yield f"The only contender is {name}, with {scored}."
    elif training.winner == best:
        yield f"The best of {contenders} contenders is {name}, with {scored}."
    else:
        yield f"The simplest within one standard error of the best is {name}, with {scored}."


def _performance(training: Training, test: Estimate | None) -> Iterator[str]:
    if test is None:
        yield "There is no independent estimate, so that score may flatter the choice."
        return
    basis = "the test rows" if training.held_out.source == "test" else "nested cross-validation"
    interval = "" if test.low is None else f" (95% interval {test.low:.4g} to {test.high:.4g})"
    yield f"On new rows expect {test.value:.4g}{interval}, judging by {basis}."


def _rivals(training: Training, rivals: list[int], plainest: int, contenders: int) -> Iterator[str]:
    if contenders == 1:
        return
    if len(rivals) == 1:
        yield "It is better than every other contender by more than chance could explain."
        return
    others = "1 other contender" if len(rivals) == 2 else f"{len(rivals) - 1} other contenders"
    if plainest == training.winner:
        yield f"{others} cannot be told from the best, but none is simpler."
    else:
        yield (
            f"{others} cannot be told from the best; the simplest is "
            f"{training.trials[plainest].name}, at {_cv(training, plainest)}."
        )


def _yardsticks(training: Training, tied: list[int]) -> Iterator[str]:
    winner = merit(training.trials[training.winner], training.metric)
    for index in training.best.values():
        trial = training.trials[index]
        if trial.standing != "yardstick" or index == training.winner:
            continue
        if merit(trial, training.metric) <= winner:
            lesson = "nothing is given up by not using it"
        elif index in tied:
            lesson = "its lead could be chance"
        else:
            lesson = "its lead is real, and selection.allow_yardstick=true lets it win"
        yield f"The yardstick, {trial.model}, scores {_cv(training, index)}: {lesson}."


def _drivers(training: Training) -> Iterator[str]:
    names = [f"“{row['feature']}”" for row in training.importance if row["mean"] > row["std"]][:3]
    if names and len(training.association) > 1:
        yield f"The winner relies most on {', then '.join(names)}."
