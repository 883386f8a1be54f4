"""The numbers of the verdict: which model, how good, and whether a simpler one would do."""

import numpy as np

from foldwise.core.dataset import Schema
from foldwise.core.prediction import Prediction
from foldwise.core.records import Estimate, Evaluation, HeldOut, OutOfFold, Training, Trial
from foldwise.core.splits import Splits
from foldwise.metrics import METRICS, Metric, ScoringInput, mean_and_std, metrics_for, score_all
from foldwise.metrics.noise import Noise
from foldwise.search.select import Selector, contenders, rank, signed_score, simplest
from foldwise.verdict.case import Case
from foldwise.verdict.contrasts import Gap, adjusted, gap
from foldwise.verdict.cutoffs import cost_metric, cutoff_table
from foldwise.verdict.findings import findings
from foldwise.verdict.intervals import estimate
from foldwise.verdict.optimism import corrections
from foldwise.verdict.plain import summary
from foldwise.verdict.sentences import protocol, verdict
from foldwise.verdict.subgroups import subgroup_table


def judge(
    training: Training, out_of_fold: OutOfFold, splits: Splits, schema: Schema, metric: Metric
) -> Evaluation:
    trials, predictions, held = training.trials, out_of_fold.predictions, training.held_out
    noise = Noise.of(out_of_fold, schema)
    metrics = {name: METRICS[name] for name in metrics_for(schema.task)} | {metric.name: metric}
    if costs := training.decision.costs:
        metrics["cost"] = cost_metric(costs)
    selector = Selector(trials, predictions, metric, training.rule, noise)
    luck = corrections(selector, training.winner, predictions, list(metrics.values()))
    test: dict[str, Estimate] = {}
    if splits.assessment == "bootstrap":
        test = estimate(metrics.values(), noise, predictions[training.winner], luck)
    elif splits.assessment != "none":
        test = estimate(metrics.values(), Noise.of(held, schema), held.prediction)

    eligible = contenders(trials, metric)
    reference = eligible[0]

    def behind(index: int, other: int) -> Gap:
        own, theirs = (mean_and_std(trials[n].scores[metric.name])[0] for n in (index, other))
        if trials[index].standing == "baseline":
            # The best of many beats a guess by luck alone, so that luck must not count.
            theirs += metric.sign * max(metric.sign * luck.get(metric.name, 0), -abs(theirs - own))
        return gap(metric, noise, predictions[index], predictions[other], (own, theirs))

    gaps = {index: behind(index, reference) for index in predictions if index != reference}
    # Whether anything beats a guess is one question, asked beforehand, so it needs no adjustment.
    guesses = {n: one for n, one in gaps.items() if trials[n].standing == "baseline"}
    p_values = adjusted(gaps) | {n: one.p_value for n, one in guesses.items()}
    contrasts = {n: one.contrast(metric, p_values[n]) for n, one in gaps.items()}
    for index in guesses:
        if contrasts[index].outcome == "undecided" and _is_beyond(
            test.get(metric.name), trials[index], metric
        ):
            contrasts[index] = contrasts[index].model_copy(update={"outcome": "worse"})
    ranking = rank(trials, metric)
    level = {reference} | {
        n for n, one in contrasts.items() if one.outcome in ("as good", "better")
    }
    tied = [index for index in ranking if index in level]
    readable, other = training.readable, training.alternative
    given = ScoringInput.of(held, held.prediction, schema)
    numbers = Evaluation(
        ranking=ranking,
        reference=reference,
        contrasts=contrasts,
        p_values=p_values,
        tied=tied,
        simplest=simplest(trials, [index for index in tied if index in eligible]),
        test=test,
        guessing=_guessing(training, given),
        readability=gaps[readable].contrast(metric) if readable in gaps else None,
        alternative=_alternative(other, schema, metric, luck) if other else None,
        cutoffs=cutoff_table(given, training.threshold or 0.5, costs),
        subgroups=subgroup_table(held, schema, metric),
        protocol=protocol(splits, len(selector.pool)),
        verdict=[],
        findings=[],
    )
    case = Case(training, numbers, splits, schema, metric)
    words = {"verdict": verdict(case), "findings": findings(case), "summary": summary(case)}
    return numbers.model_copy(update=words)


def _is_beyond(expected: Estimate | None, guess: Trial, metric: Metric) -> bool:
    """Whether all of the winner's interval is better than the guess's score."""
    if expected is None or expected.low is None or expected.high is None:
        return False
    return min(metric.sign * expected.low, metric.sign * expected.high) > signed_score(
        guess, metric
    )


def _alternative(
    held: HeldOut, schema: Schema, metric: Metric, luck: dict[str, float]
) -> Estimate | None:
    return estimate([metric], Noise.of(held, schema), held.prediction, luck).get(metric.name)


def _guessing(training: Training, given: ScoringInput) -> dict[str, float]:
    """The baseline's scores if it was tried, or else those of the held-out rows' own average."""
    for trial in training.trials:
        if trial.standing == "baseline" and trial.scored:
            means = {name: mean_and_std(scores)[0] for name, scores in trial.scores.items()}
            return {name: mean for name, mean in means.items() if np.isfinite(mean)}
    held, rows = training.held_out, len(given.y)
    if given.schema.classes:
        guess = Prediction(
            np.full(rows, given.support.argmax()), None, np.tile(given.support, (rows, 1))
        )
    else:
        exposure = np.ones(rows) if held.exposure is None else held.exposure
        guess = Prediction(exposure * (given.shares @ given.y) / (given.shares @ exposure))
    scores = score_all(ScoringInput.of(held, guess, given.schema))
    return {name: value for name, value in scores.items() if np.isfinite(value)}
